"""Archives in delimited text: a series a row, as the authors of S3M and UCR write them, or a reading a row."""

from pathlib import Path

import numpy as np

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.channels import ChannelChoice
from streamsnip_connectors.archives.columns import TextColumns, read_label
from streamsnip_connectors.archives.long_tables import MICROSECOND, gather, times_in_text
from streamsnip_connectors.archives.roles import ArchiveRoles, find_roles
from streamsnip_connectors.archives.wide_tables import from_rows
from streamsnip_connectors.tables import Table, open_table
from streamsnip_connectors.tables.blocks import column_blocks
from streamsnip_connectors.tables.numbers import is_number, quoted
from streamsnip_connectors.tables.times import is_time


def read_delimited(path: Path, name: str, layout: Layout, labelled: bool, choice: ChannelChoice) -> Archive:
    table = open_table(path, decimal=layout.decimal, name=name)
    width = max(len(table.header or ()), *(len(row.cells) for row in table.top))
    numeric = [any(is_number(_cell(row.cells, place)) for row in table.top) for place in range(width)]
    roles = find_roles(name, table.header, numeric, layout, labelled)
    if roles.value is None:
        return _read_wide(table, roles, choice)
    return _read_long(table, roles, roles.value, choice, layout)


def _read_wide(table: Table, roles: ArchiveRoles, choice: ChannelChoice) -> Archive:
    series, lines = [], []
    texts: dict[int, list[str]] = {place: [] for place in roles.textual}
    for line, cells in table.rows():
        if min(roles.skipped, default=0) < 0:
            while len(cells) > 1 and not cells[-1]:  # Counting from the end starts at the last filled cell.
                cells.pop()
        skipped = {place + len(cells) if place < 0 else place for place in roles.skipped}
        values = table.numbers([cell for place, cell in enumerate(cells) if place not in skipped], line)
        series.append(values[: np.flatnonzero(~np.isnan(values)).max(initial=-1) + 1])
        lines.append(line)
        for place, column in texts.items():
            column.append(_cell(cells, place))
    if roles.label is not None:
        _refuse_footers(table, series, list(map(read_label, texts[roles.label])), lines)
    arrays = {place: np.array(column) for place, column in texts.items()}
    return from_rows(
        series, TextColumns(table.name, roles, arrays, lambda row, why: table.error(lines[row], why)), choice
    )


def _refuse_footers(table: Table, series: list[Floats], labels: list[str], lines: list[int]) -> None:
    """A row with no values is a series only if its label is a class that others have."""
    classes = {label.casefold() for label, values in zip(labels, series, strict=True) if len(values)}
    for label, line in zip(labels, lines, strict=True):
        if label and label.casefold() not in classes:
            raise table.error(line, f"{quoted(label)} has no values after it, so it is no series; remove the line")


def _read_long(table: Table, roles: ArchiveRoles, value: int, choice: ChannelChoice, layout: Layout) -> Archive:
    def fault(row: int, problem: str) -> InputError:
        return table.error(table.line_of(row), problem)

    time = [] if roles.time is None else [roles.time]
    spelt = any(is_time(_cell(row.cells, place)) for row in table.top for place in time)
    numeric, textual = [value] + time * (not spelt), roles.textual + time * spelt
    blocks = list(column_blocks(table, numeric, textual))
    numbers = np.concatenate([block.numbers for block in blocks])
    texts = {place: np.concatenate([block.texts[index] for block in blocks]) for index, place in enumerate(textual)}
    times, seconds = numbers[:, -1] if time else None, roles.time_unit
    if spelt:
        times, seconds = times_in_text(texts[time[0]], layout.day_first, fault), MICROSECOND
    return gather(numbers[:, 0], times, seconds, TextColumns(table.name, roles, texts, fault), choice, layout)


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if -len(cells) <= place < len(cells) else ""
