"""A feed's saved messages, in a text file or a capture, as a recording with a channel for each stream."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.basics.runs import MAX_MISSING_SAMPLES
from streamsnip.basics.settings import LONGEST_DURATION
from streamsnip.errors import InputError
from streamsnip.stream.decoding import FASTEST_NUMERIC, Ending, PartlyRead, Piece, decode_discharge
from streamsnip.stream.records import Cause, Inbound, Rejected
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.timeline.arrivals import Arrival
from streamsnip.stream.timeline.outcomes import Dropped, Grew, Opened, Outcomes
from streamsnip.stream.timeline.placing import Timeline
from streamsnip.stream.times import EARLIEST, LATEST, to_datetime
from streamsnip_connectors.capture import Capture, is_capture
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.kafka.record import Incomplete
from streamsnip_connectors.message_files import feed_of, numbered_messages
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording
from streamsnip_connectors.recordings.spool import Spool

_SAMPLES_KEPT = 1 << 18  # How far back a repeat is recognised.


class ChannelIdentity(NamedTuple):
    """Chunks that differ in any of these never share a channel."""

    source: str
    channel: str
    session: str | None
    rate: float
    unit: str | None
    discharges: int
    """How many the source had before it."""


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
            for stream, piece in _identified(_decoded(path, name, hints.feed)):
                stored[stream].extend((piece.start, self._spool.rows, len(piece.values)))
                self._spool.append(piece.values)
            parts = [
                (stream, part) for stream, chunks in stored.items() for part in _windows(stream, chunks, self._spool)
            ]
            streams, self._placed = [stream for stream, _ in parts], [part for _, part in parts]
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


def _decoded(path: Path, name: str, feed: FeedSettings | None) -> Iterator[Piece | Ending]:
    decoder = decoder_for(feed_of(path, name, feed))
    captured = is_capture(path)
    if captured:
        whole = (each for each in Capture(path) if not isinstance(each.value, Incomplete))
        messages = ((f"offset {each.offset}", each.value or b"", each.key) for each in whole)
    else:
        messages = ((f"line {number}", value, None) for number, value in numbered_messages(path, name))
    refusal, found = None, False
    for place, value, key in messages:
        try:
            parts = [ending] if (ending := decode_discharge(value)) else decoder(value, key)
            if not all(EARLIEST <= part.start <= part.end <= LATEST for part in parts if isinstance(part, Piece)):
                raise Rejected(Cause.INVALID, "its samples do not lie between the years 100 and 9900")
            found = found or bool(parts)
            yield from parts
            if isinstance(parts, PartlyRead):
                raise Rejected(*parts.refusal)
        except Rejected as rejected:
            advice = " (give the settings with --feed-config)" if "feed." in rejected.detail and not feed else ""
            refusal = refusal or InputError(f"{name}, {place}: {rejected.detail}{advice}")
            if not captured:  # A capture keeps what the daemon dead-letters.
                raise refusal from None
    if refusal and not found:
        raise refusal


def _identified(parts: Iterator[Piece | Ending]) -> Iterator[tuple[ChannelIdentity, Piece]]:
    discharges: Counter[str] = Counter()
    present: dict[str, str | None] = {}
    rates: dict[tuple[str, str], float] = {}
    patients: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for part in parts:
        source = part.source
        if isinstance(part, Ending):
            discharges[source] += part.session in (None, present.get(source))
            continue
        piece = part.on_grid_of(rates.get((source, part.channel), part.rate))
        rates[source, piece.channel] = piece.rate
        session = present[source] = piece.session
        if session and piece.names_patient:  # A channel's name goes into reports.
            session = patients[source].setdefault(session, f"patient {len(patients[source]) + 1}")
        yield ChannelIdentity(source, piece.channel, session, piece.rate, piece.unit, discharges[source]), piece


def _windows(stream: ChannelIdentity, stored: array[int], spool: Spool) -> list[Placed]:
    """A stream's chunks where the daemon's timeline puts them, with no end to the window."""
    chunks = np.array(stored).reshape(-1, 3)
    windows, clashed = _place(stream, chunks[np.argsort(chunks[:, 0], kind="stable")], spool, reorder="1ms")
    # Two stretches claim the same time, as after a clock was set back. Only the file's order tells them apart.
    return _place(stream, chunks, spool)[0] if clashed else windows


def _place(stream: ChannelIdentity, chunks: np.ndarray, spool: Spool, **settings: str) -> tuple[list[Placed], bool]:
    longest = timedelta(seconds=min(MAX_MISSING_SAMPLES / stream.rate, LONGEST_DURATION))
    timeline = Timeline(ChannelSettings.model_validate({"window": longest, "max_gap": longest, **settings}))

    def outcomes() -> Outcomes:
        for start, row, count in map(np.ndarray.tolist, chunks):
            piece = Piece(stream.source, stream.channel, start, stream.rate, spool.read(0, row, row + count))
            piece.session = "file"  # With a session, missing samples do not close a window.
            yield from timeline.offer(Arrival(piece, Inbound(None, None, offset=row)))
        yield from timeline.flush()

    windows: list[tuple[int, array[int]]] = []
    clashed = False
    for outcome in outcomes():
        match outcome:
            case Opened(window):
                windows.append((window.origin, array("q")))
                placed = 0
            case Grew(arrival, filler):
                if not filler:  # What the window already had of the chunk is its beginning.
                    new = window.count - placed
                    windows[-1][1].extend((placed, arrival.inbound.offset + len(arrival.piece.values) - new, new))
                placed = window.count
                window.keep_last(_SAMPLES_KEPT)
            case Dropped(cause=Cause.LATE):
                clashed = True
    return [Placed(start, np.array(rows).reshape(-1, 3)) for start, rows in windows], clashed


def _length(placed: Placed) -> int:
    return int(placed.chunks[-1, 0] + placed.chunks[-1, 2])


def _titles(streams: list[ChannelIdentity]) -> list[str]:
    """The channel's name, with the source if there are several, and the session where that tells two apart."""
    several = len({stream.source for stream in streams}) > 1
    waveforms = {(stream.source, stream.channel) for stream in streams if stream.rate > FASTEST_NUMERIC}
    titles = [
        (f"{stream.source}/" if several else "")
        + stream.channel
        + (" (numeric)" if stream.rate <= FASTEST_NUMERIC and stream[:2] in waveforms else "")
        for stream in streams
    ]
    counts = Counter(titles)
    return [
        f"{title}/{stream.session}" if counts[title] > 1 and stream.session else title
        for title, stream in zip(titles, streams, strict=True)
    ]


read = ChunkRecording
