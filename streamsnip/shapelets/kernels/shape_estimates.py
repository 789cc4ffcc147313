"""Centred and z-normalised distances from many candidates to all series, in the same lanes and tiles as the raw ones.

Both follow from the covariance of two windows, which moves along a diagonal with two multiplications (Zimmerman et al.
2019). It is a difference of large sums, so it is kept in float64. It is also kept multiplied by the length: on data
recorded to a few decimals every term is then a whole number, and nothing is rounded at all.
"""

from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import kernel, step
from streamsnip.jit.simd import LANES, broadcast, fma, load, maximum, splat, store
from streamsnip.shapelets.cohorts.inputs import Floats, Integers
from streamsnip.shapelets.cohorts.packing import PackedSeries, window_starts
from streamsnip.shapelets.kernels.distance import Windows
from streamsnip.shapelets.kernels.estimates import DIAGONALS, side_by_side, tile_size

_TILE = 64  # The most starts in a tile. Each diagonal is summed afresh in each, which bounds the rounding.
_DOUBLE = 2.0**-53


class Terms(NamedTuple):
    """By the position of a window. `halves` and `excesses` take a covariance from it to the next window."""

    values: Floats
    """Less the middle of their series' range, and 0 where missing."""
    halves: Floats
    excesses: Floats
    weights: Floats
    """Added to a covariance, or multiplied if `normalised`, it is largest for the nearest window. NaN: no window."""


class ShapeLanes(NamedTuple):
    rows: Terms
    """The series side by side, in groups that begin at `firsts` and are `sizes` long."""
    firsts: Integers
    sizes: Integers
    own: Terms
    """The series end to end."""
    sums: Floats
    normalised: bool
    to_flat: Floats
    """For each series: 0 if it has a flat window, which `weights` leaves out when normalised, and else infinity."""
    errors: Floats
    """For each candidate, a bound on the error of its distances."""


def lay_out_shapes(samples: PackedSeries, windows: Windows, members: Integers, normalised: bool) -> ShapeLanes:
    length, sizes = windows.length, np.diff(samples.starts, append=len(samples.values))
    known = np.where(samples.values == np.inf, np.nan, samples.values)
    lows, highs = np.fmin.reduceat(known, samples.starts), np.fmax.reduceat(known, samples.starts)
    reaches = np.repeat(np.nan_to_num(highs - lows) / 2, sizes)
    # A diagonal enters a series a few windows before its first.
    lead = DIAGONALS - 1
    values = np.pad(np.nan_to_num(known - np.repeat((lows + highs) / 2, sizes)), (lead, length + 1))
    sums, squares, halves, excesses = _running_terms(values, length)

    complete = np.zeros(len(known), bool)
    complete[window_starts(samples, length)] = True
    flat = complete & (windows.scales == 0)
    squares = np.where(complete & ~flat, squares[lead:-1], np.nan)
    with np.errstate(divide="ignore"):
        weights = np.minimum(1 / np.sqrt(squares), 1e150) if normalised else squares / -2

    rounding = 16 * (length + _TILE) * _DOUBLE
    if samples.grid and length**3 * (reaches.max() / samples.grid) ** 2 < 2**48:
        errors = np.zeros(len(known))
    elif normalised:
        conditions = 1 + np.nan_to_num(length * reaches * weights)
        errors = np.minimum(2 * length * rounding * conditions.max() * conditions, 4 * length)
    else:
        errors = length * rounding * (reaches + reaches.max()) ** 2

    starts, stops = samples.starts[members], samples.stops[members] + lead
    laid = [side_by_side(terms, starts, stops, 0.0) for terms in (values, halves, excesses)]
    weight_rows, firsts, longest = side_by_side(
        np.pad(weights, (lead, 0), constant_values=np.nan), starts, stops, np.nan
    )
    return ShapeLanes(
        Terms(laid[0][0], laid[1][0], laid[2][0], weight_rows),
        firsts + lead * LANES,
        longest - lead,
        Terms(values[lead:], halves[lead:], excesses[lead:], weights),
        sums[lead:],
        normalised,
        np.where(np.logical_or.reduceat(flat, samples.starts)[members], 0.0, np.inf),
        errors,
    )


@kernel
def _running_terms(values: Floats, length: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Each window's sum, its covariance with itself, and the two terms that lead to the next window."""
    count = len(values) - length
    sums, squares, halves, excesses = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    for offset in range(length):
        for position in range(count):
            sums[position] += values[position + offset]
    for offset in range(length):
        for position in range(count):
            squares[position] += (length * values[position + offset] - sums[position]) ** 2
    for position in range(count - 1):
        leaving, entering = values[position], values[position + length]
        halves[position] = (entering - leaving) / 2
        excesses[position] = (length * entering - sums[position + 1]) + (length * leaving - sums[position])
    return sums, squares / length, halves, excesses


@step
def _covariances(lanes: ShapeLanes, at: int, position: int, length: int) -> Any:
    """Of the candidate at `position` with the four windows from row `at` on."""
    first = second = third = fourth = splat(0.0)
    rows = lanes.rows.values
    for offset in range(length):
        point, row = splat(length * lanes.own.values[position + offset] - lanes.sums[position]), at + offset * LANES
        first, second = fma(point, load(rows, row), first), fma(point, load(rows, row + LANES), second)
        third, fourth = fma(point, load(rows, row + 2 * LANES), third), fma(point, load(rows, row + 3 * LANES), fourth)
    return first, second, third, fourth


@step
def _advanced(rows: Terms, at: int, half: Any, excess: Any, covariance: Any) -> Any:
    return fma(half, load(rows.excesses, at), fma(excess, load(rows.halves, at), covariance))


@step
def _raised(best: Any, rows: Terms, at: int, covariance: Any, normalised: bool) -> Any:
    weight = load(rows.weights, at)
    return maximum(best, covariance * weight if normalised else covariance + weight)


@step
def _sweep(
    lanes: ShapeLanes,
    at: int,
    position: int,
    steps: int,
    length: int,
    stride: int,
    scores: Floats,
    cell: int,
    normalised: bool,
) -> None:
    """Four diagonals, from the candidate at `position`, whose score is at `cell`, and the windows from row `at` on."""
    first, second, third, fourth = _covariances(lanes, at, position, length)
    rows, due = lanes.rows, 0
    for offset in range(steps):
        if offset == due:
            best = _raised(load(scores, cell), rows, at, first, normalised)
            best = _raised(best, rows, at + LANES, second, normalised)
            best = _raised(best, rows, at + 2 * LANES, third, normalised)
            store(scores, cell, _raised(best, rows, at + 3 * LANES, fourth, normalised))
            due += stride
            cell += scores.shape[1]
        half, excess = broadcast(lanes.own.halves, position + offset), broadcast(lanes.own.excesses, position + offset)
        first, second = _advanced(rows, at, half, excess, first), _advanced(rows, at + LANES, half, excess, second)
        third = _advanced(rows, at + 2 * LANES, half, excess, third)
        fourth = _advanced(rows, at + 3 * LANES, half, excess, fourth)
        at += LANES


@kernel
def score_shapes(lanes: ShapeLanes, positions: Integers, length: int, stride: int, scores: Floats) -> None:
    """Fill a row of `scores` for each candidate, with the largest weighted covariance in each series."""
    width = scores.shape[1]
    for group in range(len(lanes.sizes)):
        windows = lanes.sizes[group] - length + 1
        first = 0
        while first < len(positions):
            size = tile_size(positions, first, _TILE if 3 * stride < length + 3 else 1, stride)
            span = (size - 1) * stride + 1
            for row in range(first, first + size):
                store(scores, row * width + group * LANES, splat(-np.inf))
            for diagonal in range(1 - span, windows, DIAGONALS):
                # Only the part of the diagonals that lies in the series is swept.
                skipped = (max(0, 1 - DIAGONALS - diagonal) + stride - 1) // stride
                begin = skipped * stride
                steps = min(span, windows - diagonal) - begin
                at, cell = lanes.firsts[group] + (diagonal + begin) * LANES, (first + skipped) * width + group * LANES
                if steps > 0 and lanes.normalised:  # Two calls, so that each is compiled without the choice.
                    _sweep(lanes, at, positions[first] + begin, steps, length, stride, scores, cell, True)
                elif steps > 0:
                    _sweep(lanes, at, positions[first] + begin, steps, length, stride, scores, cell, False)
            first += size
