"""Adds up the outcomes of all blocks, of all channels, and decides what is significant."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Floats, Integers
from streamsnip.shapelets.kernels.scanning import BEST
from streamsnip.shapelets.parameters import Parameters
from streamsnip.shapelets.search.blocks import BlockOutcome, Recheck, ShapeletSearch
from streamsnip.shapelets.statistics import corrections


class Tally:
    """The sum of the blocks' outcomes, in whatever order they come."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._margins: dict[tuple[ShapeletSearch, int], Integers] = {}
        self._least_p: dict[tuple[ShapeletSearch, int], Floats] = {}
        self._contenders: dict[ShapeletSearch, list[NDArray[Any]]] = defaultdict(lambda: [np.empty(0, BEST)])
        self._minima = np.full(parameters.shuffle_count, np.inf)
        self.candidates = 0
        self.best_log_p = math.inf

    def add(self, search: ShapeletSearch, outcome: BlockOutcome) -> None:
        key = search, outcome.block.length
        self._margins[key] = self._margins.get(key, 0) + outcome.margins
        self._least_p[key] = np.exp(outcome.least_log_p)
        self._minima = np.minimum(self._minima, outcome.minima)
        self.candidates += outcome.block.stop - outcome.block.first
        self.best_log_p = min(self.best_log_p, outcome.best_log_p)
        self._contenders[search].append(outcome.contenders)

    def hypotheses(self, reaching: float = 1.0) -> int:
        """How many there are whose p can be as low as `reaching`."""
        return sum(int(counts[self._least_p[key] <= reaching].sum()) for key, counts in self._margins.items())

    def delta(self, all_stratified: bool) -> float:
        alpha, correction = self._parameters.alpha, self._parameters.correction
        if correction == "bonferroni":
            return corrections.bonferroni(alpha, self.hypotheses())
        least_p, counts = (np.concatenate(list(parts.values())) for parts in (self._least_p, self._margins))
        tarone = corrections.tarone(alpha, least_p, counts)
        if correction == "tarone":
            return tarone
        # Shuffles within strata keep what the strata explain, which can drag this level far below Tarone's.
        # That one holds as well wherever the exact test given the strata follows.
        return max(corrections.westfall_young(alpha, self._minima), tarone if all_stratified else 0.0)

    def passing(self, search: ShapeletSearch, delta: float) -> NDArray[Any]:
        """The candidates that pass the first test, by length and position."""
        bests = np.concatenate([some[np.exp(some["log_p"]) <= delta] for some in self._contenders[search]])
        return bests[np.lexsort((bests["position"], bests["length"]))]


def plan_rechecks(search: ShapeletSearch, passing: NDArray[Any], delta: float) -> tuple[NDArray[Any], list[Recheck]]:
    """Those that need no second test, since all subjects are in one stratum, and tasks for the others."""
    settled, tasks = [passing[:0]], []
    for length in np.unique(passing["length"]).tolist():
        bests, strata = passing[passing["length"] == length], search.stratifier.at(length)
        if strata.max() > 0:
            size = search.block_size(len(bests))
            tasks += [Recheck(bests[first : first + size], strata, delta) for first in range(0, len(bests), size)]
        else:
            settled.append(bests)
    return np.concatenate(settled), tasks
