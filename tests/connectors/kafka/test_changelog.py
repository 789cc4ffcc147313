import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.record import MemoryRecords

from streamsnip_connectors.kafka.connection import KafkaUnavailable, connect
from streamsnip_connectors.kafka.group.changelog import key_prefix, read_state, state_consumer
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, send


def transactional(settings):
    producer = connect(KafkaProducer, settings, transactional_id=settings.group)
    producer.init_transactions()
    return producer


def write(producer, settings, records):
    producer.begin_transaction()
    for key, value in records:
        producer.send(settings.topics.state, value, key_prefix(settings) + key, partition=0).get(60)


def read(settings, partition=0, end=None):
    with state_consumer(settings) as consumer:
        return read_state(consumer, settings, partition, end, lambda: True)


def test_only_the_groups_newest_committed_values_are_read(kafka_settings):
    ensure_topics(kafka_settings, ["state"])
    send(kafka_settings, kafka_settings.topics.state, b"theirs", key=b"another group\0a", partition=0)
    with transactional(kafka_settings) as producer:
        write(producer, kafka_settings, [(b"a", b"1"), (b"b", b"2"), (b"a", b"3"), (b"b", None)])
        producer.commit_transaction()
        write(producer, kafka_settings, [(b"a", b"aborted")])
        producer.abort_transaction()

    assert read(kafka_settings, end=7) == {b"a": b"3"}


def test_a_missing_partition_is_named(kafka_settings):
    ensure_topics(kafka_settings, ["state"])

    with pytest.raises(KafkaUnavailable, match="has no partition 2; give it as many as the input"):
        read(kafka_settings, partition=2)


def test_a_marker_that_compaction_has_emptied_is_skipped(private_broker):
    """Kafka keeps the shell of the marker that fenced a producer, long after an instance was killed."""
    settings = private_broker.settings()
    eager = {
        "cleanup.policy": "compact",
        "segment.ms": "1",
        "delete.retention.ms": "0",
        "min.cleanable.dirty.ratio": "0",
    }
    with connect(KafkaAdminClient, settings) as admin:
        admin.alter_configs([ConfigResource(ConfigResourceType.BROKER, "1", {"log.cleaner.backoff.ms": "100"})])
        admin.create_topics({settings.topics.state: {"num_partitions": 1, "replication_factor": 1, "configs": eager}})
        admin.wait_for_topics([settings.topics.state], timeout_ms=60_000)
    with transactional(settings) as killed:
        write(killed, settings, [(b"a", b"1")])
        killed.commit_transaction()
        write(killed, settings, [(b"a", b"never committed")])
        transactional(settings).close()

    def has_an_empty_marker():
        send(settings, settings.topics.state, b"2", key=key_prefix(settings) + b"b")
        first = private_broker.folder / "data" / f"{settings.topics.state}-0" / f"{0:020}.log"
        batches = iter(MemoryRecords(first.read_bytes() if first.exists() else b"").next_batch, None)
        return any(batch.is_control_batch and not batch.records_count for batch in batches)

    eventually(has_an_empty_marker)

    assert read(settings) == {b"a": b"1", b"b": b"2"}
