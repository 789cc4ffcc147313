"""First rows that are numbers but no samples: a start time, a rate, or a count of the samples."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

import numpy as np

from streamsnip_connectors.recordings.recording import Hints, Recording
from streamsnip_connectors.recordings.tabular.axes import Column, unix_unit
from streamsnip_connectors.tables import Row, Table
from streamsnip_connectors.tables.numbers import is_number, quoted
from streamsnip_connectors.tables.times import has_clock, has_date, has_open_date_order, is_time, parse_times
from streamsnip_connectors.tables.titles import may_name_time

_USUAL_RATES = {2**power for power in range(13)} | {10, 20, 25, 50, 100, 125, 200, 250, 360, 500, 1000, 2000}
_ROWS_TO_TRUST = 50
_ROWS_IN_DOUBT = 3


class Leading(NamedTuple):
    data_row: int
    rate: float | None = None
    start: int | None = None


def leading_details(table: Table, hints: Hints) -> Leading | None:
    rows = list(dropwhile(lambda row: not any(row.cells), table.top))
    if len(rows) < 4:
        return None
    first, second, third = rows[:3]
    # Below `time`, a first row with no time but whole numbers counts each channel's samples.
    timed = next((place for place, title in enumerate(table.header or ()) if may_name_time(title)), None)
    if (
        timed is not None
        and not "".join(first.cells[timed:][:1])
        and all(row.cells[timed:][:1] != [""] for row in rows[1:])
    ):
        counts = [table.number(cell, first.line) for cell in first.cells if is_number(cell)]
        if max(counts, default=0) >= len(rows) - 1 and all(count.is_integer() for count in counts):
            return Leading(second.line)

    # A date in every column, above rows that hold none, is when they began. The rate may follow in the same way.
    start = _date(table, _in_every_column(first), first.line)
    if start is None or any(_looks_dated(table, row) for row in rows[1:4]):
        return None
    cell = _in_every_column(second)
    rate = table.number(cell, second.line) if cell and is_number(cell) else 0.0
    if rate <= 0 or rate % 1:
        return Leading(second.line, None, start)
    if rate != hints.rate and (hints.rate or rate not in _USUAL_RATES):
        raise table.error(second.line, _doubt(cell or "", "the rate", second.line, third.line))
    return Leading(third.line, rate, start)


def refuse_doubtful_first_row(table: Table, signals: Sequence[Column], recording: Recording) -> None:
    """Without a time column nothing else shows that a whole number at the top, far above the signal, is no sample."""
    if len(table.top) < _ROWS_TO_TRUST:
        return
    length = recording.channels[0].length
    for index in reversed(range(_ROWS_IN_DOUBT)):
        counts = all(column.top[index] == length - index - 1 for column in signals)
        if counts or all(_stands_out(column.top[index], column.top[_ROWS_IN_DOUBT:]) for column in signals):
            recording.close()
            line, cell = table.top[index].line, signals[0].cells[index]
            raise table.error(line, _doubt(cell, "a rate or a count", table.top[0].line, table.top[index + 1].line))


def _stands_out(value: float, others: np.ndarray) -> bool:
    others = others[np.isfinite(others)]
    if not (value > 0 and float(value).is_integer() and len(others) and np.ptp(others) > 0):
        return False
    return bool(value > others.max() + np.ptp(others) * (3 if (others % 1).any() else 20))


def _doubt(cell: str, what: str, with_it: int, without_it: int) -> str:
    return (
        f"{quoted(cell)} could be {what} rather than a sample; give --data-row {without_it} to leave it out, "
        f"or --data-row {with_it} to keep it"
    )


def _in_every_column(row: Row) -> str | None:
    cells = set(filter(None, row.cells))
    return cells.pop() if len(cells) == 1 else None


def _date(table: Table, cell: str | None, line: int) -> int | None:
    if cell and is_number(cell):
        value = table.number(cell, line)
        return round(value * seconds * 1e6) if (seconds := unix_unit(value)) else None
    if cell and has_date(cell) and has_clock(cell) and not has_open_date_order(cell):
        return int(parse_times([cell]).microseconds[0])
    return None


def _looks_dated(table: Table, row: Row) -> bool:
    return any(is_time(cell) or (is_number(cell) and abs(table.number(cell, row.line)) > 1e8) for cell in row.cells)
