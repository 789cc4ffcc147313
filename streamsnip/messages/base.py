"""What all messages share: their base, the limits on their fields, and their keys."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

LONGEST_NAME = 200
LARGEST_VALUE = 1e100
SLOWEST_RATE = 1e-6
FASTEST_RATE = 100_000.0


def parse_time(text: str) -> datetime:
    """A time with a zone. Pydantic alone would read "2015" or "20270102" as seconds since 1970."""
    try:
        time = _leap_second(text.upper()) if ":60" in text else datetime.fromisoformat(text.upper())
    except ValueError, OverflowError:
        time = None
    if time is None or time.tzinfo is None:
        raise ValueError("must be an RFC 3339 time with a timezone, like 2027-01-02T10:00:00Z")
    return time


def _leap_second(text: str) -> datetime | None:
    """23:59:60 UTC is read as the second after it, as POSIX time does."""
    time = datetime.fromisoformat(re.sub(r"(?<=\d\d:\d\d):60", ":59", text)) + timedelta(seconds=1)
    return time if time.tzinfo and f"{time.astimezone(UTC):%H%M%S}" == "000000" else None


Time = Annotated[AwareDatetime, BeforeValidator(lambda time: parse_time(time) if isinstance(time, str) else time)]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Label = Annotated[str, Field(max_length=LONGEST_NAME)]
Rate = Annotated[float, Field(ge=SLOWEST_RATE, le=FASTEST_RATE)]
Sample = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]

Aspect = Literal["shape", "level", "range"]


class Message(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,  # Samples are patient data.
        serialize_by_alias=True,
        validate_by_name=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    def to_bytes(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)


def tidy_name(name: str) -> str:
    """Padding, and the way in which an accent is encoded, cannot be seen and so must not tell two names apart."""
    return name.strip() if name.isascii() else unicodedata.normalize("NFC", name.strip())


def stream_key(source: str, channel: str) -> bytes:
    """The Kafka key of a stream's summaries and events."""
    escaped = source.replace("%", "%25").replace("/", "%2F")
    return f"{escaped}/{channel}".encode()
