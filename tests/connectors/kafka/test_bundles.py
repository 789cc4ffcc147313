"""The quick way of reading the state topic, against the usual one."""

from contextlib import suppress

from hypothesis import given
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import PolicyViolationError

from streamsnip_connectors.kafka.connection import connect
from streamsnip_connectors.kafka.group.changelog import key_prefix
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.unpacking import BundledBatch, StreamedBatch
from testbed.broker.helpers import eventually
from tests.connectors.kafka.test_changelog import read
from tests.connectors.kafka.test_unpacking import built, records


@given(records)
def test_a_bundle_holds_the_batchs_records(given_records):
    packed = built(given_records, codec=0)

    (bundled,) = BundledBatch(packed)

    assert bundled.value == [(record.offset, record.key, record.value) for record in StreamedBatch(packed)]
    assert bundled.offset == len(given_records) - 1


def test_state_is_read_from_within_one_batch_to_within_a_compressed_one(kafka_settings):
    topic = kafka_settings.topics.state
    ensure_topics(kafka_settings, ["state"])
    for codec, keys in ((None, b"abc"), ("zstd", b"def")):
        with connect(KafkaProducer, kafka_settings, compression_type=codec, linger_ms=10_000) as producer:
            for key in keys:
                producer.send(topic, b"x" * 1000, key_prefix(kafka_settings) + bytes([key]), partition=0)
            producer.flush()
    with connect(KafkaAdminClient, kafka_settings) as admin:
        admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, {"cleanup.policy": "compact,delete"})])
        eventually(lambda: purged(admin, TopicPartition(topic, 0)))

    assert read(kafka_settings, end=5) == dict.fromkeys([b"b", b"c", b"d", b"e"], b"x" * 1000)


def purged(admin, partition):
    with suppress(PolicyViolationError):  # The broker has yet to apply the new policy.
        return admin.delete_records({partition: 1})
