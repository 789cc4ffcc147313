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
        self.partition = TopicPartition(settings.topics.sightings, 0)
        self._read: SimpleQueue[Sighted] = SimpleQueue()
        self._position, self._moved = 0, threading.Condition()
        self._consumer = connect(KafkaConsumer, settings, fetch_max_wait_ms=500)
        self._consumer.assign([self.partition])
        self._thread = Background("sightings", self._step, lambda: self._consumer.close(timeout_ms=1000))
        self._thread.start()

    def reaches(self, end: int, timeout: float) -> bool:
        """Whether all that lies before offset `end` can be had from `news`, now or within `timeout` seconds."""
        with self._moved:
            return self._moved.wait_for(lambda: self._position >= end, timeout)

    def news(self) -> list[Sighted]:
        self._thread.check()
        return [self._read.get() for _ in range(self._read.qsize())]

    def close(self) -> None:
        self._thread.stop()

    def _step(self) -> None:
        with explained(self._settings, f"read {self.partition.topic}"):
            for record in self._consumer.poll(250).get(self.partition, ()):
                if record.key and record.key.startswith(self._prefix):
                    self._read.put(Sighted(record.key.removeprefix(self._prefix), record.value))
            position = self._consumer.position(self.partition, timeout_ms=0) or 0
        with self._moved:
            self._position = position
            self._moved.notify_all()
