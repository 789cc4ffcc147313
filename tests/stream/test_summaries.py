from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip.snippets.batch import find_snippets
from streamsnip.stream.records import Kind
from tests.stream.harness import RATE, Harness, at, chunk, chunks, run, signal


def assert_matches_batch(message, values, rate, length, k=2, decimation=1):
    start, stop = (round((time - at(0)).total_seconds() * rate) for time in (message.window.start, message.window.end))
    expected = find_snippets(values[start:stop], length, k, decimation=decimation)
    assert (message.areas, message.window.missing) == (expected.areas, expected.missing)
    assert len(message.snippets) == len(expected.snippets) > 0
    for got, wanted in zip(message.snippets, expected.snippets, strict=True):
        assert got.start == at((start + wanted.start) / rate)
        assert got.model_dump(exclude={"start"}).items() <= wanted.to_dict().items()
    regimes = [(r.snippet, at((start + r.start) / rate), at((start + r.stop) / rate)) for r in expected.regimes]
    assert [(r.snippet, r.start, r.end) for r in message.regimes] == regimes
    assert (message.other, message.skipped) == (expected.other, expected.skipped)
    for got, wanted in zip(message.patterns, expected.patterns, strict=True):
        assert got.model_dump(exclude={"name", "start", "spans", "step"}).items() <= wanted.to_dict().items()
        times = [(at((start + first) / rate), at((start + last) / rate)) for first, last in wanted.spans]
        assert [(span.start, span.end) for span in got.spans] == times
    assert (message.latest is None) == (expected.latest is None)
    if latest := expected.latest:
        named = {"pattern", "usual", "since", "step"}
        assert message.latest.model_dump(exclude=named).items() <= latest.to_dict().items()
        assert message.latest.since == at((start + latest.since) / rate)
        assert message.latest.pattern == (None if latest.pattern is None else message.patterns[latest.pattern].name)


def test_a_clean_feed_gives_what_find_snippets_gives():
    values = signal(300)
    values[3000:3200] = values[5001] = np.nan
    harness = run(chunks(values, unit="mmHg", session="a"))
    assert [s.window.end for s in harness.summaries] == [at(t) for t in range(10, 301, 10)]
    assert harness.summaries[-1].window.start == at(180)
    assert len({s.id for s in harness.summaries}) == 30
    for summary in harness.summaries:
        assert (summary.unit, summary.session, summary.rate) == ("mmHg", "a", RATE)
        assert_matches_batch(summary, values, RATE, 50)
    assert not harness.events()
    assert not harness.dead_letters


def test_the_defaults_give_a_summary_every_30_seconds_from_the_first_30():
    harness = Harness(window="1h", length="4s", every="30s", k=3).feed(chunks(signal(90, 125), 125, 125))
    assert [(s.window.end, s.next_due) for s in harness.summaries] == [
        (at(28), at(60)),
        (at(60), at(90)),
        (at(88), at(120)),
    ]


@given(st.lists(st.integers(1, 400), min_size=1, max_size=8), st.sampled_from([25, 62.5, 24.989]), st.integers(1, 50))
def test_outputs_depend_on_neither_chunk_sizes_nor_batches(sizes, rate, batch):
    values = signal(50, rate)
    edges = [0, *np.cumsum(np.resize(sizes, len(values)))]
    harness = Harness(window="30s")
    for count, (start, stop) in enumerate(pairwise(edges)):
        if start < len(values):
            harness.accept(chunk(start / rate, values[start:stop], rate))
            if count % batch == 0:
                harness.commit()
    assert harness.commit().summaries == run([chunk(0, values, rate)], window="30s").summaries != []


def test_jobs_may_run_in_any_order():
    feed = [m for pair in zip(chunks(signal(40)), chunks(signal(40, seed=1), channel="ECG"), strict=True) for m in pair]
    harness = Harness()
    for message in feed:
        harness.accept(message)
    batch = harness.streams.take()
    with pytest.raises(RuntimeError):
        batch.outbound()
    for job in reversed(batch.jobs):
        job()
    assert [o for o in batch.outbound() if not o.kind.compacted] == run(feed).outputs


@pytest.mark.parametrize(("rate", "factor"), [(250, 2), (500, 4), (1000, 8)])
def test_fast_channels_are_decimated_and_published_at_their_own_rate(rate, factor):
    values = signal(20, rate)
    summary = run(chunks(values, rate, rate)).summaries[-1]
    assert (summary.decimation, summary.rate, len(summary.snippets[0].values)) == (factor, rate, 2 * rate)
    assert_matches_batch(summary, values, rate, 2 * rate, decimation=factor)


def test_a_slow_channel_works_with_its_own_settings_in_any_letter_case():
    values = signal(12)
    feed = chunks(values, 1, 1 / 60, channel="HR")
    harness = run(feed, channels={"hr": {"window": "4h", "length": "20m"}})
    assert [s.window.end for s in harness.summaries] == [at(1200 * n) for n in range(1, 16)]
    assert harness.summaries[-1].next_due == at(1200 * 16)
    assert_matches_batch(harness.summaries[-1], values, 1 / 60, 20)


def test_unusable_settings_are_told_once_and_mending_them_gives_a_full_window():
    feed = chunks(signal(8), 1, 1 / 60, channel="HR")
    harness = Harness(window="2h").feed(feed[:100]).restart().feed(feed[100:180])
    (event,) = harness.events()
    assert (event.kind, event.channel) == ("unusable_settings", "HR")
    assert "one sample every 1 min, a length of 2 s is 0 samples, but length must be at least 5" in event.detail
    assert not harness.summaries
    (summary,) = harness.restart(length="20m").feed(feed[180:]).summaries
    assert (summary.window.start, summary.window.end) == (at(80 * 60), at(200 * 60))


def test_snippets_too_long_for_a_message_are_unusable_settings():
    (event,) = run(chunks(signal(11, 1000), 1000, 1000), length="30s").events()
    assert "room for 36,000 samples" in event.detail


def test_k_may_be_left_to_the_signal():
    values = signal(120)
    assert_matches_batch(run(chunks(values), k="auto").summaries[-1], values, RATE, 50, k="auto")


def test_a_window_of_missing_samples_has_no_snippets():
    summary = run(chunks(np.full(10 * RATE, np.nan))).summaries[-1]
    assert (summary.snippets, summary.latest, summary.window.missing) == ([], None, 1)


def test_a_summary_carries_the_send_time_of_the_record_that_made_it_due():
    harness = Harness()
    for second, message in enumerate(chunks(signal(20))):
        harness.accept(message, sent=1000 + second)
    assert [(o.key, o.due) for o in harness.commit().outputs if o.kind is Kind.SUMMARY] == [
        (b"bed-1/ABP", 1_009_000),
        (b"bed-1/ABP", 1_019_000),
    ]
