"""The profiles of candidates, kept from one summary to the next and extended as the window moves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.simd import LANES
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.cells import distance_type
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.search.packing import Packed, packed, unpack
from streamsnip.snippets.search.runner import PROFILE_COST, Runner

_TASK_COLUMNS = 32_768  # each task starts with a snippet's length of columns that another has too
_TASK_CELLS = 300_000_000  # some tens of milliseconds
_TASK_CANDIDATES = 32  # so that a batch has enough tasks for the threads to end together
_BATCH_BYTES = 128 << 20


class Known(NamedTuple):
    """A profile's values at consecutive positions, from the one at index `offset`."""

    offset: int
    values: np.ndarray | Packed


_NOTHING = Known(0, np.empty(0, np.float32))


class Profiles:
    """Profiles at every `stride`th scored position of each segment. What is cached never changes a value."""

    def __init__(self, stride: int = 1) -> None:
        self._stride = stride
        self._types: tuple[Any, Any] = (None, None)
        self._known: dict[int, Known] = {}  # by the stream's segment number, least recently used first
        self._first_segment = 0
        self._positions_before = np.zeros(1, np.int64)  # for each segment

    @property
    def nbytes(self) -> int:
        return sum(known.values.nbytes for known in self._known.values())

    @contextmanager
    def over(self, series: Series, runner: Runner, most: int, budget: int) -> Iterator[None]:
        """Serve profiles of `series` within this block, keeping at most `most` of them and `budget` bytes."""
        self._series, self._runner, length = series, runner, series.geometry.length
        self.positions = series.positions_at(self._stride)[1] if self._stride > 1 else series.positions
        if (types := self._types_for(series)) != self._types:
            self._known, self._types = {}, types
        self._most, self._budget = most, budget
        self._bytes_each = max(1, np.dtype(types[0]).itemsize * len(self.positions))

        # A gap that the window's start has just cut is no longer bridged, which changes the first segment.
        settled = int(series.starts_in_gap)
        before = np.searchsorted(self.positions, np.arange(len(series.segments) + 2) * length)
        moved = min(series.first_segment + settled - self._first_segment, len(self._positions_before) - 1)
        gone = int(self._positions_before[moved])
        self._known = {
            segment: Known(max(offset, gone) - gone + int(before[settled]), values[max(0, gone - offset) :])
            for segment, (offset, values) in self._known.items()
            if segment >= series.first_segment + settled and offset + len(values) > gone
        }
        self._first_segment, self._positions_before = series.first_segment, before
        self._evict()
        try:
            yield
        finally:
            del self._series, self._runner, self.positions

    def of(self, candidate: int) -> np.ndarray:
        return next(self.scan([candidate]))[1]

    def scan(self, candidates: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Each candidate with its profile: the cached first, before others can push them out, and a few at a time."""
        ordered = sorted(candidates, key=lambda candidate: candidate + self._first_segment not in self._known)
        size = max(1, _BATCH_BYTES // self._bytes_each)
        for first in range(0, len(ordered), size):
            yield from self._complete(ordered[first : first + size]).items()

    def _types_for(self, series: Series) -> tuple[Any, Any]:
        """That of the values, and that of the sums behind them."""
        return distance_type(series.geometry), np.float64

    def _rows(self, candidates: list[int], positions: np.ndarray) -> np.ndarray:
        return self._series.mean_of_channels(
            lambda each: profiles_at(each.segments[candidates], each.values, positions, each.geometry)
        )

    def _complete(self, candidates: list[int]) -> dict[int, np.ndarray]:
        count = len(self.positions)
        profiles: dict[int, np.ndarray] = {}
        lacking = defaultdict(list)
        for candidate in candidates:
            known = self._known.pop(candidate + self._first_segment, _NOTHING)
            offset, values = known
            if len(values) == count:
                self._known[candidate + self._first_segment] = known
            else:
                lacking[0, offset].append(candidate)
                lacking[offset + len(values), count].append(candidate)
            if len(values) < count or isinstance(values, Packed):
                values = np.empty(count, self._types[0])
                unpack(known.values, values[offset : offset + len(known.values)])
            profiles[candidate] = values
        if lacking:
            self._compute(lacking, profiles)
            tight = self._most * self._bytes_each > self._budget
            for candidate, profile in profiles.items():
                if candidate + self._first_segment not in self._known:
                    self._known[candidate + self._first_segment] = Known(0, packed(profile) if tight else profile)
            self._evict()
        return profiles

    def _compute(self, lacking: dict[tuple[int, int], list[int]], profiles: dict[int, np.ndarray]) -> None:
        geometry = self._series.geometry
        columns = max(_TASK_COLUMNS // geometry.length, 16) * geometry.length
        together = min(max(1, _TASK_CELLS // (columns * geometry.width)), _TASK_CANDIDATES)
        together -= together % LANES * (together > LANES)  # short segments go a vector at a time
        cuts = self._positions_before[:: columns // geometry.length]
        tasks = []
        for (start, stop), group in lacking.items():
            inner = cuts[(start < cuts) & (cuts < stop)].tolist() if stop - start > columns // self._stride else []
            size = min(together, -(-len(group) // self._runner.threads))
            for part in starmap(slice, pairwise(sorted({start, *inner, stop}))):
                tasks += [(group[first : first + size], part) for first in range(0, len(group), size)]

        def compute(task: tuple[list[int], slice]) -> None:
            group, part = task
            for candidate, row in zip(group, self._rows(group, self.positions[part]), strict=True):
                profiles[candidate][part] = row

        work = sum((stop - start) * len(group) for (start, stop), group in lacking.items())
        self._runner.run(compute, tasks, work * self._stride * PROFILE_COST)

    def _evict(self) -> None:
        held = self.nbytes
        while len(self._known) > self._most or held > self._budget:
            held -= self._known.pop(next(iter(self._known))).values.nbytes
