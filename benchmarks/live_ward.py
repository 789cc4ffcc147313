"""Beds with full windows of real signals at 125 Hz, sent to a real daemon in real time, a chunk a second."""

import heapq
import json
import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from kafka import TopicPartition
from pydantic_core import to_json

from benchmarks.signals import lengthened
from benchmarks.streaming import EVERY, RATE, START, stream_records
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker import any_broker
from testbed.instance import Instance

FILL_CHUNK = 120
LONGEST_RUN = 900
LONGEST_OFFSET = 600
PATIENCE = 1800

_CHUNK = b'{"source":"%d","channel":"signal","start":"%b","rate":%d,"values":[%b]}'


class Arrival(NamedTuple):
    """A summary, as a read_committed consumer got it. Times are wall times."""

    bed: int
    due: float | None
    """When the chunk that made it due was to be sent; None if that was not in real time."""
    received: float
    span: float
    """The seconds in its window."""


def encoded_seconds(values: np.ndarray, seconds: int) -> list[bytes]:
    """Each second's samples as JSON, made ahead so that sending takes little of the cores."""
    rows = lengthened(values, seconds * RATE).round(4).reshape(seconds, RATE).tolist()
    return [to_json(row, inf_nan_mode="null")[1:-1] for row in rows]


class LiveWard:
    """The beds take the records in turn, each from a place of its own. Until `spread`, their summaries are in step."""

    def __init__(self, kafka: KafkaSettings, stack: ExitStack, beds: int, window: int) -> None:
        self.kafka, self.beds, self.window = kafka, beds, window
        self.arrivals: list[Arrival] = []
        self.due: dict[tuple[int, int], float] = {}
        """When each bed's summary for each second of its own time fell due."""
        self.empty_bytes = 0
        """The resident memory of a daemon that has no stream."""
        self._stack, self._folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ensure_topics(kafka, ("input", "snippets"))
        self._writer = stack.enter_context(Writer(kafka))
        self._reader = stack.enter_context(Reader(kafka, [kafka.topics.snippets], "beginning"))
        records = list(stream_records().values())[:beds]
        self._records = [encoded_seconds(values, LONGEST_OFFSET + window + LONGEST_RUN) for values in records]
        self._random = np.random.default_rng(0)
        self._firsts = self._random.integers(0, LONGEST_OFFSET, beds)
        self._sent = [0] * beds
        self._chunks = 0
        self._schedule: list[tuple[float, int]] = []

    def launch(self, **streams: object) -> Instance:
        """A daemon at the default settings, except that beds which wait for the others' set-up are not silent."""
        streams = {"window": f"{self.window}s", "silent_after": "1h"} | streams
        return self._stack.enter_context(Instance(self._folder, self.kafka, streams, daemon={}))

    def fill(self) -> None:
        """A daemon that has no summary due takes the first window into the state topic, as any daemon would."""
        daemon = self.launch(every="1d", changes=False).wait_until_ready()
        self.empty_bytes = psutil.Process(daemon.process.pid).memory_info().rss
        for second in range(0, self.window, FILL_CHUNK):
            for bed in range(self.beds):
                self._send(bed, min(FILL_CHUNK, self.window - second))
        self._await_commits(daemon)
        daemon.stop()

    def warm(self) -> Instance:
        """A daemon that has built every window, for a first summary of each."""
        daemon = self.launch()
        for bed in range(self.beds):
            self._send(bed, EVERY)
        self._await_commits(daemon)
        assert not daemon.metric("streamsnip_rejects_total"), f"input was refused:\n{daemon.output()[-2000:]}"
        daemon.wait_for(lambda: self.listen() or len(self.arrivals) == self.beds)
        return daemon

    def spread(self, daemon: Instance) -> None:
        """Put the beds' summaries at random phases."""
        for bed, lead in enumerate(self._random.integers(1, EVERY + 1, self.beds).tolist()):
            self._send(bed, lead % EVERY)
        self._await_commits(daemon)

    def begin(self) -> float:
        """Start real time, and forget the summaries so far. Returns the time."""
        self.arrivals, self.due, now = [], {}, time.time()
        self._schedule = sorted((now + phase, bed) for bed, phase in enumerate(self._random.random(self.beds)))
        return now

    def play(self) -> None:
        """Send the chunks whose time has come, and listen for a moment. After `begin`, call it all the time."""
        while self._schedule[0][0] <= time.time():
            when, bed = self._schedule[0]
            heapq.heapreplace(self._schedule, (when + 1, bed))
            self._send(bed, 1)
            if self._sent[bed] % EVERY == 0:
                self.due[bed, self._sent[bed]] = when
        self.listen()

    def listen(self) -> None:
        for record in self._reader.poll(0.05):
            window = json.loads(record.value.partition(b'"window":')[2].partition(b"}")[0] + b"}")
            start, end = (datetime.fromisoformat(window[edge]) for edge in ("start", "end"))
            bed, second = int(record.key.partition(b"/")[0]), math.ceil((end - START).total_seconds() / EVERY) * EVERY
            self.arrivals.append(Arrival(bed, self.due.get((bed, second)), time.time(), (end - start).total_seconds()))

    def _await_commits(self, daemon: Instance) -> None:
        self._writer.flush()
        partitions = [TopicPartition(self.kafka.topics.input, number) for number in range(self.kafka.partitions)]
        with group_consumer(self.kafka) as group:

            def committed() -> bool:
                time.sleep(1)
                return sum(group.committed(each) or 0 for each in partitions) == self._chunks

            daemon.wait_for(committed, PATIENCE)

    def _send(self, bed: int, seconds: int) -> None:
        first = self._firsts[bed] + self._sent[bed]
        values = self._records[bed % len(self._records)][first : first + seconds]
        assert len(values) == seconds, "the record has run out"
        if values:
            start = (START + timedelta(seconds=self._sent[bed])).isoformat().encode()
            self._writer.send(self.kafka.topics.input, _CHUNK % (bed, start, RATE, b",".join(values)), key=b"%d" % bed)
            self._sent[bed] += seconds
            self._chunks += 1


@contextmanager
def filled_ward(beds: int, window: int) -> Iterator[LiveWard]:
    with any_broker() as broker, ExitStack() as stack:
        ward = LiveWard(broker.settings(partitions=KafkaSettings().partitions), stack, beds, window)
        ward.fill()
        yield ward
