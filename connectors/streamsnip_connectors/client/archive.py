"""The output topics as the archive that a history is read from."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from urllib.parse import unquote

from streamsnip.messages import EventMessage, SummaryMessage, stream_key
from streamsnip.ward.history.archive import SentSummary
from streamsnip.ward.stream_state import SentEvent, StreamName
from streamsnip_connectors.client.decoding import MessageDecoder
from streamsnip_connectors.client.opening import HISTORY, newest_of, open_current
from streamsnip_connectors.kafka.lookup import Lookup
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.settings import KafkaSettings


class TopicArchive:
    """Its connections close with `cleanup`."""

    def __init__(self, settings: KafkaSettings, cleanup: ExitStack) -> None:
        self._decoder = MessageDecoder(settings.topics)
        # First, so that the lookups see every summary that is named here.
        with open_current(settings) or Reader(settings, [settings.topics.snippets], HISTORY) as reader:
            self._newest = newest_of(reader)
        self._summaries = cleanup.enter_context(closing(Lookup(settings, settings.topics.snippets)))
        self._events = cleanup.enter_context(closing(Lookup(settings, settings.topics.events, whole_spans=True)))

    def streams(self) -> Mapping[StreamName, float | None]:
        """The current topic names even those that have closed, for as long as the snippet topic holds them."""
        streams = {}
        for key, record in self._newest.items():
            source, _, channel = key.decode(errors="replace").partition("/")
            if source and channel:
                streams[unquote(source), channel] = record.timestamp / 1000 if record.value else None
        return streams

    def events(self, stream: StreamName, first: float) -> Iterator[SentEvent]:
        for record in self._events.forwards(stream_key(*stream), first):
            if isinstance(message := self._decoder.decode(record), EventMessage):
                yield SentEvent(message, record.timestamp / 1000)

    def summaries(
        self, stream: StreamName, first: float, last: float, backwards: bool = False
    ) -> Iterator[SentSummary]:
        read = self._summaries.backwards if backwards else self._summaries.forwards
        for record in read(stream_key(*stream), first, last):
            if isinstance(message := self._decoder.decode(record), SummaryMessage):
                yield SentSummary(message, record.timestamp / 1000)
