"""Snippet-Finder on the latest stretch of a stream."""

from dataclasses import replace
from typing import Any

import numpy as np

from streamsnip.basics.arguments import whole_number
from streamsnip.errors import InputError
from streamsnip.snippets.batch import PROFILE_BUDGET
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.block_kernel import block_size
from streamsnip.snippets.kernels.cells import distance_type
from streamsnip.snippets.patterns.stretches import bytes_needed
from streamsnip.snippets.results import Summary
from streamsnip.snippets.search.greedy import EXHAUSTIVE_UP_TO
from streamsnip.snippets.search.pair_table import ALL_REFERENCES_UP_TO, SAMPLED_REFERENCES
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.search.saved_work import SavedWork
from streamsnip.snippets.search.screen import finalists_kept, sketch_bytes
from streamsnip.snippets.settings import Length, SearchSettings, check_settings, checked_rate, in_samples
from streamsnip.snippets.summarising import Summariser

_FEWER_WITH_BOUNDS = 5


class SnippetWindow:
    """The last `size // length` complete segments of a stream, and their snippets.

    A summary depends only on the samples in the window and the settings, not on how they arrived. Use a window from
    one thread at a time.

    >>> window = SnippetWindow(size="1h", length="4s", k=3, rate=125)
    >>> window.update(np.sin(np.arange(1_200) / 10))
    >>> window.summary().stop
    1000

    `origin` is the index of the first sample to be given, for carrying on from saved samples. `threads` limits the
    cores that a summary uses. The other arguments are those of `find_snippets`.
    """

    def __init__(
        self,
        size: Length,
        length: Length,
        k: int | str = 3,
        sub_length: Length | None = None,
        search: str = "auto",
        *,
        rate: float | None = None,
        decimation: int | str = 1,
        normalize: bool = True,
        origin: int = 0,
        threads: int | None = None,
    ) -> None:
        self.rate = checked_rate(rate)
        self._settings = check_settings(length, k, sub_length, search, decimation, rate=self.rate, normalize=normalize)
        self.length = self._settings.length
        self.size = _segments(in_samples("size", size, self.rate), self._settings) * self.length
        if whole_number("origin", origin, 0, 2**62) % self.length:
            raise InputError(f"origin must be a multiple of the length ({self.length}), not {origin}")
        self._origin = self._buffer_start = self.seen = int(origin)
        self._buffer = np.empty(0)
        self._threads = threads
        self._summariser = Summariser(self._settings, _profile_budget(self.size // self.length, self._settings))

    @property
    def stop(self) -> int:
        """The end of the newest complete segment."""
        return self.seen - self.seen % self.length

    @property
    def start(self) -> int:
        return max(self._origin, self.stop - self.size)

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes + self._summariser.nbytes

    def update(self, values: Any) -> None:
        """Add one sample, or any number of them. The work waits for `summary`."""
        if type(values).__name__ == "NAType":  # pandas' own None
            values = None
        samples = as_samples(values if np.iterable(values) else [values])
        held = self.seen - self._buffer_start
        self.seen += len(samples)
        if held + len(samples) <= len(self._buffer):
            self._buffer[held : held + len(samples)] = samples
            return
        kept, count = self._buffer[self.start - self._buffer_start : held], self.seen - self.start
        self._buffer = np.empty(min(2 * count, _largest_buffer(self.size, self.length)))
        self._buffer_start = self.start
        self._buffer[: len(kept)] = kept
        self._buffer[len(kept) : count] = samples[len(samples) - (count - len(kept)) :]

    def samples(self, start: int, stop: int) -> np.ndarray:
        """A copy of the samples with those indices, which must lie between `start` and `seen`."""
        if not self.start <= start <= stop <= self.seen:
            raise InputError(f"the window holds samples {self.start} to {self.seen}, not {start} to {stop}")
        return self._buffer[start - self._buffer_start : stop - self._buffer_start].copy()

    def summary(self, snippets: bool = True, *, saved: SavedWork | None = None) -> Summary:
        """The summary of the complete segments. Its indices count from the first sample ever given.

        Without `snippets` it has only the patterns, and no `latest`, which is several times quicker. `saved` is how the
        daemon hands its work on to a window's next owner; it never changes a summary.
        """
        samples = self._buffer[self.start - self._buffer_start : self.stop - self._buffer_start]
        series = Series(samples, self.start // self.length, self._settings)
        return replace(self._summariser.summarise(series, Runner(self._threads), snippets, saved), rate=self.rate)


def memory_needed(size: int, length: int, k: int | str = 3, decimation: int = 1, search: str = "auto") -> int:
    """The most bytes that a window with no gap holds between summaries."""
    settings = check_settings(length, k, search=search, decimation=decimation)
    segments = _segments(size, settings)
    profiles = _profile_budget(segments, settings)
    others = profiles // 2 if block_size(settings.geometry) else 0
    if search == "screened" or (search == "auto" and segments > EXHAUSTIVE_UP_TO):
        pairs = max(min(segments, ALL_REFERENCES_UP_TO) ** 2, segments * min(segments, SAMPLED_REFERENCES + 16))
        others = max(others, 2 * (2 * pairs + sketch_bytes(segments, settings)))  # and as much again saved
    return (
        8 * _largest_buffer(segments * settings.length, settings.length)
        + profiles
        + others
        + bytes_needed(segments, settings.geometry.length)
    )


def _segments(size: int, settings: SearchSettings) -> int:
    return (
        whole_number(f"size (with snippets of {settings.length:,} samples)", size, settings.length, 2**62)
        // settings.length
    )


def _largest_buffer(size: int, length: int) -> int:
    return size + size // 16 + length  # the slack spreads the cost of moving the window down


def _profile_budget(segments: int, settings: SearchSettings) -> int:
    """Room for the profiles that are worth keeping, once packed. Sketches may take half as much again."""
    geometry, positions = settings.geometry, segments * settings.geometry.length
    itemsize = np.dtype(distance_type(geometry)).itemsize
    finalists = itemsize * positions * min(segments, finalists_kept(positions, settings) * 5 // 8)
    # While it lasts, the exhaustive search wants every profile, unless it has bounds.
    exhaustive = segments if settings.search == "exhaustive" else min(segments, EXHAUSTIVE_UP_TO)
    all_profiles = itemsize * exhaustive**2 * geometry.length // (_FEWER_WITH_BOUNDS if block_size(geometry) else 1)
    return max(min(all_profiles, PROFILE_BUDGET), finalists, 2 * sketch_bytes(segments, settings))
