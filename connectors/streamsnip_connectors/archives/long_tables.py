"""An archive from a table with one reading a row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.time_axis import Fault
from streamsnip.shapelets.cohorts.inputs import Integers
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive, Clocks
from streamsnip_connectors.archives.channels import ChannelChoice
from streamsnip_connectors.archives.columns import TextColumns, Texts, distinct
from streamsnip_connectors.recordings.tabular.text_times import TextTimes
from streamsnip_connectors.tables.times import BadTimeError, parse_times

MICROSECOND = 1e-6

_ROWS_JUDGED = 400


def gather(
    values: NDArray[Any],
    times: NDArray[Any] | None,
    seconds: float | None,
    columns: TextColumns,
    choice: ChannelChoice,
    layout: Layout,
) -> Archive:
    """Series come in the order of their ids' first rows. `seconds` is the size of the times' unit, if it is known."""
    roles, fault = columns.roles, columns.fault
    assert roles.id is not None
    ids, first_rows, id_of_row = distinct(columns.texts[roles.id])
    if "" in ids:
        raise fault(int(first_rows[ids.index("")]), "the row has no id")
    order = np.lexsort((np.zeros(len(values)) if times is None else times, id_of_row))
    place = columns.channel_column(order, times)
    names, channel_of_row, taken = columns.channels(place, choice, len(values))

    series_of_row = id_of_row * max(1, len(names)) + channel_of_row
    order = order[taken[order]]
    order = order[np.argsort(series_of_row[order], kind="stable")]
    firsts = np.flatnonzero(np.diff(series_of_row[order], prepend=-1))
    clocks = None
    if times is not None:
        _check_times(times, order, series_of_row, layout.step is not None, fault)
        elapsed = (times[order] - times[order].min()).astype(np.float64)  # Nanoseconds since 1970 overfill a float.
        clocks = Clocks(list(np.split(elapsed, firsts[1:])), seconds)

    owners = id_of_row[order[firsts]].tolist()
    facts = columns.facts(id_of_row, ids)
    by_series: dict[str, Any] = {title: fact and [fact[owner] for owner in owners] for title, fact in facts.items()}
    return Archive(
        np.split(values[order], firsts[1:]),
        channels=[names[channel] for channel in channel_of_row[order[firsts]]] if names else None,
        clocks=clocks,
        source=f"{columns.name}, a reading a row ({roles.describe(place)})",
        **by_series,
    )


def times_in_text(cells: Texts, day_first: bool | None, fault: Fault) -> Integers:
    """In microseconds."""
    cells = np.strings.strip(cells)
    times = TextTimes({0: cells[:_ROWS_JUDGED].tolist()}, day_first, fault)
    if times.axis.dated:
        return times.parse([cells])
    # Without dates they count from admission, like 36:15, and begin again for each series.
    try:
        return parse_times(cells).microseconds
    except BadTimeError as error:
        raise fault(error.index, str(error)) from None


def _check_times(times: NDArray[Any], order: Integers, series_of_row: Integers, resampled: bool, fault: Fault) -> None:
    if (timeless := ~np.isfinite(times[order])).any():
        raise fault(int(order[timeless].min()), "the row has no time")
    repeated = (np.diff(series_of_row[order]) == 0) & (np.diff(times[order]) == 0)
    if repeated.any() and not resampled:
        raise fault(
            int(order[repeated.argmax() + 1]),
            "a second reading of one series at the same time. If they are of different signals, name the column that "
            "says which with --channel-column; to keep one reading a time, resample with --step",
        )
