"""Our reader of batches, against kafka-python's and on damaged input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from streamsnip_connectors.kafka import unpacking
from streamsnip_connectors.kafka.fetching import POLL_BYTES
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.record import Incomplete
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.unpacking import StreamedBatch
from testbed.broker.batches import raw_batch, send_raw
from testbed.broker.helpers import eventually

contents = st.none() | st.binary(max_size=200) | st.integers(0, 100_000).map(lambda size: b"ab" * size)
records = st.lists(
    st.tuples(
        st.integers(0, 2**50), contents, contents, st.lists(st.tuples(st.text(max_size=5), contents), max_size=3)
    ),
    min_size=1,
    max_size=5,
)
codecs = st.integers(0, 4)


def built(given_records, codec):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    for offset, record in enumerate(given_records):
        builder.append(offset, *record)
    return builder.build()


def read(batch):
    return [(record.offset, record.timestamp, record.key, record.value, record.headers) for record in batch]


@given(records, codecs)
def test_it_reads_what_kafka_python_does(given_records, codec):
    packed = built(given_records, codec)
    assert read(StreamedBatch(packed)) == read(DefaultRecordBatch(packed))


@given(records, codecs, st.data())
def test_a_damaged_batch_raises_nothing_and_is_not_lost_quietly(given_records, codec, data):
    packed = built(given_records, codec)
    at = data.draw(st.integers(DefaultRecordBatch.HEADER_STRUCT.size, len(packed) - 1))
    packed[at : at + data.draw(st.integers(1, 1000))] = data.draw(st.binary(max_size=4))

    found = list(StreamedBatch(packed))

    assert len(found) == len(given_records) or isinstance(found[-1].value, Incomplete)


@pytest.mark.parametrize("codec", range(5))
def test_the_records_after_an_overlong_one_are_whole(codec, monkeypatch):
    monkeypatch.setattr(unpacking, "LONGEST_RECORD", 1000)

    giant, last = StreamedBatch(built([(0, b"k", b"x" * 3_000_000, []), (0, b"k", b"last", [])], codec))

    assert isinstance(giant.value, Incomplete)
    assert 3_000_000 < giant.value.size < 3_000_020
    assert 900 < len(giant.value) < 1000
    assert (last.offset, last.value) == (1, b"last")


def test_any_reader_takes_odd_headers_and_a_few_megabytes_a_poll(kafka_settings):
    topic, value = kafka_settings.topics.input, b" " * 1_000_000
    ensure_topics(kafka_settings, ["input"])
    for partition in (0, 1):
        send_raw(kafka_settings, topic, partition, raw_batch([(b"bed", value, [(b"a\xff", None)])] * 20))
    polls = []

    with Reader(kafka_settings, [topic], "beginning") as reader:
        eventually(lambda: polls.append(reader.poll(0.2)) or reader.caught_up)

    assert max(map(len, polls)) * len(value) <= POLL_BYTES + len(value)
    records = [record for poll in polls for record in poll]
    assert sorted((record.partition, record.offset) for record in records) == [(n // 20, n % 20) for n in range(40)]
    assert all((record.value, record.headers) == (value, [("a\ufffd", None)]) for record in records)
