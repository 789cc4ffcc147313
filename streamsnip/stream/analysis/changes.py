"""Notices when a stream's shape, level or range changes.

Each new segment is judged with the few before it against those before them, by the misfits of the patterns' rule. The
only state beside the samples is a `Memory`, so a restart cannot alter an event.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.outline_kernel import outline_of
from streamsnip.snippets.kernels.shape_kernel import CELLS, grid_for, shape_distances
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.rule import LASTING_MARGIN, in_margins, misfit_terms, resolution_of, traits_of
from streamsnip.snippets.patterns.stretches import periods_of
from streamsnip.snippets.results import ASPECTS, Aspect
from streamsnip.snippets.settings import check_settings
from streamsnip.stream.analysis.change_test import LONGEST_AFTER, LONGEST_BEFORE, SHORTEST_AFTER, newest_run
from streamsnip.stream.analysis.sizing import Sizing
from streamsnip.stream.timeline.window_samples import WindowSamples

_NOTABLE_RATIO, _CLEAR_RATIO = 1.3, 1.6
_CALMING = 1 - 1 / 150  # of the restlessness, with each segment


@dataclass(frozen=True)
class Change:
    """Segments are given by their first samples."""

    aspects: list[Aspect]
    size: float
    onset: int
    before: int
    after: int


class Memory(NamedTuple):
    onset: int = -1
    """The segment in which the last change began."""
    restlessness: float = 0.0
    """The changes up to then, of which the older count for less."""


class ChangeDetector:
    def __init__(self, window: WindowSamples, sizing: Sizing) -> None:
        self._window, self._length = window, sizing.length
        self._settings = check_settings(sizing.length, sub_length=sizing.sub_length, decimation=sizing.decimation)
        self._grid = grid_for(self._settings.geometry.length)
        self._slots = slots = min(LONGEST_BEFORE + LONGEST_AFTER, sizing.size // sizing.length)
        self.memory = Memory()
        self.stop = window.count - window.count % sizing.length
        """The end of the segments that have been judged."""
        # The rest is a cache of the segments that have no gap, each in the slot of its number.
        self._measured = 0
        self._numbers: deque[int] = deque()
        self._outlines = np.empty((0, 0, 0))
        self._traits, self._grains = np.empty((5, slots)), np.zeros((slots, slots), np.uint8)

    def judge_next(self) -> Change | None:
        """Judge the segment after `stop`, which the window must hold whole."""
        newest, self.stop = self.stop // self._length, self.stop + self._length
        oldest = max(newest + 1 - self._slots, -(-self._window.first // self._length))
        while self._numbers and self._numbers[0] < oldest:
            self._numbers.popleft()
        for number in range(max(self._measured, oldest), newest + 1):
            self._measure(number)
        self._measured = newest + 1
        return self._judge() if self._numbers and self._numbers[-1] == newest else None

    def rest(self) -> None:
        """Free all that the window can bring back."""
        self._measured, self._numbers, self._outlines = 0, deque(), np.empty((0, 0, 0))

    def _measure(self, number: int) -> None:
        series = Series(
            self._window.samples(number * self._length, (number + 1) * self._length), number, self._settings
        )
        if not len(series.complete):
            return
        slot, length = number % self._slots, series.geometry.length
        if not self._outlines.size:
            self._outlines = np.zeros((self._slots, 2, CELLS * self._grid.cell))  # Each is alone in its tile.
        self._outlines[slot, 0], cells = outline_of(series.values, series.highs, series.lows, length, self._grid)
        outlines, others = self._outlines.ravel(), np.array(self._numbers, np.int64) % self._slots
        whole = cells[1].max() - cells[2].min()
        extent = min(whole, cells[3].max() - cells[4].min())
        period = periods_of(outlines, np.array([2 * slot]), length)[0, 0]
        self._traits[:, slot] = cells[0].mean(), extent, period, resolution_of(series.native), whole
        row = shape_distances(outlines, 2 * others, self._outlines[slot, :1], self._grid)[0, :, 0]
        self._grains[slot, others] = self._grains[others, slot] = row
        self._grains[slot, slot] = 0
        self._numbers.append(number)

    def _judge(self) -> Change | None:
        onset, restlessness = self.memory
        # The segment in which a change began may hold some of each side.
        numbers = [number for number in self._numbers if number > onset]
        if len(numbers) < SHORTEST_AFTER + 2:
            return None
        slots = np.array(numbers) % self._slots
        levels, ranges, periods, resolutions, wholes = self._traits[:, slots].copy()
        traits = traits_of(levels, ranges, periods.astype(np.float32), at_share(ranges, 0.9), resolutions.min())
        rows, columns = np.divmod(np.arange(len(slots) ** 2), len(slots))
        terms = misfit_terms(traits, rows, columns, self._grains[slots[rows], slots[columns]])
        terms = terms.reshape(len(ASPECTS), len(slots), len(slots))
        restlessness *= _CALMING ** (numbers[-1] - onset)
        if not (run := newest_run(terms, restlessness)):
            return None
        self.memory = Memory(numbers[-run], restlessness + 1)
        before, after = slice(max(0, len(slots) - run - LONGEST_BEFORE), -run), slice(-run, None)
        across = np.median(terms[:, after, before], axis=(1, 2))
        within = np.minimum(*(np.median(terms[:, side, side], axis=(1, 2)) for side in (before, after)))
        excess = across - within
        # The rule's range is about the trend, so a new shape moves it too. A reader's is from peak to peak.
        smaller, larger = sorted(at_share(wholes[side], 0.5) for side in (before, after))
        if larger < _NOTABLE_RATIO * smaller:
            excess[0], excess[2] = excess[0] + excess[2], -np.inf
        elif larger > _CLEAR_RATIO * smaller and excess[2] > 0:
            excess[2] = max(excess[2], LASTING_MARGIN)
        aspects = [ASPECTS[index] for index in np.flatnonzero(excess >= min(LASTING_MARGIN, excess.max()))]
        size = round(float(in_margins(across.sum(), within.sum())), 2)
        return Change(aspects, size, *(numbers[index] * self._length for index in (-run, -run - 2, -1)))
