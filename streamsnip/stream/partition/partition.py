"""All the streams of one input partition.

`accept`, `tick` and `finish` do only what is cheap and has to be decided in input order: decoding, sessions, limits
and silence. The rest is queued by stream, and `take` hands it out as jobs. A batch's outputs and state belong in one
transaction with the offsets of the records accepted before it was taken.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial

from streamsnip.basics.durations import format_duration
from streamsnip.messages import CloseReason, stream_key
from streamsnip.stream.analysis.publishing import Publisher
from streamsnip.stream.decoding import Decoder, PartlyRead, Piece, decode_chunk, decode_within_limits
from streamsnip.stream.faults import describe_fault
from streamsnip.stream.partition.batch import Batch, Job, Numbered, Step
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.presence import LastHeard, StreamPresence
from streamsnip.stream.partition.sessions import Sessions
from streamsnip.stream.partition.stream import Stream
from streamsnip.stream.records import Cause, Inbound, Kind, Outbound, Rejected, dead_letter
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.state import Changelog, Name, source_record, stream_record
from streamsnip.stream.timeline.arrivals import OVERHEAD, Arrival
from streamsnip.stream.times import SECOND

_BATCH_BYTES = 8 * 2**20
_BATCH_SUMMARIES = 32
_REFUSALS_REMEMBERED = 1000


@dataclass
class _Source:
    sessions: Sessions = field(default_factory=Sessions)
    streams: dict[str, StreamPresence] = field(default_factory=dict)


@dataclass
class _Pending:
    steps: dict[StreamPresence, list[Step]] = field(default_factory=dict)
    outputs: list[Numbered] = field(default_factory=list)
    sessions: dict[str, bytes | None] = field(default_factory=dict)
    tombstones: list[Outbound] = field(default_factory=list)
    nbytes: int = 0
    summaries: float = 0.0


class PartitionStreams:
    """Call its methods from one thread. They may run alongside a batch's jobs, but two batches' jobs may not."""

    def __init__(self, settings: StreamSettings, capacity: Capacity, decoder: Decoder = decode_chunk) -> None:
        self._settings = settings
        self._capacity = capacity
        self._decoder = decoder
        self._sources: dict[str, _Source] = {}
        self._refused: set[tuple[str, str]] = set()
        self._pending = _Pending()
        self._turn = 0

    @property
    def pending(self) -> bool:
        pending = self._pending
        return bool(pending.steps or pending.outputs or pending.sessions or pending.tombstones)

    @property
    def full(self) -> bool:
        """Whether a batch's worth of work is waiting."""
        return self._pending.nbytes >= _BATCH_BYTES or self._pending.summaries >= _BATCH_SUMMARIES

    def restore(self, records: Iterable[tuple[bytes | None, bytes | None]]) -> None:
        """Take up the partition's changelog, given as (key, value) in offset order."""
        changelog = Changelog.read(records)
        for (name, channel), stored in changelog.streams.items():
            self._restore_stream(name, channel, stored)
        for name, value in changelog.sources.items():
            try:
                self._sources[name].sessions = Sessions.restore(value)
            except (KeyError, TypeError, ValueError):
                self._pending.sessions[name] = None

    def accept(self, inbound: Inbound) -> list[Piece]:
        """Take in one record, and return the pieces that went to a stream, named as they are published."""
        self._pending.nbytes += OVERHEAD + len(inbound.value or b"")
        refusal, routed = None, []
        try:
            pieces = decode_within_limits(self._decoder, inbound, self._settings)
            if isinstance(pieces, PartlyRead):
                refusal = pieces.refusal
            for piece in pieces:
                try:
                    self._route(piece, inbound)
                    routed.append(piece)
                except Rejected as rejected:
                    refusal = refusal or (rejected.cause, rejected.detail)
        except Rejected as rejected:
            refusal = rejected.cause, rejected.detail
        except Exception as error:
            refusal = Cause.FAULT, describe_fault(error)
        if refusal:
            self.emit(dead_letter(inbound, *refusal))
        return routed

    def emit(self, output: Outbound) -> None:
        """Publish this with the next batch, after all that comes of the records accepted so far."""
        self._turn += 1
        self._pending.outputs.append((self._turn, output))

    def names(self) -> set[tuple[str, str]]:
        """The source and channel of each stream."""
        return {(name, channel) for name, source in self._sources.items() for channel in source.streams}

    def close_moved(self, source: str, channel: str) -> None:
        """Forget a stream, if it is here, because it now arrives in another partition."""
        if source in self._sources and (presence := self._sources[source].streams.get(channel)):
            self._remove(presence, "moved")
            self._forget_if_empty(source)

    def tick(self, now: float) -> None:
        """Notice silence. `now` is the wall time in seconds; give it only while caught up with the input."""
        for presence in self._streams():
            last = presence.last
            if last.silent_since is not None:
                if now - last.silent_since > presence.expire_after:
                    self._remove(presence, "expired")
                    self._forget_if_empty(presence.stream.publisher.source)
                else:
                    presence.rest()
            elif presence.ticked is None:
                presence.ticked = now
            elif now - presence.ticked >= presence.silent_after:
                last.silent_since = presence.ticked
                detail = f"no chunk has come for {format_duration(presence.silent_after)}; the last summary is stale"
                self._queue(presence, partial(presence.stream.fall_silent, last.session, detail))
                presence.rest()

    def finish(self) -> None:
        """Stop waiting for overdue chunks, since the input has ended for good."""
        for presence in self._streams():
            self._queue(presence, presence.stream.flush)

    def take(self) -> Batch:
        pending, self._pending = self._pending, _Pending()
        jobs = [
            Job(presence.stream, steps, None if presence.gone else asdict(presence.last))
            for presence, steps in pending.steps.items()
        ]
        state = pending.tombstones + [source_record(*change) for change in pending.sessions.items()]
        return Batch(jobs, pending.outputs, state)

    def close(self) -> None:
        """Give the partition's share of the capacity back. The object is of no use afterwards."""
        for presence in self._streams():
            presence.leave()
        self._sources, self._pending = {}, _Pending()

    def _route(self, piece: Piece, inbound: Inbound) -> None:
        source = self._sources.get(piece.source)
        presence = source.streams.get(piece.channel) if source else None
        same_session = source and piece.session in (None, source.sessions.current)
        if not (presence and same_session) or presence.expired_before(piece, inbound.timestamp):
            presence = self._admit(piece, inbound)
        elif not presence.live or piece.rate != presence.last.rate:
            self._reserve(presence, piece)

        last, settings = presence.last, presence.settings
        if last.silent_since is not None:
            self._queue(presence, partial(presence.stream.resume, piece.session, piece.start))
        presence.last = LastHeard(piece.rate, piece.session, piece.start, piece.end, inbound.timestamp)
        presence.ticked = None
        arrival = Arrival(piece, inbound)
        self._queue(presence, partial(presence.stream.receive, arrival), arrival)
        self._pending.nbytes += piece.values.nbytes
        self._pending.summaries += (piece.end - piece.start) / SECOND / max(settings.every, settings.length)

    def _admit(self, piece: Piece, inbound: Inbound) -> StreamPresence:
        """Route the first piece of a stream or of a session."""
        if old := self._sources.get(piece.source):
            for _, presence in sorted(old.streams.items()):
                if presence.expired_before(piece, inbound.timestamp):
                    self._remove(presence, "expired")
            self._forget_if_empty(piece.source)
        source = self._sources.setdefault(piece.source, _Source())
        try:
            if piece.session not in (None, source.sessions.current):
                source.sessions.enter(piece)
                self._pending.sessions[piece.source] = source.sessions.packed()
                for _, presence in sorted(source.streams.items()):
                    self._remove(presence, "new_session")
            presence = source.streams.get(piece.channel) or self._new_stream(piece.source, piece.channel)
            self._reserve(presence, piece)
            source.streams[piece.channel] = presence
            return presence
        finally:
            self._forget_if_empty(piece.source)

    def _reserve(self, presence: StreamPresence, piece: Piece) -> None:
        name = (piece.source, piece.channel)
        try:
            presence.go_live(piece.rate)
        except Rejected as refusal:
            if name not in self._refused and len(self._refused) < _REFUSALS_REMEMBERED:
                self._refused.add(name)
                detail = f"its chunks are being dead-lettered: {refusal.detail}"
                self.emit(presence.stream.publisher.event("refused", piece.session, piece.start, detail))
            raise
        self._refused.discard(name)

    def _restore_stream(self, name: str, channel: str, stored: dict[Name, bytes]) -> None:
        presence = self._new_stream(name, channel)
        try:
            presence.last = LastHeard(**presence.stream.restore(stored))
        except Exception as error:
            self._pending.tombstones += [stream_record(name, channel, part, None) for part in stored]
            detail = f"the window was lost, since its stored state is damaged: {describe_fault(error)}"
            self.emit(Publisher(name, channel).event("fault", None, 0, detail))
            self.emit(Outbound(Kind.CURRENT, stream_key(name, channel), None))
            return
        self._sources.setdefault(name, _Source()).streams[channel] = presence
        presence.rest()
        if presence.last.silent_since is None:
            with suppress(Rejected):  # It stays at rest, and its next chunk asks again.
                presence.go_live(presence.last.rate)

    def _new_stream(self, name: str, channel: str) -> StreamPresence:
        settings = self._settings.for_channel(channel)
        return StreamPresence(Stream(name, channel, settings), settings, self._capacity)

    def _remove(self, presence: StreamPresence, reason: CloseReason) -> None:
        publisher = presence.stream.publisher
        del self._sources[publisher.source].streams[publisher.channel]
        self._queue(presence, partial(presence.stream.close, reason))
        presence.leave()

    def _forget_if_empty(self, name: str) -> None:
        source = self._sources[name]
        if not source.streams:
            del self._sources[name]
            if source.sessions.current is not None:
                self._pending.sessions[name] = None

    def _streams(self) -> list[StreamPresence]:
        """In an order that a restart does not change."""
        return [
            presence for _, source in sorted(self._sources.items()) for _, presence in sorted(source.streams.items())
        ]

    def _queue(
        self, presence: StreamPresence, action: Callable[[], Iterator[Outbound]], arrival: Arrival | None = None
    ) -> None:
        self._turn += 1
        self._pending.steps.setdefault(presence, []).append(Step(self._turn, action, arrival))
