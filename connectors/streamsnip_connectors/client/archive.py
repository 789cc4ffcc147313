"""The output topics as the archive that a history is read from."""

from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from streamsnip.messages import EventMessage, SummaryMessage, stream_key
from streamsnip.ward.history.archive import SentSummary
from streamsnip.ward.stream_state import SentEvent, StreamName
from streamsnip_connectors.client.decoding import MessageDecoder
from streamsnip_connectors.client.opening import HISTORY, newest_of, open_current
from streamsnip_connectors.kafka.lookup import Lookup
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.settings import KafkaSettings


def held_streams(settings: KafkaSettings) -> dict[StreamName, float | None]:
    """The current topic names even the streams that have closed, for as long as the snippet topic holds them."""
    with open_current(settings) or Reader(settings, [settings.topics.snippets], HISTORY) as reader:
        newest = newest_of(reader)
    streams = {}
    for key, record in newest.items():
        source, _, channel = key.decode(errors="replace").partition("/")
        if source and channel:
            streams[unquote(source), channel] = record.timestamp / 1000 if record.value else None
    return streams


class TopicArchive:
    def __init__(self, settings: KafkaSettings, lookup: Lookup, streams: Mapping[StreamName, float | None]) -> None:
        self._topics, self._lookup, self._streams = settings.topics, lookup, streams
        self._decoder = MessageDecoder(settings.topics)

    def streams(self) -> Mapping[StreamName, float | None]:
        return self._streams

    def events(self, stream: StreamName, first: float) -> Iterator[SentEvent]:
        for record in self._lookup.forwards(self._topics.events, stream_key(*stream), first):
            if isinstance(message := self._decoder.decode(record), EventMessage):
                yield SentEvent(message, record.timestamp / 1000)

    def summaries(
        self, stream: StreamName, first: float, last: float, backwards: bool = False
    ) -> Iterator[SentSummary]:
        read = self._lookup.backwards if backwards else self._lookup.forwards
        for record in read(self._topics.snippets, stream_key(*stream), first, last):
            if isinstance(message := self._decoder.decode(record), SummaryMessage):
                yield SentSummary(message, record.timestamp / 1000)
