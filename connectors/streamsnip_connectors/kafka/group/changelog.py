"""The state topic: compacted, with partition n holding the streams of input partition n."""

from collections.abc import Callable

from kafka import KafkaConsumer, TopicPartition

from streamsnip_connectors.kafka.connection import KafkaUnavailable, connect
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.settings import KafkaSettings

State = dict[bytes, bytes]


class StateLost(Exception):
    """The changelog is shorter than it was at the last commit, so it has been deleted or cut since."""


def state_consumer(settings: KafkaSettings) -> KafkaConsumer:
    return group_consumer(settings, fetch_max_wait_ms=50, max_partition_fetch_bytes=8 << 20, max_poll_records=5000)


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
    consumer.seek(partition, consumer.beginning_offsets([partition])[partition])
    if end is None:
        end = consumer.end_offsets([partition])[partition]
    state: State = {}
    while wanted() and (consumer.position(partition, timeout_ms=0) or 0) < end:
        for record in consumer.poll(100).get(partition, ()):
            if record.offset < end and record.key and record.key.startswith(prefix):
                key = record.key.removeprefix(prefix)
                state.pop(key, None)
                if record.value is not None:
                    state[key] = record.value
        if (seen := consumer.highwater(partition)) is not None and seen < end and length(settings, partition) < end:
            raise StateLost
    return state


def length(settings: KafkaSettings, partition: TopicPartition) -> int:
    """A fetch from a new leader can show too low a watermark for a moment. This question never does (KIP-207)."""
    with connect(KafkaConsumer, settings, isolation_level="read_uncommitted") as consumer:
        return int(consumer.end_offsets([partition])[partition])
