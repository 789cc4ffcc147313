"""A new recording, labelled with the patterns of a summary."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from streamsnip.basics.lazy_views import view
from streamsnip.basics.letters import letters
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.channels import Rates
from streamsnip.snippets.patterns.picking import OTHER
from streamsnip.snippets.results import Span, Summary, plain_fields
from streamsnip.snippets.reuse.matching import matching_spans
from streamsnip.snippets.reuse.target import Target
from streamsnip.snippets.search.runner import Runner

NOT_ANALYSED = -2


@dataclass(frozen=True)
class Labelled:
    """Where one of the saved patterns holds in the new recording."""

    name: str
    coverage: float
    """Its share of the analysed time, which is what its spans add up to. It is 0 if the pattern does not occur."""
    spans: list[Span]
    span_times: list[tuple[datetime, datetime]] | None = None


@dataclass(frozen=True)
class Labelling:
    """Indices count the new recording's samples, and the shares mean what they do in a summary."""

    patterns: list[Labelled]
    """One for each of the summary's, in its order."""
    other: float
    """The share of the analysed time that fits none of them."""
    other_spans: list[Span]
    other_span_times: list[tuple[datetime, datetime]] | None
    skipped: float
    missing: float
    stop: int
    length: int
    """The samples of this recording that last as long as a saved example."""
    rate: float | None
    summary: Summary = field(repr=False)
    """Whose patterns these are."""
    time: datetime | None = None
    """When the recording starts, if it had a time index."""

    @property
    def labels(self) -> np.ndarray:
        """For each sample, its pattern's index; -1 where it fits none, and -2 where it is missing or was skipped."""
        labels = np.full(self.stop, NOT_ANALYSED, np.int16)
        for label, spans in [(OTHER, self.other_spans), *enumerate(each.spans for each in self.patterns)]:
            for start, stop in spans:
                labels[start:stop] = label
        return labels

    def to_dict(self) -> dict[str, Any]:
        """The fields but `summary`, as JSON can hold them."""
        return {name: value for name, value in plain_fields(self).items() if name != "summary"}

    def plot(self, values: Any = None, **options: Any) -> Any:
        """A matplotlib figure. Given the recording's `values`, it also shows them, coloured by pattern."""
        return view("reuse.plots").plot_labelling(self, values, **options)

    def __str__(self) -> str:
        return view("reuse.text").labelling_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def label_recording(summary: Summary, values: Any, *, rate: Rates = None, threads: int | None = None) -> Labelling:
    """Which of the summary's patterns each stretch of `values` is, and what fits none of them.

    >>> from streamsnip import find_snippets
    >>> wave = np.sin(np.arange(1_000) * np.pi / 10)
    >>> labelling = find_snippets(wave, length=100).label(np.concatenate([wave, np.zeros(250)]))
    >>> round(labelling.patterns[0].coverage, 1), round(labelling.other, 1)
    (0.8, 0.2)

    Args:
        values: As `find_snippets` takes them, in the summary's units. A joint summary needs all of its channels.
        rate: Samples a second. A time index supplies it; with neither, it is taken to be the summary's.
        threads: The most cores to use; all unless given.
    """
    if not summary.patterns:
        cause = "it was saved before there were any; find it again" if summary.snippets else "nothing was analysed"
        raise InputError(f"the summary has no patterns to label with: {cause}")
    target = Target(summary, values, rate)
    spans = matching_spans(summary, summary.patterns, target, Runner(threads))
    held = {owner: sum(stop - start for start, stop in own) for owner, own in spans.items()}

    def found(owner: int) -> tuple[float, list[Span], Any]:
        own = spans.get(owner, [])
        return held[owner] / sum(held.values()) if own else 0.0, own, target.times_of(own)

    return Labelling(
        [Labelled(letters(owner), *found(owner)) for owner in range(len(summary.patterns))],
        *found(OTHER),
        skipped=target.series.skipped(),
        missing=float(target.series.missing),
        stop=target.size,
        length=target.settings.length,
        rate=target.rate,
        summary=summary,
        time=target.time_of(0),
    )
