import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from kafka import KafkaAdminClient, KafkaProducer

from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, connect
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker.helpers import closed_address, eventually, send, take


@pytest.fixture
def topic(kafka_settings):
    ensure_topics(kafka_settings, ["input"])
    return kafka_settings.topics.input


def backlog(settings, topic, start):
    with Reader(settings, [topic], start) as reader:
        return [record.value for record in reader.backlog()]


def test_records_come_back_whole_and_in_order(kafka_settings, topic):
    values = [b"%d" % number for number in range(2000)]
    send(kafka_settings, topic, *values, None, key=b"bed", headers=[("a", b"b")], partition=1)
    with Reader(kafka_settings, [topic], "beginning") as reader:
        records = list(reader.backlog())
    assert [record.value for record in records] == [*values, None]
    assert {(record.partition, record.key, *record.headers) for record in records} == {(1, b"bed", ("a", b"b"))}


def test_where_a_reader_starts(kafka_settings, topic):
    assert backlog(kafka_settings, topic, timedelta(minutes=1)) == []
    now = int(time.time() * 1000)
    for hours in (5, 3, 2):
        send(kafka_settings, topic, b"%d" % hours, timestamp=now - hours * 3_600_000, partition=0)
    assert backlog(kafka_settings, topic, "end") == []
    assert backlog(kafka_settings, topic, datetime.now(UTC) - timedelta(hours=4)) == [b"3", b"2"]
    assert backlog(kafka_settings, topic, timedelta(minutes=1)) == [b"2"]


def test_aborted_and_open_transactions_are_not_read(kafka_settings, topic):
    producer = connect(KafkaProducer, kafka_settings, transactional_id=kafka_settings.group)
    producer.init_transactions()
    ends = {b"kept": producer.commit_transaction, b"aborted": producer.abort_transaction, b"open": lambda: None}
    for value, end in ends.items():
        producer.begin_transaction()
        producer.send(topic, value, partition=0).get(60)
        end()
    assert backlog(kafka_settings, topic, "beginning") == [b"kept"]
    producer.abort_transaction()
    producer.close()


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_any_compression_of_the_feed_is_read(kafka_settings, topic, codec):
    producer = connect(KafkaProducer, kafka_settings, compression_type=codec)
    producer.send(topic, b"ab" * 500).get(60)
    producer.close()
    assert backlog(kafka_settings, topic, "beginning") == [b"ab" * 500]


def test_topics_and_partitions_that_appear_later_are_read_from_their_start(kafka_settings):
    topic = kafka_settings.topics.input
    with pytest.raises(KafkaRefused, match=f"there is no topic {topic}"):
        Reader(kafka_settings, [topic])
    with Reader(kafka_settings, [topic], wait=True) as reader:
        assert (reader.poll(0.1), reader.missing) == ([], [topic])
        ensure_topics(kafka_settings, ["input"])
        send(kafka_settings, topic, b"first", partition=0)
        assert [record.value for record in take(reader, 1)] == [b"first"]
        with connect(KafkaAdminClient, kafka_settings) as admin:
            admin.create_partitions({topic: 3})
        eventually(lambda: ensure_topics(kafka_settings, ["input"]) == {"input": 3})
        send(kafka_settings, topic, b"second", partition=2)
        assert [record.value for record in take(reader, 1)] == [b"second"]


def test_a_record_that_the_broker_refuses_is_not_lost_quietly(kafka_settings, topic):
    with pytest.raises(KafkaRefused, match=f"cannot write to {topic}.*MessageSizeTooLarge"):
        send(kafka_settings, topic, b"x" * 2_000_000)


def test_a_writer_may_have_its_own_timeout(kafka_settings, topic):
    with Writer(kafka_settings, timeout=45.5) as writer:
        writer.send(topic, b"1")
    assert backlog(kafka_settings, topic, "beginning") == [b"1"]


def test_an_absent_broker_is_named_and_leaves_no_thread_behind(kafka_settings):
    before = set(threading.enumerate())
    with closed_address() as address, pytest.raises(KafkaUnavailable, match=f"cannot connect to Kafka at {address}"):
        connect(KafkaAdminClient, kafka_settings.model_copy(update={"bootstrap": address}), bootstrap_timeout_ms=300)
    assert set(threading.enumerate()) <= before


def test_a_frozen_then_restarted_broker_costs_bounded_memory_and_no_record(private_broker):
    settings = private_broker.settings()
    ensure_topics(settings, ["input"])
    topic, values, sent = settings.topics.input, [b"%01000d" % number for number in range(500)], []

    def feed():
        for value in values[1:]:
            writer.send(topic, value, partition=0)
            sent.append(value)

    with Reader(settings, [topic]) as reader, Writer(settings, buffer_bytes=100_000) as writer:
        writer.send(topic, values[0], partition=0)
        writer.flush()
        records = take(reader, 1)
        private_broker.freeze()
        feeder = threading.Thread(target=feed)
        feeder.start()
        eventually(lambda: reader.poll(0.1) == [] and not reader.connected)
        assert 0 < len(sent) <= 100
        private_broker.restart()
        feeder.join()
        writer.flush()
        assert [record.value for record in records + take(reader, len(values) - 1)] == values
        assert reader.connected
