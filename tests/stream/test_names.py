"""Patterns in messages: their lasting names, the verdict, and their size."""

import numpy as np
import pytest

from streamsnip.stream.analysis import publishing
from streamsnip.stream.analysis.publishing import LARGEST_SUMMARY
from streamsnip.stream.records import Kind
from tests.stream.harness import RATE, Harness, at, chunks, run


def story(*parts):
    """Each part is a shape and its seconds."""
    values = []
    for shape, seconds in parts:
        phase = np.arange(seconds * RATE) / RATE * {"sine": 1.1, "fast": 2.9, "flat": 0}[shape]
        values.append(80 + 20 * np.sin(2 * np.pi * phase))
    joined = np.concatenate(values)
    return (joined + np.random.default_rng(0).normal(0, 0.5, len(joined))).round(2)


def names(harness):
    return "".join(summary.latest.pattern for summary in harness.summaries)


def marks(harness):
    return "".join("#" if summary.latest.state == "changed" else "." for summary in harness.summaries)


def test_a_pattern_keeps_its_name_when_it_becomes_the_commonest_and_stays_marked():
    harness = run(chunks(story(("sine", 30), ("fast", 80))))
    assert (names(harness), marks(harness)) == ("AAABBBBBBBB", "...########")
    last = harness.summaries[-1]
    assert ([pattern.name for pattern in last.patterns], last.latest.usual) == (["B", "A"], "A")
    assert abs(last.latest.since - at(30)).total_seconds() <= 0.5


RETURNING = chunks(story(("sine", 60), ("fast", 20), ("sine", 130), ("flat", 10), ("fast", 20)))


def test_a_pattern_gets_its_name_back_after_it_has_left_the_window():
    harness = run(RETURNING)
    assert [pattern.name for pattern in harness.summaries[20].patterns] == ["A"]
    assert names(harness) == "A" * 6 + "BB" + "A" * 13 + "CBB"


def test_a_recovery_is_not_marked_even_when_the_calm_before_it_leaves_the_window():
    assert marks(run(RETURNING)) == "." * 6 + "##" + "." * 13 + "###"


@pytest.mark.parametrize("second", [35, 65, 85, 175, 215])
def test_names_and_verdicts_are_the_same_after_a_restart(second):
    assert Harness().feed(RETURNING[:second]).restart().feed(RETURNING[second:]).summaries == run(RETURNING).summaries


def test_no_name_is_used_again_under_other_settings():
    harness = Harness().feed(RETURNING[:205]).restart(length="3s").feed(RETURNING[205:])
    assert [summary.latest.pattern for summary in harness.summaries[-2:]] == ["D", "D"]


def test_the_longest_snippets_that_a_message_takes_still_give_a_summary_with_patterns():
    phases = [np.arange(24_000) / period for period in (41, 97, 211, 450)]
    values = np.concatenate([-1e-100 * (3**index + np.sin(phase)) / 7 for index, phase in enumerate(phases)])
    harness = run(chunks(values, 1000, 1000), length="12s", k=3, window="5m", every="96s")
    (published,) = [output for output in harness.outputs if output.kind is Kind.SUMMARY]
    (summary,) = harness.summaries
    assert len(published.value) <= LARGEST_SUMMARY
    assert [len(snippet.values) for snippet in summary.snippets] == [12_000] * 3
    assert len(summary.patterns) >= 4
    for pattern in (*summary.patterns, summary.latest):
        assert pattern.step > 1
        assert len(pattern.values) == -(-12_000 // pattern.step)


def test_too_many_spans_are_joined_and_the_shares_stay_exact(monkeypatch):
    feed = chunks(story(*[("sine", 6), ("fast", 4)] * 60))
    whole = run(feed, window="10m", every="10m").summaries[-1]
    monkeypatch.setattr(publishing, "LARGEST_SUMMARY", len(whole.to_bytes()) - 1)
    cut = run(feed, window="10m", every="10m").summaries[-1]
    assert [pattern.coverage for pattern in cut.patterns] == [pattern.coverage for pattern in whole.patterns]
    assert sum(len(each.spans) for each in cut.patterns) <= sum(len(each.spans) for each in whole.patterns) / 2
