"""Dates and times of day in their common spellings, read a column at a time.

Cells that differ only in their digits share a shape. A pattern is matched once for each shape, and says where the
fields are; the digits of all those cells are then read with array arithmetic.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from streamsnip.errors import InputError
from streamsnip_connectors.tables.numbers import quoted

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = 86_400_000_000
DATE_ORDER_ADVICE = "say which comes first with --date-order day-first or --date-order month-first"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?=[T ])",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}",
    rf"(?P<day>\d\d?)[-. ]*{_NAME}[-, ]*{_YEAR}",
    rf"{_NAME} (?P<day>\d\d?),? {_YEAR}",
)
_FRACTION = r"(?:[.,](?P<fraction>\d+))?"
_CLOCK = rf"(?P<hour>\d{{1,4}}):(?P<minute>\d\d)(?::(?P<sec>\d\d){_FRACTION})?(?:\s?(?P<half>[ap])m)?"
_ZONE = r"\s?(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
_PATTERNS = [
    re.compile(rf"['\[]*{pattern}['\]]*", re.IGNORECASE | re.ASCII)
    for pattern in (
        *(rf"{_WEEKDAY}{date}(?:(?:T|,? +){_CLOCK}{_ZONE})?" for date in _DATES),
        rf"{_WEEKDAY}{_NAME} +(?P<day>\d\d?) {_CLOCK} {_YEAR}",
        rf"(?P<days>\d{{1,5}}) days?,? {_CLOCK}",
        *(rf"{_CLOCK} {date}" for date in _DATES),
        _CLOCK + _ZONE,
        rf"(?P<minute>\d{{1,4}}):(?P<sec>\d\d){_FRACTION}",
    )
]

Integers = NDArray[np.int64]


class BadTimeError(InputError):
    """The cell at `index` is not a time."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


@dataclass(frozen=True)
class Times:
    """Microseconds since 1970 in UTC if `dated`, else since midnight."""

    microseconds: Integers
    dated: bool


def is_time(cell: str) -> bool:
    return _match(cell) is not None


def has_date(cell: str) -> bool:
    return "year" in _fields_of(cell)


def has_clock(cell: str) -> bool:
    return "minute" in _fields_of(cell)


def has_hour(cell: str) -> bool:
    return "hour" in _fields_of(cell)


def could_be_minutes_and_seconds(cell: str) -> bool:
    """Whether `cell` is spelt like 00:30, which is half a minute on a stopwatch and half an hour on a clock."""
    fields = _fields_of(cell)
    return fields.keys() == {"hour", "minute"} and int(fields["hour"]) == 0


def has_open_date_order(cell: str) -> bool:
    """Whether `cell` is spelt like 03/04/2024, which is day first in some countries and month first in others."""
    return "first" in _fields_of(cell)


def parse_times(cells: Sequence[str] | NDArray[np.str_], day_first: bool | None = None) -> Times:
    """The times in `cells`. One with no zone is taken as UTC. Raises `BadTimeError`."""
    texts = np.strings.strip(np.asarray(cells, dtype=np.str_))
    codes = np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1)
    shapes = np.where(codes - ord("0") < 10, np.uint32(ord("0")), codes)
    microseconds = np.empty(len(texts), np.int64)
    dated = has_date(str(texts[0]))
    left = np.arange(len(texts))
    while len(left):
        alike = (shapes == shapes[0]).all(axis=1)
        rows, left, shapes = left[alike], left[~alike], shapes[~alike]
        example = str(texts[rows[0]])
        match = _match(example)
        if match is None or has_date(example) != dated:
            raise BadTimeError(int(rows[0]), f"{quoted(example)} is not a {'date and time' if dated else 'time'}")
        if has_open_date_order(example) and day_first is None:
            raise BadTimeError(
                int(rows[0]), f"{quoted(example)} could be day first or month first; {DATE_ORDER_ADVICE}"
            )
        fields = _Fields(match, codes if len(rows) == len(codes) else codes[rows])
        microseconds[rows] = fields.clock(dated) + (fields.days(bool(day_first)) * DAY if dated else 0)
        if not fields.valid.all():
            index = int(rows[np.argmin(fields.valid)])
            raise BadTimeError(index, f"{quoted(str(texts[index]))} is not a possible date or time")
    return Times(microseconds, dated)


def _match(cell: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(cell) for pattern in _PATTERNS)), None)


def _fields_of(cell: str) -> dict[str, str]:
    match = _match(cell)
    return {name: text for name, text in match.groupdict().items() if text} if match else {}


class _Fields:
    """The fields of many cells of one shape. `valid` says which cells had every field read so far in range."""

    def __init__(self, match: re.Match[str], codes: NDArray[np.uint32]) -> None:
        self._match = match
        self._example = {name: text.lower() for name, text in match.groupdict().items() if text}
        self._codes = codes
        self.valid = np.ones(len(codes), bool)

    def days(self, day_first: bool) -> Integers:
        day_field, month_field = "day", "month"
        if "first" in self._example:
            day_field, month_field = ("first", "second") if day_first else ("second", "first")
        year = self._read("year", 9999)
        if len(self._example["year"]) == 2:
            year += np.where(year < 69, 2000, 1900)  # POSIX's rule
        name = self._example.get("name")
        month = _MONTHS.index(name) + 1 if name else self._read(month_field, 12)
        day = self._read(day_field, 31)
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        dates = months.astype("datetime64[D]") + (day - 1)
        self.valid &= (year > 0) & (month > 0) & (dates.astype("datetime64[M]") == months)
        return dates.astype(np.int64)

    def clock(self, dated: bool) -> Integers:
        half = self._example.get("half")
        hour = self._read("hour", 12 if half else 24 if dated else 9999)
        if half:
            hour = hour % 12 + (12 if half == "p" else 0)
        minute = self._read("minute", 59 if "hour" in self._example else 9999)
        zone = self._read("zone_hour", 23) * 60 + self._read("zone_minute", 59)
        minutes = (
            (self._read("days", 99_999) * 24 + hour) * 60
            + minute
            + (zone if self._example.get("sign") == "-" else -zone)
        )
        scale = 10 ** (6 - min(6, len(self._example.get("fraction", ""))))
        return (minutes * 60 + self._read("sec", 60)) * 1_000_000 + self._read("fraction", 999_999) * scale

    def _read(self, field: str, largest: int) -> Integers:
        """The field's first six digits as a number, or zeros if this shape lacks it."""
        value = np.zeros(len(self._codes), np.int64)
        if field in self._example:
            start, stop = self._match.span(field)
            for place in range(start, min(stop, start + 6)):
                value = value * 10 + (self._codes[:, place] - ord("0"))
            self.valid &= value <= largest
        return value
