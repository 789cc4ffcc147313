"""A typed client for services that consume streamsnip's summaries and events.

for received in Client("localhost:9092").summaries():
    print(received.message.source, [pattern.coverage for pattern in received.message.patterns], received.stale)
"""

import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, nullcontext
from datetime import timedelta

from pydantic import ValidationError

from streamsnip.errors import InputError
from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.ward.history.reading import SHIFT, checked_span, read_history
from streamsnip.ward.history.results import BedHistory, SignalHistory
from streamsnip.ward.history.windows import When
from streamsnip.ward.stream_state import StreamName
from streamsnip_connectors.client.archive import TopicArchive
from streamsnip_connectors.client.decoding import MessageDecoder
from streamsnip_connectors.client.feed import Feed, Received
from streamsnip_connectors.client.opening import (
    EVENT_HISTORY,
    HISTORY,
    OVERLAP,
    Opening,
    newest_of,
    old_interruptions,
    open_current,
)
from streamsnip_connectors.kafka.connection import KafkaUnavailable
from streamsnip_connectors.kafka.reader import Reader, Start
from streamsnip_connectors.kafka.settings import KafkaSettings

__all__ = ["HISTORY", "BedHistory", "Client", "Feed", "Received", "SignalHistory"]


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
        with Feed(Reader(self.settings, [topics.events], start), MessageDecoder(topics)) as feed:
            yield from feed

    def latest(self, history: timedelta = HISTORY) -> dict[StreamName, Received[SummaryMessage]]:
        """The newest summary of each (source, channel) whose window is open. `history` is as for `follow`."""
        with self.follow(history=history) as feed:
            while not feed.caught_up:
                feed.poll()
                if not feed.connected:
                    raise KafkaUnavailable(f"Kafka at {self.settings.bootstrap} stopped answering")
            return feed.latest

    def follow(self, start: Start = "end", *, history: timedelta | None = None, wait: bool = False) -> Feed:
        """Both topics from `start`; or, with `history`, each stream's last summaries and events and then all new ones.

        Streams are looked for in the last `history` of the snippet topic only where the daemon keeps no current
        summaries. With `wait`, topics that do not exist yet are waited for.
        """
        settings, topics = self.settings, self.settings.topics
        if history is None:
            return Feed(Reader(settings, [topics.snippets, topics.events], start, wait=wait), MessageDecoder(topics))
        with open_current(settings) or nullcontext() as current, ExitStack() as on_failure:
            starts = {topics.snippets: OVERLAP if current else history, topics.events: max(history, EVENT_HISTORY)}
            reader = on_failure.enter_context(Reader(settings, list(starts), starts, wait=wait))
            newest = newest_of(current) if current else {}
            opening = Opening(topics, newest, () if reader.missing else old_interruptions(settings, newest))
            on_failure.pop_all()
        return Feed(reader, MessageDecoder(topics), opening)

    def history(
        self, source: str, since: When | str = SHIFT, until: When | str | None = None, channels: Collection[str] = ()
    ) -> BedHistory:
        """The patterns of a bed's signals over a span that the snippet topic still holds.

        `since` and `until` are each so long ago, like `timedelta(hours=12)` or "12h", or a time of the signal.
        """
        since, until = checked_span(since, until)  # Before waiting for a broker.
        with ExitStack() as cleanup:
            return read_history(TopicArchive(self.settings, cleanup), source, since, until, channels, time.time())
