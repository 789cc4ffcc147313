"""The value at a given rank among the row and column minima, found by counting rather than sorting."""

from typing import Any

import numpy as np

from streamsnip.jit.compiling import step, step_by_constants
from streamsnip.jit.simd import LANES, count_true, first_lane, load, splat, splat_like, swap_lanes, where
from streamsnip.snippets.kernels.cells import INFINITY
from streamsnip.snippets.kernels.networks import ascending, merge_least

_HALF_OF_THE_LANES = LANES // 2
_CEILING = int(INFINITY)
_TOP = np.int32(2**31 - 1)
_DOUBLING = 1 << 22  # of a square, roughly, in its bits


@step
def value_at_rank(rows: np.ndarray, columns: np.ndarray, rank: int, guess: int) -> int:
    """That value, or 0 if it is less. A `guess` within four places, as the last answer mostly is, takes one round."""
    low, high, reach = 0, _CEILING, _DOUBLING // (4 * (rank + 1))
    while True:
        excess = _count_up_to(rows, columns, guess) - (rank + 1)
        place = max(excess, -excess - 1)
        nearest = _nearest(rows, columns, guess, excess >= 0, place)
        if place < 4:
            return max(0, nearest)
        low, high = (low, nearest) if excess >= 0 else (nearest, high)
        if low >= high:
            return low
        # Stride out further each time, and bisect once that overshoots.
        reach = min(2 * reach, 1 << 32)
        guess = nearest + (-reach if excess >= 0 else reach) * (place - 3)
        if not low <= guess < high:
            guess = (low + high) // 2


@step
def _count_up_to(rows: np.ndarray, columns: np.ndarray, limit: int) -> int:
    count, limits = 0, splat_like(limit, rows)
    for slot in range(0, len(rows), LANES):
        count += count_true(load(rows, slot) <= limits) + count_true(load(columns, slot) <= limits)
    return count


@step
def _nearest(rows: np.ndarray, columns: np.ndarray, limit: int, downwards: bool, place: int) -> int:
    """The value `place` places, but at most three, on from the first above `limit`, or down from the last up to it.

    The processor could not predict the way, so it is no branch. Integers wrap around: shifted so that the first above
    `limit` is the least of all, the last up to it is the greatest, and flipping the bits reverses the order.
    """
    shift, flip = splat_like(limit + 1 + 2**31, rows), splat_like(-np.int64(downwards), rows)
    least = (splat(_TOP), splat(_TOP), splat(_TOP), splat(_TOP))
    if len(rows) % (2 * LANES):
        least = merge_least(least, ascending(_keys(rows, columns, len(rows) - LANES, shift, flip)))
    for slot in range(0, len(rows) - LANES, 2 * LANES):
        four = _keys(rows, columns, slot, shift, flip) + _keys(rows, columns, slot + LANES, shift, flip)
        least = merge_least(least, ascending(four))
    least = _with_other_lanes(_with_other_lanes(_with_other_lanes(least, 1), 2), 4)
    if LANES > 8:
        least = _with_other_lanes(least, _HALF_OF_THE_LANES)
    result = least[0]
    for index in range(1, 4):
        result = where(splat_like(place, rows) >= splat_like(index, rows), least[index], result)
    return first_lane((result ^ flip) + shift)


@step_by_constants
def _with_other_lanes(least: tuple, distance: Any) -> tuple:
    a, b, c, d = least
    return merge_least(
        least, (swap_lanes(a, distance), swap_lanes(b, distance), swap_lanes(c, distance), swap_lanes(d, distance))
    )


@step
def _keys(rows: np.ndarray, columns: np.ndarray, slot: int, shift: Any, flip: Any) -> tuple:
    return (load(rows, slot) - shift) ^ flip, (load(columns, slot) - shift) ^ flip
