import json

import pytest

from streamsnip.snippets.window import SnippetWindow
from streamsnip.stream.records import Inbound
from streamsnip.stream.timeline.window_samples import WindowSamples
from tests.stream.harness import Harness, chunk, chunks, encoded, run, signal

VALUES = signal(30)
FEED = chunks(VALUES)
GOOD = chunk(0, [123.456])


def changed(**fields):
    return encoded({**GOOD, **fields})


BAD = {
    "no value": (None, "malformed", "empty"),
    "cut off": (changed()[:-3], "malformed", "EOF"),
    "not UTF-8": (b'{"source": "\xff"}', "malformed", "JSON"),
    "deep": (b"[" * 100_000, "malformed", "recursion"),
    "deep in an unknown field": (
        changed()[:-1] + b', "x": ' + b"[" * 5000 + b"]" * 5000 + b"}",
        "malformed",
        "recursion",
    ),
    "a list": (b"[123.456]", "invalid", "object"),
    "no rate": (encoded({k: v for k, v in GOOD.items() if k != "rate"}), "invalid", "rate"),
    "zero rate": (changed(rate=0), "invalid", "rate"),
    "absurd rate": (changed(rate=1e12), "invalid", "rate"),
    "no zone": (changed(start="2027-01-02T10:00:00"), "invalid", "timezone"),
    "a number for a time": (changed(start=1700000000), "invalid", "start"),
    "digits for a time": (changed(start="20270102"), "invalid", "RFC 3339"),
    "the last day": (changed(start="9999-12-31T23:59:59-12:00"), "invalid", "years"),
    "the first day": (changed(start="0001-01-01T00:00:00+12:00"), "invalid", "years"),
    "a second 60 that is no leap second": (changed(start="2027-01-02T10:59:60Z"), "invalid", "start"),
    "a blank name": (changed(channel=" \t"), "invalid", "channel: is blank"),
    "a misspelt discharge": (
        encoded({"schema": "streamsnip.discharge/1", "source": "bed-1", "sesion": "a"}),
        "invalid",
        "sesion",
    ),
    "a newer discharge": (encoded({"schema": "streamsnip.discharge/2", "source": "bed-1"}), "invalid", "schema"),
    "no samples": (changed(values=[]), "invalid", "values"),
    "text": (changed(values=[1, "123.456"]), "invalid", "values.1"),
    "a truth value": (changed(values=[True]), "invalid", "values.0"),
    "NaN": (changed(values=[float("nan")]), "invalid", "null"),
    "absurd value": (changed(values=[1e200]), "invalid", "1e100"),
    "endless digits": (changed(values=[7]).replace(b"[7]", b"[" + b"9" * 9000 + b"]"), "malformed", "range"),
    "long name": (changed(source="x" * 201), "invalid", "source"),
    "half a character": (changed(source="\ud800"), "malformed", "JSON"),
    "many bytes": (changed(note="x" * 10**6), "too_large", "limits.message_bytes"),
    "many samples": (changed(values=[1] * 100_001), "too_large", "limits.chunk_samples"),
    "many summaries": (changed(values=[1] * 90_000, rate=3), "too_large", "summaries"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_message_is_dead_lettered_whole_with_its_cause_and_place(name):
    value, cause, hint = BAD[name]
    harness = run([*FEED[:15], value, *FEED[15:]])
    (letter,) = harness.dead_letters
    headers = {name: value.decode() for name, value in letter.headers}
    assert (letter.key, letter.value) == (b"bed-1", value)
    assert hint in headers["detail"]
    assert "123.456" not in headers.pop("detail")
    assert headers == {"cause": cause, "topic": "chunks", "partition": "3", "offset": "15"}
    assert harness.summaries == run(FEED).summaries


def test_unknown_fields_are_ignored():
    assert run([{**message, "ward": {"name": "A"}} for message in FEED]).summaries == run(FEED).summaries


def test_extreme_values_are_published_as_valid_json():
    harness = run(chunks((VALUES - 80) * 1e98) + chunks(VALUES * 1e-300, channel="ECG"))
    assert (len(harness.summaries), harness.events()) == (6, [])
    for output in harness.outputs:
        json.loads(output.value, parse_constant=pytest.fail)


def test_a_fault_in_a_summary_costs_only_that_summary(monkeypatch):
    expected = run(FEED).summaries
    harness = Harness().feed(FEED[:15])
    with monkeypatch.context() as patch:
        patch.setattr(SnippetWindow, "summary", lambda self, snippets, saved: float("sample 123.456"))
        harness.feed(FEED[15:25])
    assert harness.feed(FEED[25:]).summaries == [expected[0], expected[2]]
    (event,) = harness.events()
    assert (event.kind, "ValueError" in event.detail, "123.456" in event.detail) == ("fault", True, False)


def test_a_fault_in_one_stream_stops_neither_it_nor_the_others(monkeypatch):
    append = WindowSamples.append
    monkeypatch.setattr(
        WindowSamples, "append", lambda self, start, values: append(self, start, None if values[0] < 0 else values)
    )
    broken = chunks(VALUES, channel="ECG")
    broken[15]["values"][0] = -1
    harness = run([message for pair in zip(FEED, broken, strict=True) for message in pair])
    assert [s for s in harness.summaries if s.channel == "ABP"] == run(FEED).summaries
    assert [s for s in harness.summaries if s.channel == "ECG"][1:] == run(broken[16:]).summaries
    assert (harness.causes, [event.kind for event in harness.events()]) == (["fault"], ["fault", "window_closed"])


def test_a_fault_in_a_decoder_is_a_dead_letter():
    assert Harness(decoder=lambda value, key: [1 / 0]).feed([GOOD]).causes == ["fault"]


@pytest.mark.parametrize("partition", [0, 1])
def test_records_with_no_key_are_refused_where_the_topic_must_have_several_partitions(partition):
    harness = Harness()
    for offset, message in enumerate(FEED):
        harness.streams.accept(Inbound(None, encoded(message), "chunks", partition, offset))
    harness.commit()
    assert harness.summaries == ([] if partition else run(FEED).summaries)
    assert ["key it by source" in letter.detail for letter in harness.dead_letters] == [True] * len(FEED) * partition
