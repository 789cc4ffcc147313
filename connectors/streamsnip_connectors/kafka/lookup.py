"""Finding one key's records by their send times, without reading the rest of a topic."""

import heapq
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.partitioner import murmur2

from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, connect, explained
from streamsnip_connectors.kafka.reader import LOST_SECONDS, record_of
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import partition_counts

_FETCH_BYTES = 256 << 10
_FIRST_BLOCK, _LARGEST_BLOCK = 16, 256
_METADATA_MS = 300_000
"""For this long after partitions are added, a producer may not know of them."""
_DISORDER_MS = 10_000
"""Several daemons write to a partition, so its records are only nearly in the order of their times."""


def partition_of(key: bytes, count: int) -> int:
    """As the daemon's producer chooses."""
    return int(murmur2(key) & 0x7FFFFFFF) % count


def _milliseconds(first: float, last: float) -> tuple[int, float]:
    """Rounded first, since a time that came from a record must find that record again."""
    return math.ceil(round(max(first, 0) * 1000, 1)), round(last * 1000, 1)


class Lookup:
    """Sees a topic as it was when it opened. Times are Unix seconds, and a span includes both of its ends.

    It fetches little at a time, unless it is to read `whole_spans`.
    """

    def __init__(self, settings: KafkaSettings, topic: str, *, whole_spans: bool = False) -> None:
        self._settings, self._topic, self._doing = settings, topic, f"read {topic}"
        fetch_bytes, patience = _FETCH_BYTES * (16 if whole_spans else 1), LOST_SECONDS * 1000
        with ExitStack() as clients, explained(settings, self._doing):
            with connect(KafkaAdminClient, settings, request_timeout_ms=patience) as admin:
                self._count = partition_counts(admin, [topic]).get(topic, 0)
            if not self._count:
                raise KafkaRefused(f"there is no topic {topic} at {settings.bootstrap}")
            # A fetch that waits at the end of one partition would hold up the next one.
            self._consumer = connect(
                KafkaConsumer, settings, fetch_max_wait_ms=1, max_partition_fetch_bytes=fetch_bytes
            )
            clients.callback(self._consumer.close, autocommit=False, timeout_ms=1000)
            partitions = [TopicPartition(topic, number) for number in range(self._count)]
            self._ends = self._consumer.end_offsets(partitions, patience)
            firsts = self._consumer.offsets_for_times(dict.fromkeys(partitions, 0), patience)
            self._firsts = [firsts[partition] for partition in partitions]
            self._clients = clients.pop_all()
        self._seen_since: dict[tuple[TopicPartition, bytes], float] = {}

    def forwards(self, key: bytes, first: float, last: float = math.inf) -> Iterator[Record]:
        begin, finish = _milliseconds(first, last)
        at_home = self._read(self._home(key), key, begin, finish)
        oldest = list(islice(at_home, 1))
        before = (self._read(old, key, begin, min(finish, left)) for old, left in self._old_homes(key))
        yield from heapq.merge(*before, chain(oldest, at_home), key=lambda record: record.timestamp)

    def backwards(self, key: bytes, first: float, last: float) -> Iterator[Record]:
        begin, finish = _milliseconds(first, last)
        yield from self._read_back(self._home(key), key, begin, finish)
        for old, left in self._old_homes(key):
            yield from self._read_back(old, key, begin, min(finish, left))

    def close(self) -> None:
        self._clients.close()

    def _home(self, key: bytes, count: int | None = None) -> TopicPartition:
        return TopicPartition(self._topic, partition_of(key, count or self._count))

    def _old_homes(self, key: bytes) -> list[tuple[TopicPartition, float]]:
        """Where the key's records may have gone until partitions were added, latest first, with the last such time.

        Kafka keeps no account of that. The sign is that all partitions past some number began well after another one,
        and that the key has not been seen in its present partition before then.
        """
        home = self._home(key)
        began = [first.timestamp if first else math.inf for first in self._firsts]
        earliest = self._seen_since.get((home, key), math.inf)
        homes: dict[TopicPartition, float] = {}
        for count in range(self._count - 1, 0, -1):
            if (first := self._firsts[count]) and first.offset > 0:
                break  # Retention has cut it, so it is as old as any record that is left.
            added = min(began[count:])
            if min(began[:count]) < added - _METADATA_MS <= earliest:
                homes.setdefault(self._home(key, count), added + _METADATA_MS)
        return [(old, left) for old, left in homes.items() if old != home]

    def _offset(self, partition: TopicPartition, milliseconds: float) -> int:
        """Of the first record that was sent then or later."""
        found = None
        if math.isfinite(milliseconds):
            with explained(self._settings, self._doing):
                found = self._consumer.offsets_for_times({partition: int(milliseconds)}, LOST_SECONDS * 1000)[partition]
        return min(found.offset, self._ends[partition]) if found else self._ends[partition]

    def _read(self, partition: TopicPartition, key: bytes, begin: int, finish: float) -> Iterator[Record]:
        if begin <= finish:
            for fetched in self._records(partition, self._offset(partition, begin), self._ends[partition]):
                if fetched.timestamp > finish + _DISORDER_MS:
                    return
                if fetched.key == key and fetched.timestamp <= finish:
                    yield self._seen(partition, fetched)

    def _read_back(self, partition: TopicPartition, key: bytes, begin: int, finish: float) -> Iterator[Record]:
        start, stop, size = self._offset(partition, begin), self._offset(partition, finish + 1), _FIRST_BLOCK
        while stop > start:
            own = [each for each in self._records(partition, max(start, stop - size), stop) if each.key == key]
            yield from (self._seen(partition, fetched) for fetched in reversed(own))
            stop, size = stop - size, min(2 * size, _LARGEST_BLOCK)

    def _seen(self, partition: TopicPartition, fetched: Any) -> Record:
        place = partition, fetched.key
        self._seen_since[place] = min(self._seen_since.get(place, math.inf), fetched.timestamp)
        return record_of(fetched)

    def _records(self, partition: TopicPartition, start: int, stop: int) -> Iterator[Any]:
        while start < stop:
            fetched, start = self._fetch(partition, start)
            yield from (each for each in fetched if each.offset < stop)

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
