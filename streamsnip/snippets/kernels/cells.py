"""One cell of the table of distances between sub-windows, a vector at a time.

A cell holds a *square*: the squared distance over `2s`, which is `1 - ρ`. Only its leading 32 bits are kept, which is
six digits however small it is. Rounding can make a square negative; those order wrongly, but all count as zero.
"""

from typing import Any

import numpy as np

from streamsnip.jit.compiling import step
from streamsnip.jit.simd import (
    LANES,
    fma,
    leading_bits,
    load,
    minimum,
    splat,
    splat_like,
    store,
    where,
)
from streamsnip.snippets.kernels.subwindows import (
    BEND,
    RISE,
    SCALE,
)

INFINITY: Any = np.int32(0x7F000000)  # above any square
ONE = 3  # a row's term after RISE, BEND and SCALE: what its squares are counted down from
_ROUNDING_NOISE = np.float32(2e-4)  # a distance below this is 0, so that exact repeats tie


@step
def column_at(terms: np.ndarray, column: int, like: np.ndarray) -> tuple:
    rise, bend, scale = terms[RISE, column], terms[BEND, column], terms[SCALE, column]
    return splat_like(rise, like), splat_like(bend, like), splat_like(-scale, like)


@step
def down(covariance: Any, row: tuple, column: tuple) -> Any:
    """One step down the diagonal."""
    return fma(row[BEND], column[RISE], fma(row[RISE], column[BEND], covariance))


@step
def squares_of(covariance: Any, row: tuple, column: tuple) -> Any:
    return leading_bits(fma(covariance * row[SCALE], column[SCALE], row[ONE]))


@step
def squares_to_flat(row: tuple) -> Any:
    zero = splat_like(0, row[ONE])
    return leading_bits(where(row[SCALE] == zero, row[ONE] - splat_like(1, zero), row[ONE]))


@step
def lesser(
    left: np.ndarray, left_at: int, right: np.ndarray, right_at: int, out: np.ndarray, at: int, size: int
) -> None:
    for slot in range(0, size, LANES):
        store(out, at + slot, minimum(load(left, left_at + slot), load(right, right_at + slot)))


@step
def reset(minima: np.ndarray) -> None:
    for slot in range(0, len(minima), LANES):
        store(minima, slot, splat(INFINITY))


@step
def to_distance(square: Any, sub_length: int) -> Any:
    distance = np.sqrt(np.float32(2 * sub_length * min(square, 2.0)))
    return distance if distance >= _ROUNDING_NOISE else np.float32(0)


@step
def from_leading_bits(bits: Any) -> float:
    """The middle of the float64 values that begin with `bits`; next to zero for negative ones."""
    return np.int64(np.int64(max(bits, 0)) << 32 | 1 << 31).view(np.float64)
