"""Seeded beds to feed to the daemon, and the comparison of its output with that of an uninterrupted run."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from streamsnip.daemon.local import run_local
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings
from streamsnip_connectors.kafka.connection import connect
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import DAEMON_ROLES, ensure_topics, partition_counts
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker.helpers import eventually
from testbed.instance import PATIENCE

START = datetime(2027, 1, 2, 10, tzinfo=UTC)
SMALL = {"window": "40s", "length": "1s", "every": "3s", "silent_after": "1h"}
"""Settings under which a summary is cheap and a window soon turns over."""


def chunk(bed, second, rate=25, seconds=1, **fields):
    """The same bytes every time. The rhythm and the level change every half minute."""
    times = second + np.arange(round(rate * seconds)) / rate
    noise = np.random.default_rng([bed, second]).normal(0, 0.05, len(times))
    wave = np.sin(2 * np.pi * 2 * times) if (second + 7 * bed) // 30 % 2 else 3 + times * 3 % 1
    start = (START + timedelta(seconds=second)).isoformat()
    message = {"source": f"bed-{bed}", "channel": "ABP", "start": start, "rate": rate}
    return json.dumps(message | {"values": (wave + noise).round(3).tolist()} | fields).encode()


def chunks(beds, seconds, **options):
    """(bed, chunk) pairs, in the order of time."""
    return [(bed, chunk(bed, second, **options)) for second in seconds for bed in range(beds)]


def inbound(pairs):
    return [Inbound(f"bed-{bed}".encode(), value, offset=offset) for offset, (bed, value) in enumerate(pairs)]


@lru_cache(maxsize=8)
def _uninterrupted(streams, pairs):
    """Cached, since tests ask about the same input again and again."""
    messages, settings = defaultdict(list), StreamSettings(**json.loads(streams))
    run_local(inbound(pairs), lambda out: messages[out.kind, out.key].append(out.value), settings, workers=1)
    return messages


class Difference(NamedTuple):
    lost: int = 0
    doubled: int = 0
    changed: int = 0
    """Messages that the uninterrupted run did not make."""
    disordered: int = 0
    """Streams with the right messages in a wrong order."""


def difference(expected, found):
    """Both map a stream to its messages, in order."""
    lost = doubled = changed = disordered = 0
    for stream in expected.keys() | found.keys():
        wanted, got = Counter(expected.get(stream, ())), Counter(found.get(stream, ()))
        lost += (wanted - got).total()
        doubled += sum(count for message, count in (got - wanted).items() if message in wanted)
        changed += sum(count for message, count in got.items() if message not in wanted)
        disordered += wanted == got and expected.get(stream, []) != found.get(stream, [])
    return Difference(lost, doubled, changed, disordered)


def count(messages, kind=None):
    return sum(len(values) for (its_kind, *_), values in messages.items() if kind in (None, its_kind))


class Ward:
    """Writes the input topic and follows the output topics as a read_committed consumer."""

    def __init__(self, kafka):
        self.kafka, topics = kafka, kafka.topics
        ensure_topics(kafka, DAEMON_ROLES)
        self._kinds = {topics.snippets: Kind.SUMMARY, topics.events: Kind.EVENT, topics.dead_letters: Kind.DEAD_LETTER}
        self._reader = Reader(kafka, list(self._kinds), "beginning")
        self._writer = Writer(kafka)
        self.sent, self.records, self.published = [], [], defaultdict(list)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._writer.close()
        self._reader.close()

    def send(self, pairs, timestamp=None, flush=True, partition=None):
        """Unless told, bed n goes to partition n, modulo their number, so that a few beds fill them all."""
        for bed, value in pairs:
            key, number = f"bed-{bed}".encode(), bed % self.kafka.partitions if partition is None else partition
            self._writer.send(self.kafka.topics.input, value, key=key, partition=number, timestamp=timestamp)
            self.sent.append((bed, value))
        if flush:
            self._writer.flush()

    def add_partitions(self, total):
        topic = self.kafka.topics.input

        def grown():
            with suppress(KafkaError), connect(KafkaAdminClient, self.kafka) as admin:
                if partition_counts(admin, [topic]) == {topic: total}:
                    return True
                admin.create_partitions({topic: total})

        eventually(grown)
        self.reconnect()

    def reconnect(self):
        """A producer learns of new partitions only every five minutes."""
        self._writer.flush()
        self._writer.close()
        self._writer = Writer(self.kafka)

    def current(self):
        """The current topic's summaries, by key."""
        with Reader(self.kafka, [self.kafka.topics.current], "beginning") as reader:
            newest = {record.key: record.value for record in reader.backlog()}
        return {key: value for key, value in newest.items() if value}

    def events(self, *fields):
        """These fields of each event that is not about a change in the signal."""
        events = (event for event in self.messages(Kind.EVENT) if event["kind"] != "change")
        return sorted(tuple(event[field] or "" for field in fields) for event in events)

    def read(self, timeout=0.1):
        """All that has been published so far, by kind and key."""
        for record in self._reader.poll(timeout):
            self.records.append(record)
            self.published[self._kinds[record.topic], record.key].append(record.value)
        return self.published

    def messages(self, kind):
        self.read()
        return [json.loads(record.value) for record in self.records if self._kinds[record.topic] is kind]

    def expected(self, streams, pairs=None):
        """What the loop makes of the same input in one go, with no broker."""
        made = _uninterrupted(json.dumps(streams), tuple(self.sent if pairs is None else pairs))
        return defaultdict(list, {stream: list(values) for stream, values in made.items()})

    def await_exactly(self, expected, instance, seconds=PATIENCE):
        assert count(expected, Kind.SUMMARY)
        instance.wait_for(lambda: self.has_ended_as(expected), seconds)
        assert (found := difference(expected, self.published)) == Difference(), found

    def feed(self, seconds, instance, streams=SMALL, beds=4):
        """Send these seconds of every bed, and wait until the output is that of all the input so far."""
        self.send(chunks(beds, seconds))
        self.await_exactly(self.expected(streams), instance)

    def await_lost(self, count, instance):
        """Wait for this many windows to be reported lost, and leave those events out of later comparisons."""

        def lost():
            return [record for record in self.records if b'"reason":"state_lost"' in (record.value or b"")]

        instance.wait_for(lambda: self.read() and len(lost()) == count)
        for record in lost():
            self.published[Kind.EVENT, record.key].remove(record.value)

    def read_to_the_end(self):
        """Everything committed, by a fresh reader: nothing that came after an awaited message is overlooked."""
        messages = defaultdict(list)
        with Reader(self.kafka, list(self._kinds), "beginning") as reader:
            for record in reader.backlog():
                messages[self._kinds[record.topic], record.key].append(record.value)
        return messages

    def has_ended_as(self, expected):
        published = self.read()
        return all(
            len(published[stream]) >= len(values) or values[-1] in published[stream][-1:]
            for stream, values in expected.items()
        )
