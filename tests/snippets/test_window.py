"""The rolling window equals the batch search, however the samples arrive."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip import InputError, SnippetWindow, find_snippets
from streamsnip.snippets.search import profiles
from streamsnip.snippets.window import memory_needed
from tests.snippets.signals import sine_then_sawtooth, troubled_series


def shifted(summary, by):
    def moved(spans):
        return [(start + by, stop + by) for start, stop in spans]

    return replace(
        summary,
        patterns=[replace(each, start=each.start + by, spans=moved(each.spans)) for each in summary.patterns],
        other_spans=moved(summary.other_spans),
        latest=summary.latest and replace(summary.latest, since=summary.latest.since + by),
        start=summary.start + by,
        stop=summary.stop + by,
        snippets=[replace(snippet, start=snippet.start + by) for snippet in summary.snippets],
        regimes=[replace(regime, start=regime.start + by, stop=regime.stop + by) for regime in summary.regimes],
    )


@settings(max_examples=120)
@given(
    st.data(),
    st.integers(1, 20),
    st.sampled_from(["exhaustive", "screened"]),
    st.sampled_from([1, 3, "auto"]),
    st.sampled_from([(44, 1), (80, 1), (120, 3)]),
)
def test_window_equals_batch_for_any_chunking(data, segments, search, k, shape):
    length, decimation = shape
    values = data.draw(troubled_series(length, 40))
    window = SnippetWindow(segments * length + 7, length, k, search=search, decimation=decimation)
    sizes = st.integers(0, 3 * length) | st.just(length) | st.integers(0, 30 * length)
    while window.seen < len(values):
        window.update(values[window.seen :][: data.draw(sizes) + 1])
        stop = window.seen // length * length
        start = max(0, stop - segments * length)
        batch = find_snippets(values[start:stop], length, k, search=search, decimation=decimation)
        assert window.summary() == shifted(batch, start)


@pytest.fixture(autouse=True, scope="module")
def _shortlists_of_long_series():
    """These series are so short that the shortlist would otherwise hold every candidate, and hide the table."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamsnip.snippets.search.screen._CELLS_IN_AN_HOUR", 0)
        yield


@pytest.mark.parametrize("search", ["exhaustive", "screened"])
def test_a_short_gap_on_every_boundary_is_bridged_only_while_both_sides_are_in_the_window(search):
    values = np.tile(sine_then_sawtooth(), 2)
    values[99::200] = values[100::200] = values[199::600] = values[400::600] = np.nan
    window = SnippetWindow(700, 100, search=search)
    for stop in range(100, 2001, 100):
        window.update(values[stop - 100 : stop])
        assert window.summary() == shifted(find_snippets(values[window.start : stop], 100, search=search), window.start)


def test_a_long_window_depends_on_neither_history_nor_threads_and_stays_in_its_memory():
    values = np.random.default_rng(2).normal(size=30_000).cumsum()
    values[15_000:15_700] = np.nan
    window = SnippetWindow(24_000, 20, threads=1)
    for stop in range(1000, 30_001, 1000):  # through the exhaustive search, the full table and the sampled one
        window.update(values[stop - 1000 : stop])
        summary = window.summary()
        assert window.nbytes <= memory_needed(24_000, 20)
        if stop in (3000, 20_000, 21_000, 30_000):
            restored = SnippetWindow(24_000, 20, origin=window.start, threads=3)
            restored.update(window.samples(window.start, window.seen))
            assert restored.summary() == summary


def test_a_new_segment_extends_the_profiles_rather_than_recomputing_them(monkeypatch):
    values, computed, real = np.tile(sine_then_sawtooth(), 4), [], profiles.profiles_at
    window = SnippetWindow(3000, 100)
    window.update(values[:3500])
    window.summary()
    monkeypatch.setattr(
        profiles, "profiles_at", lambda *args: computed.append(len(args[0]) * len(args[2])) or real(*args)
    )
    window.update(values[3500:3600])
    window.summary()
    assert sum(computed) == 29 * 100 + 2901


def test_the_window_neither_shares_its_memory_nor_loses_samples_to_bad_input():
    values, window = sine_then_sawtooth(), SnippetWindow(1000, 100)
    given_values = values.copy()
    window.update(given_values)
    given_values[:] = 0
    window.summary().snippets[0].values[:] = 0
    with pytest.raises(InputError):
        window.update([1.0, 1e300])
    assert window.summary() == find_snippets(values, 100)


def test_impossible_sizes_are_named():
    with pytest.raises(InputError, match=r"size .* must be a whole number from 100 .*, not 99"):
        SnippetWindow(99, 100)
    with pytest.raises(InputError, match="origin must be a multiple"):
        SnippetWindow(1000, 100, origin=150)
    with pytest.raises(InputError, match="holds samples 0 to 0"):
        SnippetWindow(1000, 100).samples(0, 1)
