"""No feed takes more than its share, nor more than its data warrants."""

import numpy as np
import pytest

from streamsnip.stream.analysis.sizing import sizing_for
from streamsnip.stream.partition.partition import PartitionStreams
from tests.stream.harness import DEFAULTS, RATE, Harness, chunk, chunks, run, signal

VALUES = signal(30)
FEED = chunks(VALUES)
GOOD = chunk(0, [123.456])
WARD = [chunk(second, signal(1, 125), 125, source=f"bed-{bed}") for second in range(5) for bed in range(20)]


@pytest.mark.parametrize("limit", ["streams", "memory"])
def test_limits_hold_over_all_partitions_and_are_told_once(limit):
    room = {"streams": 2, "memory": 2 * sizing_for(Harness().settings, RATE).memory + 100_000}
    harness = Harness(limits={limit: room[limit]})
    other = Harness()
    other.streams = PartitionStreams(harness.settings, harness.capacity)
    other.feed(chunks(VALUES, source="bed-2"))
    harness.feed(FEED + chunks(VALUES, channel="ECG"))
    assert harness.causes == [f"{limit.removesuffix('s')}_limit"] * 30
    (event,) = harness.events()
    assert (event.kind, event.channel, f"limits.{limit}" in event.detail) == ("refused", "ECG", True)
    assert harness.summaries == run(FEED).summaries
    other.streams.close()
    assert harness.feed(chunks(VALUES, channel="ECG")).summaries[-1].channel == "ECG"
    harness.streams.close()
    assert (harness.capacity.streams, harness.capacity.memory) == (0, 0)


def test_refused_sources_leave_nothing_behind():
    harness = Harness(limits={"streams": 1}).feed(FEED)
    stored = dict(harness.changelog)
    harness.feed({**GOOD, "source": f"ghost-{n}", "session": "a"} for n in range(1500))
    assert (len(harness.dead_letters), len(harness.events()), harness.changelog) == (1500, 1000, stored)


def test_restoring_more_than_the_limits_allow_builds_no_more_windows():
    feeds = [chunks(signal(60), channel=channel) for channel in "AB"]
    harness = Harness().feed(feeds[0][:30] + feeds[1][:30]).restart(limits={"streams": 1})
    harness.feed(feeds[0][30:] + feeds[1][30:])
    assert (harness.capacity.streams, harness.causes) == (1, ["stream_limit"] * 30)


@pytest.mark.parametrize("messages", [chunks(signal(400)), [b"x" * 500_000] * 40], ids=["work", "bytes"])
def test_a_batch_fills_up(messages):
    harness = Harness()
    assert not harness.streams.pending
    for message in messages:
        harness.accept(message)
    assert harness.streams.full
    assert not harness.commit().streams.full


@pytest.mark.parametrize("rate", [3000, 50_000, 100_000])
def test_chunks_that_only_state_a_high_rate_reserve_next_to_nothing(rate):
    harness = Harness(base=DEFAULTS).feed(chunk(0, [1], rate, source=f"fast-{n}") for n in range(30))
    assert harness.capacity.memory < 2**23
    harness.outputs.clear()
    assert not harness.feed(WARD).dead_letters


def test_the_largest_chunk_reserves_little_more_than_a_bed_does():
    harness = Harness(base=DEFAULTS).feed([chunk(0, np.zeros(100_000), 50_000)])
    assert 0 < harness.capacity.memory < 2**27


def test_a_window_that_could_never_fit_is_refused_from_its_first_chunk():
    (event,) = Harness(base=DEFAULTS, limits={"memory": "1MiB"}).feed(WARD[:1]).events()
    assert (event.kind, "limits.memory" in event.detail) == ("refused", True)


def test_a_bed_has_its_full_window_reserved_after_one_snippet():
    harness = Harness(base=DEFAULTS).feed(WARD[:80:20])
    assert harness.capacity.memory == sizing_for(harness.settings, 125).memory
    assert harness.restart().capacity.memory == sizing_for(harness.settings, 125).memory


def test_streams_that_begin_together_do_not_keep_each_other_from_growing():
    room = 7.5 * sizing_for(Harness(base=DEFAULTS).settings, 125).memory
    harness = Harness(base=DEFAULTS, limits={"memory": round(room)}).feed(WARD)
    harness.outputs.clear()
    harness.feed(
        chunk(second, signal(1, 125), 125, source=f"bed-{bed}") for second in (5, 6, 7, 8) for bed in range(20)
    )
    refused = {letter.value.split(b",")[0] for letter in harness.dead_letters}
    assert len(refused) == 13


@pytest.mark.parametrize("rate", [125, 3000, 50_000])
def test_single_samples_an_hour_apart_cost_no_window(rate):
    harness = Harness(base=DEFAULTS).feed(chunk(58 * 60 * n, [n], rate, session="a") for n in range(6)).finish()
    assert (harness.summaries, set(harness.closings)) == ([], {"gap"})
    assert len(harness.state_written) < 20


def test_a_gap_is_not_stored():
    feed = chunks(VALUES, session="a") + chunks(VALUES, start=3000, session="a")
    harness = Harness(window="1h").feed(feed[:45])
    assert len([record for record in harness.state_written if b"block" in record.key]) <= 45 / 4 + 2
    assert harness.restart().feed(feed[45:]).summaries == run(feed, window="1h").summaries
    assert harness.summaries[-1].window.missing == pytest.approx(2970 / 3030)


@pytest.mark.parametrize(("seconds", "setting"), [(0.008, "source_streams"), (4, "source_memory")])
def test_a_source_with_1200_channels_leaves_room_for_new_beds(seconds, setting):
    values = signal(seconds, 125)
    harness = Harness(base=DEFAULTS).feed(chunk(0, values, 125, source="hub", channel=f"c{n}") for n in range(1200))
    assert all(f"limits.{setting}" in letter.detail for letter in harness.dead_letters)
    assert len(harness.dead_letters) >= 950
    assert len(harness.events("refused")) == 32
    harness.outputs.clear()
    assert not harness.feed(WARD).dead_letters


def test_a_sources_limit_can_be_set():
    harness = Harness(limits={"source_streams": 1}).feed([GOOD, GOOD | {"channel": "ECG"}, GOOD | {"source": "bed-2"}])
    assert [(event.kind, event.source, event.channel) for event in harness.events()] == [("refused", "bed-1", "ECG")]
