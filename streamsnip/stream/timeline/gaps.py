"""Which gaps a window spans, and which of them are worth an event. Lost chunks and missing samples count alike."""

import math
from collections.abc import Iterator

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import SECOND, span

# The counts of samples lie between whole numbers, so that jitter does not decide.
_LONG_SECONDS, _LONG_SAMPLES = 10, 2.5
_MAX_GAP_SECONDS, _MAX_GAP_SAMPLES = 60, 3.5  # No bed changes patients in a minute.


def reach(received: int) -> int:
    """The most samples that a window may span, gaps included, after receiving this many.

    The analysis works on every sample that a window spans, so this is what ties its cost to the data received.
    """
    return min(1000 * received, 2**21 + 16 * received)


def longest_gap(settings: ChannelSettings, window: WindowSamples) -> float:
    """The seconds after which the signal may be another patient's, for all that the feed says."""
    if window.session is not None:
        return math.inf
    return settings.max_gap or max(_MAX_GAP_SECONDS, _MAX_GAP_SAMPLES / window.rate)


def can_span(settings: ChannelSettings, window: WindowSamples, time: int) -> bool:
    """Whether the window goes on if its next chunk starts at `time`."""
    gap = (time - window.end) / SECOND
    affordable = window.count + gap * window.rate <= reach(window.received)
    return affordable and gap < settings.at_rate(window.rate).window and gap <= longest_gap(settings, window)


def long_gaps(window: WindowSamples, start: int, values: Samples, longest: float) -> Iterator[tuple[int, int]]:
    """The long gaps that `values` would end: when each began, and the index of the value that follows it."""
    shortest = min(max(_LONG_SECONDS, _LONG_SAMPLES / window.rate), longest)
    since = window.signal_end
    if start + span(len(values), window.rate) - since < shortest * SECOND:
        return
    present = np.flatnonzero(~np.isnan(values))
    if len(present) and start + span(int(present[0]), window.rate) - since >= shortest * SECOND:
        yield since, int(present[0])
    for before in np.flatnonzero(np.diff(present) - 1 >= shortest * window.rate).tolist():
        yield start + span(int(present[before]) + 1, window.rate), int(present[before + 1])
