"""All the streams of one input partition.

`accept`, `tick` and `finish` do only what is cheap and has to be decided in input order: decoding, sessions, limits
and silence. The rest is queued by stream, and `take` hands it out as jobs. A batch's outputs and state belong in one
transaction with the offsets of the records accepted before it was taken.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from streamsnip.basics.durations import format_duration
from streamsnip.messages import CloseReason, stream_key
from streamsnip.stream.decoding import Decoder, Ending, PartlyRead, Piece, decode_chunk, decode_within_limits
from streamsnip.stream.faults import describe_fault
from streamsnip.stream.partition.batch import Batch, Job, Numbered, Step
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.presence import StreamPresence
from streamsnip.stream.partition.source import SourceStreams
from streamsnip.stream.records import Cause, Inbound, Kind, Outbound, Rejected, dead_letter
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.state import Changelog, Name, Part, stream_record
from streamsnip.stream.timeline.arrivals import OVERHEAD, Arrival
from streamsnip.stream.times import SECOND

_BATCH_BYTES = 8 * 2**20
_BATCH_SUMMARIES = 32
_REFUSED_SOURCES, _REFUSED_CHANNELS = 1000, 32  # Beyond these, refusals get no event.
_OVER = "its session is over: the source has begun a newer one, or was discharged"


@dataclass
class _Pending:
    steps: dict[StreamPresence, list[Step]] = field(default_factory=dict)
    outputs: list[Numbered] = field(default_factory=list)
    sources: dict[SourceStreams, None] = field(default_factory=dict)
    """Those whose sessions may have changed, in order."""
    tombstones: list[Outbound] = field(default_factory=list)
    nbytes: int = 0
    summaries: float = 0.0


class PartitionStreams:
    """Call its methods from one thread. They may run alongside a batch's jobs, but two batches' jobs may not."""

    def __init__(self, settings: StreamSettings, capacity: Capacity, decoder: Decoder = decode_chunk) -> None:
        self._settings = settings
        self._capacity = capacity
        self._decoder = decoder
        self._sources: dict[str, SourceStreams] = {}
        self._refused: dict[str, set[str]] = {}
        self._last_dead: Inbound | None = None
        self._pending = _Pending()
        self._turn = 0

    @property
    def pending(self) -> bool:
        pending = self._pending
        return bool(pending.steps or pending.outputs or pending.sources or pending.tombstones)

    @property
    def full(self) -> bool:
        """Whether a batch's worth of work is waiting."""
        return self._pending.nbytes >= _BATCH_BYTES or self._pending.summaries >= _BATCH_SUMMARIES

    def restore(self, records: Iterable[tuple[bytes | None, bytes | None]]) -> None:
        """Take up the partition's changelog, given as (key, value) in offset order."""
        changelog = Changelog.read(records)
        for (name, channel), stored in sorted(changelog.streams.items()):
            self._restore_stream(name, channel, stored)
        for name, stored in changelog.sources.items():
            source = self._source(name)
            try:
                source.sessions.restore(stored)
            except Exception:
                self._pending.sources[source] = None
            self._forget_if_empty(source)

    def accept(self, inbound: Inbound) -> list[Piece]:
        """Take in one record, and return the pieces that went to a stream, named as they are published."""
        self._pending.nbytes += OVERHEAD + len(inbound.value or b"")
        self._last_dead, routed = None, []
        try:
            parts = decode_within_limits(self._decoder, inbound, self._settings)
            if isinstance(parts, PartlyRead):
                self._dead_letter(inbound, *parts.refusal)
            for part in parts:
                if isinstance(part, Ending):
                    self._discharge(part, inbound.timestamp)
                else:
                    routed += self._take_in(Arrival(part, inbound))
        except Rejected as rejected:
            self._dead_letter(inbound, rejected.cause, rejected.detail)
        except Exception as error:
            self._dead_letter(inbound, Cause.FAULT, describe_fault(error))
        return routed

    def emit(self, output: Outbound) -> None:
        """Publish this with the next batch, after all that comes of the records accepted so far."""
        self._turn += 1
        self._pending.outputs.append((self._turn, output))

    def names(self) -> set[tuple[str, str]]:
        """The source and channel of each stream."""
        return {(name, channel) for name, source in self._sources.items() for channel in source.streams}

    def close_moved(self, name: str, channel: str) -> None:
        """Forget a stream, if it is here, because it now arrives in another partition."""
        if (source := self._sources.get(name)) and channel in source.streams:
            self._remove(source.streams[channel], "moved")
            self._forget_if_empty(source)

    def tick(self, now: float) -> None:
        """Notice silence. `now` is the wall time in seconds; give it only while caught up with the input."""
        for _, source in sorted(self._sources.items()):
            for presence in source.in_order():
                self._tick_stream(presence, now)
            self._forget_if_empty(source, now)

    def finish(self) -> None:
        """Stop waiting for overdue chunks, since the input has ended for good."""
        for _, source in sorted(self._sources.items()):
            self._refuse_held(source)
            for presence in source.in_order():
                self._queue(presence, presence.stream.flush)

    def take(self) -> Batch:
        pending, self._pending = self._pending, _Pending()
        jobs = [Job(presence.stream, steps, presence.snapshot()) for presence, steps in pending.steps.items()]
        sessions = [record for source in pending.sources for record in source.sessions.changed_state()]
        return Batch(jobs, pending.outputs, pending.tombstones + sessions)

    def close(self) -> None:
        """Give the partition's share of the capacity back. The object is of no use afterwards."""
        for source in self._sources.values():
            for presence in source.streams.values():
                presence.leave()
        self._sources, self._pending = {}, _Pending()

    def _take_in(self, arrival: Arrival) -> list[Piece]:
        piece, sent = arrival.piece, arrival.inbound.timestamp
        if source := self._sources.get(piece.source):
            presence = source.streams.get(piece.channel)
            if not (presence and source.sessions.is_current(piece)) or presence.expired_before(piece, sent):
                for expired in [each for each in source.in_order() if each.expired_before(piece, sent)]:
                    self._remove(expired, "expired")
                self._forget_if_empty(source, sent / 1000)
        source, routed = self._source(piece.source), []
        try:
            for admitted in self._follow_sessions(source, arrival):
                try:
                    routed.append(self._route(source, admitted))
                except Rejected as rejected:
                    self._dead_letter(admitted.inbound, rejected.cause, rejected.detail)
        finally:
            self._forget_if_empty(source)
        return routed

    def _follow_sessions(self, source: SourceStreams, arrival: Arrival) -> list[Arrival]:
        """Apply the rule of sessions, and return the chunks that can be used now."""
        sessions, piece = source.sessions, arrival.piece
        if sessions.exposes(piece):
            self._conceal(source, piece)
        current = sessions.is_current(piece)
        closed = not current and sessions.is_closed(piece)
        if closed and sessions.is_late(piece, source.newest, self._settings.reorder):
            self._dead_letter(arrival.inbound, Cause.CLOSED_SESSION, _OVER)
            return []
        if sessions.opposes(piece):
            self._refuse_held(source)
        if current:
            return [arrival]
        self._pending.sources[source] = None
        if closed and sessions.discharge_sent is None and not sessions.hold(arrival, self._settings.reorder):
            return []
        arrivals = sessions.take_held() or [arrival]
        sessions.begin(arrivals[0].piece, source.leap_to(arrivals[0]))
        for presence in source.in_order():
            self._remove(presence, "new_session")
        return arrivals

    def _conceal(self, source: SourceStreams, piece: Piece) -> None:
        """State that was stored while patients' references were published keeps its windows."""
        source.sessions.conceal()
        self._pending.sources[source] = None
        for presence in source.in_order():
            if presence.last.session == piece.session:
                presence.last.session = source.sessions.published
            self._queue(presence, partial(presence.stream.rename_session, piece.session, source.sessions.published))

    def _discharge(self, ending: Ending, sent: int) -> None:
        source = self._sources.get(ending.source)
        if source is None or (ending.session is not None and not source.sessions.is_called(ending.session)):
            return
        self._refuse_held(source)
        if source.streams:
            source.sessions.discharge(source.newest, max(sent, source.last_sent))
            self._pending.sources[source] = None
            for presence in source.in_order():
                self._remove(presence, "discharged")

    def _route(self, source: SourceStreams, arrival: Arrival) -> Piece:
        piece = arrival.piece = source.as_published(arrival.piece)
        presence = source.streams.get(piece.channel) or self._new_stream(piece.source, piece.channel)
        was_silent = presence.last.silent_since is not None
        try:
            presence.hear(piece, arrival.inbound.timestamp)
        except Rejected as refusal:
            self._refuse_stream(presence, piece, refusal)
            raise
        if self._refused:
            self._readmit(piece)
        source.streams[piece.channel] = presence
        if was_silent:
            self._queue(presence, partial(presence.stream.resume, piece.session, piece.start))
        self._queue(presence, partial(presence.stream.receive, arrival), arrival)
        settings = presence.settings
        self._pending.nbytes += piece.values.nbytes
        self._pending.summaries += (piece.end - piece.start) / SECOND / max(settings.every, settings.length)
        return piece

    def _refuse_stream(self, presence: StreamPresence, piece: Piece, refusal: Rejected) -> None:
        if presence.live and piece.rate == presence.last.rate:
            # Streams that began together could otherwise each hold a part of what the others need to grow.
            self._queue(presence, presence.stream.rest)
            presence.rest()
        if piece.source in self._refused or len(self._refused) < _REFUSED_SOURCES:
            told = self._refused.setdefault(piece.source, set())
            if piece.channel not in told and len(told) < _REFUSED_CHANNELS:
                told.add(piece.channel)
                detail = f"its chunks are being dead-lettered: {refusal.detail}"
                self.emit(presence.stream.publisher.event("refused", piece.session, piece.start, detail))

    def _readmit(self, piece: Piece) -> None:
        if told := self._refused.get(piece.source):
            told.discard(piece.channel)
            if not told:
                del self._refused[piece.source]

    def _tick_stream(self, presence: StreamPresence, now: float) -> None:
        last = presence.last
        if last.silent_since is not None:
            if now - last.silent_since > presence.expire_after:
                self._remove(presence, "expired")
            else:
                presence.rest()
        elif presence.ticked is None:
            presence.ticked = now
        elif now - presence.ticked >= presence.silent_after:
            last.silent_since = presence.ticked
            detail = f"no chunk has come for {format_duration(presence.silent_after)}; the last summary is stale"
            self._queue(presence, partial(presence.stream.fall_silent, last.session, detail))
            presence.rest()

    def _restore_stream(self, name: str, channel: str, stored: dict[Name, bytes]) -> None:
        presence = self._new_stream(name, channel)
        try:
            presence.restore(presence.stream.restore(stored))
        except Exception as error:
            self._pending.tombstones += [stream_record(name, channel, part, None) for part in stored]
            if all(part is Part.CACHE for part, _ in stored):
                return
            detail = f"the window was lost, since its stored state is damaged: {describe_fault(error)}"
            self.emit(presence.stream.publisher.event("fault", None, 0, detail))
            self.emit(Outbound(Kind.CURRENT, stream_key(name, channel), None))
            return
        self._source(name).streams[channel] = presence
        presence.rest()
        if presence.last.silent_since is None:
            with suppress(Rejected):  # It stays at rest, and its next chunk asks again.
                presence.go_live(presence.last.rate, presence.last.received)

    def _source(self, name: str) -> SourceStreams:
        if name not in self._sources:
            self._sources[name] = SourceStreams(name, self._settings)
        return self._sources[name]

    def _new_stream(self, name: str, channel: str) -> StreamPresence:
        return StreamPresence(name, channel, self._settings.for_channel(channel), self._capacity)

    def _remove(self, presence: StreamPresence, reason: CloseReason) -> None:
        del self._sources[presence.source].streams[presence.channel]
        self._queue(presence, partial(presence.stream.close, reason))
        presence.leave()

    def _forget_if_empty(self, source: SourceStreams, now: float = 0.0) -> None:
        """A discharged source is remembered for `expire_after`, so that its late chunks open no window."""
        sent = source.sessions.discharge_sent
        if source.streams or (sent is not None and now - sent / 1000 <= self._settings.expire_after):
            return
        self._refuse_held(source)
        source.sessions.forget()
        self._pending.sources[source] = None
        del self._sources[source.name]

    def _refuse_held(self, source: SourceStreams) -> None:
        for arrival in source.sessions.take_held():
            self._pending.sources[source] = None
            self._dead_letter(arrival.inbound, Cause.CLOSED_SESSION, _OVER)

    def _dead_letter(self, inbound: Inbound, cause: Cause, detail: str) -> None:
        """Once for a record, however many of its pieces are refused."""
        if inbound != self._last_dead:
            self._last_dead = inbound
            self.emit(dead_letter(inbound, cause, detail))

    def _queue(
        self, presence: StreamPresence, action: Callable[[], Iterator[Outbound]], arrival: Arrival | None = None
    ) -> None:
        self._turn += 1
        self._pending.steps.setdefault(presence, []).append(Step(self._turn, action, arrival))
