"""Estimates of MPdist between whole segments: every lag is tried, but only at every fourth sub-window of the row's.

Cells that follow each other on a diagonal share all but two of their samples, so one stands for a *block* of four.
Little is then left to do but one multiplication for each pair of samples. Thinning the samples instead would lose the
lags, on which the match of a sharp beat depends.

Each vector lane works alone on one segment. All its sub-windows hold its middle sample, which is taken off. Sums grow
outwards and nothing is subtracted from them, so float32 is enough beside any artefact.
"""

from typing import Any

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step
from streamsnip.jit.simd import LANES, aligned, broadcast, fma, load, load_many, maximum, minimum, splat, store, where
from streamsnip.snippets.kernels.cells import to_distance
from streamsnip.snippets.settings import Geometry

_BLOCK = 4  # with 8, a beat that enters between two rows can cost a candidate 3% and its place on the shortlist
_LAGS = 8  # at once, so that the sums do not wait for each other
_ABREAST = _LAGS // _BLOCK
_SHORTEST = 400  # below this length blocks are too coarse, and exact distances cost little
_LEAST_SPREAD: Any = np.float32(1e-30)  # in a segment that is scaled into ±1
_NO_MATCH: Any = np.float32(-1e30)


def can_estimate(geometry: Geometry) -> bool:
    return geometry.normalize and geometry.length >= _SHORTEST and geometry.sub_length == -(-geometry.length // 2)


def estimated_distances(segments: np.ndarray, rows: np.ndarray, columns: np.ndarray, geometry: Geometry) -> np.ndarray:
    """`segments[rows]` against `segments[columns]`."""
    blocks = -(-(geometry.length // 2) // _BLOCK)
    queries, others = (_in_lanes(segments, each, geometry, blocks * _BLOCK) for each in (rows, columns))
    queries = np.ascontiguousarray(queries.swapaxes(1, 2)).reshape(-1, queries.shape[1])
    out = np.empty((len(rows), len(others) * LANES), np.float32)
    lefts, maxima = (aligned((blocks * count * LANES,), np.float32) for count in (_LAGS, 2))
    _fill_estimates(queries, others, geometry, lefts, maxima, out)
    return out[:, : len(columns)]


def _in_lanes(segments: np.ndarray, which: np.ndarray, geometry: Geometry, columns: int) -> np.ndarray:
    """For each vector's worth of segments: the sums of `columns` sub-windows, their reciprocal norms, the samples."""
    chosen = np.resize(segments[which], (-(-len(which) // LANES), LANES, geometry.length))
    chosen -= chosen[..., geometry.length // 2 - 1, np.newaxis].copy()
    chosen *= 1 / np.maximum(np.maximum(chosen.max(axis=2), -chosen.min(axis=2)), 1e-300)[..., np.newaxis]
    batches = aligned((len(chosen), 3 * columns + geometry.sub_length + _LAGS, LANES), np.float32)
    batches[:, columns : 2 * columns] = np.nan  # a spare column matches nothing
    batches[:, 2 * columns :][:, : geometry.length] = chosen.swapaxes(1, 2)
    _fill_sums(batches.reshape(len(batches), -1), geometry, columns)
    return batches


@lean_kernel
def _fill_sums(batches: np.ndarray, geometry: Geometry, columns: int) -> None:
    size, half, zero = geometry.sub_length, geometry.length // 2, splat(np.float32(0))
    for batch in range(len(batches)):
        sums, scales, samples = batches[batch], batches[batch, columns * LANES :], batches[batch, 2 * columns * LANES :]
        total = energy = zero
        for column in range(half - 1, -1, -1):
            sample = load(samples, column * LANES)
            total, energy = total + sample, fma(sample, sample, energy)
            store(sums, column * LANES, total)
            store(scales, column * LANES, energy)
        total = energy = zero
        for last in range(half - 1, half + size - 1):
            sample, at = load(samples, last * LANES), (last - size + 1) * LANES
            total, energy = total + sample, fma(sample, sample, energy)
            if at >= 0:
                store(sums, at, load(sums, at) + total)
                store(scales, at, load(scales, at) + energy)
        for at in range(half * LANES):
            spread = scales[at] - sums[at] * sums[at] / np.float32(size)
            scales[at] = np.float32(0) if spread < _LEAST_SPREAD else np.float32(1) / np.sqrt(spread)


@lean_kernel
def _fill_estimates(
    queries: np.ndarray, others: np.ndarray, geometry: Geometry, lefts: np.ndarray, maxima: np.ndarray, out: np.ndarray
) -> None:
    """`maxima` is for the best correlation in each column of blocks, and then in each row."""
    rows, columns = geometry.length // 2 // _BLOCK, len(lefts) // (_LAGS * LANES)
    rank = (geometry.rank + 0.5) / _BLOCK - 0.5  # among the blocks, it falls between two
    above, beyond = int(rank), splat(np.float32(rank - int(rank)))
    for batch in range(len(others)):
        for query in range(len(out)):
            for slot in range(0, len(maxima), LANES):
                store(maxima, slot, splat(_NO_MATCH))
            for diagonal in range(1 - rows, columns, _ABREAST):
                _along(diagonal, queries[query], others[batch], geometry.sub_length, rows, columns, lefts, maxima)
            for first in range(0, (above + 2) * LANES, LANES):
                _greatest_first(maxima[first:])
            upper, lower = load(maxima, above * LANES), load(maxima, (above + 1) * LANES)
            store(out[query], batch * LANES, fma(lower - upper, beyond, upper))
    for query in range(len(out)):
        for other in range(out.shape[1]):
            out[query, other] = to_distance(max(1.0 - out[query, other], 0.0), geometry.sub_length, ())


@step
def _along(
    diagonal: int,
    query: np.ndarray,
    batch: np.ndarray,
    size: int,
    rows: int,
    columns: int,
    lefts: np.ndarray,
    maxima: np.ndarray,
) -> None:
    """Eight lags, from one diagonal of blocks on. Each dot product has a part on either side of the last row."""
    scales, lag = columns * _BLOCK, diagonal * _BLOCK - _BLOCK // 2
    first, last = max(0, 1 - _ABREAST - diagonal), min(rows, columns - diagonal) - 1
    zero = splat(np.float32(0))
    dots = nothing = (zero, zero, zero, zero, zero, zero, zero, zero)
    origin = 2 * scales + _BLOCK // 2  # where the first row's samples start
    for row in range(last, first - 1, -1):
        for part in range(_LAGS):
            store(lefts, (row * _LAGS + part) * LANES, dots[part])
        if row > first:
            dots = _with_block(dots, query, batch, origin + (row - 1) * _BLOCK, lag)
    dots, tap = nothing, origin + last * _BLOCK
    for _ in range(size % _BLOCK):
        dots, tap = _with_tap(dots, query, batch, tap, lag), tap + 1
    for row in range(first, last + 1):
        while tap < origin + row * _BLOCK + size:
            dots, tap = _with_block(dots, query, batch, tap, lag), tap + _BLOCK
        own, at = np.uint64(row * _BLOCK + _BLOCK // 2), (row + diagonal) * _BLOCK * LANES
        mean, scale = splat(query[own] * np.float32(-1 / size)), query[own + np.uint64(scales)]
        for block in range(_ABREAST):
            if 0 <= row + diagonal + block < columns:
                best = splat(_NO_MATCH)
                for part in range(block * _BLOCK, (block + 1) * _BLOCK):
                    dot = load(lefts, (row * _LAGS + part) * LANES) + dots[part]
                    covariance = fma(mean, load(batch, at + part * LANES), dot)
                    best = maximum(best, covariance * load(batch, at + (scales + part) * LANES))
                best = best * splat(scale)
                if scale == 0:  # a flat sub-window matches only a flat one
                    flat = load(batch, at + (scales + block * _BLOCK) * LANES) == zero
                    best = where(flat, splat(np.float32(1)), zero)
                for slot in ((row + diagonal + block) * LANES, (columns + row) * LANES):
                    store(maxima, slot, maximum(load(maxima, slot), best))


@step
def _with_block(dots: tuple, query: np.ndarray, batch: np.ndarray, first: int, lag: int) -> tuple:
    for tap in range(_BLOCK):  # unrolled, so that most of the loads are shared
        dots = _with_tap(dots, query, batch, first + tap, lag)
    return dots


@step
def _with_tap(dots: tuple, query: np.ndarray, batch: np.ndarray, tap: int, lag: int) -> tuple:
    weight, samples = broadcast(query, tap), load_many(batch, (tap + lag) * LANES, dots)
    return (
        fma(weight, samples[0], dots[0]),
        fma(weight, samples[1], dots[1]),
        fma(weight, samples[2], dots[2]),
        fma(weight, samples[3], dots[3]),
        fma(weight, samples[4], dots[4]),
        fma(weight, samples[5], dots[5]),
        fma(weight, samples[6], dots[6]),
        fma(weight, samples[7], dots[7]),
    )


@step
def _greatest_first(vectors: np.ndarray) -> None:
    best = load(vectors, 0)
    for at in range(LANES, len(vectors), LANES):
        other = load(vectors, at)
        store(vectors, at, minimum(best, other))
        best = maximum(best, other)
    store(vectors, 0, best)
