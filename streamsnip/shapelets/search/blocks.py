"""A search cut into blocks of candidates. Blocks run in any order, on any machine, and add up to one result."""

import math
import threading
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.cohorts.packing import PackedSeries, content_ranks, series_at, window_starts
from streamsnip.shapelets.kernels.distance import Integers
from streamsnip.shapelets.kernels.estimates import Lanes, estimate, lay_out, workspace
from streamsnip.shapelets.kernels.ranking import Bytes, make_keys, settle, tags_of
from streamsnip.shapelets.kernels.scanning import BEST, scan, scan_shuffles
from streamsnip.shapelets.parameters import Parameters
from streamsnip.shapelets.statistics.corrections import shuffle_cutoff
from streamsnip.shapelets.statistics.p_values import least_log_p, log_p_table

_PAIRS_A_BLOCK = 2**32  # Of windows: a fraction of a second.
_BLOCKS_A_LENGTH = 8  # At least, so that small searches spread over the cores too.
_KEYS_AT_ONCE = 2**16  # They stay in the second cache between the steps.
_FEWEST_ROWS = 64  # Fewer would cut too many tiles short.


class Block(NamedTuple):
    """The candidates of one length from `first` up to `stop`."""

    length: int
    first: int
    stop: int


@dataclass(frozen=True)
class BlockOutcome:
    """`margins` counts the block's hypotheses by the series within their threshold; `least_log_p` is their best."""

    block: Block
    margins: Integers
    least_log_p: Floats
    best_log_p: float
    contenders: NDArray[Any]
    minima: Floats


@dataclass(frozen=True)
class _Cohort:
    """What the blocks of one length share."""

    length: int
    positions: Integers
    lanes: Lanes
    tags: Integers
    log_p: Floats
    least_log_p: Floats


class ShapeletSearch:
    def __init__(self, samples: PackedSeries, classes: Bytes, parameters: Parameters) -> None:
        self.samples, self.classes, self.parameters = samples, classes, parameters
        self.longest_runs = _longest_runs(samples)
        self.shuffle_count = parameters.permutations if parameters.correction == "westfall-young" else 0
        self._lock = threading.Lock()
        self._cohort: _Cohort | None = None
        self._shuffles: Bytes | None = None
        self._minima = np.full(self.shuffle_count, np.inf)

    def __reduce__(self) -> tuple[Any, ...]:
        """Each Dask worker lays the data out again, for its own processor."""
        return ShapeletSearch, (self.samples, self.classes, self.parameters)

    def class_sizes(self, length: int) -> tuple[int, int]:
        """How many series of class 1, and of class 0, have a window of that length."""
        classes = self.classes[self.longest_runs >= length]
        return int(classes.sum()), len(classes) - int(classes.sum())

    def blocks(self) -> list[Block]:
        blocks = []
        for length in self.parameters.lengths:
            if all(self.class_sizes(length)):
                count = len(self._candidates(length))
                cost = len(self.samples.values) + len(self.classes) * self.shuffle_count
                size = max(_FEWEST_ROWS, min(_PAIRS_A_BLOCK // cost, math.ceil(count / _BLOCKS_A_LENGTH)))
                blocks += [Block(length, first, min(count, first + size)) for first in range(0, count, size)]
        return blocks

    def run(self, block: Block) -> BlockOutcome:
        cohort = self._cohort_of(block.length)
        positions, members = cohort.positions[block.first : block.stop], len(cohort.tags)
        bests = np.empty(len(positions), BEST)
        bests["position"], bests["length"] = positions, block.length
        margins, minima = np.zeros(members - 1, np.int64), self._minima.copy()

        rows = min(len(positions), max(_FEWEST_ROWS, _KEYS_AT_ONCE // members))
        estimates, suffixes = workspace(cohort.lanes, rows)
        all_keys, gaps = np.empty((rows, members), np.int64), np.empty((rows, members - 1), np.uint8)
        roots = np.empty(members)
        for first in range(0, len(positions), rows):
            some = positions[first : first + rows]
            keys = all_keys[: len(some)]
            estimate(cohort.lanes, some, block.length, self.parameters.stride, estimates, suffixes)
            make_keys(estimates, cohort.tags, keys)
            keys.sort()  # NumPy's is vectorised, and releases the GIL.
            settle(self.samples, some, block.length, keys, gaps, roots)
            scan(keys, gaps, cohort.log_p, margins, bests[first:])
            if self._shuffles is not None:
                cutoff = shuffle_cutoff(self.parameters.alpha, minima)
                scan_shuffles(keys, gaps, cohort.log_p, self._shuffles, cutoff, minima, np.empty(len(minima), np.int32))

        self._minima = np.minimum(self._minima, minima)  # Only a head start for later blocks, so a race is harmless.
        contenders = bests[bests["log_p"] <= math.log(self.parameters.alpha)]
        return BlockOutcome(block, margins, cohort.least_log_p, float(bests["log_p"].min()), contenders, minima)

    def _candidates(self, length: int) -> Integers:
        positions = window_starts(self.samples, length)
        if self.parameters.stride == 1:
            return positions
        starts = positions - self.samples.starts[series_at(self.samples, positions)]
        return positions[starts % self.parameters.stride == 0]

    def _cohort_of(self, length: int) -> _Cohort:
        """Blocks come length by length, so only the latest is kept."""
        with self._lock:
            if self.shuffle_count and self._shuffles is None:
                self._shuffles = self._shuffled_classes()
            if self._cohort is None or self._cohort.length != length:
                members = np.flatnonzero(self.longest_runs >= length)
                members = members[np.argsort((self.samples.stops - self.samples.starts)[members], kind="stable")]
                unchanged = self._cohort if self._cohort and len(self._cohort.tags) == len(members) else None
                self._cohort = None
                log_p = unchanged.log_p if unchanged else log_p_table(*self.class_sizes(length), self.parameters.test)
                lanes = unchanged.lanes if unchanged else lay_out(self.samples, members)
                tags = tags_of(members, self.classes)
                self._cohort = _Cohort(length, self._candidates(length), lanes, tags, log_p, least_log_p(log_p))
            return self._cohort

    def _shuffled_classes(self) -> Bytes:
        """Labels move only among series that take part in the same lengths, so every length keeps its class sizes."""
        random = np.random.default_rng(self.parameters.seed)
        strata = np.searchsorted(self.parameters.lengths, self.longest_runs, side="right")
        in_content_order = np.argsort(content_ranks(self.samples))
        shuffles = np.empty((len(self.classes), self.shuffle_count), np.uint8)
        for stratum in np.unique(strata):
            members = in_content_order[strata[in_content_order] == stratum]
            copies = np.tile(np.sort(self.classes[members]), (self.shuffle_count, 1))
            shuffles[members] = random.permuted(copies, axis=1).T
        return shuffles


def _longest_runs(samples: PackedSeries) -> Integers:
    """The longest window with no missing value in each series."""
    holes = np.flatnonzero(samples.values == np.inf)
    runs = np.diff(holes, prepend=-1) - 1
    return np.maximum.reduceat(runs, np.searchsorted(holes, samples.starts))
