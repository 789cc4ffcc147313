"""One stream: its timeline, its analysis and its changelog records. Only one job at a time works on it."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from pydantic import BaseModel

from streamsnip.basics.durations import format_duration
from streamsnip.messages import CloseReason
from streamsnip.stream.analysis.publishing import Publisher
from streamsnip.stream.analysis.schedule import Schedule
from streamsnip.stream.analysis.window_analysis import Analysis
from streamsnip.stream.faults import describe_fault
from streamsnip.stream.partition.stored_stream import StoredStream
from streamsnip.stream.records import Cause, Outbound, dead_letter
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.state import Count, Micros, Name, Part, blob_of, pack, stream_record, unpack
from streamsnip.stream.timeline.arrivals import Arrival
from streamsnip.stream.timeline.outcomes import Closed, Dropped, Grew, Opened, Outcomes, Spanned
from streamsnip.stream.timeline.placing import Timeline
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import SECOND, to_datetime

CURSOR: Name = (Part.CURSOR, 0)

_WHY_CLOSED: dict[CloseReason, str] = {
    "new_session": "the source has a new session",
    "new_rate": "the rate changed",
    "new_unit": "the unit changed",
    "gap": "the stream went on after a long gap",
    "clock_jump": "the stream's clock jumped back",
    "expired": "the stream was silent for longer than expire_after",
    "discharged": "the session was ended by a discharge",
    "moved": "the stream now arrives in another partition",
    "fault": "of a fault in streamsnip",
}


class _Cursor(BaseModel):
    """The facts of the cursor record. Each dictionary is checked by what it restores."""

    presence: dict[str, Any]
    timeline: tuple[Count, Count, Count]
    ahead: list[Count]
    strays: list[tuple[Count, Micros]]
    history: dict[str, Any] | None
    analysis: dict[str, Any] | None


class Stream:
    def __init__(self, source: str, channel: str, settings: ChannelSettings) -> None:
        self.publisher = Publisher(source, channel)
        self.resting_bytes = 0
        """What the stream takes when it is silent, as of its last job."""
        self._settings = settings
        self._timeline = Timeline(settings)
        self._analysis: Analysis | None = None
        self._arrivals = 0
        self._stored = StoredStream()

    @property
    def cold(self) -> bool:
        analysis = self._analysis
        return analysis is not None and analysis.cold

    @property
    def schedule(self) -> Schedule | None:
        return self._analysis.schedule if self._analysis else None

    def receive(self, arrival: Arrival) -> Iterator[Outbound]:
        self._arrivals = arrival.number = self._arrivals + 1
        return self._act_on(self._timeline.offer(arrival), arrival.inbound.timestamp)

    def flush(self) -> Iterator[Outbound]:
        return self._act_on(self._timeline.flush())

    def close(self, reason: CloseReason) -> Iterator[Outbound]:
        return self._act_on(self._timeline.close(reason))

    def rest(self) -> Iterator[Outbound]:
        """Free all that the samples can bring back."""
        if self._analysis:
            self._analysis.rest()
        yield from ()

    def rename_session(self, old: str | None, new: str | None) -> Iterator[Outbound]:
        """Publish the same stay under another name."""
        for holder in (self._timeline.window, *(arrival.piece for arrival in self._held)):
            if holder and holder.session == old:
                holder.session = new
        self._stored.rewrite_held()
        yield from ()

    def fall_silent(self, session: str | None, detail: str) -> Iterator[Outbound]:
        yield from self.rest()
        yield self.publisher.event("silent", session, self._timeline.frontier, detail)

    def resume(self, session: str | None, time: int) -> Iterator[Outbound]:
        yield self.publisher.event("resumed", session, time, "chunks are arriving again")

    def start_afresh(self, error: Exception, arrival: Arrival | None) -> Iterator[Outbound]:
        """After a fault, trust nothing that the stream holds."""
        timeline, self._timeline, self._analysis = self._timeline, Timeline(self._settings), None
        fault = describe_fault(error)
        for held in dict.fromkeys([*timeline.ahead, *timeline.strays, *([arrival] if arrival else [])]):
            yield dead_letter(held.inbound, Cause.FAULT, fault)
        if window := timeline.window:
            yield self.publisher.event("fault", window.session, window.end, f"the window was lost after {fault}")
            yield self._closed(window, "fault")

    def changed_state(self, presence: Mapping[str, Any] | None) -> list[Outbound]:
        """The records that bring the changelog up to date. With no `presence`, the stream is gone."""
        stored, window = self._stored, self._timeline.window
        changes = dict(
            chain(
                stored.blocks(window),
                stored.held(self._held),
                stored.blobs(Part.EXEMPLAR, self._analysis.exemplars if self._analysis else {}),
                stored.blobs(Part.CACHE, self._analysis.cache if self._analysis else {}),
            )
        )
        changes[CURSOR] = None if presence is None else self._cursor(presence)
        self._weigh()
        return [stream_record(self.publisher.source, self.publisher.channel, *change) for change in changes.items()]

    def restore(self, records: Mapping[Name, bytes]) -> dict[str, Any]:
        """Take up the stream's changelog records, and return the presence that was stored with them."""
        stored, tail = unpack(records[CURSOR])
        facts = _Cursor.model_validate(stored)
        timeline, publisher = self._timeline, self.publisher

        def held(number: int) -> Arrival:
            piece, original = records[Part.HELD, number], records[Part.ORIGINAL, number]
            return Arrival.restore(publisher.source, publisher.channel, number, piece, original)

        self._arrivals, timeline.last_span, timeline.exact_joins = facts.timeline
        timeline.ahead = [held(number) for number in facts.ahead]
        for number, frontier in facts.strays:
            timeline.strays.append(held(number))
            timeline.strays[-1].frontier = frontier
        blobs = {
            wanted: {number: blob_of(value) for (part, number), value in records.items() if part is wanted}
            for wanted in (Part.EXEMPLAR, Part.CACHE)
        }
        if facts.history:
            blocks = {number: value for (part, number), value in records.items() if part is Part.BLOCK}
            timeline.window = WindowSamples.restore(facts.history, tail, blocks)
            self._analysis = Analysis(publisher, timeline.window, self._settings.at_rate(timeline.window.rate))
            self._analysis.restore(facts.analysis or {}, blobs[Part.EXEMPLAR], blobs[Part.CACHE])
        self._stored = StoredStream(timeline.window, self._held, blobs)
        self._weigh()
        return facts.presence

    def _cursor(self, presence: Mapping[str, Any]) -> bytes:
        timeline = self._timeline
        window, tail = timeline.window.snapshot() if timeline.window else (None, b"")
        facts = {
            "presence": presence,
            "timeline": [self._arrivals, timeline.last_span, timeline.exact_joins],
            "ahead": [arrival.number for arrival in timeline.ahead],
            "strays": [[arrival.number, arrival.frontier] for arrival in timeline.strays],
            "history": window,
            "analysis": self._analysis and self._analysis.snapshot(),
        }
        return pack(facts, tail)

    @property
    def _held(self) -> list[Arrival]:
        return self._timeline.ahead + self._timeline.strays

    def _weigh(self) -> None:
        window, cache = self._timeline.window, self._analysis.cache if self._analysis else {}
        held = sum(arrival.nbytes for arrival in self._held)
        self.resting_bytes = (window.nbytes if window else 0) + held + sum(map(len, cache.values()))

    def _act_on(self, outcomes: Outcomes, sent: int = 0) -> Iterator[Outbound]:
        for outcome in outcomes:
            match outcome:
                case Grew() if self._analysis:
                    yield from self._analysis.advance(outcome.filler, sent or outcome.arrival.inbound.timestamp)
                case Opened(window):
                    self._analysis = Analysis(self.publisher, window, self._settings.at_rate(window.rate))
                case Spanned(window, start, end):
                    detail = f"the window spans a gap of {format_duration((end - start) / SECOND)}"
                    yield self.publisher.event("gap", window.session, start, detail, until=to_datetime(end))
                case Closed(window, reason):
                    self._analysis = None
                    yield self._closed(window, reason)
                case Dropped(arrival, cause, detail):
                    yield dead_letter(arrival.inbound, cause, detail)

    def _closed(self, window: WindowSamples, reason: CloseReason) -> Outbound:
        detail = f"the window was closed because {_WHY_CLOSED[reason]}"
        return self.publisher.event("window_closed", window.session, window.end, detail, reason=reason)
