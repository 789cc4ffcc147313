"""A series as the search sees it: decimated, its short gaps bridged, with its candidates and scored positions."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from streamsnip.jit.compiling import kernel, lean_kernel
from streamsnip.snippets.inputs.channels import FEWEST_FOR_A_SHAPE
from streamsnip.snippets.kernels.subwindows import may_be_level
from streamsnip.snippets.settings import SearchSettings


class Series:
    """Indices here count samples after decimation, and segments, from the start of `native`."""

    def __init__(self, native: np.ndarray, first_segment: int, settings: SearchSettings) -> None:
        self.native = self.recorded = native
        self.name: str | None = None
        """Only one of several channels has one."""
        self.first_segment = first_segment
        """How many segments of the stream came before."""
        self.geometry, self.decimation = settings.geometry, settings.decimation
        self.recorded_length = length = self.geometry.length
        """Fewer where `native` was resampled from a slower channel, whose own samples are `recorded`."""

        missing = np.isnan(native)
        self.missing = np.count_nonzero(missing) / max(1, len(native))
        self.values = self.highs = self.lows = native
        if settings.decimation > 1:
            self.values, self.highs, self.lows = _blocks(native, settings.decimation)
            missing = np.isnan(self.values)
        self.starts_in_gap = bool(missing[:1].any())
        gaps = self._bridge(_runs(missing)) if self.missing else np.empty((0, 2), np.int64)

        self.segments = self.values[: len(self.values) // length * length].reshape(-1, length)
        self._level_runs = np.empty(len(self.segments), np.int64)
        _fill_level_runs(self.segments, self.geometry.sub_length, self._level_runs)
        present = np.concatenate(([0], gaps.ravel(), [len(self.values)])).reshape(-1, 2)
        self.keep_to(present[present[:, 1] - present[:, 0] >= length])

    @property
    def channels(self) -> list[Series]:
        return [self]

    @property
    def slow(self) -> bool:
        """Beside a faster channel, it has too few samples in a snippet to have a shape."""
        return self.recorded_length < min(FEWEST_FOR_A_SHAPE, self.geometry.length)

    def keep_to(self, spans: np.ndarray) -> None:
        length = self.geometry.length
        self.spans = spans
        """The [start, stop) of each stretch without a gap that is long enough to hold a position."""
        vars(self).pop("positions", None)
        self.complete = _join([np.arange(-(-start // length), stop // length) for start, stop in spans])
        """The segments that have no gap."""

        level_runs = np.min([each._level_runs[self.complete] for each in self.channels], axis=0)
        flat = self.complete[(level_runs == length) & self.geometry.normalize]  # else their levels set them apart
        shaped = self.complete[level_runs < self.geometry.sub_length] if len(flat) else self.complete
        self.candidate_count = len(flat) + len(shaped)
        self.candidates = np.union1d(flat[:1], shaped)
        """All flat segments have one profile and ties go to the earliest, so only that one is listed."""

    @cached_property
    def positions(self) -> np.ndarray:
        return _join([np.arange(start, stop - self.geometry.length + 1) for start, stop in self.spans])

    def positions_at(self, stride: int) -> tuple[np.ndarray, np.ndarray]:
        """Of every `stride`th position of each segment, the indices of those that are scored, and the positions."""
        length = self.geometry.length
        grid = np.add.outer(np.arange(len(self.segments)) * length, np.arange(0, length, stride)).ravel()
        chosen = _join([np.arange(*edges) for edges in np.searchsorted(grid, self.spans - [0, length - 1])])
        return chosen, grid[chosen]

    def places_of(self, positions: np.ndarray) -> np.ndarray:
        """The indices of some scored positions among all."""
        return positions - self.spans[0, 0] if len(self.spans) == 1 else np.searchsorted(self.positions, positions)

    def by_name[Item](self, items: list[Item]) -> dict[str, Item]:
        """One item for each channel; but none where there is only an unnamed one."""
        return {each.name: item for each, item in zip(self.channels, items, strict=True) if each.name is not None}

    def absent(self) -> np.ndarray:
        """Whether each native sample is missing, in every channel."""
        return np.isnan(self.native)

    def skipped(self) -> float:
        """The share of the native samples that are present, but in no span."""
        if self.spans.tolist() == [[0, len(self.values)]] or not len(self.native):
            return 0.0
        left_out = ~self.absent()
        for start, stop in self.in_native(self.spans, 0).tolist():
            left_out[start:stop] = False
        return float(left_out.mean())

    def excerpt(self, start: int) -> np.ndarray:
        """A snippet's length of samples as they were recorded, from the native one at `start`."""
        return self.native[start : start + self.geometry.length * self.decimation].copy()

    def mean_of_channels(self, distances: Callable[[Series], np.ndarray]) -> np.ndarray:
        """The joint distances, from those in each channel's `segments` and `values`."""
        return distances(self)

    def runs_from(self, starts: np.ndarray, opening: np.ndarray) -> np.ndarray:
        """Rows of (start, stop) that fill the spans. Each run ends where the next starts; `opening` open a span."""
        runs = np.column_stack((starts, np.roll(starts, -1)))
        runs[opening, 0] = self.spans[:, 0]
        runs[np.roll(opening, -1) - 1, 1] = self.spans[:, 1]
        return runs

    def in_native(self, indices: np.ndarray, start: int) -> np.ndarray:
        """As indices of native samples, the first of which is `start`."""
        return start + np.where(indices == len(self.values), len(self.native), indices * self.decimation)

    def _bridge(self, gaps: np.ndarray) -> np.ndarray:
        """Fill the short gaps that have a sample on both sides, and return the others."""
        starts, stops = gaps.T
        short = (stops - starts <= self.geometry.length // 20) & (starts > 0) & (stops < len(self.values))
        if short.any():
            undecimated = self.values is self.native
            self.values = _bridged(self.values, gaps[short])
            self.highs = self.values if undecimated else _bridged(self.highs, gaps[short])
            self.lows = self.values if undecimated else _bridged(self.lows, gaps[short])
        return gaps[~short]


def _join(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int64), *parts])


def _runs(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _bridged(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    sizes = gaps[:, 1] - gaps[:, 0]
    starts, stops = np.repeat(gaps, sizes, axis=0).T
    steps = np.arange(len(starts)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    before, filled = values[starts - 1], values.copy()
    filled[starts + steps] = before + (values[stops] - before) * ((steps + 1) / (stops - starts + 1))
    return filled


@kernel
def _blocks(native: np.ndarray, factor: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, maximum and minimum of each `factor` samples. A missing sample makes the mean missing."""
    count = len(native) // factor
    means, highs, lows = np.empty(count), np.empty(count), np.empty(count)
    for block in range(count):
        first = high = low = native[block * factor]
        excess = 0.0
        for value in native[block * factor + 1 : (block + 1) * factor]:
            excess, high, low = excess + (value - first), max(high, value), min(low, value)
        means[block], highs[block], lows[block] = first + excess / factor, high, low
    return means, highs, lows


@lean_kernel
def _fill_level_runs(segments: np.ndarray, fewest: int, out: np.ndarray) -> None:
    """For each segment, the most equal samples in a row; or, if that is under `fewest`, any number under it."""
    for index in range(len(segments)):
        segment, run, most = segments[index], 1, 1
        for at in range(1, len(segment) if may_be_level(segment, fewest) else 0):
            run = run * (segment[at] == segment[at - 1]) + 1
            most = max(most, run)
        out[index] = most
