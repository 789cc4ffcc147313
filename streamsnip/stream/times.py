"""Signal times, held as whole microseconds since 1970: exact, and good for the year 2896, unlike nanoseconds."""

from datetime import UTC, datetime, timedelta

SECOND = 1_000_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def to_datetime(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def span(samples: int, rate: float) -> int:
    """The time that `samples` take."""
    return round(samples * SECOND / rate)


# Far enough inside what `datetime` holds for any window or due time around them.
EARLIEST = to_micros(datetime(100, 1, 1, tzinfo=UTC))
LATEST = to_micros(datetime(9900, 1, 1, tzinfo=UTC))
