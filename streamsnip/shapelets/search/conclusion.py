"""Adds up the blocks' outcomes, and decides what is significant."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.cohorts.packing import PackedSeries, content_ranks, series_at
from streamsnip.shapelets.kernels.distance import Integers, measure_pairs
from streamsnip.shapelets.kernels.grouping import group_near_copies
from streamsnip.shapelets.kernels.scanning import BEST
from streamsnip.shapelets.results import Shapelet, odds_ratio, to_log10
from streamsnip.shapelets.search.blocks import BlockOutcome, ShapeletSearch
from streamsnip.shapelets.statistics import corrections


class Tally:
    """The sum of the blocks' outcomes, in whatever order they come."""

    def __init__(self, search: ShapeletSearch) -> None:
        self._search = search
        self._margins: dict[int, Integers] = {}
        self._least_p: dict[int, Floats] = {}
        self._contenders = [np.empty(0, BEST)]
        self._minima = np.full(search.shuffle_count, np.inf)
        self.candidates = 0
        self.best_log_p = math.inf

    def add(self, outcome: BlockOutcome) -> None:
        length = outcome.block.length
        self._margins[length] = self._margins.get(length, 0) + outcome.margins
        self._least_p[length] = np.exp(outcome.least_log_p)
        self._minima = np.minimum(self._minima, outcome.minima)
        self.candidates += outcome.block.stop - outcome.block.first
        self.best_log_p = min(self.best_log_p, outcome.best_log_p)
        self._contenders.append(outcome.contenders)

    def hypotheses(self, reaching: float = 1.0) -> int:
        """How many there are whose p can be as low as `reaching`."""
        return sum(int(counts[self._least_p[length] <= reaching].sum()) for length, counts in self._margins.items())

    def delta(self) -> float:
        parameters = self._search.parameters
        if parameters.correction == "bonferroni":
            return corrections.bonferroni(parameters.alpha, self.hypotheses())
        if parameters.correction == "westfall-young":
            return corrections.westfall_young(parameters.alpha, self._minima)
        least_p, counts = (np.concatenate(list(parts.values())) for parts in (self._least_p, self._margins))
        return corrections.tarone(parameters.alpha, least_p, counts)

    def significant(self, delta: float) -> NDArray[Any]:
        """In the result's order. Rounding makes ties of p-values that are equal on paper."""
        bests = np.concatenate([some[np.exp(some["log_p"]) <= delta] for some in self._contenders])
        return bests[np.lexsort((bests["position"], bests["length"], bests["log_p"].round(9)))]


def describe(
    search: ShapeletSearch,
    bests: NDArray[Any],
    delta: float,
    series: list[Floats],
    names: Sequence[str] | None,
    labels: tuple[str, str],
) -> list[Shapelet]:
    """`series` are the whole ones, before cropping."""
    samples, parameters = search.samples, search.parameters
    positions, lengths, a, d = (bests[name].astype(np.int64) for name in ("position", "length", "a", "d"))
    origins = series_at(samples, positions)
    offsets = positions - samples.starts[origins]
    cropped_off = np.array([parameters.crop.indices(len(values))[0] for values in series])
    sizes = np.array([search.class_sizes(length) for length in parameters.lengths])
    ones, zeros = sizes[np.searchsorted(parameters.lengths, lengths)].T
    marks = (a * zeros > d * ones).astype(np.int64)
    near, far = (_distances(samples, positions, lengths, bests[side]) for side in ("near", "far"))
    thresholds = (near + far) / 2

    # Among equal p-values the result goes by row. The groups must not, so they go by content.
    order = np.lexsort((offsets, content_ranks(samples)[origins], lengths, bests["log_p"].round(9)))
    groups = np.empty_like(order)
    groups[order] = group_near_copies(samples.values, positions[order], lengths[order], thresholds[order], marks[order])

    columns = (
        origins,
        offsets + cropped_off[origins],
        lengths,
        thresholds / samples.unit / samples.unit,
        np.stack((a, ones - a, d, zeros - d), axis=1),
        np.exp(bests["log_p"]),
        bests["log_p"],
        marks,
        groups,
    )
    return [
        Shapelet(
            origin,
            None if names is None else names[origin],
            start,
            series[origin][start : start + length],
            threshold,
            table,
            p,
            to_log10(log_p),
            min(1.0, p * parameters.alpha / delta),
            odds_ratio(*table),
            labels[mark],
            group,
        )
        for origin, start, length, threshold, table, p, log_p, mark, group in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _distances(samples: PackedSeries, positions: Integers, lengths: Integers, series: Integers) -> Floats:
    distances = np.empty(len(positions))
    measure_pairs(samples.values, positions, lengths, samples.starts[series], samples.stops[series], distances)
    return distances
