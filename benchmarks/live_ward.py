"""Beds with full one-hour windows of real ICU ECG, sent to a real daemon in real time, a chunk a second."""

import heapq
import json
import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from kafka import TopicPartition

from benchmarks.signals import lengthened, read_channel
from benchmarks.streaming import START, as_record
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker import any_broker
from testbed.instance import Instance

EVERY = 30
FILL_CHUNK = 60
LONGEST_RUN = 3600
PATIENCE = 1800


class Arrival(NamedTuple):
    """A summary, as a read_committed consumer got it. Times are wall times."""

    bed: int
    due: float | None
    """When the chunk that made it due was to be sent; None if that was not in real time."""
    received: float
    span: float
    """The seconds in its window."""


class LiveWard:
    """Each bed plays its own stretch of the record. Unless `together`, their summaries fall due at random phases."""

    def __init__(self, kafka: KafkaSettings, stack: ExitStack, beds: int, window: int, together: bool, seed: int):
        self.kafka, self.beds, self.window = kafka, beds, window
        self.arrivals: list[Arrival] = []
        self._stack, self._folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ensure_topics(kafka, ("input", "snippets"))
        self._writer = stack.enter_context(Writer(kafka))
        self._reader = stack.enter_context(Reader(kafka, [kafka.topics.snippets], "beginning"))
        self._signal, self._rate = read_channel("icu/s00001/3975656_0006", "MCL1")
        random = np.random.default_rng(seed)
        if (needed := round((window + LONGEST_RUN + EVERY) * self._rate)) > len(self._signal):
            self._signal = lengthened(self._signal, needed).round(4)
        self._firsts = random.integers(0, len(self._signal) - (window + LONGEST_RUN) * self._rate, beds)
        self._leads = np.zeros(beds, int) if together else random.integers(0, EVERY, beds)
        self._phases = random.random(beds)
        self._sent = [0] * beds
        self._chunks = 0
        self._schedule: list[tuple[float, int]] = []
        self.due: dict[tuple[int, int], float] = {}
        """When each bed's summary for each second of its own time fell due."""

    def launch(self, **streams: object) -> Instance:
        """A daemon at the default settings, except that beds which wait for the others' set-up are not silent."""
        streams = {"window": f"{self.window}s", "silent_after": "1h"} | streams
        return self._stack.enter_context(Instance(self._folder, self.kafka, streams, daemon={}))

    def fill(self) -> None:
        """A daemon that has no summary due takes the first window into the state topic, as any daemon would."""
        daemon = self.launch(every="1d", changes=False).wait_until_ready()
        for bed in range(self.beds):
            while (rest := self.window - self._sent[bed]) > 0:
                self._send(bed, min(FILL_CHUNK, rest))
        self._writer.flush()
        partitions = [TopicPartition(self.kafka.topics.input, number) for number in range(self.kafka.partitions)]
        with group_consumer(self.kafka) as group:
            daemon.wait_for(lambda: sum(group.committed(each) or 0 for each in partitions) == self._chunks, PATIENCE)
        daemon.stop()

    def warm(self, daemon: Instance) -> None:
        """Make one summary of each bed due, for which the daemon builds its window, and wait for them all."""
        for bed, lead in enumerate(self._leads):
            self._send(bed, EVERY + int(lead))
        daemon.wait_for(lambda: self.listen() or len({each.bed for each in self.arrivals}) == self.beds, PATIENCE)
        self.arrivals.clear()

    def play(self) -> None:
        """Send the chunks whose time has come, and listen for a moment. Call it all the time."""
        if not self._schedule:
            self._schedule = sorted((time.time() + phase, bed) for bed, phase in enumerate(self._phases))
        while self._schedule[0][0] <= time.time():
            when, bed = self._schedule[0]
            heapq.heapreplace(self._schedule, (when + 1, bed))
            self._send(bed, 1)
            if self._sent[bed] % EVERY == 0:
                self.due[bed, self._sent[bed]] = when
        self.listen()

    def listen(self) -> None:
        for record in self._reader.poll(0.05):
            summary = json.loads(record.value or b"")
            start, end = (datetime.fromisoformat(summary["window"][edge]) for edge in ("start", "end"))
            bed, second = int(summary["source"]), math.ceil((end - START).total_seconds() / EVERY) * EVERY
            self.arrivals.append(Arrival(bed, self.due.get((bed, second)), time.time(), (end - start).total_seconds()))

    def _send(self, bed: int, seconds: int) -> None:
        first = self._firsts[bed] + round(self._sent[bed] * self._rate)
        values = self._signal[first : first + round(seconds * self._rate)]
        record = as_record(values, self._rate, self._sent[bed], str(bed))
        self._writer.send(self.kafka.topics.input, record.value, key=record.key)
        self._sent[bed] += seconds
        self._chunks += 1


@contextmanager
def filled_ward(beds: int, window: int, together: bool = False, seed: int = 0) -> Iterator[LiveWard]:
    with any_broker() as broker, ExitStack() as stack:
        ward = LiveWard(broker.settings(partitions=KafkaSettings().partitions), stack, beds, window, together, seed)
        ward.fill()
        yield ward
