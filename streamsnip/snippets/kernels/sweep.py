"""The working memory of a sweep along a series, with a query's sub-windows as rows and the series' as columns.

Rows are striped: with `n` vectors to a column, row `r` is in lane `r // n` of vector `r % n`. The step down a diagonal
then goes from one whole vector to the next, and every load is aligned. MPdist does not care about the order of rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import step
from streamsnip.jit.simd import (
    LANES,
    aligned,
)
from streamsnip.snippets.kernels.cells import BASE, INFINITY, last_terms
from streamsnip.snippets.kernels.subwindows import (
    BEND,
    DOTS_AT_ONCE,
    PRECISIONS,
    REACH,
    RISE,
    RUN,
    TEMPLATE_MARGIN,
    TERMS,
    Precision,
    copy_centred,
    describe,
    sliding_dots,
)
from streamsnip.snippets.settings import Geometry

STRIPES = 4


class Query(NamedTuple):
    """A segment as the rows of the table. With a leading axis on each array, several."""

    terms: np.ndarray
    striped: np.ndarray
    """The rows' four terms, a vector of each in turn. In spare lanes BASE is infinite."""
    anchors: np.ndarray
    """How many rows follow from no row above (the first, and the starts of runs), then those rows."""


class Sweep(NamedTuple):
    """One thread's working memory. Its precision sets that of the recurrence."""

    precision: Precision
    level_weight: tuple[float, ...]
    lenience: float
    """Each covariance is raised by this share of the greatest that its runs could have."""
    slots: np.ndarray
    """Where each row is in a striped column."""
    covariances: np.ndarray
    row_minima: np.ndarray
    column_minima: np.ndarray
    newest_minima: np.ndarray
    centred: np.ndarray
    template: np.ndarray
    first_column: np.ndarray
    anchor_dots: np.ndarray


def column_size(geometry: Geometry) -> int:
    return -(-geometry.width // LANES) * LANES


def new_queries(count: int, geometry: Geometry, dtype: Any) -> Query:
    striped = aligned((count, column_size(geometry) // LANES, STRIPES, LANES), dtype)
    striped[:, :, BASE] = np.inf
    terms = np.empty((count, TERMS, geometry.width))
    return Query(terms, striped.reshape(count, -1), np.empty((count, geometry.width + 1), np.int64))


def new_sweep(geometry: Geometry, dtype: Any, lenient: bool = False) -> Sweep:
    """If `lenient`, no rounding in float32 can make a square larger than it is in float64."""
    size = column_size(geometry)
    lane, vector = np.divmod(np.arange(geometry.width), size // LANES)
    longest_run = geometry.length + DOTS_AT_ONCE
    # One for each product of a dot, two for each step down a diagonal, and those of the terms themselves.
    roundings = geometry.sub_length + 2 * geometry.width + 64
    return Sweep(
        precision=PRECISIONS[dtype],
        level_weight=() if geometry.normalize else (geometry.sub_length**0.5,),
        lenience=roundings * 2.0**-24 if lenient and dtype == np.float32 else 0.0,
        slots=vector * LANES + lane,
        covariances=aligned((size,), dtype),
        row_minima=aligned((size,), np.int32, INFINITY),
        column_minima=aligned((size,), np.int32, INFINITY),
        newest_minima=np.empty(4, np.int32),
        centred=aligned((longest_run + geometry.sub_length + TEMPLATE_MARGIN,), dtype),
        template=aligned((geometry.sub_length + 2 * TEMPLATE_MARGIN,), dtype),
        first_column=aligned((longest_run,), dtype),
        anchor_dots=np.empty((geometry.width, longest_run), dtype),  # as a rule only its first row is ever touched
    )


@step
def query_at(queries: Query, index: int) -> Query:
    return Query(queries.terms[index], queries.striped[index], queries.anchors[index])


@step
def prepare_query(samples: np.ndarray, geometry: Geometry, sweep: Sweep, query: Query) -> None:
    describe(samples, geometry.width, geometry, sweep.precision, query.terms)
    anchors = 0
    for row in range(geometry.width):
        lane = sweep.slots[row] % LANES
        own = (query.terms[RISE, row], query.terms[BEND, row], *last_terms(query.terms, row, sweep.level_weight))
        for term in range(STRIPES):
            query.striped[STRIPES * (sweep.slots[row] - lane) + term * LANES + lane] = own[term]
        if row == 0 or query.terms[RUN, row]:
            anchors += 1
            query.anchors[anchors] = row
    query.anchors[0] = anchors


@step
def start_run(
    query_samples: np.ndarray, query: Query, samples: np.ndarray, terms: np.ndarray, run: int, size: int, sweep: Sweep
) -> None:
    """Take the dot products that a run of columns starts from: along each anchor row, and down its first column."""
    taps, columns = sweep.template[TEMPLATE_MARGIN:], int(terms[RUN, run])
    for anchor in range(query.anchors[0]):
        first_row = query.anchors[1 + anchor]
        extra = sweep.lenience * math.sqrt(terms[REACH, run]) * math.sqrt(query.terms[REACH, first_row])
        copy_centred(samples, terms, run, columns + size - 1, sweep.centred)
        copy_centred(query_samples, query.terms, first_row, size, taps)
        sliding_dots(sweep.centred, sweep.template, size, columns, extra, sweep.anchor_dots[anchor])

        rows = int(query.terms[RUN, first_row])
        copy_centred(query_samples, query.terms, first_row, rows + size - 1, sweep.centred)
        copy_centred(samples, terms, run, size, taps)
        sliding_dots(sweep.centred, sweep.template, size, rows, extra, sweep.first_column)
        for row in range(1, rows):  # a row up, from where `next_columns` moves it down
            sweep.covariances[sweep.slots[first_row + row - 1]] = sweep.first_column[row]
