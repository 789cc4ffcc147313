"""A typed client for services that consume streamsnip's summaries and events.

for received in Client("localhost:9092").summaries():
    print(received.message.source, received.message.snippets[0].coverage, received.stale)
"""

import heapq
import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, Self, TypeVar

from pydantic import ValidationError

from streamsnip.errors import InputError
from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.ward.stream_state import StreamName, StreamState
from streamsnip_connectors.kafka.connection import KafkaUnavailable
from streamsnip_connectors.kafka.reader import Reader, Start
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

HISTORY = timedelta(minutes=10)
EVENT_HISTORY = timedelta(hours=1)
KEPT_SUMMARIES = 4
"""Enough for `Freshness` to learn a stream's pace."""
KEPT_EVENTS = 100

M = TypeVar("M", bound=SummaryMessage | EventMessage)


@dataclass
class Received(Generic[M]):
    """A message, with what only its reader can know."""

    message: M
    sent: datetime
    """When the daemon sent it, by the wall clock. The times inside the message are the signal's own."""
    state: StreamState
    """Of its stream. A summary's keeps up with the events that follow it, until the next summary comes."""

    @property
    def stream(self) -> StreamName:
        return self.message.source, self.message.channel

    @property
    def age(self) -> float:
        """The seconds since it was sent."""
        return time.time() - self.sent.timestamp()

    @property
    def ended(self) -> bool:
        """For a summary: whether an event has since said that no other is following it."""
        return isinstance(self.message, SummaryMessage) and self.state.interruption is not None

    @property
    def stale(self) -> bool:
        """For a summary: whether, as of now, it has ended or the next one is overdue."""
        return isinstance(self.message, SummaryMessage) and self.state.status(time.time()).condition != "live"


class Feed:
    """Summaries and events as they are committed. Made by `Client.follow`; use it from one thread."""

    def __init__(self, reader: Reader, summary_topic: str, thinned: bool) -> None:
        self._reader, self._summary_topic = reader, summary_topic
        self._history: dict[tuple[str, bytes | None], deque[Record]] | None = {} if thinned else None
        self.states: dict[StreamName, StreamState] = {}
        self.latest: dict[StreamName, Received[SummaryMessage]] = {}
        """The newest summary so far of each (source, channel)."""
        self.skipped = 0
        """Records that were not messages of a version that this client knows."""

    @property
    def caught_up(self) -> bool:
        """Whether everything from before the feed was opened has been returned."""
        return self._reader.caught_up and self._history is None

    @property
    def connected(self) -> bool:
        """False while the broker does not answer. The feed then carries on by itself, and misses nothing."""
        return self._reader.connected

    @property
    def missing(self) -> list[str]:
        """The topics that do not exist yet."""
        return self._reader.missing

    def poll(self, timeout: float = 1.0) -> list[Received[Any]]:
        """The next messages, by send time; none if `timeout` seconds pass first."""
        records = self._reader.poll(timeout if self.caught_up else min(timeout, 0.05))
        if self._history is not None:
            # Only what is kept gets decoded.
            for record in records:
                kept = KEPT_SUMMARIES if record.topic == self._summary_topic else KEPT_EVENTS
                self._history.setdefault((record.topic, record.key), deque(maxlen=kept)).append(record)
            if not self._reader.caught_up:
                return []
            records = [record for kept_records in self._history.values() for record in kept_records]
            self._history = None
        return [received for record in _by_send_time(records) if (received := self._receive(record))]

    def __iter__(self) -> Iterator[Received[Any]]:
        while True:
            yield from self.poll()

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _receive(self, record: Record) -> Received[Any] | None:
        model = SummaryMessage if record.topic == self._summary_topic else EventMessage
        try:
            message = model.model_validate_json(record.value or b"")
        except ValidationError as error:
            self._skip(record, error)
            return None
        stream = message.source, message.channel
        known = self.states.get(stream) or StreamState(*stream)
        state = self.states[stream] = known.after(message, record.timestamp / 1000)
        received: Received[Any] = Received(message, record.sent, state)
        if isinstance(message, SummaryMessage):
            self.latest[stream] = received
        elif stream in self.latest:
            self.latest[stream].state = state
        return received

    def _skip(self, record: Record, error: ValidationError) -> None:
        self.skipped += 1
        if self.skipped.bit_count() == 1:  # The 1st, 2nd, 4th, 8th and so on.
            newer = any(problem["loc"] == ("schema",) for problem in error.errors())
            cause = "its schema is unknown here; upgrade streamsnip" if newer else "it is not a streamsnip message"
            place = (record.topic, record.partition, record.offset)
            log.warning("skipped %s partition %d offset %d: %s (%d so far)", *place, cause, self.skipped)


def _by_send_time(records: list[Record]) -> list[Record]:
    """Merges the partitions, and keeps each one's own order even where a sender's clock stepped back."""
    partitions = defaultdict(list)
    for record in records:
        partitions[record.topic, record.partition].append(record)
    ordered = (sorted(partition, key=lambda record: record.offset) for partition in partitions.values())
    return list(heapq.merge(*ordered, key=lambda record: record.timestamp))


class Client:
    """Reads only committed messages, joins no consumer group, and connects when first used."""

    def __init__(self, kafka: KafkaSettings | str = "localhost:9092") -> None:
        try:
            self.settings = kafka if isinstance(kafka, KafkaSettings) else KafkaSettings(bootstrap=kafka)
        except ValidationError:
            raise InputError('a client takes an address, like "localhost:9092", or KafkaSettings') from None

    def summaries(self, start: Start = "end") -> Iterator[Received[SummaryMessage]]:
        """Summaries without end: the new ones, or those from "beginning" or a send time on."""
        with self.follow(start) as feed:
            yield from (received for received in feed if isinstance(received.message, SummaryMessage))

    def events(self, start: Start = "end") -> Iterator[Received[EventMessage]]:
        """Events without end, from `start` as for `summaries`."""
        topics = self.settings.topics
        with Feed(Reader(self.settings, [topics.events], start), topics.snippets, thinned=False) as feed:
            yield from feed

    def latest(self, history: timedelta = HISTORY) -> dict[StreamName, Received[SummaryMessage]]:
        """The newest summary of each (source, channel) that has one in the last `history` of the topic."""
        with self.follow(history=history) as feed:
            while not feed.caught_up:
                feed.poll()
                if not feed.connected:
                    raise KafkaUnavailable(f"Kafka at {self.settings.bootstrap} stopped answering")
            return feed.latest

    def follow(self, start: Start = "end", *, history: timedelta | None = None, wait: bool = False) -> Feed:
        """Both topics from `start`; or, with `history`, each stream's last summaries and events and then all new ones.

        With `wait`, topics that do not exist yet are waited for.
        """
        topics = self.settings.topics
        starts: dict[str, Start] = {topics.snippets: start, topics.events: start}
        if history is not None:
            starts = {topics.snippets: history, topics.events: max(history, EVENT_HISTORY)}
        return Feed(Reader(self.settings, list(starts), starts, wait=wait), topics.snippets, history is not None)
