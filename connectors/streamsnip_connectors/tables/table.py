"""A delimited text file, with its separator, decimal mark and heading worked out."""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from statistics import mode
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip_connectors.tables.dialect import find_decimal_mark, find_separator
from streamsnip_connectors.tables.heading import find_heading, heading_at
from streamsnip_connectors.tables.numbers import parse_number
from streamsnip_connectors.tables.rows import SPACES, Row, is_comment, split_rows
from streamsnip_connectors.tables.times import has_clock, has_date, is_time

__all__ = ["Row", "Table", "open_table"]

_TOP_CHARACTERS = 1 << 19
_TOP_LINES = 400
_MOST_DETAILS = 100
_ROWS_IN_DOUBT = 3


@dataclass(frozen=True)
class Table:
    """`header` and `units` are None where the file has no such row. `top` holds the first data rows."""

    path: Path
    name: str
    separator: str
    decimal: str | None
    header: list[str] | None
    units: list[str] | None
    top: list[Row]
    preamble: list[str]
    """The lines above the first data row."""
    advice: str = ""
    """What to add to a fault in the first rows, which may not be data at all."""

    @property
    def width(self) -> int:
        """The columns of a table whose rows are alike: those of the header, or else the usual number of cells."""
        if self.header is not None:
            return len(self.header)
        return mode(len(row.cells) for row in self.top)

    @contextmanager
    def data_text(self) -> Iterator[TextIO]:
        """The file, from its first data row on."""
        with _open_text(self.path, self.name) as text:
            for _ in range(self.top[0].line - 1):
                text.readline()
            yield text

    def rows(self) -> Iterator[Row]:
        """Each data row with its line number, in bounded memory. Rows may differ in length."""
        with self.data_text() as text:
            yield from split_rows(text, self.separator, self.name, self.top[0].line)

    def number(self, cell: str, line: int) -> float:
        """The value of a cell: NaN if it is empty or says `NA` or the like, an error if it is anything else."""
        try:
            return parse_number(cell, self.decimal)
        except InputError as error:
            raise self.error(line, str(error) + self.advice_at(line)) from None

    def numbers(self, cells: Sequence[str], line: int) -> NDArray[np.float64]:
        """`number` of each cell, quickly."""
        joined = "\n".join(cells)
        if cells and "_" not in joined and not (self.decimal == "," and "." in joined):
            plain = joined.replace(",", ".").split("\n") if self.decimal == "," else cells
            try:
                return np.fromiter((float(cell) if cell else math.nan for cell in plain), np.float64)
            except ValueError:
                pass
        return np.array([self.number(cell, line) for cell in cells], np.float64)

    def line_of(self, row_index: int) -> int:
        """The line of the data row at `row_index`. It reads the file again, once, so it is for messages."""
        rows, lines = self._lines_so_far
        lines.extend(row.line for row in islice(rows, max(0, row_index + 1 - len(lines))))
        return lines[min(row_index, len(lines) - 1)]

    @cached_property
    def _lines_so_far(self) -> tuple[Iterator[Row], array[int]]:
        return self.rows(), array("q")

    def advice_at(self, line: int) -> str:
        return self.advice if line <= self.top[:_ROWS_IN_DOUBT][-1].line else ""

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {problem}")


def open_table(
    path: str | Path,
    *,
    decimal: str | None = None,
    name: str | None = None,
    header_row: int | None = None,
    data_row: int | None = None,
    is_detail: Callable[[str], bool] | None = None,
) -> Table:
    """Look at the top of a file. `name` is what messages call it; `decimal` and the rows are what the user said.

    `is_detail` knows lines like `Sample rate,250`, which are then neither header nor data.
    """
    path, name = Path(path), name or str(path)
    whole = _top_lines(path, name, _TOP_LINES + max(header_row or 0, data_row or 0))
    lines = _without_preamble(whole, header_row, data_row, is_detail)
    if header_row and (data_row or math.inf) <= header_row:
        raise InputError("--data-row must be below --header-row")
    separator = find_separator(lines, decimal, name)
    rows = list(split_rows(lines, separator, name))
    if header_row and not any(row.line == header_row for row in rows):
        raise InputError(f"{name} has no names on line {header_row}, which --header-row gives")
    heading = find_heading(rows) if header_row is None and not data_row else heading_at(rows, header_row, data_row)
    top = rows[heading.rows_above_data :]
    if not top:
        raise InputError(f"{name} has no rows of numbers" if rows else f"{name} is empty")
    preamble = whole[: top[0].line - 1]
    header = heading.header or (_header_in_comment(preamble, separator, top) if header_row is None else None)
    if header and _has_row_names(header, top, lines, separator):
        header = ["", *header]
    elif header and separator == SPACES:
        header = _with_title_for_clock(header, top)
    decimal = decimal or find_decimal_mark(top, separator, name)
    return Table(path, name, separator, decimal, header, heading.units, top, preamble)


def _without_preamble(
    lines: list[str], header_row: int | None, data_row: int | None, is_detail: Callable[[str], bool] | None
) -> list[str]:
    """The lines, with those that are known to be neither header nor data left blank."""
    if header_row:
        return (
            ["\n"] * (header_row - 1) + [line.lstrip("#") for line in lines[header_row - 1 :][:1]] + lines[header_row:]
        )
    judged = lines[: data_row - 1 if data_row else _TOP_LINES]
    details = {line for line in judged if is_detail and is_detail(line)}
    if len(details) > _MOST_DETAILS and not data_row:
        return lines
    return ["\n" if line in details else line for line in judged] + lines[len(judged) :]


def _open_text(path: Path, name: str) -> TextIO:
    with file_errors("read", name):
        return path.open(encoding="utf-8-sig", errors="replace")


def _top_lines(path: Path, name: str, count: int) -> list[str]:
    with _open_text(path, name) as text:
        top = text.read(_TOP_CHARACTERS)
    if "\0" in top:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8")
    lines = [line + "\n" for line in top.split("\n", count)[:count]]
    if len(top) == _TOP_CHARACTERS and top.count("\n") < count:
        # The last line is cut off. If it is a long one, its whole cells still show what the data is like.
        cut = lines.pop()
        if len(cut) > _TOP_CHARACTERS // 2:
            lines.append(cut[: max(map(cut.rfind, ",;\t| "))])
    return lines


def _has_row_names(header: list[str], top: list[Row], lines: list[str], separator: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no cell in the header."""
    if any(len(row.cells) != len(header) + 1 for row in top) or not any(row.cells[-1] for row in top):
        return False
    names = [row.cells[0] for row in top]
    if lines[0].startswith('"') and all(lines[row.line - 1].startswith('"') for row in top):
        return len(set(names)) == len(names) and not any(map(is_time, names))
    # Between bare commas, the extra cell may be the second half of a number with a decimal comma.
    return separator != "," and len(top) > 2 and names == [str(number + 1) for number in range(len(top))]


def _with_title_for_clock(header: list[str], top: list[Row]) -> list[str]:
    """Between spaces, `2024-03-04 13:05:06` is two cells under one title."""
    cells = top[0].cells
    if len(cells) == len(header) + 1:
        for place, (day, clock) in enumerate(pairwise(cells)):
            if has_date(day) and not has_clock(day) and has_clock(clock) and not has_date(clock):
                return header[: place + 1] + header[place:]
    return header


def _header_in_comment(lines_above: list[str], separator: str, top: list[Row]) -> list[str] | None:
    """NumPy and gnuplot write the header as a comment."""
    if not lines_above or not is_comment(lines_above[-1]):
        return None
    rows = list(split_rows([lines_above[-1].lstrip("# ")], separator, ""))
    fits = rows and len(rows[0].cells) > 1 and all(len(row.cells) == len(rows[0].cells) for row in top)
    return rows[0].cells if fits else None
