"""Several channels as one series, which is analysed wherever none of them has a gap."""

import math
from collections.abc import Callable
from functools import cached_property, reduce

import numpy as np

from streamsnip.snippets.inputs.channels import Alignment
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.settings import SearchSettings

_LEAST_KEPT = 0.5  # of the time that the most complete channel would give alone


class ChannelSeries(Series):
    """One channel on a timeline. Analysis goes by the lead's rate, and what is shown is what was recorded."""

    name: str

    def __init__(self, timeline: Alignment, name: str, settings: SearchSettings) -> None:
        super().__init__(timeline.values(name, settings.length), 0, settings)
        self._timeline, self.name = timeline, name
        self.recorded = timeline.channels[name].samples
        self.recorded_length = min(self.geometry.length, math.floor(settings.length / timeline.steps[name]))

    def excerpt(self, start: int) -> np.ndarray:
        return self._timeline.excerpt(self.name, start, self.geometry.length * self.decimation)


class JointSeries(Series):
    """Its own samples are those of the first of `channels`."""

    def __init__(self, channels: list[Series]) -> None:
        vars(self).update(vars(channels[0]))
        self._channels = channels
        self.missing = np.count_nonzero(self.absent()) / max(1, len(self.native))
        spans = _spans_in_all(channels)
        for each in (*channels, self):
            each.keep_to(spans)

    @property
    def channels(self) -> list[Series]:
        return self._channels

    def excerpt(self, start: int) -> np.ndarray:
        return self._channels[0].excerpt(start)

    def absent(self) -> np.ndarray:
        return reduce(np.logical_and, (each.absent() for each in self._channels))

    def mean_of_channels(self, distances: Callable[[Series], np.ndarray]) -> np.ndarray:
        (first, weight), *others = self._weighted
        mean = distances(first) * weight
        for channel, weight in others:
            mean += distances(channel) * weight
        return mean

    @cached_property
    def _weighted(self) -> list[tuple[Series, float]]:
        """A slow channel has no shape to compare. Distances that are not normalised count in standard deviations."""
        shaped = [each for each in self._channels if not each.slow]
        if self.geometry.normalize or len(shaped) == 1:
            return [(each, 1 / len(shaped)) for each in shaped]
        return [(each, 1 / (len(shaped) * (float(np.nanstd(each.values)) or math.inf))) for each in shaped]


def channel_series(timeline: Alignment, settings: SearchSettings) -> list[Series]:
    """The lead first."""
    names = sorted(timeline.channels, key=lambda name: name != timeline.lead)
    return [ChannelSeries(timeline, name, settings) for name in names]


def worth_joining(channels: list[Series]) -> list[str | None]:
    """The names that are left once the least complete have gone, while gaps would cost over half of the time."""
    kept, best = list(channels), max(_time_in(each.spans) for each in channels)
    while _time_in(_spans_in_all(kept)) < _LEAST_KEPT * best:
        kept.remove(min(reversed(kept), key=lambda each: _time_in(each.spans)))
    return [each.name for each in kept]


def _spans_in_all(channels: list[Series]) -> np.ndarray:
    """Those that are long enough to hold a position."""
    starts, stops = np.sort(np.concatenate([each.spans for each in channels]), axis=0).T
    # All hold from the start that makes as many open spans as there are channels, until the next stop.
    count = max(0, len(starts) - len(channels) + 1)
    spans = np.column_stack((starts[len(channels) - 1 :], stops[:count]))
    return spans[spans[:, 1] - spans[:, 0] >= channels[0].geometry.length]


def _time_in(spans: np.ndarray) -> int:
    return int((spans[:, 1] - spans[:, 0]).sum())
