"""Times that are numbers since 1970, in the unit that the settings name."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Annotated

from pydantic import BeforeValidator

from streamsnip.messages import Chunk, parse_time
from streamsnip.stream.times import EARLIEST, LATEST, to_datetime

_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_LARGEST_NUMBER = 1e30


def time_of(given: object, unit: str | None, setting: str) -> datetime:
    """An RFC 3339 time, or a number with or without quotes. Raises `ValueError`, which names `setting` if needed."""
    if isinstance(given, str) and unit and ":" not in given:
        with suppress(ValueError):
            given = float(given)
    if isinstance(given, str):
        return parse_time(given)
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < _LARGEST_NUMBER:
        raise ValueError("must be an RFC 3339 time or a number since 1970")
    if unit is None:
        raise ValueError(f"is a number; set {setting} to s, ms, us or ns")
    micros = round(given * _MICROSECONDS[unit])
    if not EARLIEST <= micros <= LATEST:
        raise ValueError(f"as {unit} since 1970 it does not lie between the years 100 and 9900; check {setting}")
    return to_datetime(micros)


@cache
def chunk_model(unit: str | None) -> type[Chunk]:
    class EpochChunk(Chunk):
        start: Annotated[datetime, BeforeValidator(lambda given: time_of(given, unit, "feed.chunk.time_unit"))]

    return EpochChunk
