"""What the API answers. Summaries and events inside are the topics' own messages."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import AwareDatetime

from streamsnip.messages import EventMessage, Message, SummaryMessage
from streamsnip.ward.names import find_name
from streamsnip.ward.stream_state import Condition, StreamState

_LAST_SECOND = 253_402_300_799  # The end of the year 9999, where datetime stops.


class StreamStatus(Message):
    """How one signal stands. Its times are the wall clock's."""

    channel: str
    session: str | None
    condition: Condition
    """Only a `live` stream's summary describes the present."""
    since: AwareDatetime | None
    """When it stopped being live. A silence counts from the last sample."""
    detail: str | None
    """Why, if an event said so."""
    state: Literal["changed", "unchanged"] | None
    """The verdict of its summary, while it is live."""
    sent: AwareDatetime | None
    """When its summary was sent."""
    stale_at: AwareDatetime | None
    """When it turns `late`, unless another summary comes."""


class StreamSummary(StreamStatus):
    """How one signal stands, with its newest summary."""

    summary: SummaryMessage | None
    """Null before the first, and once the patient has left the bed."""


class Bed(Message):
    source: str
    streams: list[StreamStatus]


class Beds(Message):
    now: AwareDatetime
    beds: list[Bed]


class BedSummaries(Message):
    now: AwareDatetime
    source: str
    streams: list[StreamSummary]


class BedEvents(Message):
    source: str
    events: list[EventMessage]
    """Oldest first."""


class Refusal(Message):
    error: str
    """The cause, in a sentence."""


def beds(states: Iterable[StreamState], now: float) -> Beds:
    streams: dict[str, list[StreamStatus]] = {}
    for state in sorted(states, key=lambda state: (state.source, state.channel)):
        streams.setdefault(state.source, []).append(StreamStatus(**_status(state, now)))
    return Beds(now=_time(now), beds=[Bed(source=source, streams=own) for source, own in streams.items()])


def summaries(states: Iterable[StreamState], source: str, now: float) -> BedSummaries:
    own = _states_of(states, source)
    streams = [StreamSummary(**_status(state, now), summary=state.summary) for state in own]
    return BedSummaries(now=_time(now), source=own[0].source, streams=streams)


def events(states: Iterable[StreamState], source: str) -> BedEvents:
    own = _states_of(states, source)
    found = [event for state in own for event in state.own_events]
    return BedEvents(source=own[0].source, events=sorted(found, key=lambda event: event.time))


def _states_of(states: Iterable[StreamState], source: str) -> list[StreamState]:
    everyone = list(states)
    source = find_name("bed", source, {state.source for state in everyone})
    return sorted((state for state in everyone if state.source == source), key=lambda state: state.channel)


def _status(state: StreamState, now: float) -> dict[str, Any]:
    status, summary = state.status(now), state.summary
    freshness = state.freshness if summary else None
    return {
        "channel": state.channel,
        "session": summary and summary.session,
        "condition": status.condition,
        "since": None if status.since is None else _time(status.since),
        "detail": status.event and status.event.detail,
        "state": summary.latest.state if summary and summary.latest and status.condition == "live" else None,
        "sent": freshness and _time(freshness.sent_at),
        "stale_at": freshness and _time(freshness.stale_at),
    }


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(min(max(seconds, 0), _LAST_SECOND), UTC)
