"""What the dashboard knows of one stream. Each message gives a new, unchanging state, which any thread may read."""

from dataclasses import dataclass, field, replace

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.views.dashboard.colours import Colours
from streamsnip.views.dashboard.scale import Scale
from streamsnip.ward.staleness import ENDING_KINDS, Freshness, ends

EVENTS_KEPT = 30


@dataclass(frozen=True)
class SentEvent:
    message: EventMessage
    sent_at: float


@dataclass(frozen=True)
class StreamState:
    source: str
    channel: str
    summary: SummaryMessage | None = None
    freshness: Freshness | None = None
    colours: Colours = field(default_factory=Colours)
    scale: Scale = field(default_factory=Scale)
    events: tuple[SentEvent, ...] = ()

    def with_summary(self, summary: SummaryMessage, sent_at: float) -> "StreamState":
        past = self if self._is_continued_by(summary) else StreamState(self.source, self.channel)
        return replace(
            self,
            summary=summary,
            freshness=Freshness.of(summary, sent_at, past.freshness),
            colours=past.colours.after(summary),
            scale=past.scale.after(summary),
        )

    def with_event(self, event: EventMessage, sent_at: float) -> "StreamState":
        others = [known for known in self.events if known.message.id != event.id]
        return replace(self, events=(*others, SentEvent(event, sent_at))[-EVENTS_KEPT:])

    @property
    def interruption(self) -> EventMessage | None:
        """The event, if any, which says that the summary is not being followed by another."""
        later = [event.message for event in self.events if event.message.kind != "change" and self._follows(event)]
        closing = next((event for event in reversed(later) if event.kind == "window_closed"), None)
        if later and later[-1].kind != "resumed":
            return later[-1]
        return closing

    @property
    def patient_changed(self) -> bool:
        """Whether the summary is of a session that has since been closed by another."""
        return any(event.message.reason == "new_session" and self._follows(event) for event in self.events)

    @property
    def own_events(self) -> list[EventMessage]:
        """The events since the summary's window opened, oldest first. Earlier ones may be another patient's."""
        events: list[EventMessage] = []
        for event in self.events:
            if event.message.reason and (event.message.reason == "new_session" or not self._follows(event)):
                events.clear()
            if not self.summary or self._follows(event) or event.message.session == self.summary.session:
                events.append(event.message)
        return events

    def _follows(self, event: SentEvent) -> bool:
        """Whether it came after the summary. The order of arrival cannot say, since the two topics have none."""
        if not (self.summary and self.freshness):
            return True
        if event.message.kind in ENDING_KINDS and event.message.session == self.summary.session:
            return event.sent_at >= self.freshness.sent_at and ends(event.message, self.summary)
        return event.sent_at > self.freshness.sent_at

    def _is_continued_by(self, summary: SummaryMessage) -> bool:
        return (
            self.summary is not None
            and (self.summary.session, self.summary.unit) == (summary.session, summary.unit)
            and summary.window.start <= self.summary.window.end <= summary.window.end
        )
