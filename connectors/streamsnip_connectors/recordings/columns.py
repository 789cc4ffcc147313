"""A recording whose channels are the columns of a table, whatever file the table came from."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples
from streamsnip.basics.runs import Runs
from streamsnip.basics.time_axis import Fault, measure_spacing, roundest_rate
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.column_roles import Axis, Column
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording
from streamsnip_connectors.recordings.spool import Spool

MAX_COLUMNS = 2000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Rows:
    """A block of rows: a column of `values` for each signal, and the axis column if there is one."""

    values: NDArray[np.float64]
    times: NDArray[Any] | None = None


class ColumnRecording(Recording):
    """Parses the table once, into a spool, since rate and length are known only at its end."""

    def __init__(
        self,
        name: str,
        signals: Sequence[Column],
        axis: Axis | None,
        blocks: Iterable[Rows],
        hints: Hints,
        fault: Fault,
    ) -> None:
        if not signals:
            raise InputError(f"{name} has no signals: no column of numbers, apart from times and row numbers")
        if axis and axis.packed and not hints.rate:
            raise fault(
                0,
                "the times seem to be clock times or dates written as plain numbers; write them like 13:05 or "
                "2024-03-04, or give --rate to take the rows as evenly spaced",
            )
        with ExitStack() as cleanup, closing(Spool()) as times:
            self._values = cleanup.enter_context(closing(Spool(len(signals))))
            origin = None
            for block in blocks:
                self._values.append(block.values)
                if block.times is not None and len(block.times):
                    origin = block.times[0] if origin is None else origin
                    with np.errstate(invalid="ignore"):  # an infinite time is refused with its row later on
                        times.append((block.times - origin).astype(np.float64))

            rate, start, self._runs = None, None, Runs.unbroken(self._values.rows)
            if axis and not axis.packed and origin is not None:
                rate, self._runs = _place_rows(times, float(origin), axis, hints, fault)
                start = _date_at(origin, axis, fault)
            channels = [
                Channel(index, column.name or str(index + 1), column.unit, rate, start, self._runs.length)
                for index, column in enumerate(signals)
            ]
            super().__init__(name, channels, hints)
            self.resources.push(cleanup.pop_all())

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        return self._runs.read(partial(self._values.read, channel.index), start, stop)


def _place_rows(times: Spool, origin: float, axis: Axis, hints: Hints, fault: Fault) -> tuple[float | None, Runs]:
    # The user's rate outranks a unit that the file only suggests.
    seconds = None if axis.assumed and hints.rate else axis.seconds
    told_step = 1 / (hints.rate * seconds) if hints.rate and seconds else None
    column = partial(times.blocks, 0, 0, times.rows)
    try:
        spacing = measure_spacing(column, told_step, fault)
    except InputError:
        if seconds or not hints.rate:
            raise
        # The user says that the rows are evenly spaced, in a column whose unit is not known.
        mean_step = float(times.read(0, times.rows - 1, times.rows)[0]) / max(1, times.rows - 1)
        spacing = measure_spacing(column, mean_step if mean_step > 0 else 1.0, fault)
    if not seconds or not spacing.step:
        return None, spacing.runs
    if spacing.step == told_step:
        return hints.rate, spacing.runs
    doubt = spacing.doubt + np.spacing(abs(origin)) / times.rows
    return roundest_rate(spacing.step * seconds, doubt * seconds), spacing.runs


def _date_at(origin: Any, axis: Axis, fault: Fault) -> datetime | None:
    if not axis.dated or axis.seconds is None:
        return None
    ticks = round(axis.seconds * 1e9)
    try:
        return _EPOCH + timedelta(microseconds=int(origin) * ticks // 1000 + round(origin % 1 * ticks / 1000))
    except OverflowError:
        raise fault(0, "the time is outside the years 1 to 9999") from None
