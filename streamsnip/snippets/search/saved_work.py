"""The screen's table and sketches as records, with which another process can carry on without a cold search.

They are only a cache. A record is used if its checksum holds, which also covers the format, the settings, the window's
label and the samples of its newest row's segment. Anything else is dropped, and worked out again.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.search.packing import tick_type

FORMAT = 1
"""Raise it with any change to a record, or to a value in the table or in a sketch."""

_MOST_BYTES = 1 << 19


class Work(NamedTuple):
    """The distances from some segments to all scored places from `first` to `last`, counted as in the stream."""

    kind: str
    rows: np.ndarray
    first: int
    last: int
    values: np.ndarray

    def at(self, places: np.ndarray) -> tuple[slice, np.ndarray] | None:
        """Which of a later window's ascending places it has values for, and those values."""
        start, stop = np.searchsorted(places, [self.first, self.last + 1]).tolist()
        if 0 < stop - start <= self.values.shape[1] and places[stop - 1] == self.last:
            return slice(start, stop), self.values[:, start - stop :]
        return None


class _Entry(NamedTuple):
    sketched: int | None
    written: int
    """For a sketch, the segment at which the window then ended."""
    expiry: int
    """It is of no use once the window starts after this segment."""


class SavedWork:
    """What is saved of one window, which `label` tells from others. Whoever has the window stores `records`."""

    def __init__(self, label: object) -> None:
        self._label = label
        self.records: dict[int, bytes] = {}
        self._entries: dict[int, _Entry] = {}

    def clear(self) -> None:
        self.records, self._entries = {}, {}

    def resume(self, series: Series) -> list[Work]:
        """For a search that has nothing in memory. What is not returned is dropped."""
        records, works = self.records, []
        self.clear()
        for number, record in records.items():
            with suppress(ValueError, TypeError, LookupError, RecursionError):
                work, self._entries[number] = self._decode(record, series)
                self.records[number] = record
                works.append(work)
        return works

    def expire(self, series: Series) -> None:
        for number in [number for number, entry in self._entries.items() if entry.expiry < series.first_segment]:
            self._drop(number)

    def add_to_table(self, work: Work, series: Series) -> None:
        rows = max(1, _MOST_BYTES // work.values[0].nbytes)
        for first in range(0, len(work.rows), rows):
            part = work._replace(rows=work.rows[first : first + rows], values=work.values[first : first + rows])
            self._write(part, _Entry(None, 0, min(int(part.rows[-1]), int(part.last))), series)

    def wants_sketches(self, segments: list[int], series: Series) -> Iterator[int]:
        """Those that are not saved, or lack more than an eighth of the window."""
        since = series.first_segment + len(series.segments) * 7 // 8
        fresh = {entry.sketched for entry in self._entries.values() if entry.written >= since}
        return (segment for segment in segments if segment + series.first_segment not in fresh)

    def put_sketch(self, work: Work, series: Series) -> None:
        segment, size = int(work.rows[0]), len(series.segments)
        for number in [number for number, entry in self._entries.items() if entry.sketched == segment]:
            self._drop(number)
        # One that is not written again in time has gone out of use.
        expiry = min(segment, series.first_segment + size // 4)
        self._write(work, _Entry(segment, series.first_segment + size, expiry), series)

    def _drop(self, number: int) -> None:
        del self._entries[number], self.records[number]

    def _write(self, work: Work, entry: _Entry, series: Series) -> None:
        if work.values.nbytes <= _MOST_BYTES:
            facts = [work.kind, work.rows.tolist(), int(work.first), int(work.last), *entry]
            values = work.values.astype(work.values.dtype.newbyteorder("<"), copy=False)
            body = json.dumps(facts).encode() + b"\n" + values.tobytes()
            number = next(each for each in count() if each not in self._entries)  # so a key is seldom left deleted
            self._entries[number], self.records[number] = entry, self._checksum(body, work.rows, series) + body

    def _decode(self, record: bytes, series: Series) -> tuple[Work, _Entry]:
        facts, _, values = record[4:].partition(b"\n")
        kind, rows, first, last, *entry = json.loads(facts)
        if record[:4] != self._checksum(record[4:], rows, series):
            raise ValueError("it is of other samples, or damaged")
        ticks = np.frombuffer(values, np.dtype(tick_type(series.geometry)).newbyteorder("<"))
        return Work(kind, np.array(rows), first, last, ticks.reshape(len(rows), -1)), _Entry(*entry)

    def _checksum(self, body: bytes, rows: np.ndarray | list[int], series: Series) -> bytes:
        if rows[-1] < series.first_segment:
            raise ValueError("it is of samples that have left the window")
        context = repr((FORMAT, self._label, tuple(series.geometry), series.decimation)).encode()
        samples = series.segments[rows[-1] - series.first_segment].astype("<f8").tobytes()
        return zlib.crc32(body, zlib.crc32(context + samples)).to_bytes(4, "little")
