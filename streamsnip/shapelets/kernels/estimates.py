"""Distances from many candidates to all series, in float32. Most of a search's time is spent here.

A vector's lanes are different series. A tile is up to `length` consecutive candidates: all of them end at or after
the end of the first. Along one diagonal, each candidate's sum is therefore a suffix sum back from that point plus a
prefix sum on from it (van Herk), and the tile shares both. Nothing is ever subtracted from a sum, so the error is a
known share of the distance, and an artefact or a missing value touches only the windows that hold it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.jit.compiling import kernel, step
from streamsnip.jit.simd import LANES, aligned, broadcast, fma, load, minimum, splat, store
from streamsnip.shapelets.cohorts.inputs import Integers
from streamsnip.shapelets.cohorts.packing import PackedSeries

Singles = NDArray[np.float32]

_TILE = 32  # The most starts in a tile; its suffix sums then stay in the first cache.
DIAGONALS = 4  # Taken together, to hide the latency of the sums and to share loads.
_MARGIN = _TILE + DIAGONALS  # Rows of infinity around each group, for the diagonals that enter or leave it.


class Lanes(NamedTuple):
    """Series side by side in groups of `LANES`, and the same values end to end."""

    rows: Singles
    firsts: Integers
    """Where in `rows` each group begins."""
    sizes: Integers
    """The length of each group's longest series."""
    values: Singles


def lay_out(samples: PackedSeries, members: Integers) -> Lanes:
    """`members` are the series to take. Sorted by length, they waste the least."""
    values = (samples.values - samples.centre).astype(np.float32)
    return Lanes(*side_by_side(values, samples.starts[members], samples.stops[members], np.inf), values)


def side_by_side(
    values: NDArray[Any], starts: Integers, stops: Integers, fill: float
) -> tuple[NDArray[Any], Integers, Integers]:
    """Those stretches in groups of `LANES`, where each group begins, and the length of its longest stretch."""
    sizes = np.maximum.reduceat(stops - starts, np.arange(0, len(starts), LANES))
    firsts = np.cumsum(sizes + _MARGIN) - sizes
    rows = aligned((int(firsts[-1] + sizes[-1]) + _MARGIN, LANES), values.dtype, fill)
    _copy_to_lanes(values, starts, stops, firsts, rows)
    return rows.ravel(), firsts * LANES, sizes


@kernel
def _copy_to_lanes(values: Any, starts: Integers, stops: Integers, firsts: Integers, rows: Any) -> None:
    for column in range(len(starts)):
        for offset in range(stops[column] - starts[column]):
            rows[firsts[column // LANES] + offset, column % LANES] = values[starts[column] + offset]


def suffix_room() -> Singles:
    """The `suffixes` that `estimate` needs."""
    return aligned((_TILE * DIAGONALS * LANES,), np.float32)


@step
def _add_squares(sums: Any, value: Any, rows: Any) -> Any:
    first, second, third, fourth = rows[0] - value, rows[1] - value, rows[2] - value, rows[3] - value
    return (
        fma(first, first, sums[0]),
        fma(second, second, sums[1]),
        fma(third, third, sums[2]),
        fma(fourth, fourth, sums[3]),
    )


@step
def _four_rows(rows: Singles, at: int) -> Any:
    return load(rows, at), load(rows, at + LANES), load(rows, at + 2 * LANES), load(rows, at + 3 * LANES)


@step
def _sum_backwards(lanes: Lanes, at: int, position: int, length: int, span: int, suffixes: Singles) -> None:
    zero = splat(np.float32(0))
    sums = (zero, zero, zero, zero)
    rows = _four_rows(lanes.rows, at + length * LANES)
    for offset in range(length - 1, span - 1, -1):
        rows = (load(lanes.rows, at + offset * LANES), rows[0], rows[1], rows[2])
        sums = _add_squares(sums, broadcast(lanes.values, position + offset), rows)
    for offset in range(span - 1, -1, -1):
        rows = (load(lanes.rows, at + offset * LANES), rows[0], rows[1], rows[2])
        sums = _add_squares(sums, broadcast(lanes.values, position + offset), rows)
        store(suffixes, offset * DIAGONALS * LANES, sums[0])
        store(suffixes, (offset * DIAGONALS + 1) * LANES, sums[1])
        store(suffixes, (offset * DIAGONALS + 2) * LANES, sums[2])
        store(suffixes, (offset * DIAGONALS + 3) * LANES, sums[3])


@step
def _sum_forwards(
    lanes: Lanes, at: int, position: int, span: int, stride: int, suffixes: Singles, estimates: Singles, cell: int
) -> None:
    """`at` and `position` lie just past the first candidate's window, and `cell` is that candidate's estimate."""
    zero = splat(np.float32(0))
    sums = (zero, zero, zero, zero)
    rows = _four_rows(lanes.rows, at)
    due = 0
    for offset in range(span):
        if offset == due:
            before = _four_rows(suffixes, offset * DIAGONALS * LANES)
            least = minimum(
                minimum(before[0] + sums[0], before[1] + sums[1]), minimum(before[2] + sums[2], before[3] + sums[3])
            )
            store(estimates, cell, minimum(load(estimates, cell), least))
            due += stride
            cell += estimates.shape[1]
        sums = _add_squares(sums, broadcast(lanes.values, position + offset), rows)
        rows = (rows[1], rows[2], rows[3], load(lanes.rows, at + (offset + DIAGONALS) * LANES))


@step
def tile_size(positions: Integers, first: int, span: int, stride: int) -> int:
    """How many candidates from `first` on follow each other at the stride, within `span` points."""
    most = min(len(positions) - first, (span - 1) // stride + 1)
    size = 1
    while size < most and positions[first + size] == positions[first] + size * stride:
        size += 1
    return size


@kernel
def estimate(
    lanes: Lanes, positions: Integers, length: int, stride: int, estimates: Singles, suffixes: Singles
) -> None:
    """Fill a row of `estimates` for each candidate, with a column for each series."""
    width = estimates.shape[1]
    for group in range(len(lanes.sizes)):
        windows = lanes.sizes[group] - length + 1
        first = 0
        while first < len(positions):
            size = tile_size(positions, first, min(length, _TILE), stride)
            position, span, cell = positions[first], (size - 1) * stride + 1, first * width + group * LANES
            for row in range(size):
                store(estimates, cell + row * width, splat(np.float32(np.inf)))
            for diagonal in range(1 - span, windows, DIAGONALS):
                at = lanes.firsts[group] + diagonal * LANES
                _sum_backwards(lanes, at, position, length, span, suffixes)
                _sum_forwards(lanes, at + length * LANES, position + length, span, stride, suffixes, estimates, cell)
            first += size
