"""Which columns of a table are signals, and which only say when or where a row is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.basics.time_axis import Fault
from streamsnip_connectors.tables.numbers import is_missing

_SECONDS = {
    1e-9: "ns nanos nanoseconds",
    1e-6: "us µs μs usec micros microseconds",
    1e-3: "ms msec millis millisecond milliseconds",
    1.0: "s sec secs second seconds sekunden",
    60.0: "min mins minute minutes",
    3600.0: "h hrs hour hours",
    86400.0: "d day days",
}
_TIME_UNITS = {name: seconds for seconds, names in _SECONDS.items() for name in names.split()}
_TIME_WORDS = {"time", "times", "timestamp", "datetime", "date", "elapsed", "epoch", "unix", "zeit", "temps", "tiempo"}
_TIME_QUALIFIERS = {"t", "ts", "stamp", "utc", "in", "relative", "rel", "sample", "since", "start", "offset", "local"}
_WORDS_OF_A_TIME_NAME = _TIME_WORDS | _TIME_QUALIFIERS | _TIME_UNITS.keys()
_INDEX = re.compile(
    r"(sample|row|frame|record)?[ _]?(index|idx|#|id)|(sample|row|frame|record)[ _]?(no\.?|nr\.?|num|number)"
    r"|unnamed: 0|__index_level_\d+__"
)
_SIGNAL_NAMES = re.compile(
    r"(signal|channel|lead|parameter|param|variable|metric|measurement|sensor|series|track)([ _]?(name|id|label))?"
)
_ROWS_TO_TRUST = 8
# In seconds. As fractions of a day, which is how a spreadsheet holds times, they would pass for rates like 1,440 Hz.
_STEPS_OF_A_TIME_OF_DAY = (1, 2, 5, 10, 15, 30, 60, 300)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100, counted from 1900


@dataclass(frozen=True, eq=False)
class Column:
    """A numeric column. `top` holds its first values, and `name` is empty where it has none."""

    place: int
    name: str
    unit: str | None
    top: Samples


@dataclass(frozen=True)
class Axis:
    """The column that orders the rows. `seconds` is the size of its unit, where that is known."""

    place: int
    seconds: float | None
    dated: bool = False
    assumed: bool = False
    packed: bool = False
    """Its digits spell a clock time or a date, like 1305 or 20240304, so its steps say nothing of holes."""


def split_roles(columns: Sequence[Column], has_time: bool) -> tuple[Axis | None, list[Column]]:
    """The numeric column that best serves as the axis, and the signals. `has_time`: dates are in a column of text."""
    times = [column for column in columns if _is_named_as_time(column)]
    counters = [column for column in columns if column not in times and _INDEX.fullmatch(column.name.lower())]
    others = [column for column in columns if column not in times and column not in counters]
    for column in others[:]:
        if len(others) > 1 and _counts_rows(column, leading=column is others[0] and not (times or has_time)):
            others.remove(column)
            (times if not column.name or _unit_in_name(column) else counters).append(column)
    axes = [_time_axis(column) for column in times] + [
        Axis(column.place, None) for column in counters if _rises(column)
    ]
    return max(axes, key=lambda axis: (axis.seconds is not None, not axis.assumed), default=None), others


def names_time(name: str) -> bool:
    """Whether a column of this name holds times, whatever its values are like."""
    words = set(_words(name))
    return bool(words & _TIME_WORDS) and words <= _WORDS_OF_A_TIME_NAME


def refuse_stacked_signals(worded: Iterable[tuple[str, Sequence[str]]], fault: Fault) -> None:
    """Several signals in one column of values would pass for one. `worded` has each text column's title and top."""
    for title, top in worded:
        if _SIGNAL_NAMES.fullmatch(title.lower()):
            names = [(row, name) for row, name in enumerate(top) if not is_missing(name)]
            for row, name in names:
                if name.lower() != names[0][1].lower():
                    raise fault(
                        row,
                        f"the column {title} names several signals; "
                        "give each signal a column of its own, or keep only the rows of one",
                    )


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _unit_in_name(column: Column) -> float | None:
    spellings = [(column.unit or "").lower(), *reversed(_words(column.name))]
    return next((_TIME_UNITS[spelling] for spelling in spellings if spelling in _TIME_UNITS), None)


def _is_named_as_time(column: Column) -> bool:
    """`Time (ms)` always is. `t`, which may be a temperature, must also rise."""
    words = set(_words(column.name))
    suggests_time = bool(words & _TIME_WORDS) or (bool(words) and words <= _WORDS_OF_A_TIME_NAME)
    return names_time(column.name) or (suggests_time and _rises(column))


def _rises(column: Column) -> bool:
    steps = np.diff(column.top[np.isfinite(column.top)])
    return len(steps) > 0 and float(np.mean(steps > 0)) >= 0.98


def _counts_rows(column: Column, leading: bool) -> bool:
    """Whether the values go up as only a clock or a counter does. A first column may do so unevenly."""
    if len(column.top) < _ROWS_TO_TRUST or not _rises(column):
        return False
    steps = np.diff(column.top[np.isfinite(column.top)])
    return (leading and not column.name) or bool(np.mean(np.isclose(steps, np.median(steps), rtol=1e-3, atol=0)) > 0.9)


def _time_axis(column: Column) -> Axis:
    first = float(column.top[0])
    steps = np.diff(column.top[np.isfinite(column.top)])
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else np.inf
    unit = _unit_in_name(column)
    for seconds in [unit] if unit else (1.0, 1e-3, 1e-6, 1e-9):
        if 1e9 <= first * seconds < 4.2e9 and not _looks_like_digits_of_a_date(first):  # Unix times, 2001 to 2103
            return Axis(column.place, seconds, dated=True)
    if unit:
        return Axis(column.place, unit)
    if _packs_clock_times(column.top) or _packs_dates(column.top):
        return Axis(column.place, None, assumed=True, packed=True)
    # Times in fractions are seconds by every convention. Whole numbers could be in any unit.
    in_days = _SPREADSHEET_DAYS[0] <= first < _SPREADSHEET_DAYS[1] and abs(step * 1000 - round(step * 1000)) > 1e-4
    in_days |= 0 <= first < 1 and bool(np.isclose(step * 86400, _STEPS_OF_A_TIME_OF_DAY, rtol=1e-3).any())
    return Axis(column.place, 1.0 if step < 1 and not in_days else None, assumed=True)


def _packs_clock_times(top: Samples) -> bool:
    """Whether the values go from 1259 to 1300, or from 12.59 to 13.00, as if no minute were missing."""
    values = top[np.isfinite(top)]
    digits = values if (values % 1 == 0).all() else values * 100
    if len(digits) < _ROWS_TO_TRUST or digits.min() < 0 or digits.max() > 2400:
        return False
    hours, minutes = np.divmod(np.rint(digits), 100)
    if not np.allclose(digits, np.rint(digits), rtol=0, atol=1e-6) or minutes.max() >= 60:
        return False
    steps, turns = np.diff(hours * 60 + minutes) % 1440, np.diff(hours) != 0
    if not turns.any() or turns.all():
        return False
    return bool(np.median(steps[turns]) == np.median(steps[~turns]))


def _packs_dates(top: Samples) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){0,3}\.0", str(value)) for value in top.tolist())


def _looks_like_digits_of_a_date(value: float) -> bool:
    """2024030410 is more likely ten o'clock on a day in March than a Unix time in 2034."""
    return bool(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d", f"{value:.0f}"))
