"""Notices when a stream's shape, level or range changes, with River's Page-Hinkley test (Page, 1954).

Each new segment is judged from the last `_LOOKBACK` segments alone, by a fresh detector. So the only state beside the
samples is where each aspect last changed, and a restart cannot alter an event.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.messages import Aspect
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.pair_kernel import pair_distances
from streamsnip.snippets.settings import check_settings
from streamsnip.stream.analysis.change_scores import level_scores, range_scores, shape_scores
from streamsnip.stream.analysis.sizing import Sizing
from streamsnip.stream.timeline.window_samples import WindowSamples

_LOOKBACK = 32
_SHORTEST_PIECE = 10
_ON_TRIAL = 8  # The newest segments are kept out of the reference, or a change would soon be its own precedent.
_SHORTEST_CHANGE = 3
_SMALLEST_REFERENCE = _SHORTEST_CHANGE  # So that a change can follow right after another.
# With scores capped, no artefact of one or two segments can reach the threshold.
_CAP, _SLACK, _THRESHOLD = 5.0, 2.0, 6.0
_CALM = [0.0] * (_LOOKBACK - _ON_TRIAL)  # Gives the detector the reference's centre as its mean.


@dataclass(frozen=True)
class Change:
    """Segments are given by their first samples."""

    aspects: list[Aspect]
    onset: int
    before: int
    after: int


class ChangeDetector:
    def __init__(self, history: WindowSamples, plan: Sizing) -> None:
        self._history = history
        self._length = plan.length
        # Pieces of half a snippet span several beats, and would take each wobble of the heart rate for a new shape.
        sub_length = max(plan.length // 4, min(_SHORTEST_PIECE * plan.decimation, plan.length))
        self._settings = check_settings(plan.length, sub_length=sub_length, decimation=plan.decimation)
        self._lookback = slots = min(_LOOKBACK, plan.size // plan.length)
        self._judged = history.count // plan.length
        self.since: dict[Aspect, int] = dict.fromkeys(get_args(Aspect), 0)
        """For each aspect, the first segment that may be part of its reference."""
        # The rest is a cache of the segments that have no gap, each in the slot of its number.
        self._measured = 0
        self._numbers: deque[int] = deque()
        self._segments = np.empty((0, 0))
        self._levels, self._ranges = np.empty((2, slots))
        self._distances = np.full((slots, slots), np.inf)

    def advance(self) -> Iterator[Change]:
        """Judge the segments that the history has gained."""
        while self._judged < self._history.count // self._length:
            newest, self._judged = self._judged, self._judged + 1
            oldest = max(newest + 1 - self._lookback, -(-self._history.first // self._length))
            while self._numbers and self._numbers[0] < oldest:
                self._numbers.popleft()
            for number in range(max(self._measured, oldest), newest + 1):
                self._measure(number)
            self._measured = newest + 1
            if self._numbers and self._numbers[-1] == newest and (change := self._judge()):
                yield change

    def rest(self) -> None:
        """Free all that the history can bring back."""
        self._measured, self._numbers, self._segments = 0, deque(), np.empty((0, 0))

    def _measure(self, number: int) -> None:
        samples = self._history.samples(number * self._length, (number + 1) * self._length)
        series = Series(samples, number, self._settings)
        if not len(series.complete):
            return
        geometry, slot = self._settings.geometry, number % self._lookback
        if not self._segments.size:
            self._segments = np.empty((self._lookback, geometry.length))
        self._segments[slot] = series.segments[0]
        present = samples[~np.isnan(samples)]
        self._levels[slot], self._ranges[slot] = present.mean(), np.ptp(present)
        if self._numbers:
            others = np.array(self._numbers) % self._lookback
            row = pair_distances(self._segments, np.array([slot]), others, geometry, False)[0]
            self._distances[slot, others] = self._distances[others, slot] = row / math.sqrt(2 * geometry.sub_length)
        self._numbers.append(number)

    def _judge(self) -> Change | None:
        numbers = list(self._numbers)
        runs = {aspect: run for aspect in self.since if (run := self._changed_run(aspect))}
        if not runs:
            return None
        self.since.update(dict.fromkeys(runs, numbers[-_SHORTEST_CHANGE]))
        run = max(runs.values())
        # The segment next to the onset may hold the first of the change.
        return Change(list(runs), *(numbers[index] * self._length for index in (-run, -run - 2, -1)))

    def _changed_run(self, aspect: Aspect) -> int:
        """How many of the newest segments differ in this aspect; 0 unless that is a change."""
        slots = np.array([number % self._lookback for number in self._numbers if number >= self.since[aspect]])
        if len(slots) < _SMALLEST_REFERENCE + _SHORTEST_CHANGE:
            return 0
        settled = max(_SMALLEST_REFERENCE, len(slots) - _ON_TRIAL)
        if aspect == "shape":
            return _rising_run(shape_scores(self._distances[slots][:, slots], settled))
        ranges = self._ranges[slots]
        scores = (
            level_scores(self._levels[slots], ranges, settled) if aspect == "level" else range_scores(ranges, settled)
        )
        return _rising_run(scores if scores[-1] > 0 else -scores)


def _rising_run(scores: Samples) -> int:
    """The length of the closing run of high scores, if Page-Hinkley takes it for a change."""
    if scores[-1] <= _SLACK:
        return 0
    from river.drift import PageHinkley  # Slow to import, and a calm stream never needs it.

    capped = np.clip(scores, -_CAP, _CAP)
    detector = PageHinkley(min_instances=1, delta=_SLACK, threshold=_THRESHOLD, alpha=1.0, mode="up")
    for score in _CALM + capped.tolist():
        detector.update(score)
        if detector.drift_detected:
            return int(np.argmax(np.cumsum(capped[::-1] - _SLACK))) + 1
    return 0
