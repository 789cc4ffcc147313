"""streamsnip's own chunks, one a line or in a capture, as a recording with a channel for each stream."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.basics.runs import MAX_MISSING_SAMPLES
from streamsnip.errors import InputError
from streamsnip.stream.decoding import Piece, decode_chunk
from streamsnip.stream.records import Rejected
from streamsnip.stream.times import SECOND, span, to_datetime
from streamsnip_connectors.capture import Capture, is_capture
from streamsnip_connectors.json_lines import numbered_lines
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording
from streamsnip_connectors.recordings.spool import Spool

_JITTER = SECOND // 4
_DRIFT = 0.04
_MOST_STRAYS = 2


class ChannelIdentity(NamedTuple):
    """Chunks that differ in any of these never share a channel."""

    source: str
    channel: str
    session: str | None
    rate: float
    unit: str | None


@dataclass(frozen=True)
class Placed:
    """For each chunk in order: its first sample in the channel, its first row in the spool, and its length."""

    start: int
    chunks: np.ndarray


class ChunkRecording(Recording):
    def __init__(self, path: Path, name: str, hints: Hints) -> None:
        with ExitStack() as cleanup:
            self._spool = cleanup.enter_context(closing(Spool()))
            stored: defaultdict[ChannelIdentity, array[int]] = defaultdict(lambda: array("q"))
            for piece in _pieces(path, name):
                stream = ChannelIdentity(piece.source, piece.channel, piece.session, piece.rate, piece.unit)
                stored[stream].extend((piece.start, self._spool.rows, len(piece.values)))
                self._spool.append(piece.values)
            parts = [(stream, part) for stream, chunks in stored.items() for part in _parts(chunks, stream.rate)]
            streams = [stream for stream, _ in parts]
            self._placed = [_place(part, stream.rate) for stream, part in parts]
            channels = [
                Channel(index, title, stream.unit, stream.rate, to_datetime(placed.start), _length(placed))
                for index, (stream, title, placed) in enumerate(
                    zip(streams, _titles(streams), self._placed, strict=True)
                )
            ]
            super().__init__(name, channels, hints)
            self.resources.push(cleanup.pop_all())

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        chunks = self._placed[channel.index].chunks
        values = np.full(stop - start, np.nan)
        first, last = np.searchsorted(chunks[:, 0], [start + 1, stop])
        for sample, row, count in chunks[max(0, first - 1) : last].tolist():
            low, high = max(start, sample), min(stop, sample + count)
            if low < high:
                values[low - start : high - start] = self._spool.read(0, row + low - sample, row + high - sample)
        return values


def _pieces(path: Path, name: str) -> Iterator[Piece]:
    if is_capture(path):
        for record in Capture(path):
            with suppress(Rejected):  # a capture keeps what the daemon dead-letters
                yield from decode_chunk(record.value or b"")
        return
    for number, line in numbered_lines(path, name):
        try:
            yield from decode_chunk(line)
        except Rejected as rejected:
            raise InputError(f"{name}, line {number}: this is not a chunk: {rejected.detail}") from None


def _parts(stored: "array[int]", rate: float) -> list[np.ndarray]:
    """A stream's chunks in time order, parted at holes beyond all use. A chunk or two out there are strays."""
    chunks = np.array(stored).reshape(-1, 3)
    chunks = chunks[np.argsort(chunks[:, 0], kind="stable")]
    far = np.diff(chunks[:, 0]) / SECOND * rate > MAX_MISSING_SAMPLES
    parts = np.split(chunks, np.flatnonzero(far) + 1)
    return [part for part in parts if len(part) > _MOST_STRAYS] or parts


def _place(chunks: np.ndarray, rate: float) -> Placed:
    """Each chunk follows the one before, give or take jitter. Repeats are trimmed and holes kept."""
    placed, length, end = array("q"), 0, int(chunks[0, 0])
    for start, row, count in map(np.ndarray.tolist, chunks):
        lasting = span(count, rate)
        follows = abs(start - end) < min(_JITTER + _DRIFT * lasting, lasting / 2)
        hole = 0 if follows else round((start - end) * rate / SECOND)
        known = max(0, -hole)
        if known < count:
            placed.extend((length + max(0, hole), row + known, count - known))
            length, end = length + hole + count, start + lasting
    return Placed(int(chunks[0, 0]), np.array(placed).reshape(-1, 3))


def _length(placed: Placed) -> int:
    return int(placed.chunks[-1, 0] + placed.chunks[-1, 2])


def _titles(streams: list[ChannelIdentity]) -> list[str]:
    """The channel's name, with the source if there are several, and the session where that tells two apart."""
    several = len({stream.source for stream in streams}) > 1
    titles = [f"{stream.source}/{stream.channel}" if several else stream.channel for stream in streams]
    counts = Counter(titles)
    return [
        f"{title}/{stream.session}" if counts[title] > 1 and stream.session else title
        for title, stream in zip(titles, streams, strict=True)
    ]


read = ChunkRecording
