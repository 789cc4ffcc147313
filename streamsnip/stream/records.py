"""The plain records that go into and come out of the stream layer."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(slots=True)
class Inbound:
    """One record of the input topic."""

    key: bytes | None
    value: bytes | None
    topic: str = ""
    partition: int = 0
    offset: int = 0
    timestamp: int = 0
    """When it was sent, in milliseconds since 1970. Never a signal time."""


class Kind(StrEnum):
    SUMMARY = "summary"
    EVENT = "event"
    DEAD_LETTER = "dead_letter"
    STATE = "state"
    CURRENT = "current"
    """A copy of a stream's newest summary, for a compacted topic. It is deleted when the window closes."""
    SIGHTING = "sighting"
    """Tells the other instances in which partition a source was seen."""

    @property
    def compacted(self) -> bool:
        """Whether only the newest record of each key counts, and None deletes it. The other kinds are messages."""
        return self in (Kind.STATE, Kind.CURRENT, Kind.SIGHTING)


class Cause(StrEnum):
    """Why a record was dead-lettered."""

    MALFORMED = "malformed"
    INVALID = "invalid"
    TOO_LARGE = "too_large"
    STRAY_TIME = "stray_time"
    LATE = "late"
    CLOSED_SESSION = "closed_session"
    STREAM_LIMIT = "stream_limit"
    MEMORY_LIMIT = "memory_limit"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Outbound:
    """One record to publish. State goes to the changelog partition with the input partition's number."""

    kind: Kind
    key: bytes | None
    value: bytes | None
    """For the compacted kinds, None is a tombstone."""
    headers: tuple[tuple[str, bytes], ...] = ()
    label: str = ""
    """For metrics: an event's kind or a dead letter's cause."""
    detail: str = ""
    """For logs: what an event or dead letter is about. It never holds samples."""
    due: int = 0
    """For a summary: the timestamp of the input record that made it fall due."""


class Rejected(Exception):
    """An input record cannot be used. `detail` must not quote samples."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail


def dead_letter(inbound: Inbound, cause: Cause, detail: str) -> Outbound:
    """The original key and bytes, with the cause and the place in headers."""
    facts = {
        "cause": cause,
        "detail": detail,
        "topic": inbound.topic,
        "partition": inbound.partition,
        "offset": inbound.offset,
    }
    headers = tuple((name, str(fact).encode(errors="replace")) for name, fact in facts.items())
    return Outbound(Kind.DEAD_LETTER, inbound.key, inbound.value, headers, cause.value, detail)
