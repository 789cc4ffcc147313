"""The part of a channel that `--from` and `--to` pick."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from streamsnip.basics.arrays import Samples
from streamsnip.basics.durations import format_duration, parse_duration
from streamsnip.errors import InputError
from streamsnip.stream.times import SECOND, to_micros
from streamsnip_connectors.recordings.opening import open_recording
from streamsnip_connectors.recordings.recording import Channel, Hints
from streamsnip_connectors.tables.times import has_date, is_time, parse_times


@dataclass(frozen=True)
class Signal:
    """A span of one channel, in memory. `values[0]` is sample `offset` of the channel."""

    recording: str
    channel: Channel
    offset: int
    values: Samples

    @property
    def start(self) -> datetime | None:
        return self.channel.time_of(self.offset)

    @property
    def title(self) -> str:
        """The file's name, and the channel's unless it is an only column with none."""
        name = Path(self.recording).name
        return name if self.channel.name == "1" else f"{name}, {self.channel.name}"


def read_signal(
    path: str | Path,
    channel: str | None = None,
    *,
    start: str | None = None,
    stop: str | None = None,
    hints: Hints | None = None,
) -> Signal:
    """Open a recording, and read one channel between two places as `span_of` takes them."""
    with open_recording(path, hints) as recording:
        chosen = recording.channel(channel)
        check_rate(recording.name, chosen, hints)
        span = span_of(chosen, start, stop)
        return Signal(recording.name, chosen, span.start, recording.read(chosen, span.start, span.stop))


def check_rate(name: str, channel: Channel, hints: Hints | None) -> None:
    """Refuse a `--rate` that contradicts the file."""
    if hints and hints.rate and channel.rate and not math.isclose(hints.rate, channel.rate, rel_tol=0.01):
        raise InputError(f"{name} has {channel.name!r} at {channel.rate:g} Hz, not {hints.rate:g}; leave out --rate")


def span_of(channel: Channel, start: str | None, stop: str | None) -> range:
    """The samples between two places, each a sample number, a duration from the beginning, or a date and time."""
    first = 0 if start is None else max(0, _sample_at(channel, start, "--from"))
    last = channel.length if stop is None else _sample_at(channel, stop, "--to")
    if channel.length == 0:
        raise InputError(f"channel {channel.name!r} has no samples")
    if first >= channel.length:
        lasting = f" ({format_duration(channel.length / channel.rate)})" if channel.rate else ""
        raise InputError(f"--from {start} is past the end of {channel.name!r}, {channel.length:,} samples{lasting}")
    if last <= first:
        raise InputError(f"--to {stop} is not after {f'--from {start}' if first else 'the beginning'}")
    return range(first, min(last, channel.length))


def seconds_to(place: str, beginning: datetime | None, option: str) -> float:
    """The seconds from `beginning` to a place that is a duration, or a date and time."""
    place = place.strip()
    try:
        if not is_time(place):
            return parse_duration(place)
        if not has_date(place):
            raise InputError(f"{place} could be a time of day or a duration; add the date, or write it like 1h30m")
        if beginning is None:
            raise InputError("the recording has no date; give a duration from its beginning, like 10m")
        return (int(parse_times([place]).microseconds[0]) - to_micros(beginning)) / SECOND
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def _sample_at(channel: Channel, place: str, option: str) -> int:
    if place.strip().isdecimal():
        return int(place)
    seconds = seconds_to(place, channel.start, option)
    if channel.rate is None:
        raise InputError(f"{option} {place} needs a rate, and the recording names none; give --rate or a sample number")
    return math.ceil(seconds * channel.rate - 1e-3)
