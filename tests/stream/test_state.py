import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip.errors import StreamsnipError
from streamsnip.stream.partition import stream
from streamsnip.stream.records import Kind
from tests.stream.harness import RATE, YEAR, Harness, at, chunk, chunks, encoded, run, signal


def rough_feed(seed):
    """Two channels with every mishap that a feed can have."""
    random = np.random.default_rng(seed)
    jitter, pace = random.choice([0, 0.1]), random.choice([1, 1.03])
    timed = []
    for channel in ("ABP", "ECG"):
        values = signal(150, seed=seed)
        values[random.integers(len(values)) :] *= 0.5
        for start in random.integers(len(values), size=2):
            values[start : start + random.choice([1, 300, 1600])] = np.nan
        index, shift, unit = 0, 0, "mmHg"
        while index < len(values):
            size, time = random.choice([1, 25, 25, 60]), index / RATE
            shift += random.choice([0, 20, 400, -30], p=[0.98, 0.01, 0.005, 0.005])
            unit = "kPa" if random.random() < 0.004 else unit
            start = time * pace + shift + random.uniform(-jitter, jitter) + YEAR * (random.random() < 0.02)
            session = None if seed % 3 == 0 else "aba"[int(time > 90) + int(time > 100)]
            message = chunk(start, values[index : index + size], channel=channel, unit=unit, session=session)
            for _ in range(random.choice([0, 1, 2], p=[0.02, 0.94, 0.04])):
                timed.append((time + random.choice([0, 3, 25], p=[0.9, 0.08, 0.02]), message))
            index += size
    return [message for _, message in sorted(timed, key=lambda pair: pair[0])]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([0.02, 0.3]))
def test_restoring_at_any_commit_gives_the_same_bytes_afterwards(seed, how_often):
    feed = rough_feed(seed)
    steady, restarted = Harness(window="50s").feed(feed), Harness(window="50s")
    random = np.random.default_rng(seed)
    for message in feed:
        restarted.accept(message)
        if random.random() < how_often:
            restarted.commit()
            if random.random() < 0.5:
                restarted.restart()
    assert restarted.commit().changelog == steady.changelog
    assert restarted.finish().outputs == steady.finish().outputs
    assert steady.summaries
    assert not steady.events("fault")


def test_the_changelog_is_bounded_by_the_window_and_a_commit_writes_little():
    harness = Harness(window="1m", length="4s")
    sizes, written = [], []
    for message in chunks(signal(240, 125), 125, 125):
        harness.state_written.clear()
        harness.feed([message])
        sizes.append(len(harness.changelog))
        written.append(sum(len(record.key) + len(record.value or b"") for record in harness.state_written))
    assert max(sizes[80:]) == max(sizes[160:]) <= 22
    assert np.mean(written[20:]) < 2500


def test_the_largest_chunks_make_records_that_kafka_takes():
    stray = chunk(YEAR, np.random.default_rng(0).integers(0, 10**5, 100_000), 1000, note="")
    stray["note"] = "x" * (1_000_000 - len(encoded(stray)) - len(b"bed-1"))
    harness = Harness().feed([*chunks(signal(20)), stray])
    assert 1_000_000 < max(len(key) + len(value) for key, value in harness.changelog.items()) < 1_001_000
    assert harness.restart().finish().dead_letters[0].value == encoded(stray)


@pytest.mark.parametrize(
    "change",
    [{"length": "3s"}, {"length": "1s"}, {"k": 3}, {"window": "1m"}, {"every": "7s"}, {"decimation": 2}],
    ids=str,
)
def test_changed_settings_give_the_summaries_of_a_run_that_always_had_them(change):
    feed = chunks(signal(200))
    harness = Harness().feed(feed[:145])
    harness.outputs.clear()
    after = harness.restart(**change).feed(feed[145:]).summaries
    assert len(after) >= 5
    expected = run(feed, **change).summaries[-len(after) :]
    # Names tell of the run's own past.
    names = {"patterns": {"__all__": {"name"}}, "latest": {"pattern", "usual"}}
    assert [each.model_dump(exclude=names) for each in after] == [each.model_dump(exclude=names) for each in expected]


def test_a_longer_window_starts_from_the_samples_that_were_kept():
    feed = chunks(signal(200))
    summary = Harness().feed(feed[:150]).restart(window="10m").feed(feed[150:]).summaries[-1]
    assert summary.window.start <= at(30)
    assert (summary.window.end, summary.window.missing) == (at(200), 0)


def test_an_exemplar_is_written_when_it_changes_and_deleted_when_it_goes(monkeypatch):
    class Analysis:
        cold = False

        def __init__(self, *arguments):
            self.exemplars, self.cache = {}, {}
            analyses.append(self)

        def advance(self, filler, sent):
            return []

        def snapshot(self):
            return {}

        def restore(self, facts, exemplars, cache):
            self.exemplars.update(exemplars)

    def written(exemplars, **fields):
        analyses[-1].exemplars = exemplars
        harness.state_written.clear()
        harness.feed([next(feed) | fields])
        return {record.key[-2:-1]: bool(record.value) for record in harness.state_written if b"exemplar" in record.key}

    monkeypatch.setattr(stream, "Analysis", Analysis)
    analyses, feed = [], iter(chunks(signal(30)))
    harness = Harness().feed(next(feed) for _ in range(12))
    assert written({0: b"a\n", 1: b""}) == {b"0": True, b"1": True}
    assert written({0: b"a\n", 1: b"b", 2: b"c"}) == {b"1": True, b"2": True}
    assert written({0: b"a\n", 2: b"c"}) == {b"1": False}
    harness.restart()
    assert analyses[-1].exemplars == {0: b"a\n", 2: b"c"}
    assert written({0: b"a\n", 2: b"c"}) == {}
    assert written({0: b"a\n", 2: b"c"}, session="next") == {b"0": False, b"2": False}


def test_a_batch_ends_with_each_streams_newest_summary_or_deletes_it():
    def current(messages):
        for message in messages:
            harness.accept(message)
        outputs = harness.streams.take().run()
        newest = {output.key: output.value for output in outputs if output.kind is Kind.SUMMARY}
        return [(o.key, o.value and o.value == newest[o.key]) for o in outputs if o.kind is Kind.CURRENT]

    harness, values = Harness(), signal(30)
    both = chunks(values, session="a") + chunks(values, session="a", channel="ECG")
    assert current(both) == [(b"bed-1/ABP", True), (b"bed-1/ECG", True)]
    assert current([chunk(30, values[:RATE], session="a")]) == []
    assert current(chunks(values, start=31, session="b")) == [(b"bed-1/ABP", True), (b"bed-1/ECG", None)]


def test_newer_state_is_refused():
    harness = Harness().feed(chunks(signal(20)))
    harness.changelog = {key: b"\x03" + value[1:] for key, value in harness.changelog.items()}
    with pytest.raises(StreamsnipError, match="version 3"):
        harness.restart()


def test_another_programs_records_are_refused():
    harness = Harness()
    harness.changelog[b"user-17"] = b"{}"
    with pytest.raises(StreamsnipError, match="did not write"):
        harness.restart()


@pytest.mark.parametrize("key", [b'["block","bed-1","ECG",1]', b'["cursor","bed-1","ECG",0]'])
def test_damaged_state_costs_only_its_own_stream(key):
    feed = chunks(signal(40))
    harness = Harness().feed(feed[:20] + chunks(signal(20), channel="ECG"))
    harness.changelog[key] = harness.changelog[key][:-9]
    harness.restart().feed(feed[20:])
    assert [(event.kind, event.channel) for event in harness.events()] == [("fault", "ECG")]
    assert [s for s in harness.summaries if s.channel == "ABP"] == run(feed).summaries
    assert not any(b"ECG" in key for key in [*harness.changelog, *harness.current])


def test_a_job_is_cold_until_a_restored_window_is_rebuilt():
    feed = chunks(signal(60))
    harness = Harness().feed(feed[:30]).restart()
    coldness = []
    for start in (30, 35, 40):
        for message in feed[start : start + 5]:
            harness.accept(message)
        batch = harness.streams.take()
        coldness += [job.cold for job in batch.jobs]
        batch.run()
    assert coldness == [True, True, False]


DISCHARGE = {"schema": "streamsnip.discharge/1", "source": "bed-1"}
WILD_CHUNK = st.tuples(
    st.sampled_from([0, 0, 0, 0, 0.01, -0.3, 1, -1, 5, -5, 14, -14, 100, -100, YEAR, -YEAR]),
    st.booleans(),
    st.sampled_from([1, 25, 25, 300]),
    st.sampled_from([{}] * 8 + [{"rate": 50}, {"unit": "kPa"}, {"session": "a"}, {"session": "b"}, DISCHARGE]),
)


@settings(max_examples=60)
@given(st.lists(WILD_CHUNK, min_size=10, max_size=60))
def test_no_order_of_chunks_causes_a_fault_or_leaves_state_behind(wild):
    steady, restarted, time = Harness(window="20s"), Harness(window="20s"), 0
    for seed, (leap, stays, size, fields) in enumerate(wild):
        message = fields if fields is DISCHARGE else chunk(time + leap, signal(size / RATE, seed=seed), **fields)
        time += stays * leap + size / RATE
        steady.accept(message)
        restarted.feed([message]).restart()
    assert steady.commit().tick(0, 100, YEAR).outputs == restarted.tick(0, 100, YEAR).outputs
    assert not steady.events("fault")
    assert "fault" not in steady.causes
    assert (steady.changelog, restarted.changelog, steady.current, steady.capacity.memory) == ({}, {}, {}, 0)
    assert all(summary.window.start < summary.window.end for summary in steady.summaries)
    offsets = [dict(letter.headers)["offset"] for letter in steady.dead_letters]
    assert len(set(offsets)) == len(offsets)


@pytest.mark.parametrize("scale", [1e-153, 1e-160, 1e-310])
def test_values_too_small_to_square_give_the_same_summaries_after_a_restart(scale):
    feed = chunks(signal(100) * scale)
    restarted = Harness(window="1m", length="4s")
    for start in range(0, 100, 17):
        restarted.feed(feed[start : start + 17]).restart()
    assert restarted.outputs == Harness(window="1m", length="4s").feed(feed).outputs != []
