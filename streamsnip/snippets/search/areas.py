"""The paper's ProfileArea (Definition 6): the area under the least of some profiles."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from streamsnip.jit.compiling import lean_kernel

_FIXED_POINT = np.float32(2**22)


def lower_envelope(profiles: Iterable[np.ndarray]) -> np.ndarray | None:
    listed = list(profiles)
    return reduce(np.minimum, listed) if listed else None


def area(profile: np.ndarray, floor: np.ndarray | None = None, weights: np.ndarray | None = None) -> float:
    if weights is not None:
        return area((profile if floor is None else np.minimum(profile, floor)) * weights)
    if profile.dtype != np.float32:  # the screen's ticks, or distances of any size
        return float((profile if floor is None else np.minimum(profile, floor)).sum())
    return _sum_of_lesser(profile, profile if floor is None else floor)


@lean_kernel
def _sum_of_lesser(first: np.ndarray, second: np.ndarray) -> float:
    # In fixed point, where the order of a sum cannot change it. No normalised distance reaches 512.
    total: Any = 0
    for index in range(len(first)):
        total += np.int32(min(first[index], second[index]) * _FIXED_POINT)
    return total / np.float64(_FIXED_POINT)


def coverage_of(profiles: list[np.ndarray]) -> tuple[np.ndarray, list[int], list[float]]:
    """The first of the least profiles at each position; and for each profile, how many it has and its area there."""
    nearest, least = np.zeros(len(profiles[0]), np.int16), profiles[0].copy()
    for index in range(1, len(profiles)):
        _take_where_less(profiles[index], index, least, nearest)
    counts, areas = [], []
    for index in range(len(profiles)):
        own = nearest == index
        counts.append(int(np.count_nonzero(own)))
        areas.append(area(least * own))
    return nearest, counts, areas


@lean_kernel
def _take_where_less(profile: np.ndarray, index: int, least: np.ndarray, nearest: np.ndarray) -> None:
    for at in range(len(profile)):
        nearest[at] = index if profile[at] < least[at] else nearest[at]
        least[at] = min(least[at], profile[at])


def areas_under(
    profiles: Iterable[tuple[int, np.ndarray]], floor: np.ndarray | None, weights: np.ndarray | None
) -> dict[int, float]:
    """The area that each candidate would leave, if added to the snippets whose lower envelope is `floor`."""
    return {candidate: area(profile, floor, weights) for candidate, profile in profiles}


def column_areas(table: np.ndarray, floor: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same for each column of a table, whose rows have a `floor` and `weights`."""
    areas = np.zeros(table.shape[1])
    _add_rows(table, floor, weights, areas)
    return areas


@lean_kernel
def _add_rows(table: np.ndarray, floor: np.ndarray, weights: np.ndarray, areas: np.ndarray) -> None:
    for row in range(len(table)):
        distances, most, weight = table[row], floor[row], weights[row]
        for column in range(len(areas)):
            areas[column] += min(float(distances[column]), most) * weight
