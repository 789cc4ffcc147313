"""Profiles, and the occurrences that are measured by them."""

import numpy as np
import pytest
from hypothesis import given

from streamsnip import InputError, find_snippets
from tests.snippets import naive
from tests.snippets.reuse.test_labelling import made_of
from tests.snippets.signals import sine_then_sawtooth, troubled_series

VALUES = sine_then_sawtooth()


@given(troubled_series(20, 70))
def test_profiles_are_the_naive_ones_on_any_recording(values):
    summary = find_snippets(VALUES, 20, 2)
    expected = [naive.profile(each.values, naive.bridged(values, 20), 10) for each in summary.snippets]
    np.testing.assert_allclose(summary.profiles(values), expected, atol=2e-3)


@pytest.mark.parametrize("normalize", [True, False])
def test_profiles_are_stumpys(normalize):
    import stumpy

    expected = stumpy.snippets(VALUES, 100, 2, percentage=0.5, normalize=normalize)[2]
    profiles = find_snippets(VALUES, 100, 2, normalize=normalize).profiles(VALUES)
    np.testing.assert_allclose(profiles, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("values", "decimation"), [(VALUES, 1), (VALUES, 2), (np.column_stack([VALUES, 50 * VALUES[::-1]]), 1)]
)
def test_the_area_under_a_recordings_own_profiles_is_the_summarys(values, decimation):
    summary = find_snippets(values, 100, 2, decimation=decimation)
    profiles = summary.profiles(values)
    assert profiles.shape == (2, 901)
    assert profiles[:, ::decimation].min(axis=0).sum() == pytest.approx(summary.areas[-1], rel=1e-4)


def test_profiles_at_another_rate_are_nearly_the_same():
    summary = find_snippets(made_of("sine", "spikes"), "4s", 2, rate=50)
    slow, fast = (summary.profiles(made_of("spikes", "sine", rate=rate), rate=rate) for rate in (50, 200))
    assert np.median(np.abs(slow - fast[:, ::4])) < 0.05 * slow.max()


@pytest.mark.parametrize("options", [{}, {"max_distance": 2}])
def test_every_planted_occurrence_is_found_and_nothing_else(options):
    summary = find_snippets(made_of("sine", "sine", "spikes"), 200, 2)
    values, starts = made_of("sine", "sine", "saw", seed=2), [500, 1700, 3100, 5000]
    for start in starts:
        values[start : start + 300] = made_of("spikes", seed=start)[:300]
    found = summary.occurrences(values, 1, **options)
    assert [(each.start + each.stop) / 2 for each in found] == pytest.approx(np.add(starts, 150), abs=40)
    profile = summary.profiles(values)[1]
    assert [each.distance for each in found] == [profile[each.nearest] for each in found]
    assert max(each.distance for each in found) < np.median(profile) / 3


def test_a_snippet_is_nearest_to_itself():
    summary = find_snippets(VALUES, 100, 2)
    [found] = summary.occurrences(VALUES)
    assert (found.nearest, found.distance) == (summary.snippets[0].start, pytest.approx(0, abs=1e-3))


@given(troubled_series(20, 12))
def test_occurrences_are_in_order_and_have_a_distance(values):
    found = find_snippets(np.sin(np.arange(200) / 2), 20, 1).occurrences(values)
    edges = [edge for each in found for edge in (each.start, each.stop)]
    assert edges == sorted(edges)
    assert all(each.distance >= 0 for each in found)


@pytest.mark.parametrize("options", [{"snippet": 2}, {"snippet": -1}, {"max_distance": -1}, {"max_distance": "1"}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must be"):
        find_snippets(VALUES, 100, 2).occurrences(VALUES, **options)
