"""How one stream stands, from its summaries and events. Every reader and view takes its answer from here.

The two topics are read independently, so nothing below depends on whether a summary or an event arrived first.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.ward.staleness import ENDING_KINDS, Freshness, ends, follows_the_clock

EVENTS_KEPT = 30

StreamName = tuple[str, str]
"""A source and a channel."""
Condition = Literal["live", "waiting", "late", "silent", "stopped", "ended", "unsound"]

_CONDITIONS: dict[str, Condition] = {
    "silent": "silent",
    "window_closed": "ended",
    "split": "unsound",
    "unusable_settings": "stopped",
    "refused": "stopped",
    "fault": "stopped",
}
_PATIENT_LEFT = ("new_session", "discharged")


class SentEvent(NamedTuple):
    message: EventMessage
    sent_at: float


class Status(NamedTuple):
    condition: Condition
    since: float | None = None
    """By the wall clock, in Unix seconds. A silence counts from the last sample, not from when it was noticed."""
    event: EventMessage | None = None
    """The event that says so. Being live, late or waiting takes none."""


@dataclass(frozen=True)
class StreamState:
    """Each message gives a new, unchanging state, which any thread may read."""

    source: str
    channel: str
    last_summary: SummaryMessage | None = None
    """Whoever it is of. Show `summary`."""
    freshness: Freshness | None = None
    events: tuple[SentEvent, ...] = ()

    def after(self, message: SummaryMessage | EventMessage, sent_at: float) -> StreamState:
        """`sent_at` is when the daemon published the message, in Unix seconds."""
        if isinstance(message, EventMessage):
            others = [known for known in self.events if known.message.id != message.id]
            return replace(self, events=(*others, SentEvent(message, sent_at))[-EVENTS_KEPT:])
        earlier = self.freshness if self.is_continued_by(message) else None
        return replace(self, last_summary=message, freshness=Freshness.of(message, sent_at, earlier))

    def status(self, now: float) -> Status:
        if event := self._interruption:
            return Status(_CONDITIONS[event.message.kind], self._began(event), event.message)
        if not self.freshness:
            return Status("waiting")
        return Status("late", self.freshness.stale_at) if now > self.freshness.stale_at else Status("live")

    @property
    def summary(self) -> SummaryMessage | None:
        """The newest summary, unless its patient has left the bed."""
        left = any(event.message.reason in _PATIENT_LEFT and self._follows(event) for event in self.events)
        return None if left else self.last_summary

    @property
    def interruption(self) -> EventMessage | None:
        """The event, if any, which says that the summary is not being followed by another."""
        event = self._interruption
        return event.message if event else None

    @property
    def own_events(self) -> list[EventMessage]:
        """The events since the summary's window opened, oldest first. Earlier ones may be another patient's."""
        events: list[EventMessage] = []
        for event in self.events:
            reason, follows = event.message.reason, self._follows(event)
            if reason and (reason in _PATIENT_LEFT or not follows):
                events.clear()
            if not self.last_summary or follows or event.message.session == self.last_summary.session:
                events.append(event.message)
        return events

    def is_continued_by(self, summary: SummaryMessage) -> bool:
        """Whether `summary` is a later one of the same window."""
        last = self.last_summary
        return (
            last is not None
            and (last.session, last.unit) == (summary.session, summary.unit)
            and last.window.opened in (None, summary.window.opened)
            and summary.window.start <= last.window.end <= summary.window.end
        )

    @property
    def _interruption(self) -> SentEvent | None:
        found = None
        for event in self.events:
            kind, reason = event.message.kind, event.message.reason
            if not self._follows(event):
                continue
            if found and found.message.kind == "split" and reason in (None, "moved"):
                continue  # What one of the rival windows does next does not make the stream sound.
            if kind in _CONDITIONS:
                found = event
            elif kind == "resumed":
                closings = (each for each in reversed(self.events) if each.message.reason and self._follows(each))
                found = next(closings, None)
        return found

    def _follows(self, event: SentEvent) -> bool:
        """Whether it came after the summary."""
        if not (self.last_summary and self.freshness):
            return True
        message = event.message
        if message.kind in ENDING_KINDS and message.session == self.last_summary.session:
            return event.sent_at >= self.freshness.sent_at and ends(message, self.last_summary)
        if message.kind == "split":
            return event.sent_at >= self.freshness.sent_at
        return event.sent_at > self.freshness.sent_at

    def _began(self, event: SentEvent) -> float:
        if event.message.kind not in ("silent", "window_closed"):
            return event.sent_at
        last_sample = event.message.time.timestamp()
        if self.freshness and self.last_summary and ends(event.message, self.last_summary):
            return min(self.freshness.wall_time(last_sample), event.sent_at)
        return min(last_sample, event.sent_at) if follows_the_clock(last_sample, event.sent_at) else event.sent_at
