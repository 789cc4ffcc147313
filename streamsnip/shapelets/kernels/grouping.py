"""Gathers near-copies: the same event, found in other series or a few points earlier or later."""

import numpy as np

from streamsnip.jit.compiling import kernel, step
from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.kernels.distance import Integers, is_within


@step
def _overlaps_a_match(values: Floats, leader: int, length: int, threshold: float, position: int, size: int) -> bool:
    """Whether a window within the leader's threshold shares half of the shorter with the one at `position`."""
    shared = (min(length, size) + 1) // 2
    for start in range(max(0, position + shared - length), min(position + size - shared, len(values) - length) + 1):
        if is_within(values, leader, length, start, threshold):
            return True
    return False


@kernel
def _assign(
    values: Floats,
    positions: Integers,
    lengths: Integers,
    thresholds: Floats,
    marks: Integers,
    leaders: Integers,
    groups: Integers,
) -> None:
    count = 0
    for index in range(len(positions)):
        group = 0
        while group < count:
            leader = leaders[group]
            if marks[leader] == marks[index] and _overlaps_a_match(
                values, positions[leader], lengths[leader], thresholds[leader], positions[index], lengths[index]
            ):
                break
            group += 1
        if group == count:
            leaders[count] = index
            count += 1
        groups[index] = group


def group_near_copies(
    values: Floats, positions: Integers, lengths: Integers, thresholds: Floats, marks: Integers
) -> Integers:
    """Best first, each shapelet joins the first leader that marks the same class and matches where it lies."""
    groups = np.empty(len(positions), np.int64)
    _assign(values, positions, lengths, thresholds, marks, np.empty_like(groups), groups)
    return groups
