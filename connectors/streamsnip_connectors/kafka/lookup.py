"""Finding one key's records by their send times, without reading the rest of a topic."""

import heapq
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.partitioner import murmur2

from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, connect, explained
from streamsnip_connectors.kafka.reader import LOST_SECONDS, record_of
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import partition_counts

_FETCH_BYTES = 512 << 10
_FIRST_BLOCK, _LARGEST_BLOCK = 16, 256
_METADATA_MS = 300_000
"""For this long after partitions are added, a producer may not know of them."""


class Lookup:
    """Sees the topics as they were when it opened. Times are Unix seconds, and a span includes both of its ends."""

    def __init__(self, settings: KafkaSettings, topics: Sequence[str]) -> None:
        self._settings, self._doing = settings, f"read {' and '.join(topics)}"
        with ExitStack() as clients, explained(settings, self._doing):
            with connect(KafkaAdminClient, settings, request_timeout_ms=LOST_SECONDS * 1000) as admin:
                self._counts = partition_counts(admin, list(topics))
            if missing := [topic for topic in topics if topic not in self._counts]:
                raise KafkaRefused(f"there is no topic {missing[0]} at {settings.bootstrap}")
            # A fetch that waits at the end of one partition would hold up the next one.
            self._consumer = connect(
                KafkaConsumer, settings, fetch_max_wait_ms=1, max_partition_fetch_bytes=_FETCH_BYTES
            )
            clients.callback(self._consumer.close, autocommit=False, timeout_ms=1000)
            partitions = [TopicPartition(topic, n) for topic, count in self._counts.items() for n in range(count)]
            self._ends = self._consumer.end_offsets(partitions, LOST_SECONDS * 1000)
            self._firsts = self._consumer.offsets_for_times(dict.fromkeys(partitions, 0), LOST_SECONDS * 1000)
            self._clients = clients.pop_all()

    def forwards(self, topic: str, key: bytes, first: float, last: float = math.inf) -> Iterator[Record]:
        found = (self._read(place, key, *offsets) for place, *offsets in self._stretches(topic, key, first, last))
        return heapq.merge(*found, key=lambda record: record.timestamp)

    def backwards(self, topic: str, key: bytes, first: float, last: float) -> Iterator[Record]:
        for partition, start, stop in self._stretches(topic, key, first, last):
            size = _FIRST_BLOCK
            while stop > start:
                yield from reversed(list(self._read(partition, key, max(start, stop - size), stop)))
                stop, size = stop - size, min(2 * size, _LARGEST_BLOCK)

    def close(self) -> None:
        self._clients.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stretches(
        self, topic: str, key: bytes, first: float, last: float
    ) -> Iterator[tuple[TopicPartition, int, int]]:
        """The partitions that took the key in that span, the latest first, with the span's offsets in each."""
        begin, finish = math.ceil(round(max(first, 0) * 1000, 1)), round(last * 1000, 1)
        for partition, left_at in self._homes(topic, key).items():
            if begin <= (until := min(finish, left_at)):
                yield partition, self._offset(partition, begin), self._offset(partition, until + 1)

    def _homes(self, topic: str, key: bytes) -> dict[TopicPartition, float]:
        """Where the key's records go, and where they went until partitions were added, with the last such time.

        Kafka keeps no account of that. The sign is that all partitions past some number began well after another.
        """
        count, hashed = self._counts[topic], murmur2(key) & 0x7FFFFFFF
        firsts = [self._firsts[TopicPartition(topic, number)] for number in range(count)]
        began = [first.timestamp if first else math.inf for first in firsts]
        homes = {TopicPartition(topic, hashed % count): math.inf}
        for earlier_count in range(count - 1, 0, -1):
            if (first := firsts[earlier_count]) and first.offset > 0:
                break  # Retention has cut it, so it is as old as any record that is left.
            added = min(began[earlier_count:])
            if min(began[:earlier_count]) < added - _METADATA_MS:
                homes.setdefault(TopicPartition(topic, hashed % earlier_count), added + _METADATA_MS)
        return homes

    def _offset(self, partition: TopicPartition, milliseconds: float) -> int:
        """Of the first record that was sent then or later."""
        found = None
        if math.isfinite(milliseconds):
            with explained(self._settings, self._doing):
                found = self._consumer.offsets_for_times({partition: int(milliseconds)}, LOST_SECONDS * 1000)[partition]
        return min(found.offset, self._ends[partition]) if found else self._ends[partition]

    def _read(self, partition: TopicPartition, key: bytes, start: int, stop: int) -> Iterator[Record]:
        while start < stop:
            fetched, start = self._fetch(partition, start)
            yield from (record_of(each) for each in fetched if each.key == key and each.offset < stop)

    def _fetch(self, partition: TopicPartition, offset: int) -> tuple[list[Any], int]:
        """Some records from `offset` on, and the offset after them."""
        consumer, deadline = self._consumer, time.monotonic() + LOST_SECONDS
        with explained(self._settings, self._doing):
            if consumer.assignment() != {partition}:
                consumer.assign([partition])
                consumer.seek(partition, offset)
            elif consumer.position(partition, timeout_ms=0) != offset:
                consumer.seek(partition, offset)
            while time.monotonic() < deadline:
                records = consumer.poll(20).get(partition, [])
                # Positions also move over transaction markers and aborted records, which are never returned.
                if (position := consumer.position(partition, timeout_ms=0) or 0) > offset:
                    return records, position
        raise KafkaUnavailable(f"cannot {self._doing}: Kafka at {self._settings.bootstrap} stopped answering")
