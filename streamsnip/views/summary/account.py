"""What a view tells of one signal: which pattern held when. A summary gives one, and so does a stream's history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import Span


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
    """What is known of the signal besides the patterns' examples: all of it, some stretches, or nothing."""
    events: Sequence[tuple[float, str]] = ()
    """Moments to list among the stretches, each with what happened."""
    notes: Sequence[str] = ()
    """Sentences that the reader should see first."""
