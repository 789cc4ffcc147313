"""Sending a discharge, and finding out what it closed."""

import time
from collections.abc import Mapping
from contextlib import suppress

from kafka import KafkaAdminClient, KafkaConsumer, OffsetSpec, TopicPartition
from pydantic import ValidationError

from streamsnip.messages import Discharge, EventMessage, stream_key
from streamsnip_connectors.kafka.connection import KafkaRefused, connect, explained
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import partition_counts
from streamsnip_connectors.kafka.writer import Writer

Offsets = Mapping[TopicPartition, int]


def discharge(settings: KafkaSettings, message: Discharge, wait: float | None = None) -> list[EventMessage] | None:
    """Send it, and wait up to `wait` seconds for the events of the windows that it closed.

    None means that the daemon is not known to have acted yet. The message stays in the topic, so it will.
    """
    with explained(settings, "send the discharge"), connect(KafkaAdminClient, settings) as admin:
        inputs = _partitions(admin, settings, settings.topics.input)
        if wait is None:
            _send(settings, message, inputs)
            return None
        events = _ends(admin, _partitions(admin, settings, settings.topics.events))
        sent = _send(settings, message, inputs)
        deadline = time.monotonic() + wait
        while not _processed(admin, settings.group, sent):
            if time.monotonic() > deadline:
                return None
            time.sleep(0.1)
        return _closings(settings, message.source, events, _ends(admin, list(events)), deadline)


def _partitions(admin: KafkaAdminClient, settings: KafkaSettings, topic: str) -> list[TopicPartition]:
    if not (count := partition_counts(admin, [topic]).get(topic)):
        raise KafkaRefused(f"there is no topic {topic} at {settings.bootstrap}")
    return [TopicPartition(topic, number) for number in range(count)]


def _send(settings: KafkaSettings, message: Discharge, partitions: list[TopicPartition]) -> Offsets:
    """To every partition, since producers differ in where they put a key, and the bed may have moved."""
    with Writer(settings, timeout=30) as writer:
        futures = {
            place: writer.send(place.topic, message.to_bytes(), key=message.source.encode(), partition=place.partition)
            for place in partitions
        }
    return {place: future.value.offset for place, future in futures.items()}


def _processed(admin: KafkaAdminClient, group: str, sent: Offsets) -> bool:
    committed = admin.list_group_offsets({group: list(sent)})[group]
    return all(place in committed and committed[place].offset > offset for place, offset in sent.items())


def _ends(admin: KafkaAdminClient, partitions: list[TopicPartition]) -> Offsets:
    """With what is not committed yet, since a transaction's offsets can show before its events do."""
    ends = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST), "read_uncommitted")
    return {place: end.offset for place, end in ends.items()}


def _closings(
    settings: KafkaSettings, source: str, starts: Offsets, ends: Offsets, deadline: float
) -> list[EventMessage] | None:
    events, prefix = [], stream_key(source, "")
    with connect(KafkaConsumer, settings, fetch_max_wait_ms=100) as consumer:
        consumer.assign(list(starts))
        for place, offset in starts.items():
            consumer.seek(place, offset)
        while any((consumer.position(place, timeout_ms=0) or 0) < end for place, end in ends.items()):
            if time.monotonic() > deadline:
                return None
            for record in (record for batch in consumer.poll(100).values() for record in batch):
                if (record.key or b"").startswith(prefix):
                    with suppress(ValidationError):
                        events.append(EventMessage.model_validate_json(record.value or b""))
    return sorted((event for event in events if event.reason == "discharged"), key=lambda event: event.channel)
