"""Whole columns of a table, a block of rows at a time, at the speed of NumPy's parser.

A block goes to `numpy.loadtxt` as it is, then with its missing values respelt. One that still fails is read cell by
cell, which takes every spelling and names the line of a bad one.
"""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from streamsnip_connectors.tables.empty_rows import EmptyRows, NumberedText, settle_empty_rows
from streamsnip_connectors.tables.numbers import is_missing
from streamsnip_connectors.tables.rows import ONE_COLUMN, SPACES, Row, split_rows
from streamsnip_connectors.tables.table import Table

BLOCK_CHARACTERS = 1 << 20
MAX_LINE_CHARACTERS = 1 << 24

_COMMON_MISSING = ("NA", "N/A", "n/a", "null", "NULL", "#N/A", '""', "-", "")
_OTHER_SEPARATOR = "\x1e"
_COMMENT = re.compile(r"\n[ \t]*#(?!N/A)")


@dataclass(frozen=True)
class Block:
    """`numbers` has a column for each one asked for, and `texts` an array for each."""

    numbers: NDArray[np.float64]
    texts: list[NDArray[np.str_]]


def column_blocks(
    table: Table, numeric: Sequence[int], textual: Sequence[int] = (), empty_rows: EmptyRows = "skip"
) -> Iterator[Block]:
    """The chosen columns of every data row. A row with more cells than the table has columns is an error."""
    parser = _BlockParser(table, list(numeric), list(textual))
    for line, block in settle_empty_rows(table, _numbered_texts(table), empty_rows):
        parsed = parser.quickly(block) or parser.cell_by_cell(block, line)
        if len(parsed.numbers):
            yield parsed


def row_blocks(table: Table, skip: int = 0) -> Iterator[NDArray[np.float64]]:
    """The numbers of a table that is one row, however long, after its first `skip` cells."""
    line, rest, ended = table.top[0].line, "", False
    with table.data_text() as text:
        while not ended:
            piece = text.readline(BLOCK_CHARACTERS)
            ended = len(piece) < BLOCK_CHARACTERS or piece.endswith("\n")
            piece = rest + piece
            if ended:
                piece = piece.rstrip().rstrip(table.separator)
            else:
                piece, _, rest = piece.rpartition(table.separator)
                if not piece:
                    raise table.error(line, "a cell is far too long")
            for row in split_rows([piece], table.separator, table.name, line):
                yield table.numbers(row.cells[skip:], line)
            skip = 0
        for row in split_rows(text, table.separator, table.name, line + 1):
            raise table.error(row.line, "a second long row; a recording is one row of numbers, or columns of them")


def _numbered_texts(table: Table) -> Iterator[NumberedText]:
    line = table.top[0].line
    with table.data_text() as text:
        while block := _next_lines(text, table, line):
            yield line, block
            line += block.count("\n")


def _next_lines(text: TextIO, table: Table, line: int) -> str:
    block = text.read(BLOCK_CHARACTERS)
    if not block:
        return block
    pieces, quotes, size = [block], block.count('"'), 0
    while quotes % 2 or not pieces[-1].endswith("\n"):
        pieces.append(text.readline(MAX_LINE_CHARACTERS) or "\n")
        quotes, size = quotes + pieces[-1].count('"'), size + len(pieces[-1])
        if size >= MAX_LINE_CHARACTERS:
            raise table.error(line + block.count("\n"), f"a row is longer than {MAX_LINE_CHARACTERS:,} characters")
        if size > 10_000 and pieces[-1].endswith("\n"):
            break  # a stray quote, not a cell of several lines
    return "".join(pieces)


class _BlockParser:
    def __init__(self, table: Table, numeric: list[int], textual: list[int]) -> None:
        self._table, self._numeric, self._textual = table, numeric, textual
        self._width = table.width
        self._cells = max(len(row.cells) for row in table.top)
        longest = max((len(cell) for row in table.top for cell in _picked(row, textual)), default=0)
        self._text_width = longest + 12

    def quickly(self, block: str) -> Block | None:
        if "#" in block and _COMMENT.search("\n" + block):
            return None
        separator = self._table.separator
        if self._table.decimal == ",":
            if separator == ",":
                block, separator = _with_other_separator(block), _OTHER_SEPARATOR
            # Swapping the marks leaves a stray point unreadable as a number; text columns are swapped back.
            block = _swap_marks(block)
        return self._load(block, separator) or self._load(_missing_as_nan(block, separator), separator, respelt=True)

    def cell_by_cell(self, block: str, first_line: int) -> Block:
        table = self._table
        rows = list(split_rows(io.StringIO(block), table.separator, table.name, first_line))
        numbers = np.empty((len(rows), len(self._numeric)))
        for index, row in enumerate(rows):
            self._check_width(row)
            numbers[index] = [table.number(cell, row.line) for cell in _picked(row, self._numeric)]
        texts = [np.array([_picked(row, [column])[0][:200] for row in rows], np.str_) for column in self._textual]
        return Block(numbers, texts)

    def _load(self, block: str, separator: str, respelt: bool = False) -> Block | None:
        # Every column has a field, so that loadtxt refuses a row of another length.
        kinds = dict.fromkeys(range(self._cells), "U1")
        kinds |= dict.fromkeys(self._numeric, "f8") | dict.fromkeys(self._textual, f"U{self._text_width}")
        if block.isspace():
            return None
        try:
            rows: Any = np.loadtxt(
                block.split("\n"),
                dtype=[(str(column), kind) for column, kind in sorted(kinds.items())],
                delimiter=None if separator == SPACES else separator,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        numbers = np.empty((len(rows), len(self._numeric)))
        for place, column in enumerate(self._numeric):
            numbers[:, place] = rows[str(column)]
        texts = [rows[str(column)] for column in self._textual]
        cut_short = any((np.strings.str_len(text) == self._text_width).any() for text in texts)
        beyond = range(self._width, self._cells)
        if cut_short or any(not np.isin(rows[str(column)], ("", " ", "n" * respelt)).all() for column in beyond):
            return None
        if not self._numeric and not respelt and np.all([text == "" for text in texts], axis=0).any():
            return None  # perhaps an empty row, which a column of numbers would have refused
        if self._table.decimal == ",":
            texts = [_swap_marks_in(text) for text in texts]
        if respelt:
            texts = [np.where(text == "nan", "", text) for text in texts]
        return Block(numbers, texts)

    def _check_width(self, row: Row) -> None:
        count = len(row.cells)
        may_be_short = self._table.header is not None and self._table.separator != SPACES
        beyond = "".join(row.cells[self._width :])
        if beyond[:1] not in ("", "#") or (count < self._width and not (may_be_short or is_missing(row.cells[0]))):
            hint = " (a decimal comma needs quotes, or semicolons between cells)" * (self._table.separator == ",")
            raise self._table.error(
                row.line,
                f"{count} cells where the table has {self._width} columns{hint * (count > self._width)}"
                + self._table.advice_at(row.line),
            )


def _picked(row: Row, columns: list[int]) -> list[str]:
    return [row.cells[column] if column < len(row.cells) else "" for column in columns]


def _with_other_separator(block: str) -> str:
    """Tells the commas between cells from the decimal ones, which are in quotes."""
    parts = block.split('"')
    parts[::2] = [part.replace(",", _OTHER_SEPARATOR) for part in parts[::2]]
    return '"'.join(parts)


def _swap_marks(text: str) -> str:
    return text.translate({ord(","): ".", ord("."): ","})


def _swap_marks_in(texts: NDArray[np.str_]) -> NDArray[np.str_]:
    codes = texts.copy().view(np.uint32)
    codes[(codes == ord(",")) | (codes == ord("."))] ^= ord(",") ^ ord(".")
    return codes.view(texts.dtype)


def _missing_as_nan(block: str, separator: str) -> str:
    """The block without its empty rows, and with the usual spellings of a missing value as `nan`."""
    edges = ["\n"] if separator == ONE_COLUMN else ["\n", separator]
    block = re.sub(rf"\n[ \t{re.escape(separator)}]+(?=\n)", "", "\n" + block)
    for word in _COMMON_MISSING:
        for before, after in ((before, after) for before in edges for after in edges):
            if word in block and (word or (separator != SPACES and not before == after == "\n")):
                # Twice, since neighbours share a separator.
                for _ in range(1 + (before == after)):
                    block = block.replace(before + word + after, f"{before}nan{after}")
    return block
