"""One Kafka transaction at a time: outputs, state and input offsets, all or nothing."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any
from uuid import uuid4

from kafka import ConsumerGroupMetadata, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError

from streamsnip.stream.records import Kind, Outbound
from streamsnip_connectors.kafka.changelog import key_prefix
from streamsnip_connectors.kafka.connection import KafkaUnavailable, abandon, connect, explained
from streamsnip_connectors.kafka.ownership import CommittedOffset
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import message_limit

OPEN_SECONDS = 30
GRACE_SECONDS = 2.0
DEAD_LETTER_ROOM = 1 << 13
"""What a dead letter's headers and Kafka's framing may take."""
LONGEST_KEY = 1 << 10


class Transactions:
    """Call `begin`, `send`, then `commit`. After any error call `reopen`, which settles the transaction either way.

    A producer is never reused after an error, because kafka-python would send the aborted offsets again.
    """

    def __init__(self, settings: KafkaSettings, timeout: float) -> None:
        self._settings, self._id = settings, f"{settings.group}.{uuid4().hex}"
        topics = settings.topics
        self._topics = {
            "summary": topics.snippets,
            "current": topics.current,
            "event": topics.events,
            "dead_letter": topics.dead_letters,
            "sighting": topics.sightings,
        }
        self._prefix = key_prefix(settings)
        self._longest_dead_letter = message_limit(settings, topics.dead_letters) - DEAD_LETTER_ROOM
        self._producer: Any = None
        self._deadline = 0.0
        try:
            with explained(settings, "start transactions"):
                self.reopen(timeout)
        except KafkaUnavailable as error:
            raise KafkaUnavailable(
                f"{error}; a cluster needs as many brokers as its transaction.state.log.replication.factor"
            ) from error

    def reopen(self, timeout: float) -> None:
        """A new producer with the same id fences the old one, and waits until its transaction has ended."""
        self.close()
        self.timeout = timeout
        self._producer = connect(
            KafkaProducer,
            self._settings,
            transactional_id=self._id,
            transaction_timeout_ms=round(timeout * 1000),
            linger_ms=20,
            max_block_ms=OPEN_SECONDS * 1000,
            retry_backoff_ms=25,
        )
        self._producer.init_transactions()

    def begin(self) -> None:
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
        self._in_time(lambda: producer.send_offsets_to_transaction(offsets, membership))
        self._in_time(producer.commit_transaction)

    def close(self) -> None:
        if producer := self._producer:
            self._producer = None
            abandon(producer)

    def _send(self, partition: int, record: Outbound) -> Any:
        key, value, headers = record.key or b"", record.value, list(record.headers)
        if record.kind is Kind.STATE:
            return self._producer.send(self._settings.topics.state, value, self._prefix + key, headers, partition)
        if record.kind is Kind.DEAD_LETTER and len(key) + len(value or b"") > self._longest_dead_letter:
            # Only compression gets such a record into the input topic. Sent whole, it would fail every transaction.
            headers.append(("truncated", str(len(value or b"")).encode()))
            key, value = key[:LONGEST_KEY], (value or b"")[: self._longest_dead_letter - LONGEST_KEY]
        # kafka-python wants a key or a value.
        return self._producer.send(self._topics[record.kind], value, key if key or value is None else None, headers)

    def _remaining(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def _in_time(self, call: Callable[[], None]) -> None:
        """kafka-python's transactional calls wait for ever, so they run on a thread that can be left behind."""
        outcome: Future[None] = Future()

        def run() -> None:
            try:
                call()
                outcome.set_result(None)
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=run, name="transaction", daemon=True).start()
        try:
            outcome.result(self._remaining())
        except TimeoutError:
            raise KafkaTimeoutError("the transaction took too long") from None
