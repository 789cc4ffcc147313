"""One cell of the table of distances between sub-windows, a vector at a time.

A cell holds a *square*: the squared distance over `2s`, which is `1 - ρ`. Only its leading 32 bits are kept, which is
six digits however small it is. Rounding can make a square negative; those order wrongly, but all count as zero.

Without normalising, a square is the squared distance itself, which follows from the same covariance:

    Σ(a - b)² = Σ(a - mean a)² + Σ(b - mean b)² - 2 cov + s (mean a - mean b)²

`level_weight` then holds `sqrt(s)`, and is otherwise empty. Numba knows a tuple's length while it compiles, so each
distance gets kernels of its own from the same source.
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
    LEVEL,
    RISE,
    SCALE,
)
from streamsnip.snippets.settings import Geometry

INFINITY: Any = np.int32(0x7F000000)  # above any square
# After RISE and BEND, a row or column has two more terms. Normalised, they are SCALE and what a row's squares are
# counted down from, 1. Otherwise they are `level_weight` times the mean, and the sum of squared deviations.
HEIGHT, BASE = 2, 3
_ROUNDING_NOISE = np.float32(2e-4)  # a normalised distance below this is 0, so that exact repeats tie
_LESS_NOISE = 1 - 1e-11  # does the same for the other kind, whose rounding errors grow with the deviations
_LEAST_SQUARE = 1e-310


@step
def last_terms(terms: np.ndarray, index: int, level_weight: tuple) -> tuple[float, float]:
    scale = terms[SCALE, index]
    if len(level_weight) == 0:
        return scale, 1.0
    return level_weight[0] * terms[LEVEL, index], _LESS_NOISE / (scale * scale) if scale else 0.0


@step
def column_at(terms: np.ndarray, column: int, like: np.ndarray, level_weight: tuple) -> tuple:
    """Three terms if the distance is normalised, else four."""
    at = np.uint64(column)
    rise, bend = splat_like(terms[RISE, at], like), splat_like(terms[BEND, at], like)
    if len(level_weight) == 0:
        return rise, bend, splat_like(-terms[SCALE, at], like)
    height, base = last_terms(terms, column, level_weight)
    return rise, bend, splat_like(height, like), splat_like(base, like)


@step
def down(covariance: Any, row: tuple, column: tuple) -> Any:
    """One step down the diagonal."""
    return fma(row[BEND], column[RISE], fma(row[RISE], column[BEND], covariance))


@step
def squares_of(covariance: Any, row: tuple, column: tuple) -> Any:
    if len(column) == 3:
        return leading_bits(fma(covariance * row[SCALE], column[SCALE], row[BASE]))
    zero, apart = splat_like(0, covariance), row[HEIGHT] - column[HEIGHT]
    shared = where(row[BASE] == zero, zero, covariance)  # the recurrence does not reach a flat row
    return leading_bits(fma(apart, apart, fma(shared, splat_like(-2, zero), row[BASE] + column[BASE])))


@step
def squares_to_flat(row: tuple, column: tuple) -> Any:
    zero = splat_like(0, row[BASE])
    if len(column) == 3:
        return leading_bits(where(row[SCALE] == zero, row[BASE] - splat_like(1, zero), row[BASE]))
    return squares_of(zero, row, column)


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
def to_distance(square: Any, sub_length: int, level_weight: tuple) -> Any:
    if len(level_weight) == 1:
        return np.sqrt(square) if square > _LEAST_SQUARE else 0.0
    distance = np.sqrt(np.float32(2 * sub_length * min(square, 2.0)))
    return distance if distance >= _ROUNDING_NOISE else np.float32(0)


@step
def from_leading_bits(bits: Any, like: np.ndarray) -> Any:
    """For float64 elements of `like`, the middle of the values that begin with `bits`; next to zero if negative."""
    if like.itemsize == 4:
        return np.int32(bits).view(np.float32)
    return np.int64(np.int64(max(bits, 0)) << 32 | 1 << 31).view(np.float64)


def distance_type(geometry: Geometry) -> Any:
    """A distance in the signal's own unit can be beyond the range of float32."""
    return np.float32 if geometry.normalize else np.float64
