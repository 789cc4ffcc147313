"""Profiles of many short segments at once, with a segment in each lane.

A short column is only a few vectors, and the work across their lanes then outweighs the cells. Here nothing crosses
lanes and nothing branches on the data. The sums are those of `profile_kernel`, so the results are the same to the bit.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step
from streamsnip.jit.simd import LANES, aligned, broadcast, fma, load, load_many, minimum, splat, splat_like, store
from streamsnip.snippets.kernels.cells import (
    INFINITY,
    column_at,
    down,
    from_leading_bits,
    lesser,
    reset,
    squares_of,
    squares_to_flat,
    to_distance,
)
from streamsnip.snippets.kernels.networks import ascending, merge_least
from streamsnip.snippets.kernels.subwindows import (
    PRECISIONS,
    RUN,
    SCALE,
    TERMS,
    Precision,
    copy_centred,
    describe,
    store_four,
)
from streamsnip.snippets.settings import Geometry

_STRIPES = 3  # RISE, BEND and SCALE
SORTED_AT_ONCE = 16  # the rank must be below this


class _Room(NamedTuple):
    """Working memory. From `rows` on, each array is a sequence of vectors."""

    precision: Precision
    query_terms: np.ndarray
    centred: np.ndarray
    rows: np.ndarray
    queries: np.ndarray
    tops: np.ndarray
    covariances: np.ndarray
    row_minima: np.ndarray
    block: np.ndarray
    minima: np.ndarray
    """Those of the rows, then those of the columns."""
    answers: np.ndarray


def short_profiles(
    queries: np.ndarray,
    samples: np.ndarray,
    positions: np.ndarray,
    geometry: Geometry,
    terms: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Fill `out`, and return which queries are left to the general kernel: those that are not a single run."""
    length, size, width = geometry[:3]

    def vectors(count: int, dtype: Any, fill: Any = 0) -> np.ndarray:
        return aligned((count * LANES,), dtype, fill)

    room = _Room(
        PRECISIONS[np.float64],
        query_terms=np.empty((TERMS, width)),
        centred=np.zeros(length + size + 4),
        rows=vectors(width * _STRIPES, np.float64),
        queries=vectors(length + 4, np.float64),
        tops=vectors(length + 4, np.float64),
        covariances=vectors(width + 4, np.float64),
        row_minima=vectors(width, np.int32),
        block=vectors((width + 1) * width, np.int32, INFINITY),
        minima=vectors(-(-2 * width // SORTED_AT_ONCE) * SORTED_AT_ONCE, np.int32, INFINITY),
        answers=vectors(1, np.int32),
    )
    left = np.zeros(len(queries), np.bool_)
    _fill_short_profiles(queries, samples, positions, geometry, terms, room, out, left)
    return left


@lean_kernel
def _fill_short_profiles(
    queries: np.ndarray,
    samples: np.ndarray,
    positions: np.ndarray,
    geometry: Geometry,
    terms: np.ndarray,
    room: _Room,
    out: np.ndarray,
    left: np.ndarray,
) -> None:
    width, size = geometry.width, geometry.width * LANES
    row_blocks, settled = -(-width // SORTED_AT_ONCE), _nothing()
    describe(samples, terms.shape[1], geometry, room.precision, terms)
    for first in range(0, len(queries), LANES):
        lanes = min(LANES, len(queries) - first)
        for lane in range(lanes):
            left[first + lane] = not _into_lane(queries[first + lane], lane, geometry, room)
        reset(room.row_minima)
        place = run = wanted = 0
        for column in range(terms.shape[1]):
            if terms[RUN, column]:
                run, count = column, int(terms[RUN, column])
                copy_centred(samples, terms, run, count + geometry.sub_length - 1, room.centred)
                _dots(room.queries, 0, 0, room.centred, 1, geometry.sub_length, count, room.tops)
                _dots(room.queries, 1, 1, room.centred, 0, geometry.sub_length, width - 1, room.covariances)
            if not math.isnan(terms[SCALE, column]):
                store(room.minima, size + place * LANES, _next_column(terms, column, run, room, place * size))
            # Of the blocks that hold only column minima, just the one being written changes.
            changing = (width + place) // SORTED_AT_ONCE
            if place == 0 or (width + place) % SORTED_AT_ONCE == 0:
                settled = _least_of(room.minima, row_blocks, changing)
            place += 1
            if column - width + 1 == positions[wanted]:
                store(room.answers, 0, _at_rank(room.minima, row_blocks, changing, settled, geometry.rank))
                for lane in range(lanes):  # as bits for now, so that the roots can be taken in one vectorised loop
                    out[first + lane, np.uint64(wanted)] = np.int32(room.answers[lane]).view(np.float32)
                wanted += 1
            if place == width:
                for later in range((width - 1) * size, size, -size):
                    lesser(room.block, later, room.block, later - size, room.block, later - size, size)
                reset(room.row_minima)
                place = 0
        for lane in range(lanes):
            profile = out[first + lane]
            for index in range(len(profile)):
                square = from_leading_bits(np.float32(profile[index]).view(np.int32), room.rows)
                profile[index] = to_distance(square, geometry.sub_length, ())


@step
def _into_lane(query: np.ndarray, lane: int, geometry: Geometry, room: _Room) -> bool:
    describe(query, geometry.width, geometry, room.precision, room.query_terms)
    copy_centred(query, room.query_terms, 0, len(query), room.centred)
    for index in range(len(query)):
        room.queries[index * LANES + lane] = room.centred[index]
    for row in range(geometry.width):
        for term in range(_STRIPES):
            room.rows[(row * _STRIPES + term) * LANES + lane] = room.query_terms[term, row]
    return room.query_terms[RUN, 0] == geometry.width


@step
def _dots(
    vectors: np.ndarray,
    start: int,
    slide: int,
    scalars: np.ndarray,
    scalar_slide: int,
    size: int,
    count: int,
    out: np.ndarray,
) -> None:
    """`count` dot products of `size` terms, four at a time, along which either the vectors or the scalars slide."""
    for first in range(0, count, 4):
        a = b = c = d = splat(0.0)
        for tap in range(size):
            vector, scalar = (start + first * slide + tap) * LANES, first * scalar_slide + tap
            a = fma(load(vectors, vector), broadcast(scalars, scalar), a)
            b = fma(load(vectors, vector + slide * LANES), broadcast(scalars, scalar + scalar_slide), b)
            c = fma(load(vectors, vector + 2 * slide * LANES), broadcast(scalars, scalar + 2 * scalar_slide), c)
            d = fma(load(vectors, vector + 3 * slide * LANES), broadcast(scalars, scalar + 3 * scalar_slide), d)
        store_four(out, first * LANES, (a, b, c, d))


@step
def _next_column(terms: np.ndarray, column: int, run: int, room: _Room, at: int) -> Any:
    """Its minima. The squares go into the block at `at`, and bring the row minima up to date."""
    own, flat, least = column_at(terms, column, room.rows, ()), terms[SCALE, column] == 0, splat(INFINITY)
    above = load(room.tops, (column - run) * LANES * (not flat))
    for slot in range(0, len(room.row_minima), LANES):
        row = (*load_many(room.rows, _STRIPES * slot, own), splat_like(1, room.rows))
        covariance, above = down(above, row, own), load(room.covariances, slot)
        store(room.covariances, slot, covariance)
        squares = squares_to_flat(row, own) if flat else squares_of(covariance, row, own)
        store(room.block, at + slot, squares)
        running = minimum(load(room.row_minima, slot), squares)
        store(room.row_minima, slot, running)
        store(room.minima, slot, minimum(running, load(room.block, at + len(room.row_minima) + slot)))
        least = minimum(least, squares)
    return least


@step
def _nothing() -> tuple:
    four = (splat(INFINITY), splat(INFINITY), splat(INFINITY), splat(INFINITY))
    return four + four + four + four


@step
def _with_block(least: tuple, minima: np.ndarray, block: int) -> tuple:
    return merge_least(least, ascending(load_many(minima, block * SORTED_AT_ONCE * LANES, least)))


@step
def _least_of(minima: np.ndarray, first_block: int, but: int) -> tuple:
    least = _nothing()
    for block in range(first_block, len(minima) // (SORTED_AT_ONCE * LANES)):
        if block != but:
            least = _with_block(least, minima, block)
    return least


@step
def _at_rank(minima: np.ndarray, row_blocks: int, changing: int, least: tuple, rank: int) -> Any:
    for block in range(row_blocks + (changing >= row_blocks)):
        least = _with_block(least, minima, block if block < row_blocks else changing)
    return least[rank]
