"""Lost chunks and runs of missing samples: which of them a window spans, and what is said of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stream.harness import DEFAULTS, RATE, Harness, at, chunks, run, signal

VALUES = signal(30)


def interrupted(gap, how, rate=RATE, size=RATE, values=VALUES, **fields):
    """The same values before and after `gap` seconds, in which the feed sends nulls or nothing."""
    if how == "nulls":
        return chunks(np.concatenate([values, np.full(round(gap * rate), np.nan), values]), size, rate, **fields)
    return chunks(values, size, rate, **fields) + chunks(values, size, rate, len(values) / rate + gap, **fields)


def told(harness):
    return [(event.kind, event.reason, event.time, event.until) for event in harness.events()]


@pytest.mark.parametrize("how", ["nulls", "nothing"])
@pytest.mark.parametrize(("gap", "settings"), [(62, {}), (240, {}), (6, {"max_gap": "5s"})])
def test_with_no_session_a_turnover_never_mixes_two_patients(how, gap, settings):
    harness = run(interrupted(gap, how, unit="mmHg"), window="10m", **settings)
    assert [event.reason for event in harness.events()] == ["gap"]
    assert harness.summaries[-3:] == run(chunks(VALUES, start=30 + gap, unit="mmHg"), window="10m").summaries


@pytest.mark.parametrize("how", ["nulls", "nothing"])
@pytest.mark.parametrize(("gap", "options"), [(10, {}), (58, {}), (240, {"session": "a"}), (240, {"max_gap": "5m"})])
def test_a_long_gap_that_a_window_spans_is_told_once(how, gap, options):
    feed = interrupted(gap, how, session=options.get("session"))
    harness = Harness(window="10m", max_gap=options.get("max_gap")).feed(feed[:35]).restart().feed(feed[35:])
    assert told(harness) == [("gap", None, at(30), at(30 + gap))]
    assert harness.summaries[-1].window.start == at(0)


@pytest.mark.parametrize("how", ["nulls", "nothing"])
def test_a_short_gap_is_not_told(how):
    assert not run(interrupted(9, how)).events()


def test_lost_chunks_and_nulls_add_up_to_one_gap():
    feed = interrupted(70, "nulls")
    assert run(feed[:40] + feed[80:], window="10m").closings == ["gap"]


@given(st.integers(1, 5000))
def test_gaps_do_not_depend_on_how_the_chunks_are_cut(size):
    values = signal(200)
    values[500:800] = values[1000:3000] = np.nan
    harness = run(chunks(values, size), every="1m")
    assert told(harness) == [("gap", None, at(20), at(32)), ("window_closed", "gap", at(120), None)]
    assert [summary.window.end for summary in harness.summaries] == [at(60), at(120), at(180)]


@pytest.mark.parametrize("how", ["nulls", "nothing"])
@pytest.mark.parametrize(("minutes", "kinds"), [(2, []), (3, ["gap"]), (4, ["window_closed"])])
def test_a_slow_channel_may_miss_three_samples(how, minutes, kinds):
    harness = run(interrupted(60 * minutes, how, 1 / 60, 1, VALUES[:60]), base=DEFAULTS)
    assert ([event.kind for event in harness.events()], harness.dead_letters) == (kinds, [])


def test_of_the_summaries_that_fall_within_lost_chunks_only_the_last_is_made():
    lost, nulls = (run(interrupted(33, how)).summaries for how in ("nothing", "nulls"))
    assert lost == [summary for summary in nulls if summary.window.end not in (at(40), at(50))]
