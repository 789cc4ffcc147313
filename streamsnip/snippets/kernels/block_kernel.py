"""One MPdist for each *block* of positions, over all the columns that they cover.

For a block of one position that is the profile's value. For more it is a lower bound on all of theirs, since further
columns can only bring further and nearer neighbours. Row minima are kept for each block instead of each column, which
is what makes this several times quicker than a profile.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step
from streamsnip.jit.simd import LANES, aligned, load, minimum, splat, store
from streamsnip.snippets.kernels.cells import INFINITY, distance_type, from_leading_bits, reset, to_distance
from streamsnip.snippets.kernels.column_queue import GROUP
from streamsnip.snippets.kernels.columns import next_columns
from streamsnip.snippets.kernels.ranking import value_at_rank
from streamsnip.snippets.kernels.subwindows import RUN, SCALE, TERMS, describe
from streamsnip.snippets.kernels.sweep import Query, Sweep, new_queries, new_sweep, prepare_query, query_at, start_run
from streamsnip.snippets.settings import Geometry

_BLOCKS = 16  # in a segment
_SHORTEST = 256
_FLOAT32_RANGES = (1e-7, 1e10)  # their squares, and those of parts far smaller, fit float32


def block_size(geometry: Geometry) -> int | None:
    """Whole groups of columns. None where ranking a block would cost more than its cells."""
    return GROUP * -(-geometry.length // (GROUP * _BLOCKS)) if geometry.length >= _SHORTEST else None


def sums_for(channels: list[np.ndarray], geometry: Geometry) -> Any:
    """float32 where it can hold the squares. Short sub-windows vary too much in size for it to gain anything."""
    if not (geometry.normalize and 2 * geometry.sub_length >= _SHORTEST <= geometry.length and len(channels[0])):
        return np.float64
    ranges = (np.fmax.reduce(values) - np.fmin.reduce(values) for values in channels)
    return np.float32 if all(_FLOAT32_RANGES[0] < each < _FLOAT32_RANGES[1] for each in ranges) else np.float64


class _Blocks(NamedTuple):
    firsts: np.ndarray
    stops: np.ndarray
    """The column after each block's last."""
    ring: np.ndarray
    """For the blocks that have begun, the row minima from their first column up to the next block's."""
    column_minima: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    """The minima that are being ranked."""


def sketches_at(
    queries: np.ndarray, series: np.ndarray, positions: np.ndarray, geometry: Geometry, dtype: Any
) -> np.ndarray:
    """As `profiles_at`, for positions that lie well apart. `dtype` is that of the sums."""
    return _of_blocks(queries, series, positions, positions, geometry, new_sweep(geometry, dtype))


def bounds_at(
    queries: np.ndarray, series: np.ndarray, positions: np.ndarray, geometry: Geometry, dtype: Any
) -> np.ndarray:
    """No more than `profiles_at` gives, rounding included. The consecutive positions of a block share a value."""
    opens = (positions % geometry.length % (block_size(geometry) or 1) == 0) | (np.diff(positions, prepend=-2) > 1)
    firsts = np.flatnonzero(opens)
    sizes, sweep = np.diff(firsts, append=len(positions)), new_sweep(geometry, dtype, lenient=True)
    bounds = _of_blocks(queries, series, positions[firsts], positions[firsts + sizes - 1], geometry, sweep)
    return np.repeat(bounds, sizes, axis=1)


def _of_blocks(
    queries: np.ndarray, series: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, geometry: Geometry, sweep: Sweep
) -> np.ndarray:
    origin = firsts[0] - firsts[0] % geometry.length
    samples = series[origin : lasts[-1] + geometry.length]
    firsts, stops = firsts - origin, lasts + (geometry.width - origin)
    most_open = int((np.searchsorted(firsts, stops) - np.arange(len(firsts))).max())
    ranked = aligned((2, -(-int((stops - firsts).max()) // LANES) * LANES), np.int32, INFINITY)
    ring = aligned((1 << most_open.bit_length(), len(sweep.row_minima)), np.int32)
    blocks = _Blocks(firsts, stops, ring, np.empty(stops[-1] + ranked.shape[1], np.int32), *ranked)
    room, terms = new_queries(1, geometry, sweep.covariances.dtype), np.empty((TERMS, stops[-1]))
    out = np.empty((len(queries), len(firsts)), distance_type(geometry))
    _fill_blocks(queries, samples, blocks, geometry, room, sweep, terms, out)
    return out


@lean_kernel
def _fill_blocks(
    queries: np.ndarray,
    samples: np.ndarray,
    blocks: _Blocks,
    geometry: Geometry,
    room: Query,
    sweep: Sweep,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    firsts, stops, query = blocks.firsts, blocks.stops, query_at(room, 0)
    describe(samples, terms.shape[1], geometry, sweep.precision, terms)
    for index in range(len(queries)):
        query_samples = queries[index]
        prepare_query(query_samples, geometry, sweep, query)
        column = run = begun = ended = bits = 0
        while ended < len(firsts):
            if begun < len(firsts) and column == firsts[begun]:
                _set_aside(sweep.row_minima, blocks.ring, begun - 1)
                begun += 1
            stop = min(stops[ended], firsts[begun]) if begun < len(firsts) else stops[ended]
            while column < stop:
                if terms[RUN, np.uint64(column)]:
                    run = column
                    start_run(query_samples, query, samples, terms, run, geometry.sub_length, sweep)
                count = 1
                if not math.isnan(terms[SCALE, np.uint64(column)]):
                    count = next_columns(query, terms, column, run, stop, sweep, None, 0)
                for member in range(GROUP):  # what is beyond `count` is written again
                    blocks.column_minima[np.uint64(column + member)] = sweep.newest_minima[member]
                column += count
            if column == stops[ended]:
                _gather(blocks, ended, begun - 1, sweep.row_minima)
                bits = value_at_rank(blocks.rows, blocks.columns, geometry.rank, bits)
                square = from_leading_bits(bits, sweep.covariances)
                out[index, ended] = to_distance(square, geometry.sub_length, sweep.level_weight)
                ended += 1


@step
def _place(ring: np.ndarray, block: int) -> int:
    return (block & (len(ring) - 1)) * ring.shape[1]


@step
def _set_aside(row_minima: np.ndarray, ring: np.ndarray, block: int) -> None:
    for slot in range(0, len(row_minima), LANES):
        store(ring, _place(ring, block) + slot, load(row_minima, slot))
    reset(row_minima)


@step
def _gather(blocks: _Blocks, block: int, newest: int, row_minima: np.ndarray) -> None:
    """The minima of a block that has just ended. `row_minima` are those since the `newest` block began."""
    for slot in range(0, len(row_minima), LANES):
        least = load(row_minima, slot)
        for each in range(block, newest):
            least = minimum(least, load(blocks.ring, _place(blocks.ring, each) + slot))
        store(blocks.rows, slot, least)
    store(blocks.column_minima, blocks.stops[block], splat(INFINITY))
    first, count = blocks.firsts[block], blocks.stops[block] - blocks.firsts[block]
    for slot in range(0, len(blocks.columns), LANES):
        store(blocks.columns, slot, load(blocks.column_minima, first + min(slot, count)))
