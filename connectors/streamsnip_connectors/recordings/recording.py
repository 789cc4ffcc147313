"""The interface that every format's reader has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, Self

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.errors import InputError

BLOCK_SAMPLES = 1 << 20
MAX_SAMPLES_AT_ONCE = 500_000_000
_CHANNELS_LISTED = 40


@dataclass(frozen=True)
class Hints:
    """What the user says about a file that does not say it itself."""

    rate: float | None = None
    decimal: str | None = None
    day_first: bool | None = None
    empty_rows: Literal["skip", "missing"] | None = None


@dataclass(frozen=True)
class Channel:
    """One evenly sampled signal of `length` samples. Whatever the file does not say is None."""

    index: int
    name: str
    unit: str | None
    rate: float | None
    start: datetime | None
    length: int

    def time_of(self, sample: int) -> datetime | None:
        if self.start is None or self.rate is None:
            return None
        return self.start + timedelta(seconds=sample / self.rate)


class Recording(ABC):
    """Channels that can be read piece by piece. Close it, or use it in a `with` block."""

    def __init__(self, name: str, channels: Sequence[Channel], hints: Hints) -> None:
        if not channels:
            raise InputError(f"{name} has no signals")
        self.name = name
        self.channels = tuple(channel if channel.rate else replace(channel, rate=hints.rate) for channel in channels)
        self.resources = ExitStack()

    @abstractmethod
    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        """Samples `start` to `stop`, which are in range and not empty."""

    def blocks(
        self, channel: Channel, start: int = 0, stop: int | None = None, size: int = BLOCK_SAMPLES
    ) -> Iterator[Samples]:
        """A span in physical units, NaN where missing, `size` samples at a time."""
        stop = channel.length if stop is None else min(stop, channel.length)
        for first in range(start, stop, size):
            yield self._read(channel, first, min(first + size, stop))

    def read(self, channel: Channel, start: int = 0, stop: int | None = None) -> Samples:
        """A span as one array."""
        count = max(0, (channel.length if stop is None else min(stop, channel.length)) - start)
        if count > MAX_SAMPLES_AT_ONCE:
            raise InputError(
                f"{self.name}: {count:,} samples are more than the {MAX_SAMPLES_AT_ONCE:,} that are read at once; "
                "pick a span with --from and --to"
            )
        values = np.empty(count)
        for number, block in enumerate(self.blocks(channel, start, stop)):
            values[number * BLOCK_SAMPLES :][: len(block)] = block
        return values

    def channel(self, choice: str | None = None) -> Channel:
        """The channel of that name in any letter case, or at that place counting from 1, or the only one."""
        if choice is None:
            if len(self.channels) == 1:
                return self.channels[0]
            raise InputError(f"{self.name} has several channels; pick one with --channel: {self._listing()}")
        wanted = choice.strip()
        matches = (
            [each for each in self.channels if each.name == wanted]
            or [each for each in self.channels if wanted.casefold() in _spellings(each)]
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
        names = [repr(channel.name) for channel in self.channels[:_CHANNELS_LISTED]]
        more = len(self.channels) - len(names)
        return ", ".join(names) + (f" and {more:,} more" if more else "")


def _spellings(channel: Channel) -> set[str]:
    name, unit = channel.name.casefold(), (channel.unit or "").casefold()
    return {name, f"{name} ({unit})", f"{name} [{unit}]", f"{name}({unit})", f"{name}[{unit}]"}
