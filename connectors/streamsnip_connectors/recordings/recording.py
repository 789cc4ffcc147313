"""The interface that every format's reader has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip_connectors.feeds.settings import FeedSettings

BLOCK_SAMPLES = 1 << 20
MAX_SAMPLES_AT_ONCE = 500_000_000
MAX_CHANNELS = 2000
_CHANNELS_LISTED = 40


@dataclass(frozen=True)
class Hints:
    """What the user says about a file that does not say it itself."""

    rate: float | None = None
    decimal: str | None = None
    day_first: bool | None = None
    empty_rows: Literal["skip", "missing"] | None = None
    start: datetime | None = None
    """When the first sample was taken. It replaces the file's own date."""
    header_row: int | None = None
    """The line with the columns' names, counting from 1, or 0 if there is none."""
    data_row: int | None = None
    """The line with the first sample."""
    time_column: str | None = None
    """A column's name, its place counting from 1, or "none"."""
    channel_column: str | None = None
    """The column that says which signal each row is of, given like `time_column`."""
    part: str | None = None
    """A sheet of a workbook, or a file in a zip archive."""
    feed: FeedSettings | None = None
    """For files of a feed's messages."""


@dataclass(frozen=True)
class Channel:
    """One evenly sampled signal of `length` samples. Whatever the file does not say is None."""

    index: int
    name: str
    unit: str | None
    rate: float | None
    start: datetime | None
    length: int
    delay: float = 0.0
    """In a recording with no dates, the seconds by which this channel begins after the first."""
    alias: str | None = None
    """Another name by which it can be chosen."""
    refusal: str | None = None
    """Why it cannot be read, in a file whose other channels can."""

    def check(self) -> None:
        if self.refusal:
            raise InputError(self.refusal)

    def time_of(self, sample: int) -> datetime | None:
        if self.start is None or self.rate is None:
            return None
        return self.start + timedelta(seconds=sample / self.rate)


class Recording(ABC):
    """Channels that can be read piece by piece. Close it, or use it in a `with` block."""

    advice = ""
    """What to add when a channel must be chosen."""

    def __init__(self, name: str, channels: Sequence[Channel], hints: Hints) -> None:
        if not channels:
            raise InputError(f"{name} has no signals")
        self.name = name
        self.channels = tuple(channel if channel.rate else replace(channel, rate=hints.rate) for channel in channels)
        if hints.start:
            self.channels = _starting_at(hints.start, self.channels)
        self.resources = ExitStack()

    @abstractmethod
    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        """Samples `start` to `stop`, which are in range and not empty."""

    def blocks(
        self, channel: Channel, start: int = 0, stop: int | None = None, size: int = BLOCK_SAMPLES
    ) -> Iterator[Samples]:
        """A span in physical units, NaN where missing, `size` samples at a time."""
        channel.check()
        stop = channel.length if stop is None else min(stop, channel.length)
        for first in range(start, stop, size):
            yield self._read(channel, first, min(first + size, stop))

    def read(self, channel: Channel, start: int = 0, stop: int | None = None) -> Samples:
        """A span as one array."""
        count = max(0, (channel.length if stop is None else min(stop, channel.length)) - start)
        check_size(self.name, count)
        values = np.empty(count)
        for number, block in enumerate(self.blocks(channel, start, stop)):
            values[number * BLOCK_SAMPLES :][: len(block)] = block
        return values

    def channel(self, choice: str | None = None) -> Channel:
        """The channel of that name in any letter case, or at that place counting from 1, or the only one."""
        channel = self._chosen(choice)
        channel.check()
        return channel

    def _chosen(self, choice: str | None) -> Channel:
        if choice is None:
            if len(self.channels) == 1:
                return self.channels[0]
            raise InputError(
                f"{self.name} has several channels; pick one with --channel: {self._listing()}{self.advice}"
            )
        wanted = choice.strip()
        matches = (
            [each for each in self.channels if each.name == wanted]
            or [each for each in self.channels if wanted.casefold() in _spellings(each)]
            or [each for each in self.channels if each.alias and wanted.casefold() == each.alias.casefold()]
            or [each for each in self.channels if wanted == str(each.index + 1)]
        )
        if len(matches) == 1:
            return matches[0]
        if matches:
            places = " or ".join(str(each.index + 1) for each in matches)
            raise InputError(
                f"{self.name} has several channels named {choice!r}; pick one by its place, {places}: {self._listing()}"
            )
        raise InputError(f"{self.name} has no channel {choice!r}; it has {self._listing()}")

    def close(self) -> None:
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listing(self) -> str:
        names = [
            repr(each.name) + (f" ({each.alias})" if each.alias else "") for each in self.channels[:_CHANNELS_LISTED]
        ]
        more = len(self.channels) - len(names)
        return ", ".join(names) + (f" and {more:,} more" if more else "")


def check_size(name: str, samples: int) -> None:
    if samples > MAX_SAMPLES_AT_ONCE:
        raise InputError(
            f"{name}: {samples:,} samples are more than the {MAX_SAMPLES_AT_ONCE:,} that are read at once; "
            "pick a span with --from and --to"
        )


def delays_of(channels: Sequence[Channel]) -> list[float]:
    """The seconds by which each channel begins after the earliest."""
    first = min((channel.start for channel in channels if channel.start), default=None)
    delays = [(each.start - first).total_seconds() if first and each.start else each.delay for each in channels]
    earliest = min(delays)
    return [delay - earliest for delay in delays]


def _starting_at(start: datetime, channels: Sequence[Channel]) -> tuple[Channel, ...]:
    delays = delays_of(channels)
    try:
        moved = tuple(
            replace(each, start=start + timedelta(seconds=delay)) for each, delay in zip(channels, delays, strict=True)
        )
        for channel in moved:
            channel.time_of(channel.length)
    except OverflowError:
        raise InputError("with this --start the recording would end after the year 9999") from None
    return moved


def _spellings(channel: Channel) -> set[str]:
    name, unit = channel.name.casefold(), (channel.unit or "").casefold()
    return {name, f"{name} ({unit})", f"{name} [{unit}]", f"{name}({unit})", f"{name}[{unit}]"}
