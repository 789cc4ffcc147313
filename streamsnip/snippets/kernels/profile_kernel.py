"""MPdist profiles (the paper's Definition 5): the distance from a segment to many positions of a series."""

import math

import numpy as np

from streamsnip.jit.compiling import lean_kernel
from streamsnip.jit.simd import LANES
from streamsnip.snippets.kernels.cells import distance_type, from_leading_bits, reset, to_distance
from streamsnip.snippets.kernels.column_queue import (
    GROUP,
    ColumnQueue,
    close_group,
    new_queue,
    open_group,
    row_minima,
    settle,
    wrapped,
)
from streamsnip.snippets.kernels.columns import next_columns
from streamsnip.snippets.kernels.ranking import value_at_rank
from streamsnip.snippets.kernels.short_profile_kernel import SORTED_AT_ONCE, short_profiles
from streamsnip.snippets.kernels.subwindows import RUN, SCALE, TERMS, describe
from streamsnip.snippets.kernels.sweep import (
    Query,
    Sweep,
    new_queries,
    new_sweep,
    prepare_query,
    query_at,
    start_run,
)
from streamsnip.snippets.settings import Geometry


def profiles_at(queries: np.ndarray, series: np.ndarray, positions: np.ndarray, geometry: Geometry) -> np.ndarray:
    """The MPdist of each row of `queries` to each of the ascending `positions`. None may touch a missing sample."""
    first = positions[0] - positions[0] % geometry.length
    samples, positions = series[first : positions[-1] + geometry.length], positions - first
    terms = np.empty((TERMS, positions[-1] + geometry.width))
    out, left = np.empty((len(queries), len(positions)), distance_type(geometry)), np.ones(len(queries), np.bool_)
    if geometry.normalize and geometry.rank < SORTED_AT_ONCE and len(queries) >= LANES // 2:
        left = short_profiles(queries, samples, positions, geometry, terms, out)
    if left.any():
        room, sweep = new_queries(1, geometry, np.float64), new_sweep(geometry, np.float64)
        queue = new_queue(geometry)
        _fill_profiles(queries, np.flatnonzero(left), samples, positions, geometry, room, sweep, terms, queue, out)
    return out


@lean_kernel
def _fill_profiles(
    queries: np.ndarray,
    which: np.ndarray,
    samples: np.ndarray,
    positions: np.ndarray,
    geometry: Geometry,
    room: Query,
    sweep: Sweep,
    terms: np.ndarray,
    queue: ColumnQueue,
    out: np.ndarray,
) -> None:
    width, query = geometry.width, query_at(room, 0)
    describe(samples, terms.shape[1], geometry, sweep.precision, terms)
    for index in which:
        query_samples, profile = queries[index], out[index]
        prepare_query(query_samples, geometry, sweep, query)
        reset(queue.running)
        bits, distance, stale = 0, np.float32(0), True
        column = place = run = wanted = newest = running = 0
        while column < terms.shape[1]:
            if terms[RUN, np.uint64(column)]:
                run = column
                start_run(query_samples, query, samples, terms, run, geometry.sub_length, sweep)
            if running + GROUP > width:
                settle(queue, newest, min(column, width - 1))
                running = 0
            # What a missing column leaves behind in the queue reaches only positions that touch it.
            count, sweep.newest_minima[0] = 1, 0
            if not math.isnan(terms[SCALE, np.uint64(column)]):
                count = next_columns(query, terms, column, run, terms.shape[1], sweep, queue, newest)
            open_group(queue, newest, count)
            for member in range(count):
                entering, slot = sweep.newest_minima[np.uint64(member)], np.uint64(place)  # no test for negative
                # A column with nothing at or below the answer cannot change it, coming or going. Most are like that.
                stale |= min(entering, sweep.column_minima[slot]) <= bits
                sweep.column_minima[slot] = entering
                place = place + 1 if place + 1 < width else 0
                if column + member - width + 1 == positions[np.uint64(wanted)]:
                    if stale:
                        row_minima(queue, newest, member, running + member + 1 < width, sweep.row_minima)
                        bits = value_at_rank(sweep.row_minima, sweep.column_minima, geometry.rank, bits)
                        square = from_leading_bits(bits, sweep.covariances)
                        distance, stale = to_distance(square, geometry.sub_length, sweep.level_weight), False
                    profile[np.uint64(wanted)] = distance
                    wanted += 1
            close_group(queue, newest)
            column, running, newest = column + count, running + count, wrapped(queue, newest + count)
