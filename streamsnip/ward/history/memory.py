"""An archive in memory, for when there is no broker."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.ward.history.archive import SentSummary
from streamsnip.ward.history.reading import SHIFT, read_history
from streamsnip.ward.history.results import BedHistory
from streamsnip.ward.history.windows import When
from streamsnip.ward.stream_state import SentEvent, StreamName, StreamState


class _Packed(NamedTuple):
    sent_at: float
    is_summary: bool
    value: bytes


@dataclass
class _Kept:
    state: StreamState
    packed: deque[_Packed] = field(default_factory=deque)
    size: int = 0
    last_packed: SentSummary | None = None
    newest: SentSummary | None = None


class KeptMessages:
    """Keeps events, and only the summaries that a history needs. Past `most_bytes`, each stream loses its oldest.

    Any thread may add or read.
    """

    def __init__(self, most_bytes: int = 128 << 20, clock: Callable[[], float] = time.time) -> None:
        self._most_bytes, self._clock = most_bytes, clock
        self._streams: dict[StreamName, _Kept] = {}
        self._lock = threading.Lock()

    def add(self, message: SummaryMessage | EventMessage, sent_at: float | None = None) -> None:
        sent_at = self._clock() if sent_at is None else sent_at
        stream = message.source, message.channel
        with self._lock:
            kept = self._streams.setdefault(stream, _Kept(StreamState(*stream)))
            kept.state = kept.state.after(message, sent_at)
            if isinstance(message, EventMessage):
                self._pack(kept, message, sent_at)
                return
            anchor, previous, kept.newest = kept.last_packed, kept.newest, SentSummary(message, sent_at)
            if previous and not (anchor and anchor.window == kept.newest.window and kept.newest.start <= anchor.end):
                self._pack(kept, *previous)
                kept.last_packed = previous

    def history(
        self, source: str, since: When | str = SHIFT, until: When | str | None = None, channels: Collection[str] = ()
    ) -> BedHistory:
        return read_history(self, source, since, until, channels, self._clock())

    def streams(self) -> Mapping[StreamName, float | None]:
        with self._lock:
            return {
                stream: kept.newest.sent_at if kept.state.status(0).condition != "ended" else None
                for stream, kept in self._streams.items()
                if kept.newest
            }

    def events(self, stream: StreamName, first: float) -> Iterator[SentEvent]:
        for sent_at, is_summary, value in self._copy(stream)[0]:
            if not is_summary and sent_at >= first:
                yield SentEvent(EventMessage.model_validate_json(value), sent_at)

    def summaries(
        self, stream: StreamName, first: float, last: float, backwards: bool = False
    ) -> Iterator[SentSummary]:
        packed, newest = self._copy(stream)
        held: list[_Packed | SentSummary] = [*(each for each in packed if each.is_summary), *filter(None, [newest])]
        for each in reversed(held) if backwards else held:
            if first <= each.sent_at <= last:
                message = SummaryMessage.model_validate_json(each.value) if isinstance(each, _Packed) else each.message
                yield SentSummary(message, each.sent_at)

    def _copy(self, stream: StreamName) -> tuple[list[_Packed], SentSummary | None]:
        with self._lock:
            return list(self._streams[stream].packed), self._streams[stream].newest

    def _pack(self, kept: _Kept, message: SummaryMessage | EventMessage, sent_at: float) -> None:
        kept.packed.append(_Packed(sent_at, isinstance(message, SummaryMessage), message.to_bytes()))
        kept.size += len(kept.packed[-1].value)
        while kept.size > self._most_bytes / len(self._streams):
            kept.size -= len(kept.packed.popleft().value)
