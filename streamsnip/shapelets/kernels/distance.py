"""The distance from a window to a series, summed directly in float64. Every result is defined by this one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.jit.compiling import kernel, step
from streamsnip.jit.simd import LANES, broadcast, load, lowest, minimum, splat
from streamsnip.shapelets.cohorts.inputs import Floats

Integers = NDArray[np.int64]


@step
def _to_windows(values: Floats, position: int, length: int, first: int) -> Any:
    """From the window at `position` to the `LANES` windows from `first` on."""
    sums = splat(0.0)
    for offset in range(length):
        difference = load(values, first + offset) - broadcast(values, position + offset)
        sums = sums + difference * difference  # Not fused, so that every processor of a cluster rounds alike.
    return sums


@step
def to_series(values: Floats, position: int, length: int, start: int, stop: int) -> float:
    """From the window at `position` to the nearest one in `values[start:stop]`."""
    least = splat(np.inf)
    for first in range(start, stop - length + 1, LANES):
        least = minimum(least, _to_windows(values, position, length, first))
    return float(lowest(least))


@step
def is_within(values: Floats, position: int, length: int, other: int, threshold: float) -> bool:
    """Whether the windows at `position` and `other` are at most `threshold` apart."""
    total = 0.0
    for offset in range(length):
        difference = values[other + offset] - values[position + offset]
        total += difference * difference
        if total > threshold:
            return False
    return True


@kernel
def measure_pairs(
    values: Floats, positions: Integers, lengths: Integers, starts: Integers, stops: Integers, distances: Floats
) -> None:
    """From each window to the series of the same index."""
    for pair in range(len(positions)):
        distances[pair] = to_series(values, positions[pair], lengths[pair], starts[pair], stops[pair])


@kernel
def locate(
    values: Floats, position: int, length: int, starts: Integers, stops: Integers, distances: Floats, places: Integers
) -> None:
    """From one window to every series, and where in each it is first that near: -1 if the series has no window."""
    for series in range(len(starts)):
        least, place = np.inf, -1
        for first in range(starts[series], stops[series] - length + 1, LANES):
            nearest = lowest(_to_windows(values, position, length, first))
            if nearest < least:
                least, place = nearest, first
        while place >= 0 and not is_within(values, position, length, place, least):
            place += 1
        distances[series] = least
        places[series] = place - starts[series] if place >= 0 else -1
