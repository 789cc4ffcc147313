"""How far the stretches of an outline are in shape from an example, and from their own surroundings.

A stretch is eight cells long, and one starts at every cell. It is compared in *pieces* of two cells, by their cosine.
Each vector lane works alone on a *tile*, the eight stretches that start in one segment. So a result depends on nothing
but the samples of its tile, and not on the number of lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step
from streamsnip.jit.simd import LANES, aligned, broadcast, fma, load, maximum, splat, store, to_float32, where
from streamsnip.snippets.kernels.subwindows import store_four

CELLS = 8
TEMPOS = (1.0, 0.9, 1.11)
"""An example is also tried this much slower and faster, so that a wobble of the rate is no new shape."""
GRAIN = 0.005
"""Distances are `sqrt(1 - cosine)`, in bytes that count this."""

_STARTS = 6  # the cells of a stretch in which its pieces start
_TILE = 2 * CELLS - 1  # cells
_ODD_AT, _ODD_WEIGHT = 0.8, 0.55
# One more sample in every piece, in units of the largest piece nearby. It makes pieces that hold nothing alike.
_HUM: Any = np.float32(0.01)


class Grid(NamedTuple):
    """The outline's points in a cell, in a piece, and in the moving mean that is its trend."""

    cell: int
    piece: int
    trend: int


def grid_for(length: int) -> Grid:
    """At most 128 points a snippet length. A short length seldom holds several periods, so less of it is trend."""
    cell = min(max(2 * round(length / (2 * CELLS)), 4), 16)
    return Grid(cell, (CELLS - _STARTS) * cell, cell * (2 if length >= 48 else 4))


def shape_distances(outline: np.ndarray, segments: np.ndarray, examples: np.ndarray, grid: Grid) -> np.ndarray:
    """From each example to the stretches of `segments`: that of the median piece to its nearest in the other.

    It is taken both ways, and the larger counts.
    """
    cell, columns = grid.cell, _TILE * grid.cell - grid.piece
    out = np.empty((len(examples), len(segments), CELLS), np.uint8)
    tile, scales = _lanes(_TILE * cell + 2), _lanes(columns)  # the dot products go by fours
    sums, by_column, by_row = _lanes(5 * CELLS * cell), _lanes(columns), _lanes((_TILE + 1) * (_STARTS * cell + 1))
    _fill_distances(
        outline, segments, *_at_tempos(examples, grid.piece), grid, tile, scales, sums, by_column, by_row, out
    )
    return out


def own_distances(outline: np.ndarray, segments: np.ndarray, grid: Grid) -> np.ndarray:
    """For the stretches of `segments`, how far their pieces are from the nearest within a snippet's length.

    Gives the median and the mean. Both are low in a rhythm and high in noise; one odd beat raises only the mean.
    """
    out = np.empty((2, len(segments), CELLS), np.uint8)
    points, around = _TILE * grid.cell, 2 * CELLS * grid.cell
    _fill_own(
        outline,
        segments,
        grid,
        _lanes(points + around),
        _lanes(points + around - grid.piece),
        _lanes(points - grid.piece),
        _lanes(2),
        out,
    )
    return out


def _lanes(count: int) -> np.ndarray:
    return aligned((count * LANES,), np.float32)


def _at_tempos(examples: np.ndarray, piece: int) -> tuple[np.ndarray, np.ndarray]:
    """Each example at each tempo, and the reciprocal norms of its pieces."""
    played, scales = np.zeros((2, len(examples), len(TEMPOS), 2 * examples.shape[1]), np.float32)
    _play(examples, piece, np.empty(played.shape[2]), played, scales)
    return played, scales


@lean_kernel
def _play(examples: np.ndarray, piece: int, stretched: np.ndarray, played: np.ndarray, scales: np.ndarray) -> None:
    size = examples.shape[1]
    for index in range(len(examples)):
        for tempo in range(played.shape[1]):
            count = _size_at(size, tempo)
            for at in range(count):
                place = at * TEMPOS[tempo]
                left = min(int(place), size - 2)
                stretched[at] = examples[index, left] + (place - left) * (
                    examples[index, left + 1] - examples[index, left]
                )
            _normalise(stretched, 0, count, piece, played[index, tempo], scales[index, tempo], 0, 1)
            _into_scales(scales[index, tempo])


@step
def _size_at(size: int, tempo: int) -> int:
    return int((size - 1) / TEMPOS[tempo]) + 1


@step
def _normalise(
    samples: np.ndarray, start: int, count: int, piece: int, out: np.ndarray, scales: np.ndarray, lane: int, lanes: int
) -> None:
    """Copy `count` samples into a lane, scaled so that the largest piece has norm 1, and zeros beyond the ends.

    `scales` gets the pieces' energies.
    """
    first, stop, reach = max(start, 0), min(start + count, len(samples)), 1e-300
    for at in range(first, stop):
        reach = max(reach, abs(samples[at]))
    energy, largest, pieces = 0.0, 1e-6, min(count - piece + 1, len(scales) // lanes)
    for at in range(count):
        out[at * lanes + lane] = samples[start + at] / reach if first <= start + at < stop else 0
        energy += float(out[at * lanes + lane]) ** 2
        if piece - 1 <= at < pieces + piece - 1:
            scales[(at - piece + 1) * lanes + lane], largest = energy, max(largest, energy)
            energy -= float(out[(at - piece + 1) * lanes + lane]) ** 2
    unit = np.float32(1 / np.sqrt(largest))
    for at in range(count):
        out[np.uint64(at * lanes + lane)] *= unit
    for at in range(pieces):
        scales[np.uint64(at * lanes + lane)] = scales[np.uint64(at * lanes + lane)] * unit * unit


@step
def _into_scales(energies: np.ndarray) -> None:
    """A loop of its own, so that the roots are vectorised."""
    for at in range(len(energies)):
        energies[at] = 1 / np.sqrt(energies[at] + _HUM * _HUM)


@lean_kernel
def _fill_distances(
    outline: np.ndarray,
    segments: np.ndarray,
    played: np.ndarray,
    played_scales: np.ndarray,
    grid: Grid,
    tile: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
    by_column: np.ndarray,
    by_row: np.ndarray,
    out: np.ndarray,
) -> None:
    cell, piece, _ = grid
    size, rows = CELLS * cell, _STARTS * cell + 1
    merged = _TILE * rows * LANES  # where the best of a stretch's cells is gathered
    for first in range(0, len(segments), LANES):
        used = min(LANES, len(segments) - first)
        for lane in range(used):
            start = segments[first + lane] * size
            _normalise(outline, start, _TILE * cell, piece, tile, scales, lane, LANES)
        _into_scales(scales)
        for index in range(len(played)):
            _clear(by_column)
            _clear(by_row)
            for tempo in range(played.shape[1]):
                example, example_scales = played[index, tempo], played_scales[index, tempo]
                _sweep(example, example_scales, tempo, grid, tile, scales, sums, by_column, by_row)
            for stretch in range(CELLS):
                for row in range(rows):
                    best = load(by_row, (stretch * rows + row) * LANES)
                    for later in range(1, _STARTS):
                        best = maximum(best, load(by_row, ((stretch + later) * rows + row) * LANES))
                    store(by_row, merged + row * LANES, best)
                forth = _one_way(by_column, stretch * cell * LANES, _STARTS * cell)
                store(sums, 0, maximum(forth, _one_way(by_row, merged, rows)))
                for lane in range(used):
                    out[index, first + lane, stretch] = sums[lane]


@step
def _sweep(
    example: np.ndarray,
    example_scales: np.ndarray,
    tempo: int,
    grid: Grid,
    tile: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
    by_column: np.ndarray,
    by_row: np.ndarray,
) -> None:
    """Raise the best cosine of each of the tile's pieces, and in each cell that of each of the example's.

    `sums` has a dot product for each diagonal, and then those of the top row. Two columns go at once, which halves
    the loads and stores.
    """
    cell, piece, _ = grid
    columns, rows = _TILE * cell - piece, _STARTS * cell + 1
    count, tops = _size_at(CELLS * cell, tempo) - piece + 1, sums[3 * CELLS * cell * LANES :]
    # In 16-bit fixed point: the row, at the example's own tempo, that each row at this tempo stands for.
    pace = ((rows - 1) << 16) // (count - 1)
    for row in range(0, count, 4):
        store_four(sums, (columns + row) * LANES, _four_dots(example, row, 1, tile, 0, 0, piece))
    for column in range(0, columns, 4):
        store_four(tops, column * LANES, _four_dots(example, 0, 0, tile, column, 1, piece))
    for column in range(0, columns, 2):
        top, cell_rows = (columns - column) * LANES, column // cell * rows
        store(sums, top, load(tops, column * LANES))
        left_scale, right_scale = load(scales, column * LANES), load(scales, (column + 1) * LANES)
        leaving, entering = splat(np.float32(0)) - load(tile, column * LANES), load(tile, (column + piece) * LANES)
        next_leaving = splat(np.float32(0)) - load(tile, (column + 1) * LANES)
        next_entering = load(tile, min(column + piece + 1, columns + piece - 1) * LANES)
        left_best = right_best = splat(np.float32(-np.inf))
        right = load(tops, (column + 1) * LANES)
        for row in range(count):
            at = top + row * LANES
            left, scale = load(sums, at), broadcast(example_scales, row)
            old, new = broadcast(example, row), broadcast(example, row + piece)
            store(sums, at - LANES, fma(new, next_entering, fma(old, next_leaving, right)))
            left_cosine, right_cosine = left * scale * left_scale, right * scale * right_scale
            left_best, right_best = maximum(left_best, left_cosine), maximum(right_best, right_cosine)
            slot = (cell_rows + ((row * pace + 32768) >> 16)) * LANES
            store(by_row, slot, maximum(load(by_row, slot), maximum(left_cosine, right_cosine)))
            right = fma(new, entering, fma(old, leaving, left))
        store(by_column, column * LANES, maximum(load(by_column, column * LANES), left_best))
        store(by_column, (column + 1) * LANES, maximum(load(by_column, (column + 1) * LANES), right_best))


@step
def _four_dots(
    example: np.ndarray, row: int, down: int, tile: np.ndarray, column: int, along: int, piece: int
) -> tuple:
    """Each is one further `down` the example or `along` the tile. Eight sums at once do not wait for each other."""
    hum, zero = splat(_HUM * _HUM), splat(np.float32(0))
    even, odd = (hum, hum, hum, hum), (zero, zero, zero, zero)
    for tap in range(0, piece, 2):
        even = _with_tap(even, example, row + tap, down, tile, column + tap, along)
        odd = _with_tap(odd, example, row + tap + 1, down, tile, column + tap + 1, along)
    return even[0] + odd[0], even[1] + odd[1], even[2] + odd[2], even[3] + odd[3]


@step
def _with_tap(
    sums: tuple, example: np.ndarray, row: int, down: int, tile: np.ndarray, column: int, along: int
) -> tuple:
    return (
        fma(broadcast(example, row), load(tile, column * LANES), sums[0]),
        fma(broadcast(example, row + down), load(tile, (column + along) * LANES), sums[1]),
        fma(broadcast(example, row + 2 * down), load(tile, (column + 2 * along) * LANES), sums[2]),
        fma(broadcast(example, row + 3 * down), load(tile, (column + 3 * along) * LANES), sums[3]),
    )


@step
def _clear(cosines: np.ndarray) -> None:
    for at in range(0, len(cosines), LANES):
        store(cosines, at, splat(np.float32(-1)))


@step
def _one_way(cosines: np.ndarray, start: int, count: int) -> Any:
    """The median piece decides. The worst fifth count for less: an odd beat shows only if it keeps coming."""
    median, odd = _median_and_odd(cosines, start, count)
    return maximum(median, odd * splat(np.float32(_ODD_WEIGHT)))


@step
def _median_and_odd(cosines: np.ndarray, start: int, count: int) -> tuple:
    """The distances at those two shares, in grains, rounded down, by bisection."""
    median = odd = splat(np.float32(0))
    none, one = splat(np.int32(0)), splat(np.int32(1))
    for bit in range(7, -1, -1):
        tried = median + splat(np.float32(1 << bit)), odd + splat(np.float32(1 << bit))
        limits, within_median, within_odd = (_cosine_at(tried[0]), _cosine_at(tried[1])), none, none
        for at in range(start, start + count * LANES, LANES):
            within_median = within_median + where(load(cosines, at) > limits[0], one, none)
            within_odd = within_odd + where(load(cosines, at) > limits[1], one, none)
        median = where(to_float32(within_median) < splat(np.float32(0.5 * count)), tried[0], median)
        odd = where(to_float32(within_odd) < splat(np.float32(_ODD_AT * count)), tried[1], odd)
    return median, odd


@step
def _cosine_at(grains: Any) -> Any:
    return splat(np.float32(1)) - grains * grains * splat(np.float32(GRAIN**2))


@lean_kernel
def _fill_own(
    outline: np.ndarray,
    segments: np.ndarray,
    grid: Grid,
    tile: np.ndarray,
    scales: np.ndarray,
    best: np.ndarray,
    results: np.ndarray,
    out: np.ndarray,
) -> None:
    cell, piece, _ = grid
    size, count = CELLS * cell, _STARTS * cell
    medians, means = results[:LANES], results[LANES:]
    for first in range(0, len(segments), LANES):
        used = min(LANES, len(segments) - first)
        for lane in range(used):
            start = (segments[first + lane] - 1) * size
            _normalise(outline, start, len(tile) // LANES, piece, tile, scales, lane, LANES)
        _into_scales(scales)
        _clear(best)
        for lag in range(1 - size, size):
            if 4 * abs(lag) >= piece:  # Any smooth piece is like those that all but overlap it.
                _along_lag(tile, scales, size, lag, piece, best)
        for stretch in range(CELLS):
            store(medians, 0, _median_and_odd(best, stretch * cell * LANES, count)[0])
            total = splat(np.float32(0))
            for at in range(stretch * cell, stretch * cell + count):
                total = total + load(best, at * LANES)
            store(means, 0, total)
            for lane in range(used):
                out[0, first + lane, stretch] = medians[lane]
                out[1, first + lane, stretch] = min(np.sqrt(max(0.0, 1 - means[lane] / count)) / GRAIN, 255.0)


@step
def _along_lag(tile: np.ndarray, scales: np.ndarray, start: int, lag: int, piece: int, best: np.ndarray) -> None:
    here, there, dot = start * LANES, (start + lag) * LANES, splat(_HUM * _HUM)
    for tap in range(0, piece * LANES, LANES):
        dot = fma(load(tile, here + tap), load(tile, there + tap), dot)
    for at in range(0, len(best), LANES):
        store(best, at, maximum(load(best, at), dot * load(scales, here + at) * load(scales, there + at)))
        entering = load(tile, here + at + piece * LANES) * load(tile, there + at + piece * LANES)
        dot = dot + (entering - load(tile, here + at) * load(tile, there + at))
