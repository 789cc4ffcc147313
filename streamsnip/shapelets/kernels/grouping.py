"""Gathers near-copies: the same event, found in other series or a few points earlier or later."""

from collections.abc import Callable

import numpy as np

from streamsnip.jit.compiling import kernel
from streamsnip.shapelets.cohorts.inputs import Floats, Integers, Mask
from streamsnip.shapelets.kernels.distance import Windows, is_within


@kernel
def _overlap_a_match(windows: Windows, leader: int, threshold: float, positions: Integers, sizes: Integers) -> Mask:
    """For each stretch, whether a window within the leader's threshold shares half of the shorter of the two."""
    found, length = np.zeros(len(positions), np.bool_), windows.length
    for index in range(len(positions)):
        position, size = positions[index], sizes[index]
        shared = (min(length, size) + 1) // 2
        last = min(position + size - shared, len(windows.values) - length)
        for start in range(max(0, position + shared - length), last + 1):
            if is_within(windows, leader, start, threshold):
                found[index] = True
                break
    return found


def find_leaders(
    windows_at: Callable[[int], Windows], positions: Integers, lengths: Integers, thresholds: Floats, marks: Integers
) -> Integers:
    """Best first, each shapelet joins the first leader that marks the same class and matches where it lies."""
    leaders = np.arange(len(positions))
    for mark in (0, 1):
        left = np.flatnonzero(marks == mark)
        while len(left):
            leader, left = left[0], left[1:]
            windows = windows_at(int(lengths[leader]))
            joins = _overlap_a_match(windows, positions[leader], thresholds[leader], positions[left], lengths[left])
            leaders[left[joins]], left = leader, left[~joins]
    return leaders
