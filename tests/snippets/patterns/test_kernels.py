"""The pattern kernels against their definitions, written out slowly."""

from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from streamsnip.snippets.kernels.outline_kernel import outline_of, periods
from streamsnip.snippets.kernels.run_kernel import best_gain, best_runs
from streamsnip.snippets.kernels.shape_kernel import CELLS, GRAIN, TEMPOS, grid_for, own_distances, shape_distances

SEEDS, LENGTHS = st.integers(0, 999), st.sampled_from([20, 50, 100, 500])


def wavy(seed, count):
    random = np.random.default_rng(seed)
    values = np.sin(np.arange(count) / random.uniform(1, 5)) + random.normal(0, random.uniform(0, 1), count)
    values[random.integers(count) :][: count // 8] *= random.choice([0, 1, 30])
    return values * 10.0 ** random.integers(-100, 100)


def unit_pieces(outline, start, count, piece):
    samples = np.pad(outline, (count, count))[start + count :][:count]
    pieces = sliding_window_view(samples / max(np.abs(samples).max(), 1e-300), piece)
    pieces = np.column_stack([pieces / max(np.linalg.norm(pieces, axis=1).max(), 1e-3), np.full(len(pieces), 0.01)])
    return pieces / np.linalg.norm(pieces, axis=1, keepdims=True)


def grains_at(share, cosines):
    return np.sqrt(np.maximum(0, np.quantile(1 - cosines, share, method="inverted_cdf"))) / GRAIN


@given(SEEDS, LENGTHS)
def test_shape_distances(seed, length):
    cell, piece, _ = grid = grid_for(length)
    size = CELLS * cell
    outline, example = wavy(seed, 20 * size), wavy(seed + 1, size)
    found = shape_distances(outline, np.arange(20), example[np.newaxis], grid)[0]
    for segment, stretch in ((0, 0), (seed % 19, seed % CELLS), (18, 7)):
        columns = unit_pieces(outline, segment * size, 15 * cell, piece)[stretch * cell :][: 6 * cell]
        by_column, by_row = np.full(6 * cell, -1.0), np.full(6 * cell + 1, -1.0)
        for tempo in TEMPOS:
            played = np.interp(np.arange(int((size - 1) / tempo) + 1) * tempo, np.arange(size), example)
            cosines = unit_pieces(played, 0, len(played), piece) @ columns.T
            by_column = np.maximum(by_column, cosines.max(axis=0))
            pace = (6 * cell << 16) // (len(cosines) - 1)
            np.maximum.at(by_row, (np.arange(len(cosines)) * pace + 32768) >> 16, cosines.max(axis=1))
        expected = max(max(grains_at(0.5, way), 0.55 * grains_at(0.8, way)) for way in (by_column, by_row))
        assert found[segment, stretch] == pytest.approx(expected, abs=2)


@given(SEEDS, LENGTHS)
def test_own_distances(seed, length):
    cell, piece, _ = grid = grid_for(length)
    size = CELLS * cell
    outline, segment, stretch = wavy(seed, 20 * size), seed % 19, seed % CELLS
    pieces = unit_pieces(outline, (segment - 1) * size, 31 * cell, piece)
    own = size + stretch * cell + np.arange(6 * cell)
    lags = np.abs(own[:, np.newaxis] - np.arange(len(pieces)))
    best = np.where((4 * lags >= piece) & (lags < size), pieces[own] @ pieces.T, -1).max(axis=1)
    expected = grains_at(0.5, best), np.sqrt(max(0, 1 - best.mean())) / GRAIN
    assert own_distances(outline, np.arange(20), grid)[:, segment, stretch] == pytest.approx(expected, abs=2)


@given(SEEDS, st.integers(5, 300))
def test_the_outline_is_the_means_less_their_moving_mean(seed, length):
    grid, values = grid_for(length), np.random.default_rng(seed).normal(1e6, 1, 3 * length)
    size, reach = CELLS * grid.cell, grid.trend // 2
    means = np.repeat(values - 1e6, size).reshape(-1, length).mean(axis=1)
    trend = [means[max(0, at - reach) : at + reach + 1].mean() for at in range(len(means))]
    outline, cells = outline_of(values, values, values, length, grid)
    assert outline == pytest.approx(means - trend, abs=1e-6)
    assert cells[0] - 1e6 == pytest.approx(means.reshape(-1, grid.cell).mean(axis=1), abs=1e-6)
    assert (cells[1].max(), cells[2].min()) == (values.max(), values.min())


@pytest.mark.parametrize("period", [12, 20, 33, 60])
def test_the_period_of_pulses_is_found_and_noise_has_none(period):
    grid = grid_for(128)
    pulses = np.exp(-((np.arange(256) % period - 5) ** 2) / 4)
    assert np.exp(periods(pulses, np.zeros(1, int), grid)) * grid.piece == pytest.approx(period, rel=0.03)
    assert np.isnan(periods(np.random.default_rng(0).normal(size=256), np.zeros(1, int), grid)).all()


@given(SEEDS)
def test_the_best_runs_are_the_best_of_all_choices(seed):
    fits, offered = np.random.default_rng(seed).exponential([[2], [1]], (2, 6)).astype(np.float32)
    gains, margins, prices = fits - 1.1 * offered, (0, 1.0, 0.4), (0, 0.5, 1.2)

    def worth(states):
        runs = [state for state, _ in groupby(states)]
        if any(left and right for left, right in pairwise(runs)):
            return -np.inf
        total = sum(gain - margins[state] for gain, state in zip(gains, states, strict=True) if state)
        total += (runs[0] == 1) * prices[1] / 2 + prices[runs[-1]] / 2 + (runs[-1] == 1) * max(gains[-1] - 1, 0)
        return total - 2 * sum(prices[state] for state in runs)

    best = max(product(range(3), repeat=6), key=worth)
    gain, taken = (each(fits, offered, 1.1, (1.0, 0.5), (0.4, 1.2)) for each in (best_gain, best_runs))
    assert (gain, taken.tolist()) == (pytest.approx(worth(best), abs=1e-5), [state > 0 for state in best])
