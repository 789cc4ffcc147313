"""One channel's search, cut into blocks of candidates. Blocks run in any order, on any machine, to one result."""

import math
import threading
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Bytes, Floats, Integers, Mask
from streamsnip.shapelets.cohorts.packing import PackedSeries, series_at, window_counts, window_starts
from streamsnip.shapelets.kernels.confirming import Strata, confirm
from streamsnip.shapelets.kernels.scanning import BEST, scan, scan_shuffles
from streamsnip.shapelets.parameters import Parameters
from streamsnip.shapelets.search.orderings import FEWEST_ROWS, Orderings
from streamsnip.shapelets.statistics.corrections import shuffle_cutoff
from streamsnip.shapelets.statistics.p_values import least_log_p, log_factorials, log_p_table
from streamsnip.shapelets.statistics.shuffles import Shuffles
from streamsnip.shapelets.statistics.strata import Stratifier

_PAIRS_A_BLOCK = 2**32  # Of windows: a fraction of a second.
_BLOCKS_A_LENGTH = 8  # At least, so that small searches spread over the cores too.


class CandidateBlock(NamedTuple):
    """The candidates of one length from `first` up to `stop`."""

    length: int
    first: int
    stop: int


@dataclass(frozen=True)
class BlockOutcome:
    """`margins` counts the block's hypotheses by the subjects within their threshold; `least_log_p` is their best."""

    block: CandidateBlock
    margins: Integers
    least_log_p: Floats
    best_log_p: float
    contenders: NDArray[Any]
    minima: Floats


class Recheck(NamedTuple):
    """Candidates of one length that passed the first test, to be tested given the strata."""

    bests: NDArray[Any]
    strata: Integers
    delta: float


@dataclass(frozen=True)
class _Length:
    """What the blocks of one length share."""

    length: int
    positions: Integers
    orderings: Orderings
    log_p: Floats
    least_log_p: Floats


class ShapeletSearch:
    """`samples` holds the cohort's `subjects` that have this channel. `ones` and `strata` are those subjects'."""

    def __init__(
        self,
        samples: PackedSeries,
        subjects: Integers,
        ones: Mask,
        strata: Integers | None,
        parameters: Parameters,
        shuffles: Shuffles | None = None,
    ) -> None:
        self.samples, self.subjects, self.ones, self.strata = samples, subjects, ones, strata
        self.parameters, self.shuffles = parameters, shuffles
        self.stratifier = Stratifier(samples, ones, strata, parameters.lengths[0])
        self._lock = threading.Lock()
        self._minima = np.full(parameters.shuffle_count, np.inf)
        self.free_memory()

    def __reduce__(self) -> tuple[Any, ...]:
        """Each Dask worker lays the data out again, for its own processor."""
        return ShapeletSearch, (self.samples, self.subjects, self.ones, self.strata, self.parameters, self.shuffles)

    def free_memory(self) -> None:
        self._latest: _Length | None = None
        self._shuffled: Bytes | None = None

    def class_sizes(self, length: int) -> tuple[int, int]:
        """How many subjects of class 1, and of class 0, have a window of that length."""
        ones = self.ones[window_counts(self.samples, length) > 0]
        return int(ones.sum()), len(ones) - int(ones.sum())

    def blocks(self) -> list[CandidateBlock]:
        blocks = []
        for length in self.parameters.lengths:
            if all(self.class_sizes(length)):
                count = len(self._candidates(length))
                size = self.block_size(count)
                blocks += [CandidateBlock(length, first, min(count, first + size)) for first in range(0, count, size)]
        return blocks

    def block_size(self, candidates: int) -> int:
        cost = len(self.samples.values) + len(self.ones) * self.parameters.shuffle_count
        return max(FEWEST_ROWS, min(_PAIRS_A_BLOCK // cost, math.ceil(candidates / _BLOCKS_A_LENGTH)))

    def run(self, block: CandidateBlock) -> BlockOutcome:
        shared, shuffled = self._shared_by(block.length), self._shuffled_classes()
        positions = shared.positions[block.first : block.stop]
        bests = np.empty(len(positions), BEST)
        bests["position"], bests["length"] = positions, block.length
        margins, minima = np.zeros(len(shared.least_log_p), np.int64), self._minima.copy()
        for first, keys, gaps in shared.orderings.of(positions):
            scan(keys, gaps, shared.log_p, margins, bests[first:])
            if shuffled is not None:
                cutoff = shuffle_cutoff(self.parameters.alpha, minima)
                scan_shuffles(keys, gaps, shared.log_p, shuffled, cutoff, minima, np.empty(len(minima), np.int32))

        self._minima = np.minimum(self._minima, minima)  # Only a head start for later blocks, so a race is harmless.
        contenders = bests[bests["log_p"] <= math.log(self.parameters.alpha)]
        return BlockOutcome(block, margins, shared.least_log_p, float(bests["log_p"].min()), contenders, minima)

    def recheck(self, task: Recheck) -> tuple[NDArray[Any], Floats]:
        """The candidates at their best given the strata, and each one's odds ratio with its logarithm's variance."""
        shared = self._shared_by(int(task.bests["length"][0]))
        present, count = task.strata >= 0, task.strata.max() + 1
        ones, zeros = (np.bincount(task.strata[present & side], minlength=count) for side in (self.ones, ~self.ones))
        strata = Strata(task.strata, ones, zeros, log_factorials(int((ones + zeros).max())))
        bests, odds = task.bests.astype(BEST), np.empty((len(task.bests), 2))
        for first, keys, gaps in shared.orderings.of(np.ascontiguousarray(bests["position"])):
            confirm(keys, gaps, shared.log_p, strata, math.log(task.delta), bests[first:], odds[first:])
        return bests, odds

    def _candidates(self, length: int) -> Integers:
        positions = window_starts(self.samples, length)
        if self.parameters.stride == 1:
            return positions
        starts = positions - self.samples.firsts[series_at(self.samples, positions)]
        return positions[starts % self.parameters.stride == 0]

    def _shared_by(self, length: int) -> _Length:
        """Blocks come length by length, so only the latest is kept."""
        with self._lock:
            if self._latest is None or self._latest.length != length:
                ones, zeros = self.class_sizes(length)
                log_p = self._latest.log_p if self._latest else None
                self._latest = None
                if log_p is None or log_p.shape != (ones + 1, zeros + 1):
                    log_p = None  # One table at a time: it may take gigabytes.
                    log_p = log_p_table(ones, zeros, self.parameters.test)
                members = np.flatnonzero(window_counts(self.samples, length))
                orderings = Orderings(self.samples, self.ones, members, length, self.parameters)
                self._latest = _Length(length, self._candidates(length), orderings, log_p, least_log_p(log_p))
            return self._latest

    def _shuffled_classes(self) -> Bytes | None:
        with self._lock:
            if self.shuffles and self._shuffled is None:
                self._shuffled = self.shuffles.draw()[self.subjects]
            return self._shuffled
