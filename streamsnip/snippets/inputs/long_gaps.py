"""Summarising a series with long gaps at the cost of its samples, by cutting the middle out of each such gap."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from streamsnip.snippets.results import Span, Summary

_SEGMENTS = 64  # Gaps lose a multiple of this many and keep as many again, so the rest keeps its place in every grid.


def across_long_gaps(samples: np.ndarray, length: int, summarise: Callable[[np.ndarray], Summary]) -> Summary:
    """What `summarise(samples)` gives. `length` is that of a segment."""
    unit = _SEGMENTS * length
    empty = np.isnan(np.fmax.reduce(samples[: len(samples) // unit * unit].reshape(-1, unit), axis=1))
    cut = np.flatnonzero(empty[:-2] & empty[1:-1] & empty[2:]) + 1
    if not len(cut):
        return summarise(samples)
    kept = np.delete(np.arange(len(samples) // unit + 1), cut)
    summary = summarise(np.concatenate([samples[each * unit :][:unit] for each in kept]))

    def at(index: int) -> int:
        return int(kept[index // unit]) * unit + index % unit

    def spans(own: list[Span]) -> list[Span]:
        return [(at(start), at(stop)) for start, stop in own]

    share = summary.stop / len(samples)
    return replace(
        summary,
        stop=len(samples),
        missing=(round(summary.missing * summary.stop) + len(cut) * unit) / len(samples),
        skipped=summary.skipped * share,
        snippets=[replace(each, start=at(each.start)) for each in summary.snippets],
        regimes=[replace(each, start=at(each.start), stop=at(each.stop)) for each in summary.regimes],
        patterns=[replace(each, start=at(each.start), spans=spans(each.spans)) for each in summary.patterns],
        other_spans=spans(summary.other_spans),
        latest=summary.latest and replace(summary.latest, since=at(summary.latest.since)),
    )
