"""Archives in delimited text: a series a row, as the authors of S3M and UCR write them, or a reading a row."""

from pathlib import Path

import numpy as np

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import Floats, label_text
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.long_tables import gather, times_in_text
from streamsnip_connectors.archives.roles import Roles, find_roles
from streamsnip_connectors.tables import Table, open_table
from streamsnip_connectors.tables.blocks import column_blocks
from streamsnip_connectors.tables.numbers import is_missing, is_number, parse_number, quoted
from streamsnip_connectors.tables.times import is_time


def read_delimited(path: Path, name: str, layout: Layout, labelled: bool) -> Archive:
    table = open_table(path, decimal=layout.decimal, name=name)
    width = max(len(table.header or ()), *(len(row.cells) for row in table.top))
    numeric = [any(is_number(_cell(row.cells, place)) for row in table.top) for place in range(width)]
    roles = find_roles(name, table.header, numeric, layout, labelled)
    return _read_wide(table, roles) if roles.value is None else _read_long(table, roles, roles.value, layout)


def _read_wide(table: Table, roles: Roles) -> Archive:
    series, labels, lines = [], [], []
    lines_by_id: dict[str, int] = {}
    for line, cells in table.rows():
        if min(roles.skipped, default=0) < 0:
            while len(cells) > 1 and not cells[-1]:  # Counting from the end starts at the last filled cell.
                cells.pop()
        skipped = {place + len(cells) if place < 0 else place for place in roles.skipped}
        series.append(table.numbers([cell for place, cell in enumerate(cells) if place not in skipped], line))
        lines.append(line)
        if roles.label is not None:
            labels.append(_label(_cell(cells, roles.label)))
            if not labels[-1]:
                raise table.error(line, "the series has no label")
        if roles.id is not None and lines_by_id.setdefault(name := _cell(cells, roles.id), line) != line:
            raise table.error(
                line,
                f"the id {quoted(name)} is on line {lines_by_id[name]} too. If each row is one reading, name its "
                "column with --value-column; if the rows are separate series, --exclude the id column",
            )
    _refuse_footers(table, series, labels, lines)
    return Archive(series, None if roles.label is None else labels, None if roles.id is None else list(lines_by_id))


def _refuse_footers(table: Table, series: list[Floats], labels: list[str], lines: list[int]) -> None:
    """A row with no values is a series only if its label is a class that others have."""
    rows = [(label, line, np.isnan(values).all()) for label, line, values in zip(labels, lines, series, strict=False)]
    classes = {label.casefold() for label, _, empty in rows if not empty}
    for label, line, _ in rows:
        if label.casefold() not in classes:
            raise table.error(line, f"{quoted(label)} has no values after it, so it is no series; remove the line")


def _read_long(table: Table, roles: Roles, value: int, layout: Layout) -> Archive:
    def fault(row: int, problem: str) -> InputError:
        return table.error(table.line_of(row), problem)

    spelt = roles.time is not None and any(is_time(_cell(row.cells, roles.time)) for row in table.top)
    numeric = [value] if roles.time is None or spelt else [value, roles.time]
    textual = [place for place in (roles.id, roles.label, roles.time if spelt else None) if place is not None]
    blocks = list(column_blocks(table, numeric, textual))
    numbers = np.concatenate([block.numbers for block in blocks])
    texts = [np.concatenate(parts) for parts in zip(*(block.texts for block in blocks), strict=True)]
    times = numbers[:, 1] if len(numeric) > 1 else None
    if spelt:
        times = times_in_text(texts[-1], layout.day_first, fault)
    labels = None if roles.label is None else texts[1]
    return gather(texts[0], times, numbers[:, 0], labels, _label, fault)


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if -len(cells) <= place < len(cells) else ""


def _label(cell: str) -> str:
    """The empty string if it is missing. A lone minus is a class here, as in + and -."""
    if is_missing(cell) and cell != "-":
        return ""
    return label_text(parse_number(cell, "," if "," in cell else ".")) if is_number(cell) else cell
