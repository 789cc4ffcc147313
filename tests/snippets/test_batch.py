"""`find_snippets` against the definitions."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip import InputError, find_snippets
from streamsnip.snippets import batch
from tests.snippets import naive
from tests.snippets.signals import sine_then_sawtooth, troubled_series

BASE = sine_then_sawtooth()


def starts(summary):
    return [snippet.start for snippet in summary.snippets]


def assert_one_of_each(summary):
    sine, sawtooth = starts(summary)
    assert sine < 700 <= sawtooth
    assert sum(snippet.coverage for snippet in summary.snippets) == pytest.approx(1)


@given(st.data(), st.integers(20, 45), st.integers(1, 4))
def test_matches_the_oracle(data, length, k):
    values = data.draw(troubled_series(length, 9))
    summary, expected = find_snippets(values, length, k), naive.snippets(values, length, k)
    assert starts(summary) == [pick["start"] for pick in expected]
    assert summary.areas == pytest.approx([pick["area"] for pick in expected], rel=1e-5, abs=1e-3)
    for snippet, pick in zip(summary.snippets, expected, strict=True):
        for name in ("coverage", "distance", "level", "range"):
            assert getattr(snippet, name) == pytest.approx(pick[name], rel=1e-6, abs=1e-4)
    assert summary.missing == np.mean(~np.isfinite(values))


@given(st.data(), st.integers(20, 45))
def test_regimes_tile_all_but_the_long_gaps(data, length):
    values = data.draw(troubled_series(length, 20))
    summary = find_snippets(values, length)
    covered, expected = np.zeros((2, len(values)), int)
    for regime in summary.regimes:
        assert regime.stop - regime.start >= length
        covered[regime.start : regime.stop] += 1
    bridged = naive.bridged(values, length)
    for start in range(len(values) - length + 1 if summary.snippets else 0):
        expected[start : start + length] |= not np.isnan(bridged[start : start + length]).any()
    assert covered.tolist() == expected.tolist()
    assert all(
        a.stop < b.start or a.snippet != b.snippet for a, b in zip(summary.regimes, summary.regimes[1:], strict=False)
    )


class TestWhereStumpyFails:
    def test_default_settings_give_one_of_each_and_two_regimes(self):
        summary = find_snippets(BASE, 100, 2)
        assert_one_of_each(summary)
        assert [(regime.snippet, regime.start) for regime in summary.regimes] == [
            (0, 0),
            (1, pytest.approx(700, abs=10)),
        ]
        assert summary.regimes[1].stop == 1000

    def test_two_adjacent_nan_are_bridged_and_stay_missing_in_the_values(self):
        clean = find_snippets(BASE, 100, 2)
        values = BASE.copy()
        values[clean.snippets[0].start + 12 :][:2] = np.nan
        summary = find_snippets(values, 100, 2)
        assert starts(summary) == starts(clean)
        assert summary.areas == pytest.approx(clean.areas, rel=0.02)
        assert np.flatnonzero(np.isnan(summary.snippets[0].values)).tolist() == [12, 13]

    def test_a_missing_start_is_left_out(self):
        summary = find_snippets(np.concatenate([np.full(100, np.nan), BASE[100:]]), 100, 2)
        assert_one_of_each(summary)
        assert (summary.missing, summary.regimes[0].start) == (0.1, 100)
        assert min(starts(summary)) >= 100

    @pytest.mark.parametrize("offset", [1e7, 1e8])
    def test_an_offset_changes_nothing(self, offset):
        summary, clean = find_snippets(BASE + offset, 100, 2), find_snippets(BASE, 100, 2)
        assert (starts(summary), summary.regimes) == (starts(clean), clean.regimes)
        assert summary.areas == pytest.approx(clean.areas, rel=1e-5)

    def test_a_flat_line_is_one_flat_snippet(self):
        (snippet,) = find_snippets(np.ones(40), 10, 3).snippets
        assert (snippet.start, snippet.flat, snippet.coverage, snippet.level, snippet.range) == (0, True, 1, 1, 0)

    def test_k_above_the_candidates_gives_each_once(self):
        assert sorted(starts(find_snippets(BASE[:350], 100, 9))) == [0, 100, 200]

    @pytest.mark.parametrize("kind", [np.int16, np.float32])
    def test_narrow_types_are_as_float64(self, kind):
        values = (BASE * 20_000).astype(kind)
        assert find_snippets(values, 100, 2) == find_snippets(values.astype(float), 100, 2)

    @pytest.mark.parametrize("sub_length", [1, 2, 101])
    def test_an_impossible_sub_length_is_named(self, sub_length):
        with pytest.raises(InputError, match=f"sub_length must be between 3 .* not {sub_length}"):
            find_snippets(BASE, 100, 2, sub_length)

    def test_a_table_on_its_side_is_refused(self):
        with pytest.raises(InputError, match=r"samples × channels, not of shape \(2, 500\)"):
            find_snippets(BASE.reshape(2, -1), 100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"length": 4}, "length must be at least 5"),
        ({"length": 10.5}, "length must be a whole number"),
        ({"length": 10**9}, "the limit is 20,000"),
        ({"length": "4s"}, "needs the sampling rate"),
        ({"length": "4s", "rate": -1}, "rate must be"),
        ({"length": "4s", "rate": float("nan")}, "rate must be"),
        ({"length": "soon", "rate": 1}, "not a duration"),
        ({"k": 0}, "k must be a whole number from 1"),
        ({"k": "many"}, "k must be a whole number"),
        ({"search": "quick"}, "search must be one of"),
        ({"decimation": 50}, "after decimation by 50"),
        ({"threads": 0}, "threads must be a whole number"),
        ({"values": ["81.2", "secret"]}, "^values must be a sequence of numbers, with NaN or None for a missing one$"),
        ({"values": BASE * 1j}, "real numbers"),
        ({"values": [1, 2, 1e200]}, r"values\[2\] is beyond"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        find_snippets(**{"values": BASE, "length": 100} | arguments)


def test_every_spelling_of_missing_is_the_same_and_the_input_is_left_alone():
    gap = np.arange(1000) // 50 == 4
    infinite = np.where(gap, np.inf, BASE)
    expected = find_snippets(np.where(gap, np.nan, BASE), 100)
    listed = np.where(gap, None, BASE).tolist()
    for values in (
        infinite,
        listed,
        np.ma.array(BASE, mask=gap),
        pd.Series(listed, dtype="Float64"),
        pd.Series(listed),
    ):
        assert find_snippets(values, 100) == expected
    assert np.isinf(infinite[gap]).all()


@pytest.mark.parametrize("search", ["exhaustive", "screened"])
@pytest.mark.parametrize("values", [[], BASE[:99], np.full(500, np.nan)], ids=["empty", "short", "missing"])
def test_no_candidate_means_no_snippets(values, search):
    summary = find_snippets(values, 100, "auto", search=search, refine=True, complexity=True)
    assert (summary.snippets, summary.areas, summary.regimes, summary.latest) == ([], [], [], None)
    json.dumps(summary.to_dict(), allow_nan=False)


def test_exact_repeats_tie_to_the_earliest_and_need_one_snippet():
    assert starts(find_snippets(np.sin(np.arange(2000) * 2 * np.pi / 25), 100, 3)) == [0]


def test_the_edge_of_a_flat_line_does_not_stand_for_it():
    values = BASE[:700].copy()
    values[330:640] = 0.5
    assert [snippet.start for snippet in find_snippets(values, 100, 2).snippets if snippet.flat] == [400]


def test_auto_search_is_exhaustive_up_to_128_candidates():
    noise = np.random.default_rng(0).normal(size=1290)
    assert [find_snippets(noise[:size], 10).search for size in (1289, 1290)] == ["exhaustive", "screened"]


def test_exhaustive_search_gives_the_same_with_no_room_for_profiles(monkeypatch):
    roomy = find_snippets(BASE, 50, 4)
    monkeypatch.setattr(batch, "PROFILE_BUDGET", 8000)
    assert find_snippets(BASE, 50, 4) == roomy


def test_decimation_searches_block_means_and_reports_native_samples():
    native = np.repeat(BASE, 4) + np.tile([0.5, -0.5], 2000)
    native[2001:2003] = np.nan
    summary = find_snippets(native, "802ms", 2, rate=500, decimation="auto")
    means = find_snippets(native.reshape(-1, 4).mean(axis=1), 100, 2)
    assert (summary.length, summary.decimation, summary.missing) == (400, 4, 2 / 4000)
    assert summary.areas == pytest.approx(means.areas)
    assert [(r.start, r.stop) for r in summary.regimes] == [(4 * r.start, 4 * r.stop) for r in means.regimes]
    for snippet, coarse in zip(summary.snippets, means.snippets, strict=True):
        np.testing.assert_array_equal(snippet.values, native[4 * coarse.start :][:400])
        assert (snippet.level, snippet.range) == pytest.approx((coarse.level, coarse.range + 1))


def test_progress_rises_to_its_total():
    calls = []
    find_snippets(np.tile(BASE, 40), 100, progress=lambda done, total: calls.append((done, total)))
    assert len(calls) > 3
    assert calls == sorted(calls)
    assert all(done < total for done, total in calls[:-1])
    assert calls[-1][0] == calls[-1][1]
