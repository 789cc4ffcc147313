"""The paper's ProfileArea (Definition 6): the area under the least of some profiles."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from streamsnip.jit.compiling import kernel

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


@kernel
def _sum_of_lesser(first: np.ndarray, second: np.ndarray) -> float:
    # In fixed point, where the order of a sum cannot change it. No normalised distance reaches 512.
    total: Any = 0
    for index in range(len(first)):
        total += np.int32(min(first[index], second[index]) * _FIXED_POINT)
    return total / np.float64(_FIXED_POINT)


def areas_under(
    profiles: Iterable[tuple[int, np.ndarray]], floor: np.ndarray | None, weights: np.ndarray | None
) -> dict[int, float]:
    """The area that each candidate would leave, if added to the snippets whose lower envelope is `floor`."""
    return {candidate: area(profile, floor, weights) for candidate, profile in profiles}
