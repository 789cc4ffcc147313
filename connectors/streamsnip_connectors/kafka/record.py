"""A Kafka record, free of the client library."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

_LAST_TIMESTAMP = 253_402_300_799_000  # The end of the year 9999, where datetime stops.


class Incomplete(bytes):
    """The value of a record that could not be read whole: as much of it as there is."""

    why: str
    size: int
    """The whole record's bytes, or 0 if that is not known."""

    def __new__(cls, start: bytes, why: str, size: int = 0) -> Self:
        value = super().__new__(cls, start)
        value.why, value.size = why, size
        return value


class Record(NamedTuple):
    topic: str
    partition: int
    offset: int
    timestamp: int
    """When it was sent, in milliseconds since 1970."""
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()

    @property
    def sent(self) -> datetime:
        return datetime.fromtimestamp(min(max(self.timestamp, 0), _LAST_TIMESTAMP) / 1000, UTC)
