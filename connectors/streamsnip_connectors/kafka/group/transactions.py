"""One Kafka transaction at a time: outputs, state and input offsets, all or nothing."""

import time
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from kafka import ConsumerGroupMetadata, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError, UnknownTopicOrPartitionError

from streamsnip.stream.records import Kind, Outbound
from streamsnip_connectors.kafka.connection import KafkaUnavailable, abandon, explained, patiently
from streamsnip_connectors.kafka.group.changelog import key_prefix
from streamsnip_connectors.kafka.group.ownership import CommittedOffset
from streamsnip_connectors.kafka.record import Incomplete
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topic_plans import HEADER_ROOM, LONGEST_DEAD_LETTER
from streamsnip_connectors.kafka.topics import message_limit
from streamsnip_connectors.kafka.transacting import in_time, transactional_producer

GRACE_SECONDS = 2.0
DEAD_LETTER_ROOM = 1 << 13
"""What a dead letter's headers and Kafka's framing may take."""
LONGEST_KEY = 1 << 10
LONGEST_HEADER = 1 << 11


class Transactions:
    """Call `begin`, `send`, then `commit`. After any error call `reopen`, which settles the transaction either way."""

    def __init__(self, settings: KafkaSettings, timeout: float) -> None:
        self._settings, self._id = settings, f"{settings.group}.{uuid4().hex}"
        topics = settings.topics
        self._topics = {
            Kind.SUMMARY: topics.snippets,
            Kind.CURRENT: topics.current,
            Kind.EVENT: topics.events,
            Kind.DEAD_LETTER: topics.dead_letters,
            Kind.STATE: topics.state,
            Kind.SIGHTING: topics.sightings,
        }
        self._prefix = key_prefix(settings)
        self._producer: Any = None
        self._deadline = 0.0
        self._longest_dead_letter = 0
        patiently(self.learn_limit)

        def open_first() -> None:
            with explained(settings, "start transactions"):
                self.reopen(timeout)

        try:
            patiently(open_first)
        except KafkaUnavailable as error:
            raise KafkaUnavailable(
                f"{error}; a cluster needs as many brokers as its transaction.state.log.replication.factor"
            ) from error

    def learn_limit(self) -> bool:
        """Ask how large a dead letter may be. Returns whether that has become less."""
        limit = message_limit(self._settings, self._topics[Kind.DEAD_LETTER])
        before = self._longest_dead_letter
        self._longest_dead_letter = min(limit, LONGEST_DEAD_LETTER + HEADER_ROOM) - DEAD_LETTER_ROOM
        return self._longest_dead_letter < before

    def reopen(self, timeout: float) -> None:
        """A new producer with the same id fences the old one, and waits until its transaction has ended."""
        self.close()
        self.timeout = timeout
        self._producer = transactional_producer(self._settings, self._id, timeout)

    def begin(self, last_partition: int) -> None:
        if last_partition not in self._producer.partitions_for(self._settings.topics.state):
            self.reopen(self.timeout)  # The topic has grown since this producer learnt of it.
        self._deadline = time.monotonic() + self.timeout + GRACE_SECONDS
        self._producer.begin_transaction()

    def send(self, outbound: Mapping[int, Sequence[Outbound]]) -> dict[int, int]:
        """Write each input partition's records. Returns the new end of each changelog partition written to."""
        futures, last_state = [], {}
        for partition, records in outbound.items():
            for record in records:
                futures.append(self._send(partition, record))
                if record.kind is Kind.STATE:
                    last_state[partition] = futures[-1]
        self._producer.flush(self._remaining())
        for future in futures:
            future.get(self._remaining())
        ends = {partition: future.value.offset + 1 for partition, future in last_state.items()}
        if any(end <= 0 for end in ends.values()):
            raise KafkaError("the broker did not say where it wrote a repeated batch")
        return ends

    def commit(self, committing: Mapping[int, CommittedOffset], membership: ConsumerGroupMetadata) -> None:
        offsets = {
            TopicPartition(self._settings.topics.input, partition): OffsetAndMetadata(*offset, -1)
            for partition, offset in committing.items()
        }
        producer = self._producer
        in_time(lambda: producer.send_offsets_to_transaction(offsets, membership), self._remaining())
        in_time(producer.commit_transaction, self._remaining())

    def close(self) -> None:
        if producer := self._producer:
            self._producer = None
            abandon(producer)

    def _send(self, partition: int, record: Outbound) -> Any:
        key, value, headers = record.key or b"", record.value, list(record.headers)
        if record.kind in (Kind.STATE, Kind.SIGHTING):
            topic, partition = self._topics[record.kind], partition if record.kind is Kind.STATE else 0
            if partition not in self._producer.partitions_for(topic):
                raise UnknownTopicOrPartitionError(f"{topic} has no partition {partition} yet")
            return self._producer.send(topic, value, self._prefix + key, headers, partition)
        if record.kind is Kind.DEAD_LETTER:
            headers = [(name, content[:LONGEST_HEADER]) for name, content in headers]
            size = value.size if isinstance(value, Incomplete) else len(value or b"")
            if isinstance(value, Incomplete) or len(key) + size > self._longest_dead_letter:
                # Sent whole, it would fail every transaction.
                headers.append(("truncated", str(size).encode()))
                key, value = key[:LONGEST_KEY], (value or b"")[: self._longest_dead_letter - LONGEST_KEY]
        # kafka-python wants a key or a value.
        return self._producer.send(self._topics[record.kind], value, key if key or value is None else None, headers)

    def _remaining(self) -> float:
        return max(0.0, self._deadline - time.monotonic())
