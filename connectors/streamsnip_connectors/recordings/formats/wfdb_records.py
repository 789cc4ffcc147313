"""WFDB records, as PhysioNet publishes them."""

import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np
import wfdb

from streamsnip.basics.arrays import Samples
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording
from streamsnip_connectors.recordings.units import unit_factor

_STATED_LENGTH = re.compile(rb"^([ \t]*[^#\s]+[ \t]+\S+[ \t]+\S+)[ \t]+0\b.*", re.MULTILINE)


class WfdbRecording(Recording):
    """Each channel keeps its own rate: the frame rate times its samples a frame."""

    def __init__(self, path: Path, name: str, hints: Hints) -> None:
        self._path = str(path.resolve())  # an absolute path, which wfdb cannot take for an address to download from
        with ExitStack() as cleanup, _explained(name):
            header = wfdb.read_header(self._path)
            described, self._segments = header, []
            if isinstance(header, wfdb.MultiSegmentHeader):
                described = wfdb.read_multi_segment_headers(self._path).signal_header
                self._segments = list(header.segments)
            signals = described.signals if described else ()
            frames = header.n_frames
            if frames == 0 and all(signal.file_name == "~" for signal in signals):
                signals = ()  # the layout header of a multi-segment record
            if frames == 0 and signals:
                self._path = _without_length(path.resolve(), signals, cleanup)
            if not frames and signals:
                frames = wfdb.read_record(self._path, layout="uniform", channels=[0]).metadata.n_frames
            copies = cleanup.pop_all()
        start = header.base_datetime and header.base_datetime.replace(tzinfo=UTC)
        self._per_frame = [signal.samples_per_frame or 1 for signal in signals]
        channels = [
            Channel(index, signal.name or str(index + 1), signal.units, float(header.fs) * each, start, frames * each)
            for index, (signal, each) in enumerate(zip(signals, self._per_frame, strict=True))
        ]
        super().__init__(name, channels, hints)
        self.resources.push(copies)

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        each = self._per_frame[channel.index]
        with _explained(self.name):
            record = wfdb.read_record(
                self._path, layout="expanded", start=start // each, stop=-(-stop // each), channels=[channel.index]
            )
            values = np.array(record.signals.values[0][start % each :][: stop - start], np.float64)
            first = 0
            for segment in self._segments:
                last = first + segment.n_frames * each
                if segment.name != "~" and max(first, start) < min(last, stop):
                    values[max(first - start, 0) : last - start] *= self._scale(segment.name, channel)
                first = last
        return values

    def _scale(self, segment: str, channel: Channel) -> float:
        """wfdb joins segments without looking at their units."""
        signals = wfdb.read_header(str(Path(self._path).with_name(f"{segment}.hea"))).signals
        unit = next((signal.units for signal in signals if signal.name == channel.name), channel.unit)
        if not unit or not channel.unit or unit.casefold() == channel.unit.casefold():
            return 1.0
        if (factor := unit_factor(unit, channel.unit)) is None:
            raise ValueError(f"segment {segment} has {channel.name} in {unit}, not {channel.unit}; read it on its own")
        return factor


def _without_length(header: Path, signals: Any, cleanup: ExitStack) -> str:
    """A length of 0 means that none is stated. wfdb works it out only from a header that leaves the field out."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="streamsnip-")))
    for file in {Path(signal.file_name).name for signal in signals}:
        (folder / file).symlink_to(header.with_name(file))
    with (folder / header.name).open("xb") as copy:
        copy.write(_STATED_LENGTH.sub(rb"\1", header.read_bytes(), count=1))
    return copy.name


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # a date that wfdb cannot read is none
            yield
    except (OSError, ValueError, IndexError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot read the WFDB record {name}: {error}") from error


read = WfdbRecording
