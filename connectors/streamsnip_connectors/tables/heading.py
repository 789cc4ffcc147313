"""What stands above the data: titles, export details, the header and a row of units."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from streamsnip_connectors.tables.numbers import is_missing, is_number
from streamsnip_connectors.tables.rows import Row
from streamsnip_connectors.tables.times import is_time

_COLUMNS_JUDGED = 64
_ROWS_JUDGED = 50
_ROWS_TO_TRUST = 8
_COUNT_TO_TRUST = 10
_PLAIN_NUMBER = re.compile(r"-?\d{1,9}([.,]\d+)?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°].*|(hh?:)?mm:ss.*|yyyy.*|unit|units|1"
    r"|[kmcdnuµμ\ufffd]?(s|sec|secs|seconds?|v|volts?|a|g|m|l|w|wh|pa|hz|bar|ohms?|n)"
    r"|milliseconds|min|minutes?|h|hours?|days?"
    r"|mm ?hg|cm ?h2o|torr|bpm|rpm|pm|nu|au|a\.u\.|adu|deg ?[cf]?|[cfk]|db|utc",
    re.IGNORECASE,
)
_DRESSED_NUMBER = re.compile(r"([^\W\d]+\.? |[^\w\s]+ ?)?[-+]?\d+[.,]\d+ ?[^\d\s]*")


@dataclass(frozen=True)
class Heading:
    header: list[str] | None
    units: list[str] | None
    rows_above_data: int


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_number(cell) or is_time(cell))


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def is_dressed_number(cell: str) -> bool:
    """Whether `cell` is a value with something around it, like `about 81.2` or `81.2 mmHg`, rather than a name."""
    return bool(_DRESSED_NUMBER.fullmatch(cell))


def find_heading(rows: list[Row]) -> Heading:
    """Tell the rows above the data from the data. A row in doubt counts as data, where a word is an error."""
    table = [row.cells for row in rows]
    above = table[: _first_plain_data_row(table)]
    if _is_header_of_values(table[len(above) :]):
        return Heading(table[len(above)], None, len(above) + 1)
    if above and _is_header_of_values(table[len(above) - 1 :]):
        return Heading(above[-1], None, len(above))
    while above and not _only_names(above[-1]):
        above.pop()
    while above and all(is_dressed_number(cell) for cell in above[-1] if cell):
        above.pop()
    if not above:
        return Heading(None, None, 0)
    if len(above) < len(table) and _only_dashes(table[len(above)]):
        return Heading(above[-1], None, len(above) + 1)
    is_title = len(above[-1]) == 1 or (sum(map(bool, above[-1])) == 1 and bool(above[-1][0]))
    is_title = is_title and any(sum(map(bool, cells)) > 1 for cells in table[len(above) :])
    has_units = len(above) > 1 and _only_names(above[-2]) and _are_units(above[-1], above[-2])
    if has_units and not (is_title and len(above[-2]) == 1):
        return Heading(above[-2], [cell.strip("()[]'") for cell in above[-1]], len(above))
    if is_title:
        return Heading(None, None, len(above))
    return Heading(above[-1], None, len(above))


def heading_at(rows: list[Row], header_row: int | None, data_row: int | None) -> Heading:
    """The heading where the user gives the line of the header, 0 for none, or the line of the first data row."""
    above = [row.cells for row in rows if row.line < (data_row or 0)]
    if not header_row:
        names = [row for row in rows[: len(above)] if _only_names(row.cells)]
        found = find_heading(names + rows[len(above) :])
        header = found.header if header_row is None and found.rows_above_data <= len(names) else None
        return Heading(header, header and found.units, len(above) if data_row else found.rows_above_data)
    header, *below = [row.cells for row in rows if row.line >= header_row]
    has_units = bool(below) and _only_names(below[0]) and _are_units(below[0], header)
    units = [cell.strip("()[]'") for cell in below[0]] if has_units else None
    return Heading(header, units, len(above) if data_row else len(rows) - len(below) + has_units)


def _first_plain_data_row(table: list[list[str]]) -> int:
    """The first row with a value, and with words only in columns where the rows further down have them too."""
    body = [cells[:_COLUMNS_JUDGED] for cells in table[len(table) // 2 :][-_ROWS_JUDGED:] if not _only_names(cells)]
    words = Counter(column for cells in body for column, cell in enumerate(cells) if is_word(cell))
    values = Counter(column for cells in body for column, cell in enumerate(cells) if not is_missing(cell))
    worded = {column for column, count in words.items() if 2 * count > values[column]}
    for index, cells in enumerate(table):
        top = cells[:_COLUMNS_JUDGED]
        fits = all(column in worded or not is_word(cell) for column, cell in enumerate(top))
        if fits and not all(is_word(cell) or is_missing(cell) for cell in top) and not _is_detail(table, index):
            return index
    return len(table)


def _is_detail(table: list[list[str]], index: int) -> bool:
    """Whether a row like `Patients,12` stands above a wider header."""
    filled = sum(map(bool, table[index]))
    return filled <= 2 and any(_only_names(cells) and sum(map(bool, cells)) > 2 for cells in table[index : index + 20])


def _only_names(cells: list[str]) -> bool:
    top = cells[:_COLUMNS_JUDGED]
    return any(map(is_word, top)) and all(is_word(cell) or is_missing(cell) for cell in top) and not _only_dashes(top)


def _only_dashes(cells: list[str]) -> bool:
    """A rule below the header, or a row that says that no column has a unit."""
    return any(cells) and not "".join(cells).strip("-=")


def _are_units(cells: list[str], header: list[str]) -> bool:
    filled = [cell.strip("'") for cell in cells if not is_missing(cell)]
    known = sum(map(is_unit, filled))
    return sum(map(bool, header)) >= len(filled) and 2 * known >= len(filled)


def _is_header_of_values(table: list[list[str]]) -> bool:
    return len(table) > 1 and (_numbers_the_columns(table) or _times_the_columns(table))


def _times_the_columns(table: list[list[str]]) -> bool:
    """Whether the first row is a header like `outcome,0,5,10` or `patient,08:00,09:00`, as a pivot table has."""
    first, *others = table
    names = [cell for cell in first if is_word(cell)]
    points = [cell for cell in first if cell and not is_word(cell)]
    if not names or len(points) < 3 or any(re.search(r"\d", name) for name in names):
        return False
    if set(names) & {cell for cells in others for cell in (*cells[:_COLUMNS_JUDGED], cells[-1])}:
        return False
    # A remark beside the first sample has nothing below it.
    if not all(others[0][place : place + 1] not in ([], [""]) for place, cell in enumerate(first) if cell in names):
        return False
    if not any(map(is_number, points)):
        return all(map(is_time, points)) and not any(map(is_time, others[0]))
    if len(others) < _ROWS_TO_TRUST or not all(_PLAIN_NUMBER.fullmatch(cell) for cell in points):
        return False
    times = np.array([float(cell.replace(",", ".")) for cell in points])
    steps = np.diff(times)
    from_zero = times[0] == 0 and first[: len(names)] == names
    return bool(len(points) > 4 and (steps > 0).all() and (from_zero or np.allclose(steps, steps[0])))


def _numbers_the_columns(table: list[list[str]]) -> bool:
    """Whether the first row is a header like `,0,1,2` or `label,1,2,3`, as pandas writes for unnamed columns."""
    first, *others = table
    names = [cell for cell in first if not cell.isdigit()]
    numbers = [int(cell) for cell in first if cell.isdecimal() and len(cell) < 10]
    if not numbers or numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(first) - len(names))):
        return False
    if not names and len(numbers) > 2:
        return not all(cell.isdigit() for cell in others[0]) or (len(numbers) >= _COUNT_TO_TRUST and numbers[0] == 0)
    if not names:
        # What writes a whole sample as 80.0 would have written a first sample of zero as 0.0.
        cells = [cell for row in others for cell in row]
        return numbers[0] == 0 and len(others) >= _ROWS_TO_TRUST and _spells_whole_numbers_as_floats(cells)
    if first[0] == "" and len(names) == 1:
        return numbers[0] == 0 and all(cells[0] for cells in others)
    recurring = {cell for cells in others for cell in (*cells[:_COLUMNS_JUDGED], cells[-1])}
    if len(numbers) < 3 and (numbers[0] != 0 or first[: len(names)] != names):
        return False
    return all(not name or (is_word(name) and not is_dressed_number(name) and name not in recurring) for name in names)


def _spells_whole_numbers_as_floats(cells: list[str]) -> bool:
    return any(cell.endswith((".0", ",0")) for cell in cells) and not any(cell.lstrip("-").isdigit() for cell in cells)
