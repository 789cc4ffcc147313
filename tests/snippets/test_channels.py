"""Several channels together."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from streamsnip import InputError, SnippetWindow, compare_recordings, find_snippets
from tests.snippets import naive
from tests.snippets.signals import troubled_series

RATE, SECONDS = 50, 240


def wave(saw_from, rate=RATE, seed=0, noise=0.05):
    """A sine of 1 Hz, which turns into a sawtooth of the same size."""
    time = np.arange(SECONDS * rate) / rate
    clean = np.where(time < saw_from, np.sin(2 * np.pi * time), 2 * (time % 1) - 1)
    return clean + np.random.default_rng(seed).normal(0, noise, len(time))


# Three regimes, of 120, 70 and 50 s. Each channel shows only two.
FIRST, SECOND = wave(120), wave(190, seed=1)
BOTH = {"first": FIRST, "second": SECOND}
TIMES = pd.date_range("2027-01-02 10:00", periods=len(FIRST), freq="20ms")


def seconds_of(summary):
    """Where each pattern holds."""
    return np.array([span for pattern in summary.patterns for span in pattern.spans]) / summary.rate


def assert_three_regimes(summary, first="first", second="second"):
    np.testing.assert_allclose(seconds_of(summary), [(0, 120), (120, 190), (190, 240)], atol=2)
    assert [set(each.set_apart_by) for each in summary.patterns] == [set(), {first}, {first, second}]


def test_three_regimes_of_which_each_channel_shows_two_are_three():
    assert [len(find_snippets(each, "4s", rate=RATE).patterns) for each in (FIRST, SECOND)] == [2, 2]
    summary = find_snippets(BOTH, "4s", rate=RATE)
    assert_three_regimes(summary)
    assert sorted(np.searchsorted([120, 190], each.start / RATE + 2) for each in summary.snippets) == [0, 1, 2]
    assert [look.differs_in for look in summary.patterns[1].channels.values()] == [("shape",), ()]


@pytest.mark.parametrize("normalize", [True, False])
def test_units_do_not_matter(normalize):
    plain = find_snippets(BOTH, "4s", rate=RATE, normalize=normalize)
    scaled = find_snippets({"first": FIRST / 1e6, "second": 1000 * SECOND + 9e4}, "4s", rate=RATE, normalize=normalize)
    assert_three_regimes(scaled)
    assert scaled.areas == pytest.approx(plain.areas, rel=1e-4)
    assert scaled.patterns[0].channels["second"].level == pytest.approx(9e4, abs=50)


@pytest.mark.parametrize(
    "dull",
    [
        lambda seed: wave(SECONDS, seed=seed),
        lambda seed: wave(SECONDS, seed=seed, noise=0.5),
        lambda seed: np.random.default_rng(seed).normal(size=len(FIRST)),
        lambda seed: np.full(len(FIRST), float(seed)),
    ],
    ids=["steady", "noisy", "noise", "flat"],
)
def test_channels_that_say_nothing_neither_hide_patterns_nor_add_any(dull):
    assert_three_regimes(find_snippets(BOTH | {seed: dull(seed) for seed in range(2, 10)}, "4s", 1, rate=RATE))


@pytest.mark.parametrize("step_at", [9500, 9508, 9516])
def test_a_step_between_two_patterns_leaves_no_sliver_of_a_third(step_at):
    stepped = wave(SECONDS, seed=1) + 30 * (np.arange(len(FIRST)) >= step_at)
    assert_three_regimes(find_snippets({"first": FIRST, "second": stepped}, "4s", 1, rate=RATE))


def test_copies_of_a_channel_give_what_it_does_alone():
    alone, copies = find_snippets(FIRST, 200), find_snippets(np.column_stack([FIRST] * 4), 200)
    assert [each.spans for each in copies.patterns] == [each.spans for each in alone.patterns]
    assert copies.areas == pytest.approx(alone.areas)


@given(st.data(), st.integers(20, 30), st.sampled_from(["exhaustive", "screened"]))
def test_the_distance_is_the_mean_of_the_channels(data, length, search):
    channels = [data.draw(troubled_series(length, 8)) for _ in range(3)]
    values = np.column_stack([each[: min(map(len, channels))] for each in channels])
    summary = find_snippets(values, length, 2, search=search)
    used = [naive.bridged(values[:, int(each.name)], length) for each in summary.channels if not each.left_out]
    profiles = [
        np.mean([naive.profile(own[at : at + length], own, summary.sub_length) for own in used], axis=0)
        for at in (each.start for each in summary.snippets)
    ]
    areas = [np.nansum(np.min(profiles[: count + 1], axis=0)) for count in range(len(profiles))]
    assert summary.areas == pytest.approx(areas, rel=1e-5, abs=1e-2)
    covered = sum(stop - start for each in summary.patterns for start, stop in each.spans)
    covered += sum(stop - start for start, stop in summary.other_spans)
    assert covered == sum(regime.stop - regime.start for regime in summary.regimes) or not summary.snippets
    json.dumps(summary.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "values",
    [
        pd.DataFrame(BOTH).assign(time=TIMES),
        pl.DataFrame(BOTH | {"time": TIMES.to_numpy()}),
        xr.Dataset({name: ("time", each) for name, each in BOTH.items()}, {"time": TIMES}),
        xr.DataArray([FIRST, SECOND], {"channel": list(BOTH), "time": TIMES}),
    ],
)
def test_every_kind_of_table_gives_the_same(values):
    summary = find_snippets(values, "4s")
    assert summary == find_snippets(pd.DataFrame(BOTH, TIMES), "4s")
    assert summary.patterns[1].time == TIMES[summary.patterns[1].start]


class TestRates:
    def test_each_channel_keeps_its_own_samples(self):
        values = {"first": wave(120, 32), "second": wave(190, 250)}
        summary = find_snippets(values, "4s", rate={"first": 32, "second": 250}, decimation="auto")
        assert_three_regimes(summary)
        assert (summary.lead, summary.rate, summary.stop) == ("second", 250, 250 * SECONDS)
        for each in (*summary.patterns, *summary.snippets):
            assert np.array_equal(each.values, values["second"][each.start :][:1000])
            assert np.array_equal(each.channels["first"].values, values["first"][each.start * 32 // 250 :][:128])
        assert np.array_equal(summary.latest.channels["first"].values, values["first"][-128:])

    @pytest.mark.parametrize("rate", [1, 0.1])
    def test_a_slow_channel_counts_by_its_level(self, rate):
        time = np.arange(SECONDS * rate) / rate
        pulse = np.where(time < 190, 70, 120) + np.random.default_rng(0).integers(-2, 3, len(time))
        summary = find_snippets({"first": FIRST, "pulse": pulse}, "4s", rate={"first": RATE, "pulse": rate})
        assert_three_regimes(summary, second="pulse")
        look = summary.patterns[2].channels["pulse"]
        assert (look.differs_in, look.flat, look.level) == (("level",), False, pytest.approx(120, abs=2))
        assert summary.areas == find_snippets(FIRST, "4s", rate=RATE).areas

    @pytest.mark.parametrize(("usual", "slight", "large"), [(52, 54.5, 61), (36.8, 37.2, 39.5)])
    def test_a_slight_drift_of_a_steady_reading_is_no_pattern(self, usual, slight, large):
        values = {"wave": wave(SECONDS), "reading": np.repeat([usual, slight, large], [120, 70, 50])}
        summary = find_snippets(values, "4s", 1, rate={"wave": RATE, "reading": 1})
        np.testing.assert_allclose(seconds_of(summary), [(0, 190), (190, 240)], atol=2)

    def test_times_line_up_channels_that_start_apart(self):
        slow = pd.Series(wave(190, 25), TIMES[::2])
        summary = find_snippets({"first": pd.Series(FIRST, TIMES)[1000:], "second": slow}, "4s")
        np.testing.assert_allclose(seconds_of(summary), [(20, 120), (120, 190), (190, 240)], atol=2)
        assert [each.time for each in summary.patterns] == [TIMES[each.start] for each in summary.patterns]
        assert summary.skipped == summary.channels[0].missing == pytest.approx(1 / 12)

    def test_an_automatic_length_holds_the_slowest_cycle(self):
        breath = np.sin(np.arange(len(FIRST)) * 2 * np.pi / 250)
        summary = find_snippets({"first": FIRST, "breath": breath}, "auto")
        assert (summary.length, len(summary.patterns)) == (pytest.approx(1000, abs=10), 2)


class TestMissing:
    @pytest.mark.parametrize("missing", [np.arange(12_000) > 3000, np.arange(12_000) % 150 < 20, True])
    def test_a_channel_that_would_wipe_out_the_rest_is_left_out_and_named(self, missing):
        summary = find_snippets({"broken": np.where(missing, np.nan, FIRST), **BOTH}, "4s", rate=RATE)
        assert_three_regimes(summary)
        assert [each.left_out for each in summary.channels] == [True, False, False]
        assert (summary.lead, summary.skipped, summary.missing) == ("first", 0, 0)
        assert f"broken is {np.mean(missing):.0%} missing and was left out" in str(summary)

    def test_the_indices_follow_the_lead_when_the_fastest_is_left_out(self):
        values = {"fast": np.full(SECONDS * 100, np.nan), **BOTH}
        summary = find_snippets(values, 400, rate={"fast": 100, "first": RATE, "second": RATE})
        assert (summary.rate, summary.length) == (RATE, 200)
        assert_three_regimes(summary)
        assert summary.plot(values).axes

    def test_a_smaller_gap_in_one_channel_is_skipped_and_named(self):
        first, second = FIRST.copy(), SECOND.copy()
        first[:600] = second[:3000] = np.nan
        summary = find_snippets({"first": first, "second": second}, "4s", rate=RATE)
        assert (summary.missing, summary.skipped) == (0.05, 0.2)
        assert "second is 25% missing, and only the time that has every channel was analysed" in str(summary)

    @pytest.mark.parametrize("values", [np.full((900, 2), np.nan), np.ones((50, 2)), np.ones((0, 2))])
    def test_nothing_to_analyse_is_no_error(self, values):
        summary = find_snippets(values, 100)
        assert "No patterns" in str(summary)
        assert summary.plot(values).axes


@pytest.mark.parametrize(
    ("values", "rate", "message"),
    [
        ({}, None, "1 to 256 channels, not 0"),
        (np.zeros((400, 300)), None, "1 to 256 channels, not 300"),
        ({"a": FIRST, "b": SECOND[::2]}, 50, "6,000 to 12,000 samples"),
        (BOTH, {"first": 50}, "one for each of 'first', 'second'"),
        (BOTH, {"first": 50, "second": None}, "give each its rate"),
        (BOTH, {"first": 50, "second": 1e-6}, "the limit is 200,000,000"),
        (pd.DataFrame(BOTH).assign(bed="seven"), None, "channel 'bed': values must be a sequence of numbers"),
        (pd.DataFrame(BOTH).reset_index(), None, "channel 'index' only ever rises"),
        (pd.DataFrame(BOTH)[["first", "first"]], None, "the same name"),
        ({"a": pd.Series(FIRST, TIMES), "b": SECOND}, None, "some have none"),
        ({"a": pd.Series(FIRST, TIMES), "b": pd.Series(FIRST, TIMES.tz_localize("UTC"))}, None, "'b'.*without zone"),
    ],
)
def test_channels_that_cannot_be_lined_up_are_refused(values, rate, message):
    with pytest.raises(InputError, match=message):
        find_snippets(values, 200, rate=rate)


def test_what_takes_one_channel_refuses_several():
    with pytest.raises(InputError, match="has several channels"):
        compare_recordings({"a": BOTH, "b": BOTH}, 200)
    with pytest.raises(InputError, match="one channel at a time"):
        SnippetWindow(1000, 100).update(np.ones((50, 2)))


def test_the_figure_has_every_channel():
    summary = find_snippets(BOTH, "4s", rate=RATE)
    labels = [axes.get_ylabel() for axes in summary.plot(BOTH).axes]
    assert labels.count("first") == labels.count("second") == 3
    with pytest.raises(InputError, match="which are first and second"):
        summary.plot(FIRST)
