"""Recordings in delimited text: a column for each channel, or one row of numbers."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from streamsnip.errors import InputError
from streamsnip_connectors.recordings.formats import preamble
from streamsnip_connectors.recordings.formats.leading_rows import leading_details, refuse_doubtful_first_row
from streamsnip_connectors.recordings.recording import MAX_CHANNELS, Hints, Recording
from streamsnip_connectors.recordings.tabular.axes import Column
from streamsnip_connectors.recordings.tabular.channels import ColumnRecording
from streamsnip_connectors.recordings.tabular.source import Rows, SourceTable, Wanted
from streamsnip_connectors.tables import Table, open_table
from streamsnip_connectors.tables.blocks import column_blocks, row_blocks
from streamsnip_connectors.tables.empty_rows import EmptyRows
from streamsnip_connectors.tables.heading import is_dressed_number, is_word
from streamsnip_connectors.tables.numbers import is_missing, is_number, parse_number, quoted
from streamsnip_connectors.tables.rows import ONE_COLUMN
from streamsnip_connectors.tables.times import is_time
from streamsnip_connectors.tables.titles import (
    may_name_time,
    names_row_number,
    names_sample_number,
    names_time,
    names_units,
    split_unit,
)

_REMARKS = re.compile(r"(note|comment|remark|annotation|event)s?", re.IGNORECASE)


def read(path: Path, name: str, hints: Hints) -> Recording:
    opened = partial(open_table, path, decimal=hints.decimal, name=name, is_detail=preamble.is_detail)
    table = opened(header_row=hints.header_row, data_row=hints.data_row)
    rate, start = preamble.stated_rate(table.preamble), preamble.stated_start(table.preamble, hints.day_first)
    if hints.data_row:
        rate = hints.rate or rate
    elif leading := leading_details(table, hints):
        table = opened(header_row=hints.header_row, data_row=leading.data_row)
        rate, start = leading.rate or rate, leading.start or start
    table = replace(table, advice="; if the table begins further down, give --header-row or --data-row")

    def fault(row: int, problem: str) -> InputError:
        return table.error(table.line_of(row), problem)

    if len(table.top) == 1 and _is_one_series(table):
        return ColumnRecording(replace(_one_row(table), rate=rate, start=start), hints)
    if table.width > MAX_CHANNELS:
        raise table.error(
            table.top[0].line,
            f"{table.width:,} columns, over {MAX_CHANNELS:,}; a recording is one row of numbers, or columns of them",
        )
    source = SourceTable(
        name,
        _columns(table, hints),
        partial(_blocks, table, hints),
        fault,
        rate,
        start,
        number=partial(parse_number, decimal=table.decimal),
    )
    roles = source.roles(hints)
    if not (roles.stamps or rate or hints.rate or hints.time_column or (roles.axis and roles.axis.seconds)):
        _refuse_unread_times(table, source)
    recording = ColumnRecording(source, hints)
    if not (hints.data_row or roles.stamps or roles.axis or roles.counter or roles.names):
        refuse_doubtful_first_row(table, roles.signals, recording)
    return recording


def _blocks(table: Table, hints: Hints, wanted: Wanted) -> Iterator[Rows]:
    empty_rows: EmptyRows = "skip" if wanted.empty_rows == "skip" else hints.empty_rows or wanted.empty_rows
    timed = wanted.times is not None
    numeric = wanted.numbers + ([] if wanted.times is None else [wanted.times])
    for block in column_blocks(table, numeric, wanted.texts, empty_rows):
        yield Rows(block.numbers[:, : len(wanted.numbers)], block.numbers[:, -1] if timed else None, block.texts)


def _columns(table: Table, hints: Hints) -> list[Column]:
    if not hints.header_row and _header_is_a_detail(table):
        table = replace(table, header=None, units=None)
    header = table.header
    width = len(header) if header else _described_width(table)
    names = header or preamble.stated_names(table.preamble, width) or []
    units = table.units or preamble.stated_units(table.preamble, width) or []
    columns = []
    for place, title in enumerate([*names, *[""] * table.width][: table.width]):
        cells = [row.cells[place] if place < len(row.cells) else "" for row in table.top]
        name, unit = split_unit(title.strip("'"))
        if place < len(units) and not is_missing(units[place]):
            unit = units[place]
        column = Column(place, name, unit, "words", cells, np.empty(0))
        if _mostly(is_time, cells) and not _mostly(is_number, cells):
            column = replace(column, kind="stamps")
        elif _holds_numbers(name, cells):
            top = [
                table.number(cell, row.line) if is_number(cell) else math.nan
                for cell, row in zip(cells, table.top, strict=True)
            ]
            column = replace(column, kind="numbers", top=np.array(top))
        columns.append(column)
    return columns


def _described_width(table: Table) -> int:
    """An empty last column is a separator at the end of each line, unless the names then give the times a signal's."""
    if table.width == 1 or any("".join(row.cells[table.width - 1 :][:1]) for row in table.top):
        return table.width
    name = (preamble.stated_names(table.preamble, table.width - 1) or [""])[0]
    firsts = [table.number(row.cells[0], row.line) for row in table.top if is_number(row.cells[0])]
    are_times = table.width > 2 and bool((np.diff(firsts) > 0).all())
    misnamed = are_times and not (may_name_time(name) or names_row_number(name) or names_sample_number(name))
    return table.width if misnamed else table.width - 1


def _header_is_a_detail(table: Table) -> bool:
    """Whether what stands above a single column is one more line like `Lead,II`, below others of its kind."""
    if not table.header:
        return False
    if table.separator != ONE_COLUMN:  # a spreadsheet has given every row as many cells as the details have
        one_column = table.width > 1 and not any(any(row.cells[1:]) for row in table.top)
        return one_column and names_units((table.units or table.header)[0])
    lines = [line for line in table.preamble if line.strip()][-2:]
    return len(lines) == 2 and all(re.match(r'("[^"]*"|[^"]+)[,;:=\t] ?\S', line) for line in lines)


def _mostly(test: Callable[[str], bool], cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    judged = filled[:: max(1, len(filled) // 40)]
    return 2 * sum(map(test, judged)) > len(judged)


def _holds_numbers(name: str, cells: list[str]) -> bool:
    if _REMARKS.fullmatch(name) and all(map(is_missing, cells)):
        return False  # its first note is further down
    # Values with a unit in each cell count too, so that they are refused rather than passed over for another column.
    return not _mostly(is_word, cells) or (_mostly(is_dressed_number, cells) and len(set(cells)) > 5)


def _refuse_unread_times(table: Table, source: SourceTable) -> None:
    """Passing over a time column would hide its holes."""
    for column in source.columns:
        if names_time(column.name) and is_word(column.cells[0]) and len(set(column.cells)) > 1:
            raise table.error(
                table.top[0].line,
                f"{quoted(column.cells[0])} is not a time in a known spelling; write it like 2024-03-04 13:05:06, "
                "or give --rate to take the rows as evenly spaced",
            )


def _is_one_series(table: Table) -> bool:
    cells = table.top[0].cells
    return len(cells) > 1 and (table.header is None or len(table.header) < len(cells))


def _one_row(table: Table) -> SourceTable:
    first = table.top[0].cells[0]
    named = is_word(first) and not is_dressed_number(first)
    column = Column(0, *split_unit(first if named else ""), "numbers", [], np.empty(0))

    def blocks(_: Wanted) -> Iterator[Rows]:
        return (Rows(values[:, None], None, ()) for values in row_blocks(table, skip=int(named)))

    return SourceTable(table.name, [column], blocks, lambda _, problem: table.error(table.top[0].line, problem))
