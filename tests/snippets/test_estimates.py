"""What the screen works with in place of exact distances."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip import SnippetWindow, find_snippets
from streamsnip.snippets.kernels.block_kernel import sketches_at
from streamsnip.snippets.kernels.estimate_kernel import estimated_distances
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.search.packing import Packed, packed, unpack
from streamsnip.snippets.settings import check_settings
from tests.snippets import naive
from tests.snippets.signals import troubled_series
from tests.snippets.test_window import shifted


def naive_estimate(row, column):
    """MPdist on the least distances in blocks of four columns, at every fourth row, of rounded samples."""
    length, half = len(row), len(row) // 2
    greatest = math.isqrt((2**31 - 1) // math.ceil(length / 2))
    row, column = (each - each[half - 1] for each in (row, column))
    row, column = (np.rint(each * (greatest / max(np.abs(each).max(), 1e-300))) for each in (row, column))
    table = naive.distance_table(row, column, math.ceil(length / 2), True)[2 : half // 4 * 4 : 4, :half] ** 2
    minima = [*table.min(axis=1), *(table[:, at : at + 4].min() for at in range(0, half, 4))]
    rank = (math.ceil(length / 10) + 0.5) / 4 - 0.5
    return np.sqrt(np.interp(rank, range(len(minima)), sorted(minima)))


@settings(max_examples=15)
@given(st.data(), st.integers(400, 440), st.sampled_from([1e-60, 1, 1e60]))
def test_estimates_follow_their_definition_at_any_scale(data, length, scale):
    values = np.nan_to_num(data.draw(troubled_series(length, 3)), posinf=0, neginf=0) * scale
    segments = values[: len(values) // length * length].reshape(-1, length)
    expected = np.array([[naive_estimate(a, b) for b in segments] for a in segments])
    rows, columns = np.arange(len(segments)), np.arange(19) % len(segments)
    actual = estimated_distances(segments, rows, columns, check_settings(length).geometry)
    np.testing.assert_allclose(actual**2 / length, expected[:, columns] ** 2 / length, rtol=0, atol=1e-3)


def beats(count, seed=0):
    """Sharp beats at an uneven pace, with a wide one now and then."""
    random = np.random.default_rng(seed)
    pieces = [
        np.exp(-(((np.arange(random.integers(70, 110)) - 30) / (6 if random.random() < 0.1 else 1.5)) ** 2))
        for _ in range(count // 70 + 1)
    ]
    return np.concatenate(pieces)[:count] + random.normal(0, 0.02, count)


def test_float32_sums_give_all_but_the_same_sketch():
    values, geometry = beats(4000) + 1e4, check_settings(400).geometry
    values[1000:1010] += 1e6
    arguments = values.reshape(-1, 400)[1:4], values, np.arange(0, 3600, 7), geometry
    np.testing.assert_allclose(sketches_at(*arguments, np.float32) ** 2, profiles_at(*arguments) ** 2, atol=0.05)


@cache
def exhaustive_areas(normalize):
    return find_snippets(beats(80_000), 400, search="exhaustive", normalize=normalize).areas


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_the_screen_finds_the_exhaustive_areas_at_any_scale(scale, normalize):
    screened = find_snippets(beats(80_000) * scale, 400, search="screened", normalize=normalize)
    assert np.divide(screened.areas, 1 if normalize else scale) == pytest.approx(exhaustive_areas(normalize), rel=0.01)


def test_a_window_of_long_segments_equals_the_batch_while_a_gap_and_a_huge_artefact_pass(monkeypatch):
    monkeypatch.setattr("streamsnip.snippets.search.screen._CELLS_IN_AN_HOUR", 0)
    values, window = beats(401 * 100), SnippetWindow(401 * 30, 401, search="screened")
    values[14_000:14_500], values[20_000] = np.nan, 1e30
    for part in np.array_split(values, 14):
        window.update(part)
        batch = find_snippets(values[window.start : window.stop], 401, search="screened")
        assert window.summary() == shifted(batch, window.start)


@given(st.lists(st.integers(1, 20), min_size=1), st.integers(0, 30), st.integers(0, 30))
def test_a_packed_profile_loses_nothing_but_what_is_dropped(repeats, first, second):
    profile = np.repeat(np.arange(len(repeats) + 1, dtype=np.float32), [*repeats, 70])
    smaller, out = packed(profile), np.empty(len(profile) - first - second, np.float32)
    assert isinstance(smaller, Packed)
    unpack(smaller[first:][second:], out)
    np.testing.assert_array_equal(out, profile[first + second :])
