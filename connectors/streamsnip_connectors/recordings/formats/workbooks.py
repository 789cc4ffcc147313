"""Excel's .xlsx files. A sheet is written out as text, so that it is read as its CSV would be, row for line."""

import csv
import tempfile
import warnings
import zipfile
from dataclasses import replace
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from streamsnip.basics.extras import import_extra
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.formats import delimited
from streamsnip_connectors.recordings.packed import DAMAGE, check_unpacked_size, chosen_part
from streamsnip_connectors.recordings.recording import Hints, Recording

_ROWS_JUDGED = 400
_NUMBERS_IN_A_TABLE = 10


def read(path: Path, name: str, hints: Hints) -> Recording:
    openpyxl = import_extra("openpyxl", "excel")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", prefix="streamsnip-") as text:
        try:
            with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # remarks on styles
                check_unpacked_size(zipfile.ZipFile(file), name)
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                sheets = {sheet.title: sheet for sheet in book.worksheets}
                for sheet in sheets.values():
                    sheet.reset_dimensions()  # some programs state them wrongly
                filled = [title for title, sheet in sheets.items() if _holds_numbers(sheet)]
                sheet = sheets[chosen_part(list(sheets) if hints.part or not filled else filled, hints.part, name)]
                _write(sheet, text)
        except InputError:
            raise
        except (*DAMAGE, ValueError, TypeError, SyntaxError) as error:
            raise InputError(f"{name} is not a readable Excel workbook: {error}") from error
        # A number has no decimal mark in a workbook, but one that was typed as text does.
        return delimited.read(Path(text.name), name, replace(hints, decimal=None))


def _holds_numbers(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=_ROWS_JUDGED, values_only=True)
    return sum(isinstance(cell, int | float) for row in rows for cell in row) >= _NUMBERS_IN_A_TABLE


def _write(sheet: Any, text: Any) -> None:
    top = sheet.iter_rows(max_row=_ROWS_JUDGED, values_only=True)
    width = max((place for row in top for place, cell in enumerate(row, 1) if cell is not None), default=0)
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in sheet.iter_rows(values_only=True):
        cells = [_spelt(cell) for cell in row]
        while len(cells) > width and not cells[-1]:
            cells.pop()
        cells += [""] * (width - len(cells))
        writer.writerow(cells if any(cells) or width > 1 else [])
    text.flush()


def _spelt(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())  # as a date beside a column of times must be
    if isinstance(cell, timedelta):
        return f"{cell.days} days {(datetime.min + cell % timedelta(days=1)).time()}"  # noqa: DTZ901
    return "" if cell is None else " ".join(str(cell).split())
