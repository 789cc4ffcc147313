"""MPdist between whole segments, in float32: twice as fast, and precise enough to rank candidates.

A distance that is not normalised needs float64, since two segments can differ in level and size by any factor.
"""

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step
from streamsnip.snippets.kernels.cells import distance_type, from_leading_bits, reset, to_distance
from streamsnip.snippets.kernels.columns import next_columns
from streamsnip.snippets.kernels.ranking import value_at_rank
from streamsnip.snippets.kernels.subwindows import RUN, TERMS, describe
from streamsnip.snippets.kernels.sweep import Query, Sweep, new_queries, new_sweep, prepare_query, query_at, start_run
from streamsnip.snippets.settings import Geometry


def pair_distances(
    segments: np.ndarray, rows: np.ndarray, columns: np.ndarray, geometry: Geometry, earlier_only: bool
) -> np.ndarray:
    """`segments[rows]` against `segments[columns]`. With `earlier_only`, 0 where the column is not earlier."""
    dtype = distance_type(geometry)
    out = np.zeros((len(rows), len(columns)), dtype)
    _fill_pairs(
        segments,
        rows,
        columns,
        earlier_only,
        geometry,
        new_queries(len(rows), geometry, dtype),
        new_sweep(geometry, dtype),
        np.empty((len(rows) + 1, geometry.length)),
        np.empty((TERMS, geometry.width)),
        out,
    )
    return out


@lean_kernel
def _fill_pairs(
    segments: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    earlier_only: bool,
    geometry: Geometry,
    queries: Query,
    sweep: Sweep,
    scaled: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(rows)):
        _rescale(segments[rows[row]], scaled[row], sweep.level_weight)
        prepare_query(scaled[row], geometry, sweep, query_at(queries, row))
    samples, bits = scaled[len(rows)], 0
    for other in range(len(columns)):
        _rescale(segments[columns[other]], samples, sweep.level_weight)
        describe(samples, geometry.width, geometry, sweep.precision, terms)
        for row in range(len(rows)):
            if earlier_only and columns[other] >= rows[row]:
                continue
            query, query_samples, run = query_at(queries, row), scaled[row], 0
            reset(sweep.row_minima)
            column = 0
            while column < geometry.width:
                if terms[RUN, column]:
                    run = column
                    start_run(query_samples, query, samples, terms, run, geometry.sub_length, sweep)
                for index in range(next_columns(query, terms, column, run, geometry.width, sweep, None, 0)):
                    sweep.column_minima[column] = sweep.newest_minima[index]
                    column += 1
            bits = value_at_rank(sweep.row_minima, sweep.column_minima, geometry.rank, bits)
            square = from_leading_bits(bits, sweep.covariances)
            out[row, other] = to_distance(square, geometry.sub_length, sweep.level_weight)


@step
def _rescale(segment: np.ndarray, out: np.ndarray, level_weight: tuple) -> None:
    """Into ±1 if the distance is normalised, so that any unit fits float32."""
    base, reach = 0.0, 1.0
    if len(level_weight) == 0:
        base, reach = segment[0], 1e-300
        for index in range(len(segment)):
            reach = max(reach, abs(segment[index] - base))
    for index in range(len(segment)):
        out[index] = (segment[index] - base) / reach
