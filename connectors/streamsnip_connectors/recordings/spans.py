"""The part of a recording that `--from` and `--to` pick."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.basics.durations import format_duration, parse_duration
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.opening import open_recording
from streamsnip_connectors.recordings.recording import Channel, Hints, check_size, delays_of
from streamsnip_connectors.tables.times import EPOCH, has_date, is_time, parse_times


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

    @property
    def account(self) -> str:
        return account_of(self.recording, self.channel, [self.values], self.offset)


def account_of(recording: str, channel: Channel, blocks: Iterable[Samples], offset: int = 0) -> str:
    """One line that says what was read, so that a file that was misunderstood shows at once."""
    count = missing = 0
    for block in blocks:
        count, missing = count + len(block), missing + len(block) - int(np.count_nonzero(np.isfinite(block)))
    facts = [f"{count:,} samples", f"in {channel.unit}" if channel.unit else "no unit", share_missing(missing, count)]
    if channel.rate:
        pace = f"at {channel.rate:g} Hz" if channel.rate >= 1 else f"one every {format_duration(1 / channel.rate)}"
        facts[1:1] = [pace, f"lasting {format_duration(count / channel.rate)}"]
    else:
        facts.insert(1, "no rate")
    if start := channel.time_of(offset):
        facts.append(f"from {start.replace(tzinfo=None).isoformat(' ', 'seconds')} UTC")
    return f"Read {recording}, channel {channel.name!r}: {', '.join(facts)}."


def share_missing(missing: int, count: int) -> str:
    if missing in (0, count):
        return "all missing" if missing else "none missing"
    share = missing / count
    return f"{missing:,} missing ({'under 0.1%' if share < 0.001 else f'{min(share, 0.999):.1%}'})"


def read_signal(
    path: str | Path,
    channel: str | None = None,
    *,
    start: str | None = None,
    stop: str | None = None,
    hints: Hints | None = None,
) -> Signal:
    """Open a recording, and read one channel between two places as `span_of` takes them."""
    return read_signals(path, [channel], start=start, stop=stop, hints=hints)[0]


def read_signals(
    path: str | Path,
    channels: Sequence[str | None],
    *,
    start: str | None = None,
    stop: str | None = None,
    hints: Hints | None = None,
) -> list[Signal]:
    """Several channels over the stretch of time that all of them cover, each at its own rate."""
    with open_recording(path, hints) as recording:
        chosen = [recording.channel(choice) for choice in channels]
        for place, channel in enumerate(chosen):
            if channel in chosen[:place]:
                raise InputError(f"channel {channel.name!r} is chosen twice")
        # Beside a fast channel that --rate describes, a slow one contradicts nothing.
        told = hints.rate if hints and hints.rate else 0
        check_rate(recording.name, min(chosen, key=lambda channel: abs((channel.rate or 0) - told)), hints)
        spans = common_spans(chosen, start, stop)
        check_size(recording.name, sum(map(len, spans)))
        return [
            Signal(recording.name, channel, span.start, recording.read(channel, span.start, span.stop))
            for channel, span in zip(chosen, spans, strict=True)
        ]


def check_rate(name: str, channel: Channel, hints: Hints | None) -> None:
    """Refuse a `--rate` that contradicts the file."""
    if hints and hints.rate and channel.rate and not math.isclose(hints.rate, channel.rate, rel_tol=0.01):
        raise InputError(f"{name} has {channel.name!r} at {channel.rate:g} Hz, not {hints.rate:g} as --rate says")


def span_of(channel: Channel, start: str | None, stop: str | None) -> range:
    """The samples between two places, each a sample number, a duration from the beginning, or a date and time."""
    channel.check()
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


def common_spans(channels: Sequence[Channel], start: str | None, stop: str | None) -> list[range]:
    """Each channel's samples in the time that all cover. The places count from the channel that begins last."""
    delays, rates = delays_of(channels), [channel.rate or 1.0 for channel in channels]
    if any(channel.rate is None for channel in channels) and (any(delays) or len({c.length for c in channels}) > 1):
        raise InputError("the channels differ in start or length, and no rate says how they line up; give --rate")
    if len(set(rates)) > 1 and any(place and place.strip().isdecimal() and int(place) for place in (start, stop)):
        raise InputError("the channels differ in rate, so give --from and --to as durations, like 10m")
    # Of those that begin last, the fastest marks the places most exactly.
    guide = max(range(len(channels)), key=lambda place: (delays[place], rates[place]))
    span = span_of(channels[guide], start, stop)
    ends = [delay + channel.length / rate for channel, delay, rate in zip(channels, delays, rates, strict=True)]
    first, last = delays[guide] + span.start / rates[guide], min(delays[guide] + span.stop / rates[guide], *ends)
    spans = [
        range(_sample_after(first - delay, rate), min(channel.length, _sample_after(last - delay, rate)))
        for channel, delay, rate in zip(channels, delays, rates, strict=True)
    ]
    for channel, each in zip(channels, spans, strict=True):
        if not each:
            raise InputError(f"channel {channel.name!r} has no samples in the time that the other channels cover")
    return spans


def seconds_to(place: str, beginning: datetime | None, option: str) -> float:
    """The seconds from `beginning` to a place that is a duration, or a date and time."""
    place = place.strip()
    try:
        if not is_time(place):
            return parse_duration(place)
        if not has_date(place):
            raise InputError(f"{place} could be a time of day or a duration; add the date, or write it like 1h30m")
        if beginning is None:
            raise InputError("the recording has no date; give --start, or a duration from its beginning, like 10m")
        return (timedelta(microseconds=int(parse_times([place]).microseconds[0])) - (beginning - EPOCH)).total_seconds()
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def _sample_at(channel: Channel, place: str, option: str) -> int:
    if place.strip().isdecimal():
        return int(place)
    seconds = seconds_to(place, channel.start, option)
    if channel.rate is None:
        raise InputError(f"{option} {place} needs a rate, and the recording names none; give --rate or a sample number")
    return _sample_after(seconds, channel.rate)


def _sample_after(seconds: float, rate: float) -> int:
    return math.ceil(seconds * rate - 1e-3)
