"""Series from a table with one reading a row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.time_axis import Fault
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.recordings.text_times import TextTimes
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.times import BadTimeError, parse_times

Texts = NDArray[np.str_]

_ROWS_JUDGED = 400


def gather(
    ids: Texts,
    times: NDArray[Any] | None,
    values: NDArray[Any],
    labels: Texts | None,
    read_label: Callable[[str], str],
    fault: Fault,
) -> Archive:
    """Series come in the order of their first rows. Times only order the readings; without them the rows do."""
    names, first_rows, series_of_row = _distinct(ids)
    if "" in names:
        raise fault(int(first_rows[names.index("")]), "the row has no id")
    order = np.argsort(series_of_row, kind="stable") if times is None else _in_time(series_of_row, times, fault)
    series = np.split(values[order], np.cumsum(np.bincount(series_of_row))[:-1])
    if labels is None:
        return Archive(series, None, names)

    spellings, _, spelling_of_row = _distinct(labels)
    read = np.array([read_label(spelling) for spelling in spellings])
    classes, _, class_of_spelling = _distinct(np.strings.lower(read))
    class_of_row = class_of_spelling[spelling_of_row]
    labelled_rows = np.flatnonzero(class_of_row != (classes.index("") if "" in classes else -1))
    witness = np.full(len(names), -1)  # A series' label may stand in one of its rows only.
    witness[series_of_row[labelled_rows[::-1]]] = labelled_rows[::-1]
    if (witness < 0).any():
        raise fault(int(first_rows[witness.argmin()]), f"series {quoted(names[witness.argmin()])} has no label")
    differs = class_of_row[labelled_rows] != class_of_row[witness[series_of_row[labelled_rows]]]
    if differs.any():
        row = int(labelled_rows[differs.argmax()])
        earlier = quoted(str(labels[witness[series_of_row[row]]]))
        raise fault(row, f"series {quoted(str(ids[row]))} has the label {quoted(str(labels[row]))} after {earlier}")
    return Archive(series, read[spelling_of_row[witness]].tolist(), names)


def times_in_text(cells: Texts, day_first: bool | None, fault: Fault) -> NDArray[np.int64]:
    cells = np.strings.strip(cells)
    times = TextTimes({0: cells[:_ROWS_JUDGED].tolist()}, day_first, fault)
    if times.axis.dated:
        return times.parse([cells])
    # Without dates they count from admission, like 36:15, and begin again for each series.
    try:
        return parse_times(cells).microseconds
    except BadTimeError as error:
        raise fault(error.index, str(error)) from None


def _distinct(cells: Texts) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
    """The texts in order of appearance, the first row of each, and each row's text. Runs are sorted, not rows."""
    runs = np.flatnonzero(np.concatenate(([True], cells[1:] != cells[:-1])))
    texts, first_runs, text_of_run = np.unique(np.strings.strip(cells[runs]), return_index=True, return_inverse=True)
    order = np.argsort(first_runs)
    text_of_row = np.repeat(np.argsort(order)[text_of_run], np.diff(runs, append=len(cells)))
    return texts[order].tolist(), runs[first_runs[order]], text_of_row


def _in_time(series_of_row: NDArray[np.intp], times: NDArray[Any], fault: Fault) -> NDArray[np.intp]:
    if np.isnan(times).any():
        raise fault(int(np.isnan(times).argmax()), "the row has no time")
    order = np.lexsort((times, series_of_row))
    repeated = (np.diff(series_of_row[order]) == 0) & (times[order][1:] == times[order][:-1])
    if repeated.any():
        raise fault(
            int(order[repeated.argmax() + 1]),
            "a second reading of one series at the same time. Keep one signal and one reading a time, or --exclude "
            "the time column to take the rows in the file's order",
        )
    return order
