"""The state topic: compacted, with partition n holding the streams of input partition n."""

from collections.abc import Callable

from kafka import KafkaConsumer, TopicPartition

from streamsnip_connectors.kafka.connection import KafkaUnavailable, connect
from streamsnip_connectors.kafka.fetching import fetch_in_bundles
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.unpacking import Bundle

State = dict[bytes, bytes]


class StateLost(Exception):
    """The changelog is shorter than it was at the last commit, so it has been deleted or cut since."""


def state_consumer(settings: KafkaSettings) -> KafkaConsumer:
    consumer = group_consumer(settings, fetch_max_wait_ms=5, max_partition_fetch_bytes=8 << 20, max_poll_records=5000)
    fetch_in_bundles(consumer)
    return consumer


def key_prefix(settings: KafkaSettings) -> bytes:
    """Groups that share a state topic must not see each other's streams."""
    return settings.group.encode() + b"\0"


def read_state(
    consumer: KafkaConsumer, settings: KafkaSettings, number: int, end: int | None, wanted: Callable[[], bool]
) -> State:
    """The newest value of each of the group's keys before offset `end`, or before the end of the partition.

    Gives up part-way once `wanted()` is false.
    """
    partition, prefix = TopicPartition(settings.topics.state, number), key_prefix(settings)
    if number not in consumer.partitions_for_topic(partition.topic):
        consumer.topics()  # Refreshes the metadata for the next try.
        raise KafkaUnavailable(f"{partition.topic} has no partition {number}; give it as many as the input topic has")
    consumer.assign([partition])
    start = consumer.beginning_offsets([partition])[partition]
    consumer.seek(partition, start)
    if end is None:
        end = consumer.end_offsets([partition])[partition]
    state: State = {}
    while wanted() and (consumer.position(partition, timeout_ms=0) or 0) < end:
        for record in consumer.poll(20).get(partition, ()):
            bundle = record.value if isinstance(record.value, Bundle) else [(record.offset, record.key, record.value)]
            for offset, key, value in bundle:
                if start <= offset < end and key and key.startswith(prefix):
                    if value is None:
                        state.pop(key, None)
                    else:
                        state[key] = value
        if (seen := consumer.highwater(partition)) is not None and seen < end and length(settings, partition) < end:
            raise StateLost
    return {key.removeprefix(prefix): value for key, value in state.items()}


def length(settings: KafkaSettings, partition: TopicPartition) -> int:
    """A fetch from a new leader can show too low a watermark for a moment. This question never does (KIP-207)."""
    with connect(KafkaConsumer, settings, isolation_level="read_uncommitted") as consumer:
        return int(consumer.end_offsets([partition])[partition])
