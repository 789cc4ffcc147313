"""When one window's summaries fall due, and the work of making them."""

from collections.abc import Iterator
from contextlib import suppress

from streamsnip.snippets.results import Summary
from streamsnip.snippets.search.saved_work import SavedWork
from streamsnip.snippets.window import SnippetWindow
from streamsnip.stream.analysis.sizing import Sizing
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import SECOND, span


class Schedule:
    """Summaries fall due at multiples of `every` after the window's first sample, if a segment is new by then."""

    def __init__(self, window: WindowSamples, sizing: Sizing) -> None:
        self._window = window
        self._sizing = sizing
        self.every = sizing.settings.every
        self._every = round(self.every * SECOND)
        self._sample = span(1, window.rate)
        self._cache: SnippetWindow | None = None
        self.saved = SavedWork(window.origin)
        self.stop = window.count - window.count % sizing.length
        """The end of the segments that have been summarised."""
        self.due = self._next_due(window.end)
        self._rehearsed: int | None = None

    @property
    def cold(self) -> bool:
        return self._cache is None and self.stop > 0

    @property
    def wait(self) -> float:
        """The seconds of signal that are to come before the next summary."""
        return (self.due - self._window.end) / SECOND

    def rehearse(self, lead: float) -> None:
        """Fill the caches for the next summary, once, if that is within `lead` seconds. It changes no message."""
        stop = self._window.count - self._window.count % self._sizing.length
        if 0 < self.wait <= lead and self._rehearsed != self.due and self._cache and stop > self._cache.seen:
            self._rehearsed = self.due
            with suppress(Exception):  # The summary itself will meet the fault, and tell of it.
                self.summarise(stop)

    def falling_due(self, filler: bool) -> Iterator[int]:
        """The end of the window for each summary now due. Within a gap, only the last one is worth making."""
        window = self._window
        if filler:
            self.due += max(window.end - self.due, 0) // self._every * self._every
        while self.due <= window.end + self._sample and (reached := window.index_at(self.due)) <= window.count:
            stop = reached - reached % self._sizing.length
            is_new, self.stop = stop > self.stop, max(stop, self.stop)
            self.due = self._next_due(self.due)
            if is_new and stop - self._sizing.length >= window.first:
                yield stop

    def summarise(self, stop: int, snippets: bool = True) -> Summary:
        window, length = self._window, self._sizing.length
        start = max(stop - self._sizing.size // length * length, -(-window.first // length) * length)
        # The cache is put back last, so that a fault cannot leave it half updated.
        cache, self._cache = self._cache, None
        if cache is None or cache.seen < start:
            cache = self._sizing.new_window(start)
        cache.update(window.samples(cache.seen, stop))
        summary = cache.summary(snippets, saved=self.saved)
        self._cache = cache
        return summary

    def rest(self) -> None:
        """Free all that the window and the saved work can bring back."""
        self._cache = None

    def _next_due(self, after: int) -> int:
        window = self._window
        segment_ends = window.time_before(self.stop + self._sizing.length) - self._sample // 2
        elapsed = max(after + 1, segment_ends) - window.origin
        return window.origin - (-elapsed // self._every) * self._every
