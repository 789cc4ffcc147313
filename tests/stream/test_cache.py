"""The cache in the state topic: it spares a restore the search, never changes a message, and goes with its window."""

from functools import cache

import pytest

from streamsnip.snippets.search import pair_table
from tests.stream.harness import Harness, chunks, signal

FEED, HALFWAY = chunks(signal(200)), 150


def started():
    return Harness(search="screened").feed(FEED[:HALFWAY])


@cache
def undisturbed():
    return started().feed(FEED[HALFWAY:]).outputs


def cached(harness):
    return sorted(key for key in harness.changelog if key.startswith(b'["cache"'))


@pytest.fixture
def rows(monkeypatch):
    """How many rows of the table each call works out."""
    counts, real = [], pair_table.pair_distances
    monkeypatch.setattr(pair_table, "pair_distances", lambda *args: counts.append(len(args[1])) or real(*args))
    return counts


@pytest.mark.parametrize("interruption", [Harness.restart, lambda harness: harness.tick(0, 1, 100)])
def test_after_a_restore_or_a_silence_only_the_new_rows_are_worked_out(rows, interruption):
    harness = interruption(started())
    rows.clear()
    summaries = len(harness.summaries)
    assert len(harness.feed(FEED[HALFWAY:][:10]).summaries) == summaries + 1
    assert sum(rows) == 5


@pytest.mark.parametrize(
    "damage",
    [
        lambda value: None,
        lambda value: b"",
        lambda value: b"\xff" + value[1:],
        lambda value: value[:-1] + b"\x55",
        bytes.upper,
    ],
)
@pytest.mark.parametrize("which", [slice(None), slice(3, None, 7)])
def test_a_damaged_cache_changes_no_message(damage, which):
    harness = started()
    assert len(cached(harness)) > 10
    for key in cached(harness)[which]:
        harness.changelog[key] = damage(harness.changelog[key])
    assert harness.restart().feed(FEED[HALFWAY:]).outputs == undisturbed()


def test_a_stale_cache_changes_no_message():
    harness, early = started(), Harness(search="screened").feed(FEED[:60])
    harness.changelog |= {key: early.changelog[key] for key in cached(early)}
    assert harness.restart().feed(FEED[HALFWAY:]).outputs == undisturbed()


def test_a_cache_without_its_stream_is_deleted_without_an_event():
    harness, earlier = Harness(), started()
    harness.changelog = {key: earlier.changelog[key] for key in cached(earlier)}
    assert not harness.restart().commit().changelog
    assert not harness.outputs


@pytest.mark.parametrize("restarted", [False, True])
def test_the_cache_goes_with_the_patient(restarted):
    harness = started().restart() if restarted else started()
    assert not cached(harness.feed(chunks(signal(1), start=HALFWAY, session="next")))
