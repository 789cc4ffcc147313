"""The next columns of a sweep's table of distances."""

from typing import Any

import numpy as np

from streamsnip.jit.compiling import step
from streamsnip.jit.simd import (
    LANES,
    load,
    load_many,
    lowest,
    minimum,
    shift_in,
    splat,
    splat_like,
    store,
)
from streamsnip.snippets.kernels.cells import INFINITY, column_at, down, squares_of, squares_to_flat
from streamsnip.snippets.kernels.column_queue import put_group
from streamsnip.snippets.kernels.subwindows import (
    RUN,
    SCALE,
)
from streamsnip.snippets.kernels.sweep import STRIPES, Query, Sweep


@step
def next_columns(
    query: Query, terms: np.ndarray, column: int, run: int, stop: int, sweep: Sweep, kept: Any, at: int
) -> int:
    """Work out `column`, and the three after it where that can be done at once before `stop`. Returns how many.

    Their minima go to `sweep.newest_minima`. The squares themselves go to the place `at` of the queue `kept` or, if
    that is None, into the row minima.
    """
    if (
        query.anchors[0] == 1
        and len(sweep.covariances) >= 4 * LANES
        and column + 4 <= min(stop, run + int(terms[RUN, np.uint64(run)]))
    ):
        _four_columns(query, terms, column, run, sweep, kept, at)
        return 4
    if terms[SCALE, np.uint64(column)] == 0:
        _flat_column(query, column_at(terms, column, sweep.covariances, sweep.level_weight), sweep, kept, at)
    else:
        _one_column(query, terms, column, run, sweep, kept, at)
    return 1


@step
def _flat_column(query: Query, own: tuple, sweep: Sweep, kept: Any, at: int) -> None:
    least = splat(INFINITY)
    for slot in range(0, len(sweep.covariances), LANES):
        squares = squares_to_flat(_row_at(query.striped, slot), own)
        least = minimum(least, squares)
        _put((squares,), sweep, slot, kept, at)
    sweep.newest_minima[0] = lowest(least)


@step
def _one_column(query: Query, terms: np.ndarray, column: int, run: int, sweep: Sweep, kept: Any, at: int) -> None:
    covariances, size = sweep.covariances, len(sweep.covariances)
    for anchor in range(1, query.anchors[0]):
        covariances[sweep.slots[query.anchors[1 + anchor] - 1]] = sweep.anchor_dots[anchor, column - run]
    own, least = column_at(terms, column, covariances, sweep.level_weight), splat(INFINITY)
    above = shift_in(load(covariances, size - LANES), sweep.anchor_dots[0, column - run])
    for slot in range(0, size, LANES):
        row = _row_at(query.striped, slot)
        covariance, above = down(above, row, own), load(covariances, slot)
        store(covariances, slot, covariance)
        squares = squares_of(covariance, row, own)
        least = minimum(least, squares)
        _put((squares,), sweep, slot, kept, at)
    sweep.newest_minima[0] = lowest(least)


@step
def _four_columns(query: Query, terms: np.ndarray, column: int, run: int, sweep: Sweep, kept: Any, at: int) -> None:
    """The same sums as `_one_column` four times, with a quarter of the loads and stores."""
    old, size, tops = sweep.covariances, len(sweep.covariances), sweep.anchor_dots[0, column - run :]
    weight = sweep.level_weight
    first, second = column_at(terms, column, old, weight), column_at(terms, column + 1, old, weight)
    third, fourth = column_at(terms, column + 2, old, weight), column_at(terms, column + 3, old, weight)
    # A column's first vector follows from the last of the column before, so those corners are worked out ahead.
    last, one_up, two_up = (
        _row_at(query.striped, size - LANES),
        _row_at(query.striped, size - 2 * LANES),
        _row_at(query.striped, size - 3 * LANES),
    )
    third_corner = down(down(down(load(old, size - 4 * LANES), two_up, first), one_up, second), last, third)
    above = (
        shift_in(load(old, size - LANES), tops[0]),
        shift_in(down(load(old, size - 2 * LANES), last, first), tops[1]),
        shift_in(down(down(load(old, size - 3 * LANES), one_up, first), last, second), tops[2]),
        shift_in(third_corner, tops[3]),
    )
    least = (splat(INFINITY), splat(INFINITY), splat(INFINITY), splat(INFINITY))
    for slot in range(0, size, LANES):
        row = _row_at(query.striped, slot)
        a, b = down(above[0], row, first), down(above[1], row, second)
        c, d = down(above[2], row, third), down(above[3], row, fourth)
        above = (load(old, slot), a, b, c)
        store(old, slot, d)
        a, b, c, d = (
            squares_of(a, row, first),
            squares_of(b, row, second),
            squares_of(c, row, third),
            squares_of(d, row, fourth),
        )
        least = (minimum(least[0], a), minimum(least[1], b), minimum(least[2], c), minimum(least[3], d))
        _put((a, b, c, d), sweep, slot, kept, at)
    for index in range(4):
        sweep.newest_minima[index] = lowest(least[index])


@step
def _row_at(striped: np.ndarray, slot: int) -> tuple:
    blank = splat_like(0, striped)
    return load_many(striped, STRIPES * slot, (blank, blank, blank, blank))


@step
def _put(columns: tuple, sweep: Sweep, slot: int, kept: Any, at: int) -> None:
    if kept is None:
        least = load(sweep.row_minima, slot)
        for index in range(len(columns)):
            least = minimum(least, columns[index])
        store(sweep.row_minima, slot, least)
    else:
        put_group(kept, at, slot, columns)
