"""A time axis from a column of dates or times of day, or from one column of each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.time_axis import Fault
from streamsnip_connectors.recordings.tabular.axes import Axis
from streamsnip_connectors.tables.numbers import is_missing, quoted
from streamsnip_connectors.tables.times import (
    DATE_ORDER_ADVICE,
    DAY,
    BadTimeError,
    could_be_minutes_and_seconds,
    has_clock,
    has_date,
    has_hour,
    has_open_date_order,
    is_time,
    parse_times,
)


class TextTimes:
    """Give it the top of each column of times by its place, then pass the columns at `places` to `parse`."""

    def __init__(self, tops: Mapping[int, Sequence[str]], day_first: bool | None, fault: Fault) -> None:
        examples = {place: next(filter(is_time, cells), cells[0]) for place, cells in tops.items()}
        # Of several columns, such as a time of admission and one of measurement, the axis is the one that varies most.
        places = sorted(tops, key=lambda place: -len(set(tops[place])))
        self.places = places[:1]
        if not has_date(examples[places[0]]):
            self.places += [place for place in places if not has_clock(examples[place])][:1]
        self.repeat = len(set(tops[places[0]])) < len(tops[places[0]])
        dated = has_date(examples[self.places[-1]])
        in_doubt = not dated and could_be_minutes_and_seconds(examples[places[0]])
        self.axis = Axis(places[0], None if in_doubt else 1e-6, dated)
        # A spreadsheet saves times with fractions of a second like 59:59.9, without their hours.
        self._turn = DAY if has_hour(examples[places[0]]) else DAY // 24
        self._fault = fault
        self._day_first = day_first
        self._rows_seen = 0
        self._last: int | None = None

    def parse(self, columns: Sequence[NDArray[np.str_]]) -> NDArray[np.int64]:
        """The next block's times, in microseconds."""
        self._rows_seen += len(columns[0])
        return self._parsed(columns, range(self._rows_seen - len(columns[0]), self._rows_seen))

    def parse_some(self, columns: Sequence[NDArray[np.str_]]) -> NDArray[Any]:
        """Like `parse`, but NaN for the rows that have no time."""
        stamped = np.flatnonzero(~np.isin(np.strings.strip(columns[0]), ("", "nan", "NaT")))
        if len(stamped) == len(columns[0]):
            return self.parse(columns)
        times = np.full(len(columns[0]), np.nan)
        if len(stamped):
            times[stamped] = self._parsed([column[stamped] for column in columns], self._rows_seen + stamped)
        self._rows_seen += len(times)
        return times

    def _parsed(self, columns: Sequence[NDArray[np.str_]], rows: range | NDArray[np.intp]) -> NDArray[np.int64]:
        try:
            if self._day_first is None and has_open_date_order(str(columns[-1][0]).strip()):
                self._day_first = _date_order_shown(columns[-1])
            times = sum(parse_times(column, self._day_first).microseconds for column in columns)
        except BadTimeError as error:
            empty = any(is_missing(str(column[error.index]).strip()) for column in columns)
            raise self._fault(int(rows[error.index]), "the row has no time" if empty else str(error)) from None
        return np.asarray(times) if self.axis.dated else self._unwound(np.asarray(times))

    def _unwound(self, clock: NDArray[np.int64]) -> NDArray[np.int64]:
        """Times that keep rising where the clock starts again."""
        steps = np.diff(clock, prepend=clock[0] if self._last is None else self._last)
        turns = np.where(steps < -self._turn // 2, -(steps // self._turn), 0)
        times = clock + self._turn * np.cumsum(turns)
        self._last = int(times[-1])
        return times


def _date_order_shown(cells: NDArray[np.str_]) -> bool:
    """Whether the day comes first, where only one reading gives possible dates."""
    faults = {}
    for day_first in (True, False):
        try:
            parse_times(cells, day_first)
        except BadTimeError as error:
            faults[day_first] = error
    if len(faults) == 2:
        raise max(faults.values(), key=lambda error: error.index)
    if not faults:
        raise BadTimeError(0, f"{quoted(str(cells[0]))} could be day first or month first; {DATE_ORDER_ADVICE}")
    return False in faults
