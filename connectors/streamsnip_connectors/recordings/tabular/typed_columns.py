"""Tables whose columns have types, as in Parquet, NumPy, MATLAB and HDF5 files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.errors import InputError
from streamsnip_connectors.recordings.tabular.axes import Axis, Column
from streamsnip_connectors.recordings.tabular.source import Rows, SourceTable, Wanted
from streamsnip_connectors.tables.times import has_date, is_time
from streamsnip_connectors.tables.titles import split_unit

Batch = Sequence[NDArray[Any]]

VALUES_A_BATCH = 1 << 20

_TOP_ROWS = 400
_TICK_SECONDS = {"ns": 1e-9, "us": 1e-6}


def typed_source(name: str, titles: Sequence[str], batches: Callable[[], Iterator[Batch]]) -> SourceTable:
    """`batches` gives blocks of rows, as an array for each title, as often as it is called."""

    def fault(row: int, problem: str) -> InputError:
        return InputError(f"{name}, row {row + 1:,}: {problem}")

    def blocks(wanted: Wanted) -> Iterator[Rows]:
        for batch in batches():
            numbers = np.empty((len(batch[0]), len(wanted.numbers)))
            for index, place in enumerate(wanted.numbers):
                numbers[:, index] = batch[place]
            times = None if wanted.times is None else _times(batch[wanted.times])
            yield Rows(numbers, times, [_texts(batch[place]) for place in wanted.texts])

    tops = [column[:_TOP_ROWS] for column in next(batches(), ())]
    if not tops or not len(tops[0]):
        raise InputError(f"{name} has no signals: it has no rows")
    columns = [_column(place, title, top) for place, (title, top) in enumerate(zip(titles, tops, strict=True))]
    if any(column.kind == "stamps" and not any(map(has_date, column.cells)) for column in columns):
        # Beside times of day, a column of midnights holds their dates.
        columns = [
            replace(each, kind="stamps", ticks=None) if _holds_days(tops[each.place]) else each for each in columns
        ]
    return SourceTable(name, columns, blocks, fault)


def _column(place: int, title: str, top: NDArray[Any]) -> Column:
    cells = _texts(top).tolist()
    column = Column(place, *split_unit(title), "words", cells, np.empty(0))
    if top.dtype.kind in "mM":
        ticks = Axis(place, _TICK_SECONDS[_tick_of(top)], dated=top.dtype.kind == "M")
        return replace(column, kind="numbers", top=_times(top).astype(np.float64), ticks=ticks)
    if top.dtype.kind in "biuf":
        return replace(column, kind="numbers", top=top.astype(np.float64))
    return replace(column, kind="stamps") if is_time(next(filter(None, cells), "")) else column


def _texts(column: NDArray[Any]) -> NDArray[np.str_]:
    if column.dtype.kind == "O":
        return np.array(["" if cell is None else str(cell) for cell in column], np.str_)
    if column.dtype.kind == "S":
        return np.strings.decode(column, errors="replace")
    if column.dtype.kind == "f":  # whole numbers that have nulls among them come as floats
        return np.array([str(cell).removesuffix(".0") for cell in column.tolist()], np.str_)
    return (column.astype("M8[D]") if _holds_days(column) else column).astype(np.str_)


def _holds_days(column: NDArray[Any]) -> bool:
    return column.dtype.kind == "M" and bool((column == column.astype("M8[D]")).all())


def _times(column: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers where they can be, since a float cannot hold a Unix time in nanoseconds."""
    if column.dtype.kind not in "mM":
        return column.astype(np.float64 if column.dtype.kind == "f" else np.int64)
    ticks = column.astype(f"{column.dtype.kind}8[{_tick_of(column)}]").view(np.int64)
    return np.where(np.isnat(column), np.nan, ticks) if np.isnat(column).any() else ticks


def _tick_of(times: NDArray[Any]) -> str:
    """Microseconds, which reach the year 2896, unless the column is finer."""
    return "ns" if np.datetime_data(times.dtype)[0] == "ns" else "us"
