"""Sketches are samples of the profile, and bounds never exceed it, so they never change an exhaustive search."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip import SnippetWindow, find_snippets
from streamsnip.snippets.kernels.block_kernel import bounds_at, sketches_at
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.search import greedy, profiles
from streamsnip.snippets.settings import check_settings
from tests.snippets import naive
from tests.snippets.signals import troubled_series
from tests.snippets.test_estimates import beats
from tests.snippets.test_window import shifted


def drawn_case(data, length):
    values = naive.bridged(data.draw(troubled_series(length, 6)), length)
    stretches = np.lib.stride_tricks.sliding_window_view(values, length)
    positions = np.flatnonzero(~np.isnan(stretches).any(axis=1))
    return stretches[positions[:: max(1, len(positions) // 3)]], values, positions


@given(st.data(), st.integers(5, 300), st.integers(1, 400))
def test_a_sketch_in_float64_is_the_profile_to_the_bit(data, length, stride):
    queries, values, positions = drawn_case(data, length)
    geometry = check_settings(length, sub_length=data.draw(st.integers(3, length))).geometry
    if len(positions):
        arguments = queries, values, positions[::stride].copy(), geometry
        np.testing.assert_array_equal(sketches_at(*arguments, np.float64), profiles_at(*arguments))


@given(st.data(), st.integers(256, 420), st.sampled_from([np.float32, np.float64]))
def test_no_bound_is_above_the_profile(data, length, dtype):
    queries, values, positions = drawn_case(data, length)
    if len(positions):
        arguments = queries, values, positions, check_settings(length).geometry
        assert (bounds_at(*arguments, dtype) <= profiles_at(*arguments)).all()


STEPS = np.arange(4000)
SMOOTH = {
    "sine": np.sin(STEPS / 40),
    "ramp": STEPS / 7,
    "square": (STEPS // 90 % 2) * 0.1 + 1e3,
    "drift": np.sin(STEPS / 9) + STEPS**2 / 1e3,
    "dying": np.sin(STEPS / 9) * np.exp(-STEPS / 200),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_rounding_cannot_raise_a_bound_where_distances_are_all_but_zero(name):
    values = SMOOTH[name]
    # With one position in a block, only the allowance for rounding keeps a bound below.
    arguments = values.reshape(-1, 400), values, np.arange(0, 3600, 3), check_settings(400).geometry
    assert (bounds_at(*arguments, np.float32) <= profiles_at(*arguments)).all()


def without_bounds(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(greedy, "_FEW_FOR_EACH_SNIPPET", np.inf)
        return find_snippets(*arguments, **options)


@settings(max_examples=20)
@given(st.data(), st.sampled_from([1e-60, 1]), st.sampled_from([{}, {"refine": True}, {"complexity": True}]))
def test_the_exhaustive_search_picks_the_same_with_bounds(data, scale, options):
    values = np.concatenate([beats(3000), data.draw(troubled_series(260, 20))]) * scale
    assert find_snippets(values, 260, **options) == without_bounds(values, 260, **options)


@pytest.mark.parametrize("name", SMOOTH)
def test_ties_go_to_the_same_segment_with_bounds(name):
    assert find_snippets(SMOOTH[name], 270) == without_bounds(SMOOTH[name], 270)


def test_a_signal_too_faint_for_float32_is_not_taken_for_flat():
    values = beats(9000)
    values[3000:] *= 1e-20
    assert find_snippets(values, 300) == without_bounds(values, 300)


def test_bounds_spare_most_candidates_their_profiles(monkeypatch):
    computed, real = [], profiles.profiles_at
    monkeypatch.setattr(profiles, "profiles_at", lambda *args: computed.append(len(args[0])) or real(*args))
    find_snippets(beats(30_000), 300, threads=1)
    assert 3 <= sum(computed) < 50  # of 100


def test_a_window_with_bounds_equals_the_batch_while_gaps_pass():
    values, window = beats(300 * 60), SnippetWindow(300 * 20, 300)
    values[7000:7400] = values[9595:9605] = np.nan
    for part in np.array_split(values, 23):
        window.update(part)
        assert window.summary() == shifted(without_bounds(values[window.start : window.stop], 300), window.start)
