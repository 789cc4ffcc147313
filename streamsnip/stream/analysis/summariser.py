"""When one window's summaries fall due, and the work of making them."""

from collections.abc import Iterator

from streamsnip.snippets.results import Summary
from streamsnip.snippets.window import SnippetWindow
from streamsnip.stream.analysis.sizing import Sizing
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import SECOND, span


class Summariser:
    """Summaries fall due at multiples of `every` after the window's first sample, if a segment is new by then."""

    def __init__(self, history: WindowSamples, plan: Sizing) -> None:
        self._history = history
        self._plan = plan
        self._every = round(plan.settings.every * SECOND)
        self._sample = span(1, history.rate)
        self._window: SnippetWindow | None = None
        self.stop = history.count - history.count % plan.length
        """The end of the segments that have been summarised."""
        self.due = self._next_due(history.end)

    @property
    def cold(self) -> bool:
        return self._window is None and self.stop > 0

    def falling_due(self, filler: bool) -> Iterator[int]:
        """The end of the window for each summary now due. Within a gap, only the last one is worth making."""
        history = self._history
        if filler:
            self.due += max(history.end - self.due, 0) // self._every * self._every
        while self.due <= history.end + self._sample and (reached := history.index_at(self.due)) <= history.count:
            stop = reached - reached % self._plan.length
            is_new, self.stop = stop > self.stop, max(stop, self.stop)
            self.due = self._next_due(self.due)
            if is_new and stop - self._plan.length >= history.first:
                yield stop

    def summarise(self, stop: int) -> Summary:
        history, length = self._history, self._plan.length
        start = max(stop - self._plan.size // length * length, -(-history.first // length) * length)
        # The window is only a cache. It is put back last, so that a fault cannot leave it half updated.
        window, self._window = self._window, None
        if window is None or window.seen < start:
            window = self._plan.new_window(start)
        window.update(history.samples(window.seen, stop))
        summary = window.summary()
        self._window = window
        return summary

    def rest(self) -> None:
        """Free all that the history can bring back."""
        self._window = None

    def _next_due(self, after: int) -> int:
        history = self._history
        segment_ends = history.time_before(self.stop + self._plan.length) - self._sample // 2
        elapsed = max(after + 1, segment_ends) - history.origin
        return history.origin - (-elapsed // self._every) * self._every
