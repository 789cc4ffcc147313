"""Recordings in delimited text: a column for each channel, or one row of numbers."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from streamsnip.basics.time_axis import Fault
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.column_roles import Axis, Column, names_time, refuse_stacked_signals, split_roles
from streamsnip_connectors.recordings.columns import MAX_COLUMNS, ColumnRecording, Rows
from streamsnip_connectors.recordings.recording import Hints, Recording
from streamsnip_connectors.recordings.text_times import TextTimes
from streamsnip_connectors.tables import Table, open_table
from streamsnip_connectors.tables.blocks import column_blocks, row_blocks
from streamsnip_connectors.tables.empty_rows import EmptyRows
from streamsnip_connectors.tables.heading import is_dressed_number, is_word, split_unit
from streamsnip_connectors.tables.numbers import is_missing, is_number, quoted
from streamsnip_connectors.tables.times import has_clock, is_time

_REMARKS = re.compile(r"(note|comment|remark|annotation|event)s?", re.IGNORECASE)


def read(path: Path, name: str, hints: Hints) -> Recording:
    table = open_table(path, decimal=hints.decimal, name=name)

    def fault(row: int, problem: str) -> InputError:
        return table.error(table.line_of(row), problem)

    if len(table.top) == 1 and _is_one_series(table):
        return _read_one_row(table, hints, fault)
    if table.width > MAX_COLUMNS:
        raise table.error(
            table.top[0].line,
            f"{table.width:,} columns, over {MAX_COLUMNS:,}; a recording is one row of numbers, or columns of them",
        )
    cells = [[row.cells[place] if place < len(row.cells) else "" for row in table.top] for place in range(table.width)]
    titled = zip(table.header or (), cells, strict=False)
    refuse_stacked_signals(((title, column) for title, column in titled if _mostly(is_word, column)), fault)
    stamped = [
        place for place, column in enumerate(cells) if _mostly(is_time, column) and not _mostly(is_number, column)
    ]
    axis, signals = _roles(table, cells, stamped)
    if len(stamped) == 1 and _is_one_day(cells[stamped[0]]):
        stamped = []
    if not (stamped or hints.rate or (axis and axis.seconds)):
        _refuse_unread_times(table, cells)
    times = TextTimes({place: cells[place] for place in stamped}, hints.day_first, fault) if stamped else None
    if times and not (axis and axis.seconds and not axis.assumed and times.repeat):
        return ColumnRecording(name, signals, times.axis, _rows(table, signals, None, times, hints), hints, fault)
    return ColumnRecording(name, signals, axis, _rows(table, signals, axis, None, hints), hints, fault)


def _rows(
    table: Table, signals: list[Column], axis: Axis | None, times: TextTimes | None, hints: Hints
) -> Iterator[Rows]:
    places = [column.place for column in signals]
    empty_rows: EmptyRows = "skip" if axis or times else hints.empty_rows or "refuse"
    numeric = places + ([axis.place] if axis else [])
    for block in column_blocks(table, numeric, times.places if times else (), empty_rows):
        values = block.numbers[:, : len(places)]
        yield Rows(values, times.parse(block.texts) if times else block.numbers[:, -1] if axis else None)


def _mostly(test: Callable[[str], bool], column: list[str]) -> bool:
    filled = [cell for cell in column[:: max(1, len(column) // 40)] if not is_missing(cell)]
    return 2 * sum(map(test, filled)) > len(filled)


def _roles(table: Table, cells: list[list[str]], stamped: list[int]) -> tuple[Axis | None, list[Column]]:
    numeric = [
        _column(table, place, column)
        for place, column in enumerate(cells)
        if place not in stamped and _holds_numbers(column) and not _awaits_remarks(table, place, column)
    ]
    # A column with no name and nothing at its top is a trailing separator, unless no other can be the signal.
    filled = [column for column in numeric if column.name or any(cells[column.place])]
    axis, signals = split_roles(numeric, has_time=bool(stamped))
    if len(signals) > 1 or table.header:
        axis_without, signals_without = split_roles(filled, has_time=bool(stamped))
        if signals_without:
            return axis_without, signals_without
    return axis, signals


def _holds_numbers(column: list[str]) -> bool:
    filled = [cell for cell in column if not is_missing(cell)]
    # Values with a unit in each cell count too, so that they are refused rather than passed over for another column.
    return not _mostly(is_word, filled) or (_mostly(is_dressed_number, filled) and len(set(filled)) > 5)


def _awaits_remarks(table: Table, place: int, column: list[str]) -> bool:
    """Whether this is a column for notes whose first is further down."""
    return bool(table.header and _REMARKS.fullmatch(table.header[place])) and all(map(is_missing, column))


def _column(table: Table, place: int, cells: list[str]) -> Column:
    name, unit = split_unit(table.header[place].strip("'") if table.header else "")
    if table.units and place < len(table.units) and not is_missing(table.units[place]):
        unit = table.units[place]
    top = np.array([table.number(cell, row.line) for cell, row in zip(cells, table.top, strict=True)])
    return Column(place, name, unit, top)


def _refuse_unread_times(table: Table, columns: list[list[str]]) -> None:
    """Passing over a time column would hide its holes."""
    for title, cells in zip(table.header or (), columns, strict=False):
        if names_time(split_unit(title)[0]) and is_word(cells[0]) and len(set(cells)) > 1:
            raise table.error(
                table.top[0].line,
                f"{quoted(cells[0])} is not a time in a known spelling; write it like 2024-03-04 13:05:06, "
                "or give --rate to take the rows as evenly spaced",
            )


def _is_one_day(column: list[str]) -> bool:
    """A date that every row repeats says when the recording was made, and nothing about its rows."""
    return len(column) > 1 and len(set(column)) == 1 and not has_clock(column[0])


def _is_one_series(table: Table) -> bool:
    cells = table.top[0].cells
    return len(cells) > 1 and (table.header is None or len(table.header) < len(cells))


def _read_one_row(table: Table, hints: Hints, fault: Fault) -> Recording:
    first = table.top[0].cells[0]
    named = is_word(first) and not is_dressed_number(first)
    name, unit = split_unit(first if named else "")
    rows = (Rows(values[:, None]) for values in row_blocks(table, skip=int(named)))
    return ColumnRecording(table.name, [Column(0, name, unit, np.empty(0))], None, rows, hints, fault)
