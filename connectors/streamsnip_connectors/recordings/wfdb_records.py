"""WFDB records, as PhysioNet publishes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path

import numpy as np
import wfdb

from streamsnip.basics.arrays import Samples
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording


class WfdbRecording(Recording):
    """Each channel keeps its own rate: the frame rate times its samples a frame."""

    def __init__(self, path: Path, name: str, hints: Hints) -> None:
        self._path = str(path.resolve())  # an absolute path, which wfdb cannot take for an address to download from
        with _explained(name):
            header = wfdb.read_header(self._path)
            described = header
            if isinstance(header, wfdb.MultiSegmentHeader):
                described = wfdb.read_multi_segment_headers(self._path).signal_header
            signals = described.signals if described else ()
            frames = header.n_frames
            if frames == 0 and all(signal.file_name == "~" for signal in signals):
                signals = ()  # the layout header of a multi-segment record
            if not frames and signals:
                frames = wfdb.read_record(self._path, layout="uniform", channels=[0]).metadata.n_frames
        start = header.base_datetime and header.base_datetime.replace(tzinfo=UTC)
        self._per_frame = [signal.samples_per_frame or 1 for signal in signals]
        channels = [
            Channel(index, signal.name or str(index + 1), signal.units, float(header.fs) * each, start, frames * each)
            for index, (signal, each) in enumerate(zip(signals, self._per_frame, strict=True))
        ]
        super().__init__(name, channels, hints)

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        each = self._per_frame[channel.index]
        with _explained(self.name):
            record = wfdb.read_record(
                self._path, layout="expanded", start=start // each, stop=-(-stop // each), channels=[channel.index]
            )
        return np.asarray(record.signals.values[0][start % each :][: stop - start], np.float64)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, IndexError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot read the WFDB record {name}: {error}") from error


read = WfdbRecording
