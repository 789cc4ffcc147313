"""Asking the broker where the input ends: for the lag, and to tell a silent bed from a silent broker."""

import time
from typing import NamedTuple

from kafka import TopicPartition

from streamsnip_connectors.kafka.connection import KafkaUnavailable, explained
from streamsnip_connectors.kafka.group.background import Background
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.settings import KafkaSettings

PROBE_SECONDS = 1.0
ANSWER_SECONDS = 5.0


class Watermark(NamedTuple):
    offset: int
    time: float
    """The wall time of the question. All that was committed before it lies before `offset`."""
    contact: float
    """The seconds since the broker came back from its last outage; infinite if there has been none."""


class Watermarks:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self.partitions: frozenset[int] = frozenset()
        self.latest: dict[int, Watermark] = {}
        self._answering_since, self._answered = float("-inf"), time.monotonic()
        self._consumer = group_consumer(settings)
        self._thread = Background("watermarks", self._probe, lambda: self._consumer.close(timeout_ms=1000))
        self._thread.start()

    @property
    def connected(self) -> bool:
        self._thread.check()
        return time.monotonic() - self._answered < PROBE_SECONDS + ANSWER_SECONDS

    def close(self) -> None:
        self._thread.stop()

    def _probe(self) -> None:
        topic, asked = self._settings.topics.input, time.time()
        partitions = [TopicPartition(topic, number) for number in self.partitions or {0}]
        try:
            with explained(self._settings, f"reach topic {topic}"):
                ends = self._consumer.end_offsets(partitions, timeout_ms=ANSWER_SECONDS * 1000)
        except KafkaUnavailable:
            self.latest = {}
            raise
        if not self.connected:
            self._answering_since = time.monotonic()
        self._answered = time.monotonic()
        contact = self._answered - self._answering_since
        self.latest = {partition.partition: Watermark(end, asked, contact) for partition, end in ends.items()}
        self._thread.stopping.wait(PROBE_SECONDS)
