"""The daemon's side of the job and result topics."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition

from streamsnip.job_messages import ENDINGS
from streamsnip_connectors.kafka.connection import (
    KafkaUnavailable,
    abandon,
    cooperative_consumer,
    explained,
    poll_as_member,
)
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.transacting import in_time, transactional_producer

_ENDINGS = {("status", status.encode()) for status in ENDINGS}
_PUBLISH_SECONDS = 30


class _Ownership(ConsumerRebalanceListener):
    """Its methods run on the client's I/O thread, so they only leave a note."""

    lost = False

    def on_partitions_assigned(self, assigned: Any) -> None:
        pass

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.lost |= bool(revoked)


class KafkaJobQueue:
    """The job topic has one partition, so one member of the group has it, and keeps it when others join."""

    def __init__(self, settings: KafkaSettings, consumer: KafkaConsumer) -> None:
        self._settings, self._consumer = settings, consumer
        self._producer: Any = None
        self._ownership = _Ownership()
        consumer.subscribe([settings.topics.jobs], listener=self._ownership)

    def poll(self, timeout: float) -> list[tuple[int, bytes | None]]:
        with explained(self._settings, f"read {self._settings.topics.jobs}"):
            batches = poll_as_member(self._consumer, timeout)
        if self._ownership.lost:
            raise KafkaUnavailable(f"the group took {self._settings.topics.jobs} away from this daemon")
        return [(record.offset, record.value) for batch in batches.values() for record in batch]

    def take_over(self) -> set[str]:
        """All daemons share one transactional id. Taking it fences the others and settles what they left open."""
        with explained(self._settings, "start the jobs' transactions"):
            self._producer = transactional_producer(self._settings, f"{self._settings.group}.jobs", _PUBLISH_SECONDS)
        with Reader(self._settings, [self._settings.topics.results], "beginning") as reader:
            endings = (record for record in reader.backlog() if _ENDINGS.intersection(record.headers))
            return {record.key.decode(errors="replace") for record in endings if record.key}

    def publish(self, job: str, status: str, value: bytes) -> None:
        topic, producer = self._settings.topics.results, self._producer

        def transact() -> None:
            producer.begin_transaction()
            sent = producer.send(topic, value, job.encode(), [("status", status.encode())])
            producer.flush(_PUBLISH_SECONDS)
            sent.get(_PUBLISH_SECONDS)
            producer.commit_transaction()

        with explained(self._settings, f"write to {topic}"):
            in_time(transact, _PUBLISH_SECONDS)

    def commit(self, offset: int) -> None:
        """It does not wait: a lost commit only makes ended jobs be read, and skipped, once more."""
        self._consumer.commit_async({TopicPartition(self._settings.topics.jobs, 0): OffsetAndMetadata(offset, "", -1)})

    def close(self) -> None:
        if self._producer:
            abandon(self._producer)


@contextmanager
def open_job_queue(settings: KafkaSettings) -> Iterator[KafkaJobQueue]:
    ensure_topics(settings, ["jobs", "results"])
    with ExitStack() as clients:
        group = f"{settings.group}.jobs"
        consumer = cooperative_consumer(settings, group, session_timeout_ms=15_000, heartbeat_interval_ms=2_000)
        clients.callback(consumer.close, autocommit=False, timeout_ms=2000)
        yield clients.enter_context(closing(KafkaJobQueue(settings, consumer)))
