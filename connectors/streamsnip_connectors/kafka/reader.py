"""Reading committed records from all partitions of some topics, outside any consumer group."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Literal, Self

from kafka import KafkaAdminClient, KafkaConsumer, OffsetSpec, TopicPartition
from kafka.errors import KafkaError

from streamsnip.errors import InputError
from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, connect, explained
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import partition_counts

Start = Literal["beginning", "end"] | datetime | timedelta
"""A time is a send time. A span is counted back from the topic's newest record."""

PROBE_SECONDS = 2.0
LOST_SECONDS = 10
_FIELDS = attrgetter(*Record._fields)


def record_of(fetched: Any) -> Record:
    """From kafka-python's own type."""
    return Record(*_FIELDS(fetched))


class Reader:
    """Follows topics through broker restarts and added partitions. Use it from one thread.

    A missing topic is an error, unless `wait` is set: then it is listed in `missing` and read once it appears.
    """

    def __init__(
        self,
        settings: KafkaSettings,
        topics: Sequence[str],
        start: Start | Mapping[str, Start] = "end",
        *,
        wait: bool = False,
    ):
        starts = start if isinstance(start, Mapping) else dict.fromkeys(topics, start)
        if not all(
            given in ("beginning", "end") or isinstance(given, datetime | timedelta) for given in starts.values()
        ):
            raise InputError('start must be "beginning", "end", a datetime or a timedelta')
        self._settings, self._topics = settings, list(topics)
        self._doing = f"read {' and '.join(topics)}"
        with ExitStack() as clients, explained(settings, self._doing):
            self._admin = clients.enter_context(
                connect(KafkaAdminClient, settings, request_timeout_ms=LOST_SECONDS * 1000)
            )
            self.partitions = partition_counts(self._admin, self._topics)
            if self.missing and not wait:
                raise KafkaRefused(f"there is no topic {self.missing[0]} at {settings.bootstrap}")
            self._consumer = connect(KafkaConsumer, settings, fetch_max_wait_ms=200, fetch_max_bytes=16 << 20)
            clients.callback(self._consumer.close, autocommit=False, timeout_ms=1000)
            self._consumer.assign(self._assigned())
            self._backlog: dict[TopicPartition, int] = {}
            for topic, count in self.partitions.items():
                self._seek([TopicPartition(topic, number) for number in range(count)], starts[topic])
            self._clients = clients.pop_all()
        self._heard = self._probed = time.monotonic()

    @property
    def missing(self) -> list[str]:
        return [topic for topic in self._topics if topic not in self.partitions]

    @property
    def caught_up(self) -> bool:
        """Whether all that was committed when the reader opened has been returned."""
        return not self._backlog

    @property
    def connected(self) -> bool:
        """Whether the broker has answered lately. It means something only while `poll` is being called."""
        return time.monotonic() - self._heard < LOST_SECONDS

    def poll(self, timeout: float = 1.0) -> list[Record]:
        """The next records, in order within each partition; none if `timeout` seconds pass first."""
        with explained(self._settings, self._doing):
            if time.monotonic() - self._probed > PROBE_SECONDS:
                self._probe()
            batches = self._consumer.poll(timeout * 1000)
            # Positions also move over transaction markers and aborted records, which are never returned.
            self._backlog = {
                partition: end
                for partition, end in self._backlog.items()
                if (self._consumer.position(partition, timeout_ms=0) or 0) < end
            }
        if batches:
            self._heard = time.monotonic()
        return [record_of(fetched) for batch in batches.values() for fetched in batch]

    def backlog(self) -> Iterator[Record]:
        """Records until `caught_up`. Raises if the broker is lost before that."""
        while not self.caught_up:
            records = self.poll(0.05)
            if not self.connected:
                raise KafkaUnavailable(f"cannot {self._doing}: Kafka at {self._settings.bootstrap} stopped answering")
            yield from records

    def __iter__(self) -> Iterator[Record]:
        while True:
            yield from self.poll()

    def close(self) -> None:
        self._clients.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _assigned(self) -> list[TopicPartition]:
        return [TopicPartition(topic, number) for topic, count in self.partitions.items() for number in range(count)]

    def _seek(self, partitions: list[TopicPartition], start: Start) -> None:
        starts = ends = self._consumer.end_offsets(partitions)
        if start == "beginning":
            starts = self._consumer.beginning_offsets(partitions)
        elif isinstance(start, datetime | timedelta):
            moment = (
                start.timestamp() if isinstance(start, datetime) else self._newest(partitions) - start.total_seconds()
            )
            found = self._consumer.offsets_for_times(dict.fromkeys(partitions, max(0, int(moment * 1000))))
            starts = {p: min(found[p].offset, ends[p]) if found.get(p) else ends[p] for p in partitions}
        for partition in partitions:
            self._consumer.seek(partition, starts[partition])
        self._backlog |= {partition: end for partition, end in ends.items() if starts[partition] < end}

    def _newest(self, partitions: list[TopicPartition]) -> float:
        """The send time of the newest record; now, if a sender's clock is ahead."""
        answers = self._admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.MAX_TIMESTAMP))
        return min(max(answer.timestamp for answer in answers.values()) / 1000, time.time())

    def _probe(self) -> None:
        """Tell a quiet topic from a lost broker, and take on new partitions from their beginning."""
        with suppress(KafkaError):
            counts = partition_counts(self._admin, self._topics)
            self._heard = time.monotonic()
            if grown := {topic: count for topic, count in counts.items() if count > self.partitions.get(topic, 0)}:
                self.partitions |= grown
                self._consumer.assign(self._assigned())
        self._probed = time.monotonic()
