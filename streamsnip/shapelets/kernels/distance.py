"""The distance from a window to a series, summed directly in float64. Every result is defined by this one."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import kernel, step
from streamsnip.jit.simd import LANES, broadcast, load, lowest, minimum, splat
from streamsnip.shapelets.cohorts.inputs import Floats, Integers
from streamsnip.shapelets.cohorts.packing import PackedSeries
from streamsnip.shapelets.parameters import Distance


class Windows(NamedTuple):
    """All windows of one length, each known by its first position. Two are compared as `(value - mean) * scale`."""

    values: Floats
    length: int
    means: Floats
    """Empty for the raw distance, as `scales` is."""
    scales: Floats
    """0 for a flat window that is z-normalised."""
    unit: float
    """The root of a distance is this many times that between the user's own values."""


def windows_of(samples: PackedSeries, length: int, distance: Distance) -> Windows:
    size, normalised = 0 if distance == "raw" else len(samples.values), distance == "z-normalised"
    windows = Windows(samples.values, length, np.zeros(size), np.ones(size), 1.0 if normalised else samples.unit)
    if size:
        _describe(windows, normalised, samples.relative_noise, samples.absolute_noise)
    return windows


@kernel
def _describe(windows: Windows, normalised: bool, relative_noise: float, absolute_noise: float) -> None:
    values, length = windows.values, windows.length
    for position in range(len(values) - length + 1):
        first, total, squares = values[position], 0.0, 0.0
        for offset in range(length):
            total += values[position + offset] - first  # So that a flat window's mean is exact.
        if math.isfinite(total):
            mean = windows.means[position] = first + total / length
            if normalised:
                for offset in range(length):
                    squares += (values[position + offset] - mean) ** 2
                deviation = math.sqrt(squares / length)
                is_flat = deviation <= relative_noise * abs(mean) + absolute_noise
                windows.scales[position] = 0.0 if is_flat else 1 / deviation


@step
def point_of(windows: Windows, position: int, offset: int) -> float:
    """One point of a window, as it is compared."""
    value = windows.values[position + offset]
    return float((value - windows.means[position]) * windows.scales[position] if len(windows.means) else value)


@step
def _to_windows(windows: Windows, position: int, first: int) -> Any:
    """From the window at `position` to the `LANES` windows from `first` on."""
    values, sums = windows.values, splat(0.0)
    if len(windows.means):
        means, scales = load(windows.means, first), load(windows.scales, first)
        for offset in range(windows.length):
            difference = (load(values, first + offset) - means) * scales - splat(point_of(windows, position, offset))
            sums = sums + difference * difference
    else:
        for offset in range(windows.length):
            difference = load(values, first + offset) - broadcast(values, position + offset)
            sums = sums + difference * difference  # Not fused, so that every processor of a cluster rounds alike.
    return sums


@step
def to_series(windows: Windows, position: int, start: int, stop: int) -> float:
    """From the window at `position` to the nearest one in `values[start:stop]`."""
    least = splat(np.inf)
    for first in range(start, stop - windows.length + 1, LANES):
        least = minimum(least, _to_windows(windows, position, first))
    return float(lowest(least))


@step
def is_within(windows: Windows, position: int, other: int, threshold: float) -> bool:
    """Whether the windows at `position` and `other` are at most `threshold` apart."""
    total = 0.0
    for offset in range(windows.length):
        difference = point_of(windows, other, offset) - point_of(windows, position, offset)
        total += difference * difference
        if total > threshold:
            return False
    return True


@kernel
def measure_pairs(windows: Windows, positions: Integers, starts: Integers, stops: Integers) -> Floats:
    """From each window to the series of the same index."""
    distances = np.empty(len(positions))
    for pair in range(len(positions)):
        distances[pair] = to_series(windows, positions[pair], starts[pair], stops[pair])
    return distances


@kernel
def locate(windows: Windows, position: int, starts: Integers, stops: Integers) -> tuple[Floats, Integers]:
    """From one window to every series, and where in each it is first that near: -1 if the series has no window."""
    distances, places = np.empty(len(starts)), np.empty(len(starts), np.int64)
    for series in range(len(starts)):
        least, place = np.inf, -1
        for first in range(starts[series], stops[series] - windows.length + 1, LANES):
            nearest = lowest(_to_windows(windows, position, first))
            if nearest < least:
                least, place = nearest, first
        while place >= 0 and not is_within(windows, position, place, least):
            place += 1
        distances[series] = least
        places[series] = place - starts[series] if place >= 0 else -1
    return distances, places
