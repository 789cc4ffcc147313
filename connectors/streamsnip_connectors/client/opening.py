"""How things stand when a feed opens, and the hand-over to what comes next.

The feed's reader begins a little before the end of the snippet topic and never skips. The topic of current summaries
only adds the streams that are not heard in that stretch: the slow and the silent ones. So no summary is missed. One
can be doubled only where its transaction shows in the current topic first, and `repeats` tells that one.
"""

import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from datetime import timedelta

from kafka.errors import AuthorizationError

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.ward.staleness import SAME_SENDING
from streamsnip_connectors.client.decoding import MessageDecoder
from streamsnip_connectors.kafka.connection import KafkaRefused
from streamsnip_connectors.kafka.lookup import Lookup
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import KafkaSettings, Topics

log = logging.getLogger("streamsnip_connectors.client")

HISTORY = timedelta(minutes=10)
"""How much of the snippet topic is read where the daemon keeps no current summaries."""
OVERLAP = timedelta(minutes=2)
"""How much is read where it does: more than a transaction lasts, and enough to learn a stream's pace."""
EVENT_HISTORY = timedelta(hours=1)
KEPT_SUMMARIES = 4
"""Enough for `Freshness` to learn a stream's pace."""
KEPT_EVENTS = 100

_LONGEST_SPLIT = 86_400.0
"""A stream that lost its current summary longer ago is not asked why."""

Newest = Mapping[bytes, Record]
"""The last record of each key. In the current topic, one with no value says that the stream has no summary now."""


def open_current(settings: KafkaSettings) -> Reader | None:
    """A reader of all current summaries; None where the daemon is too old to keep them, or has kept none yet."""
    try:
        reader = Reader(settings, [settings.topics.current], "beginning", wait=True)
    except KafkaRefused as error:
        if not isinstance(error.__cause__, AuthorizationError):
            raise
        log.warning("%s; so slow and silent streams may be left out", error)
        return None
    if reader.caught_up:
        reader.close()
        return None
    return reader


def newest_of(reader: Reader) -> Newest:
    """Reads to the end. A key has records in two partitions once partitions have been added."""
    newest: dict[bytes, Record] = {}
    for record in reader.backlog():
        known = newest.get(key := record.key or b"", record)
        if known.partition == record.partition or known.timestamp <= record.timestamp:
            newest[key] = record
    return newest


def old_interruptions(settings: KafkaSettings, current: Newest) -> Iterator[Record]:
    """The events that say why streams went quiet before the stretch of events that a feed reads."""
    now, span = time.time(), EVENT_HISTORY.total_seconds()
    quiet = {
        key: record
        for key, record in current.items()
        if span - SAME_SENDING < (age := now - record.timestamp / 1000) and (record.value or age < _LONGEST_SPLIT)
    }
    if not quiet:
        return
    decoder = MessageDecoder(settings.topics)
    with closing(Lookup(settings, settings.topics.events)) as lookup:
        for key, last in quiet.items():
            sent = last.timestamp / 1000
            first, until = (sent, sent + span) if last.value else (sent - SAME_SENDING, sent + SAME_SENDING)
            for record in lookup.forwards(key, first, until):
                event = decoder.decode(record)
                if isinstance(event, EventMessage) and event.kind == ("silent" if last.value else "split"):
                    yield record
                    break


class Opening:
    """Thins what a feed reads first to each stream's last summaries and events. Only what is kept gets decoded."""

    def __init__(self, topics: Topics, current: Newest, old_events: Iterable[Record] = ()) -> None:
        self._topics, self._current, self._old_events = topics, current, list(old_events)
        self._kept: dict[tuple[str, bytes | None], deque[Record]] = {}
        self._handed_over: dict[bytes | None, int] = {}

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            most = KEPT_SUMMARIES if record.topic == self._topics.snippets else KEPT_EVENTS
            self._kept.setdefault((record.topic, record.key), deque(maxlen=most)).append(record)

    def take(self) -> list[Record]:
        kept, current, self._kept, self._current = self._kept, self._current, {}, {}
        for key, record in current.items():
            heard = kept.get((self._topics.snippets, key))
            if record.value and not heard:
                kept[record.topic, key] = deque([record])
                self._handed_over[key] = record.timestamp
            elif heard and not record.value:  # The window has closed, and the patient may have gone.
                kept[self._topics.snippets, key] = deque(each for each in heard if each.timestamp > record.timestamp)
        records = [*self._old_events, *(record for own in kept.values() for record in own)]
        return list({(record.topic, record.partition, record.offset): record for record in records}.values())

    def repeats(self, record: Record, message: SummaryMessage | EventMessage, given: SummaryMessage) -> bool:
        """Whether the summary is, or comes before, the one that was `given` from the current topic."""
        if not isinstance(message, SummaryMessage) or record.key not in self._handed_over:
            return False
        with_it = record.timestamp <= self._handed_over[record.key] + SAME_SENDING * 1000
        same_window = (message.session, message.window.opened) == (given.session, given.window.opened)
        if with_it and same_window and message.window.end <= given.window.end:
            return True
        del self._handed_over[record.key]
        return False
