"""A series' *outline*: a fixed number of points a snippet length, less their moving mean. And the pulse in it."""

import math

import numpy as np

from streamsnip.jit.compiling import kernel, lean_kernel, step
from streamsnip.snippets.kernels.shape_kernel import CELLS, Grid

_CLEAR_PULSE = 0.7  # autocorrelation
_LONGEST_PERIOD = 0.56  # of a stretch


def outline_of(
    values: np.ndarray, highs: np.ndarray, lows: np.ndarray, length: int, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """The outline, 0 where missing; and for each cell the mean, the extremes, and the extremes about the trend."""
    cell, size = grid.cell, CELLS * grid.cell
    count = -(-len(values) // length) * size
    # A point is the mean over its time, to which the samples at its two ends count in part.
    firsts, lasts = np.arange(size) * length // size, (np.arange(1, size + 1) * length - 1) // size
    shares = (np.arange(1, size + 1) * length - lasts * size) / length
    cells = np.empty((5, count // cell))
    return _outline(values, highs, lows, length, grid, firsts, lasts, shares, cells), cells


@kernel
def _outline(
    values: np.ndarray,
    highs: np.ndarray,
    lows: np.ndarray,
    length: int,
    grid: Grid,
    firsts: np.ndarray,
    lasts: np.ndarray,
    shares: np.ndarray,
    cells: np.ndarray,
) -> np.ndarray:
    cell, size, count = grid.cell, len(firsts), grid.cell * cells.shape[1]
    means, tops, bottoms = np.empty(count), np.empty(count), np.empty(count)
    for segment in range(count // size):
        for point in range(size):
            first, last = segment * length + firsts[point], segment * length + lasts[point]
            mean = top = bottom = np.nan
            if last < len(values):
                excess, top, bottom = 0.0, max(highs[first], highs[last]), min(lows[first], lows[last])
                for at in range(first + 1, last):
                    excess += values[at] - values[first]
                    top, bottom = max(top, highs[at]), min(bottom, lows[at])
                mean = values[first] + (excess * (size / length) + (values[last] - values[first]) * shares[point])
            means[segment * size + point], tops[segment * size + point] = mean, top
            bottoms[segment * size + point] = bottom
    outline = _less_moving_mean(means, grid.trend // 2)

    for index in range(count // cell):
        base, total, present = np.nan, 0.0, 0
        high, low, above, below = -np.inf, np.inf, -np.inf, np.inf
        for at in range(index * cell, (index + 1) * cell):
            if not math.isnan(means[at]):
                base = base if present else means[at]
                total, present = total + (means[at] - base), present + 1
                high, low = max(high, tops[at]), min(low, bottoms[at])
                above = max(above, tops[at] - means[at] + outline[at])
                below = min(below, bottoms[at] - means[at] + outline[at])
        cells[0, index], cells[1, index], cells[2, index] = base + total / present, high, low
        cells[3, index], cells[4, index] = above, below
    return outline


@step
def _less_moving_mean(means: np.ndarray, reach: int) -> np.ndarray:
    # Differences are summed, so that a flat line gives exactly 0 at any level.
    out, totals, counts = np.empty(len(means)), np.empty(256), np.empty(256)
    for start in range(0, len(means), 256):
        stop = min(start + 256, len(means))
        for at in range(256):
            totals[at] = counts[at] = 0
        for lag in range(-reach, reach + 1):
            first, last = max(start, -lag), min(stop, len(means) - lag)
            own, others = means[first:last], means[first + lag : last + lag]
            own_totals, own_counts = totals[first - start :], counts[first - start :]
            for at in range(last - first):
                difference = own[at] - others[at]
                known = difference == difference
                own_totals[at] += difference if known else 0.0
                own_counts[at] += known
        for at in range(stop - start):
            out[start + at] = totals[at] / max(counts[at], 1.0)
    return out


def periods(outline: np.ndarray, segments: np.ndarray, grid: Grid) -> np.ndarray:
    """For the stretches of `segments`, the period of their bursts of energy, as a logarithm of pieces; else NaN."""
    size = CELLS * grid.cell
    lags = int(_LONGEST_PERIOD * size)
    out = np.empty((len(segments), CELLS), np.float32)
    envelope, products = np.zeros(size + lags, np.float32), np.empty(lags, np.float32)
    _fill_periods(outline, segments, grid, envelope, products, np.zeros(size + 1), out)
    return out


@lean_kernel
def _fill_periods(
    outline: np.ndarray,
    segments: np.ndarray,
    grid: Grid,
    envelope: np.ndarray,
    products: np.ndarray,
    energies: np.ndarray,
    out: np.ndarray,
) -> None:
    cell, size, lags = grid.cell, CELLS * grid.cell, len(products)
    for index in range(len(segments)):
        for stretch in range(CELLS):
            start = segments[index] * size + stretch * cell
            _fill_envelope(outline[start : start + size], envelope[:size])
            for lag in range(lags):
                products[lag] = 0
            for at in range(size):
                energies[at + 1] = energies[at] + envelope[at] ** 2
                weight, later = envelope[at], envelope[at:]
                for lag in range(lags):
                    products[lag] += weight * later[lag]
            for lag in range(lags):
                products[lag] /= np.sqrt(energies[size - lag] * (energies[size] - energies[lag])) + 1e-4
            out[index, stretch] = _first_clear_peak(products) - math.log(grid.piece)


@step
def _fill_envelope(samples: np.ndarray, out: np.ndarray) -> None:
    reach, total = 1e-300, 0.0
    for value in samples:
        reach = max(reach, abs(value))
    for at in range(len(out)):
        energy = 0.0
        for near in range(max(0, at - 2), min(len(samples), at + 3)):
            energy += (3 - abs(near - at)) * (samples[near] * (1 / reach)) ** 2
        out[at] = np.sqrt(energy)
        total += out[at]
    for at in range(len(out)):
        out[at] -= total / len(out)


@step
def _first_clear_peak(correlations: np.ndarray) -> float:
    """A lesser peak before the first high one leaves the period in doubt."""
    for lag in range(1, len(correlations) - 1):
        before, here, after = correlations[lag - 1], correlations[lag], correlations[lag + 1]
        if before < here >= after and here > _CLEAR_PULSE / 2.5:
            return (
                math.log(lag + (after - before) / (2 * (2 * here - before - after))) if here > _CLEAR_PULSE else np.nan
            )
    return np.nan
