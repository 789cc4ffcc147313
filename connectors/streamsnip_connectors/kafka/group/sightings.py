"""Following the sightings topic, in which every instance says which streams it finds in its partitions."""

import threading
from queue import SimpleQueue

from kafka import KafkaConsumer, TopicPartition

from streamsnip.stream.transport import Sighted
from streamsnip_connectors.kafka.connection import connect, explained
from streamsnip_connectors.kafka.group.background import Background
from streamsnip_connectors.kafka.group.changelog import key_prefix
from streamsnip_connectors.kafka.settings import KafkaSettings


class SightingReader:
    """Reads one partition: `Transactions` writes to no other, however many the topic has."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings, self._prefix = settings, key_prefix(settings)
        self._partition = TopicPartition(settings.topics.sightings, 0)
        self._read: SimpleQueue[Sighted] = SimpleQueue()
        self._wanted: SimpleQueue[threading.Event] = SimpleQueue()
        self._awaited: list[tuple[int, threading.Event]] = []
        self._consumer = connect(KafkaConsumer, settings, fetch_max_wait_ms=100, fetch_min_bytes=64 << 10)
        self._consumer.assign([self._partition])
        self._thread = Background("sightings", self._step, lambda: self._consumer.close(timeout_ms=1000))
        self._thread.start()

    def catch_up(self) -> threading.Event:
        """An event that is set once all that is committed by now can be had from `news`."""
        self._wanted.put(done := threading.Event())
        return done

    def news(self) -> list[Sighted]:
        self._thread.check()
        return [self._read.get() for _ in range(self._read.qsize())]

    def close(self) -> None:
        self._thread.stop()

    def _step(self) -> None:
        with explained(self._settings, f"read {self._partition.topic}"):
            if count := self._wanted.qsize():
                end = self._consumer.end_offsets([self._partition], timeout_ms=5000)[self._partition]
                self._awaited += [(end, self._wanted.get()) for _ in range(count)]
            for record in self._consumer.poll(100).get(self._partition, ()):
                if record.key and record.key.startswith(self._prefix):
                    self._read.put(Sighted(record.key.removeprefix(self._prefix), record.value))
            if self._awaited:
                position = self._consumer.position(self._partition, timeout_ms=0) or 0
                # The topic may have been deleted since its end was asked for.
                length = self._consumer.highwater(self._partition)
                for end, done in self._awaited:
                    if position >= (end if length is None else min(end, length)):
                        done.set()
                self._awaited = [(end, done) for end, done in self._awaited if not done.is_set()]
