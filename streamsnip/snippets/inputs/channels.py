"""Users' channels, each with its own samples, rate and start, and the one timeline that they are put on."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from streamsnip.errors import InputError
from streamsnip.snippets.inputs.frames import channels_of, times_of
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.inputs.time_index import TimeIndex, time_index_of
from streamsnip.snippets.settings import checked_rate

MOST_CHANNELS = 256
FEWEST_FOR_A_SHAPE = 8  # samples in a snippet, for a channel beside a faster one
_MOST_MADE_SAMPLES = 200_000_000  # by resampling and padding, over all channels
_ROUNDING = 1e-6  # of a sample
_FEWEST_TO_BE_A_CLOCK = 20

Rates = float | Mapping[str, float | None] | None


@dataclass(frozen=True, eq=False)
class Recorded:
    """A channel as it was recorded, with NaN for whatever is missing."""

    samples: np.ndarray
    rate: float | None
    delay: float = 0.0
    """The seconds by which it begins after some moment that all channels share."""
    index: TimeIndex | None = None

    @property
    def present(self) -> float:
        return np.count_nonzero(~np.isnan(self.samples)) / max(1, len(self.samples))


class Alignment:
    """The time that any of the channels covers, in samples of the *lead*: the first of the fastest."""

    def __init__(self, channels: Mapping[str, Recorded]) -> None:
        self.channels = channels
        self.lead = max(channels, key=lambda name: channels[name].rate or 0)
        lead = channels[self.lead]
        self.rate = lead.rate
        self.steps = {name: (lead.rate or 1) / (each.rate or 1) for name, each in channels.items()}
        """From one of a channel's samples to its next."""
        starts = {name: (each.delay - lead.delay) * (lead.rate or 1) for name, each in channels.items()}
        first, last = 0, len(lead.samples)
        for name, step in self.steps.items():
            # A slow channel sticks out by up to one of its samples, which is no reason to add time.
            start, stop = starts[name], starts[name] + step * len(channels[name].samples)
            first = min(first, round(start)) if start <= -step else first
            last = max(last, round(stop)) if stop >= len(lead.samples) + step else last
        self.size = last - first
        self.starts = {name: start - first for name, start in starts.items()}
        self.index = lead.index and replace(lead.index, before=-first)
        if (made := sum(self.size - len(each.samples) for each in channels.values())) > _MOST_MADE_SAMPLES:
            raise InputError(
                f"lining the channels up at {self.rate:g} Hz would add {made:,} samples, and the limit is "
                f"{_MOST_MADE_SAMPLES:,}: check their rates and times, or take a shorter span"
            )

    def is_slow(self, name: str, length: int) -> bool:
        """Whether a channel has too few samples in `length` to have a shape."""
        return self.steps[name] > 1 and length / self.steps[name] < FEWEST_FOR_A_SHAPE

    def values(self, name: str, length: int) -> np.ndarray:
        """A channel at the lead's rate: joined by lines or, if it is slow, each sample held until the next."""
        samples, step = self.channels[name].samples, self.steps[name]
        if step == 1 and self.starts[name] == 0 and len(samples) == self.size:
            return samples
        places = (np.arange(self.size) - self.starts[name]) / step
        held = np.floor(places + _ROUNDING).astype(np.int64)
        held[(held == -1) & (places > -1 + _ROUNDING)] = 0
        values = np.append(samples, np.nan)[np.where(held < 0, -1, np.minimum(held, len(samples)))]
        if step > 1 and len(samples) and not self.is_slow(name, length):
            lines = np.interp(places, np.arange(len(samples)), samples)
            np.copyto(values, lines, where=~np.isnan(lines + values))
        return values

    def excerpt(self, name: str, start: int, length: int) -> np.ndarray:
        """A channel's own samples in a stretch, from the one in force at its start."""
        samples, step = self.channels[name].samples, self.steps[name]
        first = max(0, math.floor((start - self.starts[name]) / step + _ROUNDING))
        return samples[first : first + math.ceil(length / step - _ROUNDING)].copy()


def read_channels(values: Any, rate: Rates, needs_rate: bool) -> dict[str, Recorded]:
    """Each channel of a user's `values`. `needs_rate` is as for `time_index_of`."""
    given = channels_of(values)
    if not 1 <= len(given) <= MOST_CHANNELS:
        raise InputError(f"values must hold 1 to {MOST_CHANNELS} channels, not {len(given):,}")
    rates = _rates(rate, list(given))
    times = [own for each in given.values() if (own := times_of(each)) is not None]
    if 0 < len(times) < len(given):
        raise InputError("some channels have times and some have none, so nothing says how they line up")
    needs_rate = needs_rate or not all(own.equals(times[0]) for own in times[1:])
    channels = {}
    for name, each in given.items():
        with _named(name, len(given) > 1):
            channels[name] = each if isinstance(each, Recorded) else _recorded(each, rates[name], needs_rate, times)
    if len(channels) > 1:
        _check_together(channels, timed=bool(times))
    return channels


def _recorded(values: Any, rate: float | None, needs_rate: bool, times: list[Any]) -> Recorded:
    samples, index = as_samples(values), time_index_of(values, rate, needs_rate)
    if not index:
        return Recorded(samples, rate)
    try:
        delay = (index.times[0] - times[0][0]).total_seconds()
    except TypeError, AttributeError:
        raise InputError("its times and the first channel's must all be elapsed, or zoned, or without zone") from None
    return Recorded(index.with_holes(samples), index.rate, delay, index)


def _rates(rate: Rates, names: list[str]) -> dict[str, float | None]:
    if not isinstance(rate, Mapping):
        return dict.fromkeys(names, checked_rate(rate))
    rates = {str(name): checked_rate(each) for name, each in rate.items()}
    if rates.keys() != set(names):
        raise InputError(f"rate must be one number, or one for each of {', '.join(map(repr, names))}")
    return rates


def _check_together(channels: dict[str, Recorded], timed: bool) -> None:
    rates, sizes = {each.rate for each in channels.values()}, {len(each.samples) for each in channels.values()}
    if None in rates and len(rates) > 1:
        raise InputError("some channels have a rate and some have none; give each its rate")
    if len(rates) == 1 and max(sizes) - min(sizes) > 1 and not timed:
        raise InputError(
            f"the channels have {min(sizes):,} to {max(sizes):,} samples: cut them to the same time or, "
            "if their rates differ, pass rate= as a mapping from each one's name"
        )
    for name, each in channels.items():
        if len(each.samples) >= _FEWEST_TO_BE_A_CLOCK and (each.samples[1:] > each.samples[:-1]).all():
            raise InputError(f"channel {name!r} only ever rises, like times or a counter: leave it out of the channels")


@contextmanager
def _named(name: str, among_several: bool) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if among_several:
            raise InputError(f"channel {name!r}: {error}") from None
        raise
