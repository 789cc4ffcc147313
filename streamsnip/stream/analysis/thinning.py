"""Making a summary's patterns smaller, where they would not fit in a message."""

from dataclasses import replace

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.snippets.results import Regime, Span, Summary
from streamsnip.snippets.search.regimes import limit_regimes


def thinned(values: Samples, step: int) -> Samples:
    """The mean of each `step` samples, missing where one of them is."""
    if step == 1:
        return values
    starts = np.arange(0, len(values), step)
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))


def with_fewer_spans(summary: Summary, most: int) -> Summary:
    """The shortest spans join their neighbours. The shares stay exact."""
    lists = [*(pattern.spans for pattern in summary.patterns), summary.other_spans]
    runs = sorted((Regime(owner, *span) for owner, own in enumerate(lists) for span in own), key=lambda run: run.start)
    kept: list[list[Span]] = [[] for _ in lists]
    for run in limit_regimes(runs, most):
        kept[run.snippet].append((run.start, run.stop))
    patterns = [replace(pattern, spans=own) for pattern, own in zip(summary.patterns, kept, strict=False)]
    return replace(summary, patterns=patterns, other_spans=kept[-1])
