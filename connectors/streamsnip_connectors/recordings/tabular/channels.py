"""A recording whose channels are the columns of a table, or are stacked in them, whatever file it came from."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples
from streamsnip.basics.runs import Runs
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording
from streamsnip_connectors.recordings.spool import Spool
from streamsnip_connectors.recordings.tabular.axes import Axis
from streamsnip_connectors.recordings.tabular.placing import Placing, place_rows
from streamsnip_connectors.recordings.tabular.roles import Roles
from streamsnip_connectors.recordings.tabular.source import SourceTable, Wanted
from streamsnip_connectors.recordings.tabular.stacks import Stack, Stacks
from streamsnip_connectors.recordings.tabular.text_times import TextTimes
from streamsnip_connectors.tables.empty_rows import EmptyRows
from streamsnip_connectors.tables.numbers import parse_number
from streamsnip_connectors.tables.times import EPOCH
from streamsnip_connectors.tables.titles import names_value


class ColumnRecording(Recording):
    """Parses the table once, into a spool, since rate and length are known only at its end."""

    def __init__(self, source: SourceTable, hints: Hints) -> None:
        self._source, self._hints, self._roles = source, hints, source.roles(hints)
        if not self._roles.signals:
            raise InputError(
                f"{source.name} has no signals: no column of numbers, apart from times and row numbers; "
                "if one of those is a signal, give --time-column none"
            )
        self._axis, self._stamps = _time_axis(source, self._roles, hints)
        self._stacks = Stacks(self._roles, source.name)
        self._origin: Any = None
        self._worded = [np.empty(0, np.intp)]
        self._readers: list[Callable[[int, int], Samples]] = []
        with ExitStack() as cleanup, closing(Spool()) as self._times:
            if source.stored and not (self._axis or self._roles.counter or self._stacks.places):
                count, stored = source.stored
                self._stored = lambda index, start, stop: stored(self._roles.signals[index].place, start, stop)
            else:
                spool = cleanup.enter_context(closing(Spool(len(self._roles.signals) + bool(self._roles.counter))))
                self._parse(spool)
                count, self._stored = spool.rows, spool.read
            stacks = self._stacks.found(np.concatenate(self._worded), source.fault)
            every_time = self._times.read(0, 0, count) if len(stacks) > 1 and self._axis else None
            channels = [channel for stack in stacks for channel in self._channels(stack, count, every_time)]
            super().__init__(source.name, channels, hints)
            if len(stacks) > 1:
                self.advice = " (--channel-column none takes all rows as one signal)"
            self.resources.push(cleanup.pop_all())

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        return self._readers[channel.index](start, stop)

    def _parse(self, spool: Spool) -> None:
        roles, stamps, labels = self._roles, self._stamps, len(self._stacks.places)
        numeric = [column.place for column in (*roles.signals, roles.counter) if column]
        ordering = self._source.columns[self._axis.place] if self._axis else roles.counter
        empty_rows: EmptyRows = "skip" if roles.names else "refuse"
        if ordering:
            stamped = sum(map(bool, ordering.cells))  # the top leaves out empty rows, and so may be all but empty
            empty_rows = "skip" if stamped > max(2, len(ordering.cells) / 2) else "missing"
        texts = self._stacks.places + (stamps.places if stamps else [])
        # Among stacked signals, some may have words for values, like a rhythm's name.
        as_text = roles.names and len(numeric) == 1 and (self._source.number or roles.signals[0].kind == "words")
        if as_text:
            numeric, texts = [], texts + numeric
        wanted = Wanted(numeric, self._axis.place if self._axis and not stamps else None, texts, empty_rows)
        for block in self._source.blocks(wanted):
            spool.append(self._numbers(block.texts[-1], spool.rows) if as_text else block.numbers)
            self._stacks.add(block.texts[:labels])
            times = stamps.parse_some(block.texts[labels:][: len(stamps.places)]) if stamps else block.times
            if times is not None:
                if self._origin is None and np.isfinite(times).any():
                    self._origin = times[np.argmax(np.isfinite(times))]
                with np.errstate(invalid="ignore"):  # an infinite time is refused with its row later on
                    self._times.append((times - (self._origin or 0)).astype(np.float64))

    def _numbers(self, cells: NDArray[np.str_], first_row: int) -> Samples:
        """NaN for words, whose rows are noted."""
        distinct, which = np.unique(np.strings.strip(cells), return_inverse=True)
        values, read = np.full(len(distinct), np.nan), np.zeros(len(distinct), bool)
        for place, cell in enumerate(distinct.tolist()):
            with suppress(InputError):
                values[place], read[place] = (self._source.number or partial(parse_number, decimal=None))(cell), True
        self._worded.append(first_row + np.flatnonzero(~read[which]))
        return values[which]

    def _channels(self, stack: Stack, count: int, every_time: Samples | None) -> Iterator[Channel]:
        """One for each column of signals. Where the table has several stacks, one that is wrong spoils no other."""
        rows, refusal = stack.rows, stack.refusal
        if rows is not None and every_time is not None:
            rows = rows[np.argsort(every_time[rows], kind="stable")]  # a database exports its rows in any order
        try:
            placing, first = self._place(rows, count, every_time)
            start = self._start(first, placing)
        except InputError as error:
            if rows is None:
                raise
            placing, first, start, refusal = Placing(Runs.unbroken(len(rows))), 0.0, None, str(error)
        delay = first * (placing.seconds or 1.0) if np.isfinite(first) and not start else 0.0
        signals, rate = self._roles.signals, placing.rate or self._source.rate
        for index, column in enumerate(signals):
            own = column.name or str(index + 1)
            name, alias = own, None
            if stack.name and len(signals) == 1 and self._roles.names:
                name, alias = stack.name, own if rows is None else None
                if rows is None and not names_value(own):
                    name, alias = own, stack.name
            elif rows is not None:
                name = f"{stack.name}/{own}"
            self._readers.append(partial(placing.runs.read, partial(self._of_rows, index, rows)))
            unit, length = stack.unit or column.unit, placing.runs.length
            yield Channel(len(self._readers) - 1, name, unit, rate, start, length, delay, alias, refusal)

    def _of_rows(self, index: int, rows: NDArray[np.intp] | None, start: int, stop: int) -> Samples:
        if rows is None:
            return self._stored(index, start, stop)
        chosen = rows[start:stop]
        return self._stored(index, int(chosen.min()), int(chosen.max()) + 1)[chosen - chosen.min()]

    def _place(self, rows: NDArray[np.intp] | None, count: int, every_time: Samples | None) -> tuple[Placing, float]:
        """Also the time of the first row, counted from the table's first."""
        axis, count = self._axis, count if rows is None else len(rows)
        has_counter = self._roles.counter is not None and rows is None
        if not count or not (has_counter or (axis and not axis.packed)):
            return Placing(Runs.unbroken(count)), 0.0

        def fault(row: int, problem: str) -> InputError:
            advice = " (--time-column picks other times, or none; --channel-column parts stacked signals)"
            return self._source.fault(row if rows is None else int(rows[row]), problem + advice * (rows is None))

        times: Callable[[], Iterable[Samples]] | None = None
        if axis and not axis.packed:
            whole = partial(self._times.blocks, 0, 0, count)
            times = whole if rows is None or every_time is None else lambda: [every_time[rows]]
        counts = self._stored(len(self._roles.signals), 0, count) if has_counter else None
        rate = self._source.rate or self._hints.rate
        placing = place_rows(times, counts, axis, float(self._origin or 0), rate, fault)
        first = next(iter(times())) if times else np.zeros(1)
        return placing, float(first[0] if rows is not None else _first_time(first, placing))

    def _start(self, first: float, placing: Placing) -> datetime | None:
        axis, origin = self._axis, self._origin
        try:
            if axis and axis.dated and axis.seconds and origin is not None:
                ticks = round(axis.seconds * 1e9)
                microseconds = int(origin) * ticks // 1000 + round((origin % 1 + first) * ticks / 1000)
                return EPOCH + timedelta(microseconds=microseconds)
            # Times that do not begin at zero may count from the stated start, or from midnight, or from power-on.
            from_zero = not self._stamps and abs(float(origin or 0) + first) * (placing.seconds or 0) < 1
            return EPOCH + timedelta(microseconds=self._source.start) if self._source.start and from_zero else None
        except OverflowError:
            raise self._source.fault(0, "the time is outside the years 1 to 9999") from None


def _first_time(times: Samples, placing: Placing) -> float:
    """Zero, unless the first rows have no time of their own."""
    unstamped = int(np.argmax(np.isfinite(times)))
    return -unstamped / (placing.rate * placing.seconds) if placing.rate and placing.seconds else 0.0


def _time_axis(source: SourceTable, roles: Roles, hints: Hints) -> tuple[Axis | None, TextTimes | None]:
    axis, told = roles.axis, hints.rate or source.rate
    if roles.stamps:
        stamps = TextTimes({column.place: column.cells for column in roles.stamps}, hints.day_first, source.fault)
        exact = axis and axis.seconds and not axis.assumed
        if not (axis and exact and (stamps.repeat or (axis.dated and not stamps.axis.dated))):
            return stamps.axis, stamps
    if axis and axis.packed and not told:
        raise source.fault(
            0,
            "the times seem to be clock times or dates written as plain numbers; write them like 13:05 or "
            "2024-03-04, or give --rate to take the rows as evenly spaced",
        )
    # The user's rate outranks a unit that the file only suggests.
    return replace(axis, seconds=None) if axis and axis.assumed and hints.rate else axis, None
