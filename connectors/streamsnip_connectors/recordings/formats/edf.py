"""EDF, EDF+, BDF and BDF+.

edfio reads a BDF file whole, and joins the records of an interrupted file as if nothing were missing. So it is
handed the header with a few data records at a time, and the holes come from each record's own time stamp.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.basics.extras import import_extra
from streamsnip.basics.runs import MAX_MISSING_SAMPLES, Runs
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording

_BYTES_A_READ = 1 << 22
_ONSET = re.compile(rb"[+-]\d+(\.\d*)?")


class EdfRecording(Recording):
    def __init__(self, path: Path, name: str, hints: Hints) -> None:
        self._edfio = import_extra("edfio", "edf")
        self._path = path
        with _explained(name):
            self._read_header()
            first = self._load(0, min(1, self._records))
            self._per_record = [signal.samples_per_data_record for signal in first.signals]
            self._runs = [self._runs_of(each, first.data_record_duration) for each in self._per_record]
            channels = [
                Channel(
                    index,
                    signal.label or str(index + 1),
                    signal.physical_dimension or None,
                    signal.sampling_frequency,
                    self._start_of(first),
                    self._runs[index].length,
                    refusal=_calibration_fault(signal, name),
                )
                for index, signal in enumerate(first.signals)
            ]
        if not channels:
            raise InputError(f"{name} has no signals, only annotations")
        super().__init__(name, channels, hints)

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        with _explained(self.name):
            return self._runs[channel.index].read(partial(self._stored, channel.index), start, stop)

    def _stored(self, index: int, start: int, stop: int) -> Samples:
        each, batch = self._per_record[index], max(1, _BYTES_A_READ // self._record_bytes)
        first, last = start // each, -(-stop // each)
        parts = [self._load(at, min(batch, last - at)).signals[index].data for at in range(first, last, batch)]
        return np.concatenate(parts)[start % each :][: stop - start]

    def _read_header(self) -> None:
        """The few fields that say where the data records are."""
        with self._path.open("rb") as file:
            fixed = _tidied(file.read(256), slice(244, 252))
            count = _whole(fixed[252:256], "number of signals")
            self._header = fixed + _tidied(file.read(256 * count), slice(104 * count, 136 * count))
            if len(self._header) < 256 * (count + 1):
                raise ValueError("its header is cut off")
            self._is_bdf = fixed.startswith(b"\xff")
            labels = [self._header[256 + 16 * index :][:16].strip() for index in range(count)]
            counts = [self._header[256 + 216 * count + 8 * index :][:8] for index in range(count)]
            sizes = [_whole(field, "number of samples in a record") * (2 + self._is_bdf) for field in counts]
            if float(fixed[244:252]) <= 0 and not all(label.endswith(b"DF Annotations") for label in labels):
                raise ValueError("its data records last 0 s, so it holds single readings and no evenly sampled signal")
            self._record_bytes = sum(sizes)
            self._records = (self._path.stat().st_size - len(self._header)) // self._record_bytes
            if 0 <= (declared := int(fixed[236:244])) < self._records:
                self._records = declared

            self._onsets = np.empty(0)
            if fixed[192:197] in (b"EDF+D", b"BDF+D"):
                before = sum(sizes[: labels.index(fixed[192:195] + b" Annotations")])
                self._onsets = np.empty(self._records)
                for record in range(self._records):
                    file.seek(len(self._header) + record * self._record_bytes + before)
                    if not (onset := _ONSET.match(file.read(40))):
                        raise ValueError(f"data record {record + 1} has no time stamp")
                    self._onsets[record] = float(onset[0])

    def _load(self, first: int, count: int) -> Any:
        with self._path.open("rb") as file:
            file.seek(len(self._header) + first * self._record_bytes)
            part = self._header[:236] + b"%-8d" % count + self._header[244:] + file.read(count * self._record_bytes)
        return (self._edfio.read_bdf if self._is_bdf else self._edfio.read_edf)(part, header_encoding="latin-1")

    def _runs_of(self, per_record: int, record_seconds: float) -> Runs:
        if not len(self._onsets):
            return Runs.unbroken(self._records * per_record)
        # A pause need not last a whole number of samples, so each is rounded on its own.
        holes = np.rint((np.diff(self._onsets) / record_seconds - 1) * per_record).astype(np.int64)
        starts = np.concatenate([[0], np.cumsum(holes + per_record)])
        if (holes < 0).any() or holes.sum() > MAX_MISSING_SAMPLES:
            raise ValueError(
                f"its data records overlap, or lack more than {MAX_MISSING_SAMPLES:,} samples between them"
            )
        firsts = np.concatenate([[0], np.flatnonzero(holes) + 1])
        return Runs(np.append(firsts, self._records) * per_record, starts[firsts])

    def _start_of(self, edf: Any) -> datetime | None:
        try:
            return datetime.combine(edf.startdate, edf.starttime, UTC)
        except ValueError, IndexError, self._edfio.AnonymizedDateError:
            return None


def _tidied(header: bytes, numbers: slice) -> bytes:
    """Some devices pad fields with NUL, or write `numbers` with decimal commas. edfio takes neither."""
    header = header.replace(b"\0", b" ")
    return header[: numbers.start] + header[numbers].replace(b",", b".") + header[numbers.stop :]


def _whole(field: bytes, what: str) -> int:
    if not field.strip().isdigit():
        raise ValueError(f"its header gives no {what}")
    return int(field)


def _calibration_fault(signal: Any, name: str) -> str | None:
    """Where its limits give no scale, edfio returns the stored counts as if they were in the signal's unit."""
    with suppress(ValueError):
        if 0 < abs((signal.physical_max - signal.physical_min) * (signal.digital_max - signal.digital_min)) < np.inf:
            return None
    if not signal.physical_dimension:
        return None  # counts, and called nothing else
    return (
        f"{name}: {signal.label!r} cannot be scaled to {signal.physical_dimension}: its limits are equal or no numbers"
    )


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # edfio's remarks would repeat for every block
            yield
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"{name} is not a readable EDF or BDF file: {error}") from error


read = EdfRecording
