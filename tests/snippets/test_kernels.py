"""The kernels against the naive oracle."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip import InputError, mpdist
from streamsnip.snippets.kernels.pair_kernel import pair_distances
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.settings import check_settings
from tests.snippets import naive
from tests.snippets.signals import troubled_series

TOLERANCE = 1e-3


def assert_profile_is_right(query, values, sub_length, stride=1):
    expected = naive.profile(query, values, sub_length)
    positions = np.flatnonzero(~np.isnan(expected))[::stride]
    if len(positions):
        geometry = check_settings(len(query), sub_length=sub_length).geometry
        actual = profiles_at(query[np.newaxis], values, positions, geometry)[0]
        np.testing.assert_allclose(actual, expected[positions], rtol=0, atol=TOLERANCE)


@given(st.data(), st.integers(5, 70), st.integers(1, 9))
def test_profiles_match_the_oracle_for_any_sizes(data, length, stride):
    values = naive.bridged(data.draw(troubled_series(length, 8)), length)
    query = np.nan_to_num(values[data.draw(st.integers(0, len(values) - length)) :][:length])
    assert_profile_is_right(query, values, data.draw(st.integers(3, length)), stride)


@given(st.data(), st.integers(5, 150), st.integers(1, 4))
def test_many_short_profiles_at_once_are_those_of_one_at_a_time_to_the_bit(data, length, stride):
    values = naive.bridged(data.draw(troubled_series(length, 8)), length)
    geometry = check_settings(length, sub_length=data.draw(st.integers(3, length))).geometry
    stretches = np.lib.stride_tricks.sliding_window_view(values, length)
    positions = np.flatnonzero(~np.isnan(stretches).any(axis=1))[::stride].copy()
    if len(positions):
        queries = stretches[np.random.default_rng(0).choice(positions, 21)]
        singly = [profiles_at(query[np.newaxis], values, positions, geometry)[0] for query in queries]
        np.testing.assert_array_equal(profiles_at(queries, values, positions, geometry), singly)


def wave(size=2000):
    return np.sin(np.arange(size) / 9) + np.random.default_rng(1).normal(0, 0.05, size)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e8, 1), (0, 1e-6), (0, 1e6), (0, 1e90), (0, 1e-90)])
def test_offset_and_scale_cost_no_precision(offset, scale):
    values = wave() * scale + offset
    assert_profile_is_right(values[500:1000], values, 250)


@pytest.mark.parametrize("size", [1e3, 1e6, 1e12, 1e30])
@pytest.mark.parametrize("query_start", [500, 1000])
def test_distances_are_right_after_an_artefact_in_the_series_or_the_query(size, query_start):
    values = wave()
    values[520:560] *= size
    assert_profile_is_right(values[query_start : query_start + 500], values, 250)


def test_distances_are_right_as_a_signal_dies_away():
    values = wave(900) * np.exp(-np.arange(900) / 8)
    assert_profile_is_right(values[300:600], values, 150)


@given(st.data(), st.integers(20, 70), st.sampled_from([1e-60, 1, 1e60]))
def test_pair_distances_are_near_enough_for_ranking(data, length, scale):
    values = np.nan_to_num(data.draw(troubled_series(length, 5)), posinf=0, neginf=0) * scale
    segments = values[: len(values) // length * length].reshape(-1, length)
    geometry, all_of_them = check_settings(length).geometry, np.arange(len(segments))
    expected = np.array([[naive.profile(a, b, geometry.sub_length)[0] for b in segments] for a in segments])
    actual = pair_distances(segments, all_of_them, all_of_them, geometry, False)
    # float32 errs in the correlation, so in the square of the distance.
    np.testing.assert_allclose(actual**2 / length, expected**2 / length, rtol=0, atol=1e-3)


def assert_near_in_the_signals_unit(actual, expected, unit):
    np.testing.assert_allclose(actual / unit, expected / unit, rtol=1e-5, atol=1e-5)


@given(st.data(), st.integers(5, 150), st.sampled_from([1e-90, 1, 1e90]))
def test_distances_that_are_not_normalised_match_the_oracle_at_any_scale(data, length, scale):
    values = naive.bridged(data.draw(troubled_series(length, 5)), length).clip(-1e9, 1e9) * scale
    sub_length = data.draw(st.integers(3, length))
    geometry = check_settings(length, sub_length=sub_length, normalize=False).geometry
    segments = np.nan_to_num(values[: len(values) // length * length].reshape(-1, length))
    row = data.draw(st.integers(0, len(segments) - 1))
    expected = naive.profile(segments[row], values, sub_length, normalize=False)
    if len(positions := np.flatnonzero(~np.isnan(expected))):
        actual = profiles_at(segments[[row]], values, positions, geometry)[0]
        assert_near_in_the_signals_unit(actual, expected[positions], scale * max(1, np.ptp(segments[row] / scale) / 10))
    pairs = pair_distances(segments, np.array([row]), np.arange(len(segments)), geometry, False)[0]
    expected = np.array([naive.profile(segments[row], each, sub_length, normalize=False)[0] for each in segments])
    assert_near_in_the_signals_unit(pairs, expected, scale * max(1, np.ptp(segments[row] / scale) / 10))


@pytest.mark.parametrize(("offset", "artefact"), [(0, 1), (1e8, 1), (0, 1e6), (0, 1e30)])
def test_without_normalising_an_offset_or_an_artefact_costs_no_precision_and_a_repeat_is_at_zero(offset, artefact):
    values = wave()
    values[520:560] *= artefact
    values += offset
    geometry = check_settings(500, normalize=False).geometry
    actual = profiles_at(values[np.newaxis, 1000:1500], values, np.arange(1501), geometry)[0]
    assert_near_in_the_signals_unit(actual, naive.profile(values[1000:1500], values, 250, normalize=False), 1)
    assert actual[1000] == 0 or offset


def test_mpdist_of_flat_and_shaped_stretches():
    flat, shaped = np.full(100, 3.0), wave(100)
    assert mpdist(flat, flat * 2) == 0
    assert mpdist(flat, shaped) == mpdist(shaped, flat) == pytest.approx(10)
    assert mpdist(shaped, 2 * shaped + 1) == 0
    with pytest.raises(InputError, match="equally long, not 100 and 50"):
        mpdist(flat, flat[:50])
    with pytest.raises(InputError, match="missing"):
        mpdist(flat, flat * np.nan)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="compares two x86 instruction sets")
def test_narrower_vectors_give_the_same_bits(tmp_path):
    """Instances on unlike processors must be able to take over from one another."""
    script = (
        "from streamsnip import find_snippets; from tests.snippets.signals import sine_then_sawtooth as signal;"
        "print(find_snippets(signal(), 50, search='screened').to_dict());"
        "from streamsnip.snippets.kernels.block_kernel import sketches_at;"
        "from streamsnip.snippets.kernels.estimate_kernel import estimated_distances as estimates; import numpy as np;"
        "from streamsnip.snippets.settings import check_settings; segments = np.resize(signal(), (20, 410));"
        "print(estimates(segments, np.arange(20), np.arange(20), check_settings(410).geometry).tolist());"
        "print(sketches_at(segments, signal(), np.arange(9) * 28, check_settings(410).geometry, np.float32).tolist())"
    )
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    native, narrow = (
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | more, capture_output=True, text=True, check=True
        )
        for more in ({}, avx2)
    )
    assert narrow.stdout == native.stdout
    assert narrow.stderr.count("Compiling") == 1
