"""Which columns of a table are signals, and which only say when, whose or of what a row is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Hints
from streamsnip_connectors.recordings.tabular.axes import ROWS_TO_TRUST, Axis, Column, axis_of, steps_of
from streamsnip_connectors.tables import titles
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.stacking import signal_column, value_column
from streamsnip_connectors.tables.times import has_clock, has_date

_COLUMNS_LISTED = 20


@dataclass(frozen=True)
class Roles:
    signals: list[Column]
    axis: Axis | None
    """The best of the numeric columns that say when a row is."""
    stamps: list[Column]
    """The columns with dates or times of day as text."""
    counter: Column | None
    """A device's count of its samples."""
    subjects: list[Column]
    names: Column | None
    """The column that says of which signal each row is."""
    units: Column | None


def find_roles(name: str, columns: Sequence[Column], hints: Hints, rate: float | None) -> Roles:
    """`rate` is one that the user or the file states."""
    given_time = _given(name, columns, hints.time_column, "--time-column")
    given_names = _given(name, columns, hints.channel_column, "--channel-column")
    if given_time and given_time is given_names:
        raise InputError("--time-column and --channel-column name the same column")
    free = [column for column in columns if column not in (given_time, given_names)]
    subjects = [] if _is_none(hints.channel_column) else [column for column in free if _names_subjects(column)]
    free = [column for column in free if column not in subjects]
    stamps = [column for column in free if column.kind == "stamps"]
    stamps = [] if all(map(_is_one_day, stamps)) else _without_clerical_times(stamps)
    numeric = [column for column in free if column.kind == "numbers"]
    times, counters = _times_and_counters(numeric, has_time=bool(stamps or given_time))
    signals = [column for column in numeric if column not in times + counters]

    if _is_none(hints.time_column):
        stamps, times, counters, signals = [], [], [], [column for column in numeric if not column.ticks]
    elif given_time and given_time.kind == "numbers":
        stamps, times, counters = [], [given_time], []
    elif given_time:
        days = [column for column in free if column.kind == "stamps" and not has_clock(column.cells[0])]
        stamps, times, counters = [given_time, *days], [], []

    names = given_names
    if hints.channel_column is None:
        keys = [column.place for column in stamps + times + subjects] if stamps or times else []
        found = signal_column(
            [column.name for column in columns],
            [column.cells for column in columns],
            keys,
            _places(subjects + counters),
        )
        names = None if found is None or signals == [columns[found]] else columns[found]
    units = None
    if names:
        signals = [column for column in signals if column is not names]
        worded = [column for column in free if column.kind == "words"]
        units = next((column for column in worded if titles.names_units(column.name)), None)
        values = value_column([column.name for column in columns], _places([*signals, *worded]))
        signals = signals if values is None else [columns[values]]

    # A column with no name and nothing at its top is a trailing separator, unless no other can be the signal.
    signals = [column for column in signals if column.name or any(column.cells)] or signals
    counter = next((column for column in counters if _counts_samples(column)), None)
    axes = [axis_of(column, rate) for column in times]
    axes += [Axis(column.place, None) for column in counters if _rises(column)]
    axis = max(axes, key=lambda axis: _merit(axis, columns[axis.place]), default=None)
    return Roles(signals, axis, stamps, counter, subjects, names, units)


def _given(name: str, columns: Sequence[Column], choice: str | None, option: str) -> Column | None:
    if choice is None or _is_none(choice):
        return None
    wanted = choice.strip().casefold()
    matches = [column for column in columns if wanted in (column.name.casefold(), column.title.casefold())]
    matches += [column for column in columns if wanted == str(column.place + 1)]
    if not matches:
        named = ", ".join(quoted(column.name) for column in columns[:_COLUMNS_LISTED] if column.name)
        known = f"one of {named}, or " * bool(named) + f"a place from 1 to {len(columns)}"
        raise InputError(f"{name} has no column {quoted(choice)}; {option} takes {known}")
    return max(matches, key=lambda column: wanted == column.title.casefold())


def _is_none(choice: str | None) -> bool:
    return choice is not None and choice.strip().lower() == "none"


def _places(columns: Sequence[Column]) -> list[int]:
    return [column.place for column in columns]


def _merit(axis: Axis, column: Column) -> tuple[bool, bool, bool]:
    varied = len(set(column.cells))
    return axis.seconds is not None and varied > 1, not axis.assumed, axis.dated and varied == len(column.cells)


def _names_subjects(column: Column) -> bool:
    """`patient` could also count patients, and would then change from row to row."""
    lasting = column.kind == "words" or np.count_nonzero(steps_of(column)) * ROWS_TO_TRUST < len(column.cells)
    return titles.names_subject(column.name) and (titles.bare(column.name).endswith("id") or bool(lasting))


def _is_one_day(column: Column) -> bool:
    """A date that every row repeats says, on its own, nothing about the rows."""
    return len(column.cells) > 1 and len(set(column.cells)) == 1 and not has_clock(column.cells[0])


def _without_clerical_times(stamps: list[Column]) -> list[Column]:
    """Beside `charttime`, a column like `storetime` varies more, but says only when a reading was written down."""
    whole = [column for column in stamps if has_date(column.cells[0]) and has_clock(column.cells[0])]
    named = [column for column in whole if titles.names_time(column.name) and len(set(column.cells)) > 1]
    return named or stamps


def _times_and_counters(columns: Sequence[Column], has_time: bool) -> tuple[list[Column], list[Column]]:
    times = [column for column in columns if column.ticks or _is_named_as_time(column)]
    if not (times or has_time) and any(titles.names_value(column.name) for column in columns):
        # In a table of readings, times begin again with each signal.
        times = [column for column in columns if titles.may_name_time(column.name)][:1]
    others = [column for column in columns if column not in times]
    counters = [column for column in others if column.name and _is_named_as_counter(column)]
    others = [column for column in others if column not in counters]
    for column in others[:]:
        leading = column is others[0] and not (times or has_time)
        if len(others) == 1:
            break
        # Channels 0 to 63 take turns as a counter's values do.
        if titles.names_signals(column.name) or titles.names_value(column.name):
            continue
        if column.place == 0 and _wraps(column):
            counters.append(column)
        elif _holds_unix_times(column):
            times.append(column)
        elif _goes_up_evenly(column) or (leading and not column.name and _rises(column, ROWS_TO_TRUST)):
            (times if not column.name or titles.time_unit(column.name, column.unit) else counters).append(column)
        else:
            continue
        others.remove(column)
    return times, counters


def _is_named_as_time(column: Column) -> bool:
    """`Time (ms)` always is. `t`, which may be a temperature, must also rise."""
    if titles.may_name_time(column.name):
        return titles.names_time(column.name) or _rises(column)
    return titles.mentions_time(column.name) and _rises(column)


def _is_named_as_counter(column: Column) -> bool:
    """`NO` may be a gas, so only an id or an index need not go up."""
    name, steps = titles.bare(column.name), steps_of(column)
    named = name == "id" or titles.names_row_number(column.name) or titles.names_sample_number(column.name)
    counts = name.endswith(("id", "index", "idx")) or 5 * np.count_nonzero(steps < 0) <= len(steps)
    return bool(named and counts and not (column.top[np.isfinite(column.top)] % 1).any())


def _rises(column: Column, least_rows: int = 2) -> bool:
    """Rounding may make a time repeat, but hardly ever go down."""
    steps = steps_of(column)
    return len(steps) + 1 >= least_rows and bool(np.mean(steps >= 0) >= 0.98 and np.mean(steps > 0) >= 0.6)


def _goes_up_evenly(column: Column) -> bool:
    steps = steps_of(column)
    return _rises(column, ROWS_TO_TRUST) and bool(np.mean(np.isclose(steps, np.median(steps), rtol=1e-3, atol=0)) > 0.9)


def _holds_unix_times(column: Column) -> bool:
    steps = steps_of(column)
    return len(steps) >= ROWS_TO_TRUST and bool((steps >= 0).all() and steps.any()) and axis_of(column).dated


def _counts_by_one(column: Column) -> bool:
    steps = steps_of(column)
    return (
        len(steps) >= ROWS_TO_TRUST
        and bool(np.mean(steps == 1) > 0.8)
        and bool(np.isfinite(column.top).all())
        and not (column.top % 1).any()
    )


def _wraps(column: Column) -> bool:
    return _counts_by_one(column) and bool((steps_of(column) < 0).any() and 0 <= column.top.min() <= 1)


def _counts_samples(column: Column) -> bool:
    return _wraps(column) or (_counts_by_one(column) and titles.names_sample_number(column.name))
