"""Summaries and events as they come, each with what its reader knows of its stream."""

import heapq
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.ward.stream_state import StreamName, StreamState
from streamsnip_connectors.client.decoding import MessageDecoder
from streamsnip_connectors.client.opening import Opening
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.record import Record


@dataclass
class Received[M: SummaryMessage | EventMessage]:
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

    def __init__(self, reader: Reader, decoder: MessageDecoder, opening: Opening | None = None) -> None:
        self._reader, self._decoder, self._opening = reader, decoder, opening
        self._opened = opening is None
        self.states: dict[StreamName, StreamState] = {}
        """How each (source, channel) stands, by the messages so far."""
        self.latest: dict[StreamName, Received[SummaryMessage]] = {}
        """The newest summary so far of each."""

    @property
    def skipped(self) -> int:
        """Records that were not messages of a version that this client knows."""
        return self._decoder.skipped

    @property
    def caught_up(self) -> bool:
        """Whether everything from before the feed was opened has been returned."""
        return self._reader.caught_up and self._opened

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
        if self._opening and not self._opened:
            self._opening.add(records)
            if not self._reader.caught_up:
                return []
            records, self._opened = self._opening.take(), True
        return [received for record in _by_send_time(records) if (received := self._receive(record))]

    def tells_how_it_stands(self, received: Received[Any]) -> bool:
        """Whether it is its stream's newest summary, or the event that says why a bed that sends has none."""
        if received.stream in self.latest:
            return self.latest[received.stream] is received
        status = self.states[received.stream].status(time.time())
        return status.event is received.message and status.condition in ("unsound", "stopped")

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
        if (message := self._decoder.decode(record)) is None:
            return None
        stream = message.source, message.channel
        previous = self.latest.get(stream)
        if self._opening and previous and self._opening.repeats(record, message, previous.message):
            return None
        known = self.states.get(stream) or StreamState(*stream)
        state = self.states[stream] = known.after(message, record.timestamp / 1000)
        received: Received[Any] = Received(message, record.sent, state)
        if isinstance(message, SummaryMessage):
            self.latest[stream] = received
        elif previous:
            previous.state = state
        return received


def _by_send_time(records: list[Record]) -> list[Record]:
    """Merges the partitions, and keeps each one's own order even where a sender's clock stepped back."""
    partitions = defaultdict(list)
    for record in records:
        partitions[record.topic, record.partition].append(record)
    ordered = (sorted(partition, key=lambda record: record.offset) for partition in partitions.values())
    return list(heapq.merge(*ordered, key=lambda record: record.timestamp))
