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
from streamsnip.snippets.kernels.estimate_kernel import can_estimate
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.search.packing import Packed, in_ticks, packed, tick_type, unpack
from streamsnip.snippets.search.runner import PROFILE_COST, Runner

_TASK_COLUMNS = 32_768  # each task starts with a snippet's length of columns that another has too
_TASK_CELLS = 300_000_000  # some tens of milliseconds
_TASK_CANDIDATES = 32  # so that a batch has enough tasks for the threads to end together
_BATCH_BYTES = 128 << 20
_FLOAT32_RANGES = (1e-7, 1e10)  # their squares, and those of parts far smaller, fit float32


class _Known(NamedTuple):
    """A profile's values at consecutive positions, from the one at index `offset`."""

    offset: int
    values: np.ndarray | Packed


_NOTHING = _Known(0, np.empty(0, np.float32))


class Profiles:
    """Profiles at every `stride`th scored position of each segment. What is cached never changes a value.

    `rough` ones are for the screen: in ticks, and from float32 sums where that is safe.
    """

    def __init__(self, stride: int, rough: bool = False) -> None:
        self._stride, self._rough = stride, rough
        self._sums: Any = np.float64
        self._known: dict[int, _Known] = {}  # by the stream's segment number, least recently used first
        self._first_segment = 0
        self._positions_before = np.zeros(1, np.int64)  # for each segment

    @property
    def nbytes(self) -> int:
        return sum(known.values.nbytes for known in self._known.values())

    @contextmanager
    def over(self, series: Series, runner: Runner, most: int, budget: int) -> Iterator[None]:
        """Serve profiles of `series` within this block, keeping at most `most` of them and `budget` bytes."""
        self._series, self._runner, self.positions = series, runner, series.positions
        length = series.geometry.length
        if self._stride > 1:
            grid = np.add.outer(np.arange(len(series.segments)) * length, np.arange(0, length, self._stride)).ravel()
            # A position is scored if it is past an odd number of the edges of scored stretches.
            edges = (series.spans - [0, length - 1]).ravel()
            self.positions = grid[np.searchsorted(edges, grid, side="right") % 2 == 1]
        self._dtype = np.dtype((tick_type if self._rough else distance_type)(series.geometry))
        self._bytes_each = max(1, self._dtype.itemsize * len(self.positions))
        self._capacity = min(most, budget // self._bytes_each)
        live = series.first_segment > 0 or len(self._positions_before) > 1  # a batch search has no use for packing

        sums = np.float32 if self._rough and _suits_float32(series) else np.float64
        if sums != self._sums:
            self._known, self._sums = {}, sums

        # A gap that the window's start has just cut is no longer bridged, which changes the first segment.
        settled = int(series.starts_in_gap)
        before = np.searchsorted(self.positions, np.arange(len(series.segments) + 2) * length)
        moved = min(series.first_segment + settled - self._first_segment, len(self._positions_before) - 1)
        gone = int(self._positions_before[moved])
        self._known = {
            segment: _Known(max(offset, gone) - gone + int(before[settled]), values[max(0, gone - offset) :])
            for segment, (offset, values) in self._known.items()
            if segment >= series.first_segment + settled and offset + len(values) > gone
        }
        self._first_segment, self._positions_before = series.first_segment, before
        self._evict()
        try:
            yield
        finally:
            del self._series, self._runner, self.positions
        if live and not self._rough:
            self._known = {segment: _Known(offset, packed(values)) for segment, (offset, values) in self._known.items()}

    def of(self, candidate: int) -> np.ndarray:
        return next(self.scan([candidate]))[1]

    def scan(self, candidates: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Each candidate with its profile: the cached first, before others can push them out, and a few at a time."""
        ordered = sorted(candidates, key=lambda candidate: candidate + self._first_segment not in self._known)
        size = max(1, _BATCH_BYTES // self._bytes_each)
        for first in range(0, len(ordered), size):
            yield from self._complete(ordered[first : first + size]).items()

    def _complete(self, candidates: list[int]) -> dict[int, np.ndarray]:
        count = len(self.positions)
        profiles: dict[int, np.ndarray] = {}
        lacking = defaultdict(list)
        for candidate in candidates:
            offset, values = self._known.pop(candidate + self._first_segment, _NOTHING)
            if len(values) < count or isinstance(values, Packed):
                profile = np.empty(count, self._dtype)
                unpack(values, profile[offset : offset + len(values)])
                lacking[0, offset].append(candidate)
                lacking[offset + len(values), count].append(candidate)
                values = profile
            profiles[candidate] = values
        if lacking:
            self._compute(lacking, profiles)
        self._known.update({candidate + self._first_segment: _Known(0, each) for candidate, each in profiles.items()})
        self._evict()
        return profiles

    def _compute(self, lacking: dict[tuple[int, int], list[int]], profiles: dict[int, np.ndarray]) -> None:
        series, positions, geometry = self._series, self.positions, self._series.geometry
        columns = max(_TASK_COLUMNS // geometry.length, 16) * geometry.length
        together = min(max(1, _TASK_CELLS // (columns * geometry.width)), _TASK_CANDIDATES)
        together -= together % LANES * (together > LANES)  # short segments go a vector at a time
        cuts = self._positions_before[:: columns // geometry.length]
        tasks = []
        for (start, stop), group in lacking.items():
            inner = cuts[(start < cuts) & (cuts < stop)].tolist() if stop - start > columns // self._stride else []
            for part in starmap(slice, pairwise(sorted({start, *inner, stop}))):
                tasks += [(group[first : first + together], part) for first in range(0, len(group), together)]

        def compute(task: tuple[list[int], slice]) -> None:
            group, part = task
            rows = series.mean_of_channels(
                lambda each: profiles_at(each.segments[group], each.values, positions[part], geometry, self._sums)
            )
            for candidate, row in zip(group, in_ticks(rows, geometry) if self._rough else rows, strict=True):
                profiles[candidate][part] = row

        work = sum((stop - start) * len(group) for (start, stop), group in lacking.items())
        self._runner.run(compute, tasks, work * self._stride * PROFILE_COST)

    def _evict(self) -> None:
        while len(self._known) > self._capacity:
            del self._known[next(iter(self._known))]


def _suits_float32(series: Series) -> bool:
    """Short segments gain nothing by it."""
    if not can_estimate(series.geometry) or not len(series.values):
        return False
    ranges = (np.fmax.reduce(each.values) - np.fmin.reduce(each.values) for each in series.channels)
    return all(_FLOAT32_RANGES[0] < each < _FLOAT32_RANGES[1] for each in ranges)
