from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stream.harness import RATE, YEAR, Harness, at, chunk, chunks, run, signal, timeless

VALUES = signal(60)
FEED = chunks(VALUES)


@pytest.fixture(scope="module")
def clean():
    return run(FEED).summaries


def without(*seconds):
    values = VALUES.copy()
    for second in seconds:
        values[second * RATE : (second + 1) * RATE] = np.nan
    return run(chunks(values)).summaries


def kept(harness):
    """The samples that a restart would find."""
    window = harness.restart().streams._sources["bed-1"].streams["ABP"].stream._timeline.window
    return window.samples(window.first, window.count)


@pytest.mark.parametrize("pace", [0.97, 1.0, 1.03])
@pytest.mark.parametrize(("seconds", "jitter"), [(1, 0.2), (5, 0.2), (0.2, 0.03), (0.04, 0.008), (30, 0.2)])
def test_jitter_and_drift_open_no_gaps_and_lose_no_samples(pace, seconds, jitter):
    random = np.random.default_rng(1)
    values = signal(100)
    values[500:900] = 80
    feed = chunks(values, round(seconds * RATE), clock=lambda time: time * pace + random.uniform(-jitter, jitter))
    harness = run(feed)
    assert not harness.dead_letters + harness.events()
    assert {summary.window.missing for summary in harness.summaries} == {0}
    np.testing.assert_array_equal(kept(harness), values)


def test_jitter_does_not_trim_a_periodic_signal():
    random = np.random.default_rng(2)
    values = np.tile(np.arange(10.0), 200)
    feed = chunks(values, clock=lambda time: time + random.uniform(-0.24, 0.24))
    np.testing.assert_array_equal(kept(run(feed)), values)


def test_published_times_follow_the_chunks_and_not_the_sample_count():
    values = signal(300)
    summary = run(chunks(values, clock=lambda time: 1.03 * time)).summaries[-1]
    for snippet in summary.snippets:
        index = next(i for i in range(0, len(values), 50) if values[i : i + 50].tolist() == snippet.values)
        assert snippet.start == at(1.03 * index / RATE)
    assert [r.end for r in summary.regimes[:-1]] == [r.start for r in summary.regimes[1:]]
    assert (summary.regimes[0].start, summary.regimes[-1].end) == (summary.window.start, summary.window.end)


@given(st.lists(st.tuples(st.integers(1, 59), st.integers(1, 40)), max_size=6))
def test_repeats_of_any_age_are_dropped(clean, repeats):
    feed = list(FEED)
    for position, count in sorted(repeats, reverse=True):
        feed[position:position] = FEED[max(position - count, 0) : position]
    harness = run(feed)
    assert (harness.summaries, harness.dead_letters, harness.events()) == (clean, [], [])


@pytest.mark.parametrize("overlap", [1, 3, 12, 25, 60])
def test_overlaps_are_trimmed(clean, overlap):
    starts = [(max(i - overlap, 0), i + RATE) for i in range(0, len(VALUES), RATE)]
    assert run([chunk(start / RATE, VALUES[start:stop]) for start, stop in starts]).summaries == clean


def test_overlaps_are_trimmed_exactly_despite_jitter():
    random = np.random.default_rng(3)
    starts = [(max(i - 10, 0), i + RATE) for i in range(0, len(VALUES), RATE)]
    feed = [chunk(start / RATE + random.uniform(-0.1, 0.1), VALUES[start:stop]) for start, stop in starts]
    np.testing.assert_array_equal(kept(run(feed)), VALUES)


@given(st.integers(0, 2**32), st.sampled_from([[25], [1], [100], [3, 40, 1, 25]]))
def test_briefly_reordered_chunks_are_put_in_order(clean, seed, sizes):
    edges = [edge for edge in np.cumsum([0, *np.resize(sizes, len(VALUES))]) if edge < len(VALUES)]
    pieces = np.split(VALUES, edges[1:])
    delays = np.random.default_rng(seed).uniform(0, 5, len(edges))
    order = np.argsort(np.array(edges) / RATE + delays)
    harness = run([chunk(edges[i] / RATE, pieces[i]) for i in order])
    assert (harness.summaries, harness.dead_letters) == (clean, [])


def test_lost_chunks_become_missing_data_without_waiting_for_the_end():
    harness = Harness().feed(message for second, message in enumerate(FEED) if second not in (14, 15, 33))
    assert harness.summaries == without(14, 15, 33)
    assert not harness.dead_letters


def test_chunks_that_come_after_their_place_was_given_up_are_dead_lettered():
    harness = run(FEED[:10] + FEED[25:50] + FEED[10:25] + FEED[50:])
    assert harness.causes == ["late"] * 15
    assert harness.summaries[-1] == without(*range(10, 25))[-1]


def test_a_chunk_that_contradicts_the_window_is_dead_lettered(clean):
    harness = run([*FEED[:30], chunk(20, VALUES[:RATE]), *FEED[30:]])
    assert (harness.summaries, harness.causes) == (clean, ["late"])


@pytest.mark.parametrize("position", [0, 1, 5, 30, 60])
@pytest.mark.parametrize("lead", [-900 * YEAR, -3600, 3600, 30 * YEAR])
@pytest.mark.parametrize("fields", [{}, {"rate": 50}])
def test_one_stray_chunk_is_dead_lettered_and_costs_the_window_nothing(clean, position, lead, fields):
    harness = run([*FEED[:position], chunk(lead, VALUES[:RATE], **fields), *FEED[position:]])
    assert (harness.summaries, harness.causes, harness.events()) == (clean, ["stray_time"], [])
    assert dict(harness.dead_letters[0].headers)["offset"] == str(position).encode()


def test_strays_between_good_chunks_never_add_up_to_a_jump(clean):
    strays = chunks(signal(60, seed=1), start=-YEAR)
    harness = run([message for pair in zip(FEED, strays, strict=True) for message in pair])
    assert (harness.summaries, harness.causes) == (clean, ["stray_time"] * 60)


@pytest.mark.parametrize("lead", [-YEAR, YEAR])
@pytest.mark.parametrize("position", [12, 13, 14, 20])
def test_a_stray_next_to_a_gap_costs_nothing_either(lead, position):
    feed = FEED[:12] + FEED[30:]
    harness = run([*feed[:position], chunk(lead, VALUES[:RATE]), *feed[position:]])
    assert (harness.summaries, harness.causes) == (run(feed).summaries, ["stray_time"])


@pytest.mark.parametrize("session", [None, "a"])
@pytest.mark.parametrize(("start", "reason"), [(3660, "gap"), (YEAR, "gap"), (-3600, "clock_jump"), (20, "clock_jump")])
def test_a_clock_that_really_jumped_is_followed(start, reason, session):
    after = chunks(signal(40, seed=1), start=start, session=session)
    harness = Harness().feed(chunks(VALUES, session=session) + after)
    assert (harness.closings, harness.dead_letters) == ([reason], [])
    assert harness.summaries[6:] == run(after).summaries


def test_strips_far_apart_are_each_summarised():
    harness = Harness().feed([chunk(3600 * hour, VALUES[: 10 * RATE]) for hour in range(8)])
    assert [summary.window.start for summary in harness.summaries] == [at(3600 * hour) for hour in range(6)]
    assert not harness.dead_letters


@pytest.mark.parametrize(
    ("fields", "reason"), [({"rate": 50, "unit": "mmHg"}, "new_rate"), ({"unit": "kPa"}, "new_unit")]
)
def test_a_new_rate_or_unit_starts_a_new_window_and_a_late_chunk_does_not_bring_the_old_back(fields, reason):
    before, after = chunks(VALUES, unit="mmHg"), chunks(VALUES, start=60, **fields)
    harness = run([*before, *after[:3], before[-1], *after[3:]])
    assert (harness.closings, harness.causes) == ([reason], ["late"])
    assert harness.summaries[6:] == run(after).summaries


def test_a_unit_may_be_left_out_after_the_first_chunk(clean):
    harness = run([{**FEED[0], "unit": "mmHg"}, *FEED[1:]])
    assert [timeless(summary) for summary in harness.summaries] == [timeless(summary) for summary in clean]
    assert harness.summaries[-1].unit == "mmHg"


def test_what_is_held_is_bounded():
    harness = Harness(reorder="1h").feed([chunk(0, VALUES[:1000]), *chunks(signal(200), 1, start=42)])
    assert len(harness.changelog) < 100
    assert harness.summaries[-1].window.end == at(240)


def test_at_the_end_of_a_replay_chunks_after_a_gap_count_unless_the_stream_went_on_without_them():
    assert run(FEED[:20] + FEED[55:]).summaries[-1] == without(*range(20, 55))[-1]
    harness = run([*FEED[:18], FEED[59], *FEED[18:20]])
    assert (harness.summaries[-1].window.end, harness.causes) == (at(20), ["stray_time"])


def test_samples_that_an_overlap_contradicts_are_not_dropped_in_silence():
    feed = chunks(signal(60), 2 * RATE, clock=lambda seconds: seconds / 2)
    harness = run(feed)
    assert harness.causes == ["late"] * (len(feed) - 1)
    assert "first 25 samples" in harness.dead_letters[0].detail
    assert "rate is stated too low" in harness.dead_letters[0].detail


@pytest.mark.parametrize("seconds", [0.2, 1, 5])
@pytest.mark.parametrize("spelt", [True, False], ids=["as second 60", "by repeating a second"])
def test_a_leap_second_loses_no_sample(seconds, spelt):
    midnight, size = datetime(2017, 1, 1, tzinfo=UTC), round(seconds * RATE)

    def stamp(elapsed):
        if spelt and 0 <= elapsed < 1:
            return f"2016-12-31T23:59:{60 + elapsed:06.3f}Z"
        return (midnight + timedelta(seconds=elapsed - (elapsed >= 1))).isoformat()

    feed = [{**message, "start": stamp((n * size - 700) / RATE)} for n, message in enumerate(chunks(VALUES, size))]
    harness = run(feed)
    assert not harness.dead_letters + harness.events()
    np.testing.assert_array_equal(kept(harness), VALUES)


def test_a_second_that_is_stamped_twice_on_another_night_is_no_leap_second():
    midnight = datetime(2017, 2, 1, tzinfo=UTC)
    times = [midnight + timedelta(seconds=second - (second >= 1)) for second in range(-30, 30)]
    assert run([{**message, "start": time.isoformat()} for message, time in zip(FEED, times, strict=True)]).causes == [
        "late"
    ]
