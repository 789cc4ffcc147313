"""What a view tells of one signal: which pattern held when. A summary gives one, and so does a stream's history."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamsnip.views.common.characters import NOT_ANALYSED_MARK, OTHER_MARK, bar_marks
from streamsnip.views.common.palette import MUTED, UNASSIGNED, pattern_colour
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import Span
from streamsnip.views.common.wording import flatness, listed, number, percents, shares_of_whole

_TOO_SHORT = "present, but in pieces too short to analyse"


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Real samples, NaN where missing: every `step`-th from sample `start` on."""

    start: float
    values: np.ndarray
    step: float = 1

    @property
    def stop(self) -> float:
        return self.start + self.step * len(self.values)


@dataclass(frozen=True, eq=False)
class ShownPattern:
    name: str
    example: Excerpt
    spans: Sequence[Span]
    level: float
    range: float
    flat: bool = False
    differs_in: Sequence[str] = ()
    colour: str | None = None
    """By its place among the patterns, unless given."""


@dataclass(frozen=True, eq=False)
class Share:
    """A share of the time, ready to show: a pattern, a snippet, or one of the kinds of what is left."""

    name: str
    mark: str
    colour: str
    share: float
    percent: str
    spans: Sequence[Span]
    remark: str
    pattern: ShownPattern | None = None


@dataclass(frozen=True, eq=False)
class Account:
    """Places count samples at `timing.rate`, and need not be whole. Spans are half-open and do not overlap."""

    title: str
    unit: str | None
    timing: Timing
    start: float
    stop: float
    patterns: Sequence[ShownPattern]
    """The commonest first."""
    other_spans: Sequence[Span] = ()
    """What was analysed and fits no pattern. Whatever is in no span at all was not analysed."""
    gaps: Sequence[Span] = ()
    """Where data is known to be missing."""
    excerpts: Sequence[Excerpt] = ()
    """Stretches of the signal that were kept, besides the patterns' examples."""
    events: Sequence[tuple[float, str]] = ()
    """Moments to list among the stretches, each with what happened."""
    notes: Sequence[str] = ()
    """Sentences that the reader should see first."""
    values: np.ndarray | None = None
    """Every sample from `start` to `stop`, where they are known."""
    skipped_and_missing: tuple[float, float] | None = None
    """Their shares of the whole time, where they can be told apart."""
    snippets: Sequence[Share] = ()
    """Their shares are of the analysed time."""
    channel: str = ""
    channels: Sequence[Account] = ()
    """Where the patterns are joint: the same account as each channel shows it, with its name in `channel`."""

    @property
    def traces(self) -> Sequence[Account]:
        """The accounts that have a signal of their own to draw."""
        return self.channels or [self]

    @property
    def label(self) -> str:
        """For the axis of the signal."""
        return f"{self.channel} ({self.unit})" if self.channel and self.unit else self.channel or self.unit or ""

    @cached_property
    def parts(self) -> list[Share]:
        """The patterns, then whatever else there is. The shares are of the whole time, and add to 1."""
        times = [_total(pattern.spans) for pattern in self.patterns]
        analysed = sum(times) + _total(self.other_spans)
        rest = max(0.0, 1 - analysed / (self.stop - self.start or 1)) if self.unanalysed else 0.0
        skipped, missing = self.skipped_and_missing or (rest, 0.0)
        coverages = [time / (analysed or 1) for time in [*times, _total(self.other_spans)]]
        shares = shares_of_whole(coverages[:-1], coverages[-1], skipped, missing)
        # Less than half a sample is only the rounding of the other shares.
        shares = [share if share * (self.stop - self.start) >= 0.5 else 0.0 for share in shares]
        words = iter(zip(shares, percents(shares), strict=True))

        marks = bar_marks([pattern.name for pattern in self.patterns])
        parts = [
            Share(
                each.name,
                marks[place],
                each.colour or pattern_colour(place),
                *next(words),
                each.spans,
                self._remark(each),
                each,
            )
            for place, each in enumerate(self.patterns)
        ]
        name, why = (
            ("Skipped", "a channel is missing, or the pieces are too short" if self.channels else _TOO_SHORT)
            if self.skipped_and_missing
            else ("Not analysed", "missing, or in pieces too short to analyse")
        )
        left = [
            Share("Other", OTHER_MARK, MUTED, *next(words), self.other_spans, "fits none of these patterns"),
            Share(name, NOT_ANALYSED_MARK, UNASSIGNED, *next(words), (), why),
            Share("Missing", NOT_ANALYSED_MARK, UNASSIGNED, *next(words), (), "no data"),
        ]
        return parts + [part for part in left if part.share > 0]

    @cached_property
    def lanes(self) -> list[Share]:
        """The rows of a timeline: the analysed parts, and one for all that was not analysed."""
        lanes = [part for part in self.parts if part.mark != NOT_ANALYSED_MARK]
        if self.unanalysed or self.gaps:
            share = 1 - sum(part.share for part in lanes)
            name = (
                "Missing"
                if [part.name for part in self.parts if part.mark == NOT_ANALYSED_MARK] == ["Missing"]
                else "Not analysed"
            )
            lanes.append(Share(name, NOT_ANALYSED_MARK, UNASSIGNED, share, "", self.unanalysed, ""))
        return lanes

    @cached_property
    def unanalysed(self) -> list[Span]:
        spans = sorted([*self.other_spans, *(span for pattern in self.patterns for span in pattern.spans)])
        between = zip(
            [self.start, *(stop for _, stop in spans)], [*(start for start, _ in spans), self.stop], strict=True
        )
        # Less than half a sample is the rounding of times.
        return [(start, stop) for start, stop in between if stop - start >= 0.5]

    @cached_property
    def example_length(self) -> float:
        lengths = [pattern.example.stop - pattern.example.start for pattern in self.patterns]
        return max(lengths, default=min(self.stop - self.start, 500))

    @cached_property
    def telling_part(self) -> slice:
        """Of a written place: without a date that all share, or seconds where the samples are minutes apart."""
        first, last = self.timing.time_of(self.start), self.timing.time_of(self.stop)
        if not (first and last and self.timing.rate):
            return slice(None)
        return slice(
            len("yyyy-mm-dd ") if first.date() == last.date() else 0, -3 if self.timing.rate <= 1 / 60 else None
        )

    def place(self, index: float) -> str:
        return self.timing.place(index)[self.telling_part]

    def amount(self, value: float) -> str:
        """A level or a range, to three digits of the commonest pattern's range, so that a column of them lines up."""
        scale = next((pattern.range for pattern in self.patterns if not pattern.flat), 0)
        if not 1e-4 <= scale < 1e9 or abs(value) >= 1e9:
            return number(value)
        return f"{value:z,.{max(0, 2 - math.floor(math.log10(scale)))}f}"

    def time_in(self, part: Share) -> str:
        return self.timing.duration(part.share * (self.stop - self.start))

    def _remark(self, pattern: ShownPattern) -> str:
        other = "" if self.channel else f" from {self.patterns[0].name}"  # the joint remark has said from which
        differs = f"differs{other} in {listed(pattern.differs_in)}" if pattern.differs_in else ""
        return "; ".join(filter(None, [flatness(pattern.flat, pattern.range), differs]))


def _total(spans: Iterable[Span]) -> float:
    return sum(stop - start for start, stop in spans)
