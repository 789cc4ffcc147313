"""Estimates of MPdist between whole segments: every lag is tried, but only at every fourth sub-window of the row's.

Cells that follow each other on a diagonal share all but two of their samples, so one stands for a *block* of four.
Little is then left to do but one multiplication for each pair of samples. Thinning the samples instead would lose the
lags, on which the match of a sharp beat depends.

Each vector lane works alone on one segment. All its sub-windows hold its middle sample, which is taken off, and the
rest are rounded to 16 bits. The processor multiplies two of those at a time, and their sums are exact.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step
from streamsnip.jit.simd import (
    LANES,
    add_pair_products,
    aligned,
    broadcast,
    fma,
    load,
    load_many,
    maximum,
    minimum,
    splat,
    store,
    to_float32,
    where,
)
from streamsnip.snippets.kernels.cells import to_distance
from streamsnip.snippets.settings import Geometry

_BLOCK = 4  # with 8, a beat that enters between two rows can cost a candidate 3% and its place on the shortlist
_LAGS = 8  # at once, so that the sums do not wait for each other
_ABREAST = _LAGS // _BLOCK
_SHORTEST = 400  # below this length blocks are too coarse, and exact distances cost little
_NO_MATCH: Any = np.float32(-1e30)


class _Segments(NamedTuple):
    """With a row for each lane's worth of segments, or for each segment."""

    pairs: np.ndarray
    """Each sample with the next, in one int32, after `_LAGS` of zeros."""
    sums: np.ndarray
    """Of each sub-window."""
    scales: np.ndarray
    """Their reciprocal norms: 0 if flat, and NaN for a spare one, which then matches nothing."""


def can_estimate(geometry: Geometry) -> bool:
    return geometry.normalize and geometry.length >= _SHORTEST and geometry.sub_length == -(-geometry.length // 2)


def greatest_sample(geometry: Geometry) -> int:
    """At which a sub-window's dot product still fits int32."""
    return math.isqrt((2**31 - 1) // geometry.sub_length)


def estimated_distances(segments: np.ndarray, rows: np.ndarray, columns: np.ndarray, geometry: Geometry) -> np.ndarray:
    """`segments[rows]` against `segments[columns]`."""
    blocks = -(-(geometry.length // 2) // _BLOCK)
    in_lanes, others = (_in_lanes(segments, each, geometry, blocks * _BLOCK) for each in (rows, columns))
    queries = _Segments(*(each.swapaxes(1, 2).copy().reshape(-1, each.shape[1]) for each in in_lanes))
    out = np.empty((len(rows), len(others.pairs) * LANES), np.float32)
    befores, maxima = aligned((blocks * _LAGS * LANES,), np.int32), aligned((blocks * 2 * LANES,), np.float32)
    _fill_estimates(queries, others, geometry, befores, maxima, out)
    return out[:, : len(columns)]


def _in_lanes(segments: np.ndarray, which: np.ndarray, geometry: Geometry, columns: int) -> _Segments:
    batches = -(-len(which) // LANES)
    pairs = aligned((batches, columns + geometry.sub_length + 2 * _LAGS, LANES), np.int32)
    result = _Segments(pairs, *aligned((2, batches, columns, LANES), np.float32, np.nan))
    levels, sums = np.zeros(geometry.length + 1, np.int32), np.empty((2, LANES))
    _fill_lanes(segments, which, geometry, greatest_sample(geometry), levels, sums, result)
    return result


@lean_kernel
def _fill_lanes(
    segments: np.ndarray,
    which: np.ndarray,
    geometry: Geometry,
    greatest: int,
    levels: np.ndarray,
    running: np.ndarray,
    out: _Segments,
) -> None:
    size, half, totals, energies = geometry.sub_length, geometry.length // 2, running[0], running[1]
    for index in range(len(which)):
        segment, reach = segments[which[index]], np.int64(0)
        middle, pairs = segment[half - 1], out.pairs[index // LANES, _LAGS:, index % LANES]
        for at in range(len(segment)):  # as bits, whose maximum can be vectorised
            reach = max(reach, np.float64(abs(segment[at] - middle)).view(np.int64))
        unit = greatest / max(np.int64(reach).view(np.float64), 1e-300)
        for at in range(len(segment)):
            levels[at] = np.rint((segment[at] - middle) * unit)
        for at in range(len(segment)):
            pairs[at] = levels[at] & 0xFFFF | levels[at + 1] << 16
    for batch in range(len(out.pairs)):
        for lane in range(LANES):
            totals[lane] = energies[lane] = 0.0
        for last in range(half + size - 1):
            first = last + 1 - size
            entering, leaving = out.pairs[batch, last + _LAGS], out.pairs[batch, max(first - 1 + _LAGS, 0)]
            sums, scales = out.sums[batch, max(first, 0)], out.scales[batch, max(first, 0)]
            for lane in range(len(totals)):
                new, old = float(np.int16(entering[lane])), float(np.int16(leaving[lane]))
                totals[lane] += new - old
                energies[lane] += new * new - old * old
            for lane in range(len(totals) if first >= 0 else 0):
                spread = np.float32(energies[lane] - totals[lane] * totals[lane] * (1 / size))
                sums[lane], scales[lane] = totals[lane], np.float32(1) / np.sqrt(spread) if spread else 0


@lean_kernel
def _fill_estimates(
    queries: _Segments, others: _Segments, geometry: Geometry, befores: np.ndarray, maxima: np.ndarray, out: np.ndarray
) -> None:
    """`maxima` is for the best correlation in each column of blocks, and then in each row."""
    rows, columns = geometry.length // 2 // _BLOCK, len(befores) // (_LAGS * LANES)
    rank = (geometry.rank + 0.5) / _BLOCK - 0.5  # among the blocks, it falls between two
    above, beyond = int(rank), splat(np.float32(rank - int(rank)))
    for batch in range(len(others.pairs)):
        lanes = _Segments(others.pairs[batch], others.sums[batch], others.scales[batch])
        for index in range(len(out)):
            query = _Segments(queries.pairs[index], queries.sums[index], queries.scales[index])
            for slot in range(0, len(maxima), LANES):
                store(maxima, slot, splat(_NO_MATCH))
            for diagonal in range(1 - rows, columns, _ABREAST):
                _along(diagonal, query, lanes, geometry.sub_length, rows, columns, befores, maxima)
            for first in range(0, (above + 2) * LANES, LANES):
                _greatest_first(maxima[first:])
            upper, lower = load(maxima, above * LANES), load(maxima, (above + 1) * LANES)
            store(out[index], batch * LANES, fma(lower - upper, beyond, upper))
    for index in range(len(out)):
        for other in range(out.shape[1]):
            out[index, other] = to_distance(max(1.0 - out[index, other], 0.0), geometry.sub_length, ())


@step
def _along(
    diagonal: int,
    query: _Segments,
    others: _Segments,
    size: int,
    rows: int,
    columns: int,
    befores: np.ndarray,
    maxima: np.ndarray,
) -> None:
    """Eight lags, from one diagonal of blocks on. A dot product is a running sum less what that was at its start."""
    lag = diagonal * _BLOCK - _BLOCK // 2
    first, last = max(0, 1 - _ABREAST - diagonal), min(rows, columns - diagonal) - 1
    zero, tap = splat(np.int32(0)), _LAGS + _BLOCK // 2 + first * _BLOCK
    dots = (zero, zero, zero, zero, zero, zero, zero, zero)
    for row in range(first, last + 1):
        if row > first:
            dots, tap = _with_block(dots, query.pairs, others.pairs, tap, lag), tap + _BLOCK
        for part in range(_LAGS):
            store(befores, (row * _LAGS + part) * LANES, dots[part])
    for _ in range(size % _BLOCK):  # one at a time, with the pair's other half left out
        alone = splat(np.int32(query.pairs[tap] & 0xFFFF))
        dots, tap = _with_pair(dots, alone, others.pairs, tap + lag), tap + 1
    for _ in range(size // _BLOCK - (last - first) - 1):
        dots, tap = _with_block(dots, query.pairs, others.pairs, tap, lag), tap + _BLOCK
    share = np.float32(-1 / size)
    for row in range(first, last + 1):
        dots, tap = _with_block(dots, query.pairs, others.pairs, tap, lag), tap + _BLOCK
        own, at = np.uint64(row * _BLOCK + _BLOCK // 2), (row + diagonal) * _BLOCK * LANES
        mean, scale, row_best = splat(query.sums[own] * share), query.scales[own], load(maxima, (columns + row) * LANES)
        for block in range(_ABREAST):
            if 0 <= row + diagonal + block < columns:
                best = splat(_NO_MATCH)
                for part in range(block * _BLOCK, (block + 1) * _BLOCK):
                    dot = to_float32(dots[part] - load(befores, (row * _LAGS + part) * LANES))
                    covariance = fma(mean, load(others.sums, at + part * LANES), dot)
                    best = maximum(best, covariance * load(others.scales, at + part * LANES))
                best = best * splat(scale)
                if scale == 0:  # a flat sub-window matches only a flat one
                    flat = load(others.scales, at + block * _BLOCK * LANES) == splat(scale)
                    best = where(flat, splat(np.float32(1)), splat(scale))
                slot, row_best = (row + diagonal + block) * LANES, maximum(row_best, best)
                store(maxima, slot, maximum(load(maxima, slot), best))
        store(maxima, (columns + row) * LANES, row_best)


@step
def _with_block(dots: tuple, query: np.ndarray, others: np.ndarray, tap: int, lag: int) -> tuple:
    dots = _with_pair(dots, broadcast(query, tap), others, tap + lag)
    return _with_pair(dots, broadcast(query, tap + 2), others, tap + lag + 2)


@step
def _with_pair(dots: tuple, weights: Any, others: np.ndarray, first: int) -> tuple:
    samples = load_many(others, first * LANES, dots)
    return (
        add_pair_products(weights, samples[0], dots[0]),
        add_pair_products(weights, samples[1], dots[1]),
        add_pair_products(weights, samples[2], dots[2]),
        add_pair_products(weights, samples[3], dots[3]),
        add_pair_products(weights, samples[4], dots[4]),
        add_pair_products(weights, samples[5], dots[5]),
        add_pair_products(weights, samples[6], dots[6]),
        add_pair_products(weights, samples[7], dots[7]),
    )


@step
def _greatest_first(vectors: np.ndarray) -> None:
    best = load(vectors, 0)
    for at in range(LANES, len(vectors), LANES):
        other = load(vectors, at)
        store(vectors, at, minimum(best, other))
        best = maximum(best, other)
    store(vectors, 0, best)
