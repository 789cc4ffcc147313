"""What a history says. Its times are the signal's own."""

from pydantic import AwareDatetime

from streamsnip.messages import EventMessage, Message, PatternMessage, SpanMessage


class SignalHistory(Message):
    """One channel during one patient's stay, as far as that lies in the span asked for."""

    channel: str
    session: str | None
    unit: str | None
    rate: float
    start: AwareDatetime
    end: AwareDatetime
    current: bool
    """Whether it is of the patient who is in the bed now."""
    patterns: list[PatternMessage]
    """The commonest first; there may be more than eight. Those of the newest window have the names they have there."""
    other: float
    """The share of the analysed time that fits no pattern. With the patterns' coverages it adds to 1."""
    other_spans: list[SpanMessage]
    unanalysed: float
    """The share of the time from `start` to `end` that is in no span: missing, or skipped for touching a gap."""
    events: list[EventMessage]
    """Oldest first. A change names its patterns as this history does."""


class BedHistory(Message):
    """What a bed's signals looked like over a span of time."""

    source: str
    signals: list[SignalHistory]
    """By channel, and then oldest first. Two patients never share an entry."""
    notes: list[str]
    """Sentences on what part of the span could not be told, and why."""
