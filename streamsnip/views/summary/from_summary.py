"""A summary in the terms that views draw."""

from typing import Any

import numpy as np

from streamsnip.basics.letters import letters
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.inputs.time_index import time_index_of
from streamsnip.snippets.results import Snippet, Summary
from streamsnip.views.common.characters import bar_marks
from streamsnip.views.common.palette import SNIPPET
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import true_runs
from streamsnip.views.common.wording import flatness, percents
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account, Excerpt, Part, ShownPattern


def account_of(summary: Summary, values: Any = None, info: SignalInfo = UNNAMED) -> Account:
    """The account of one channel. With its `values`, that includes the signal itself and where its gaps are."""
    timing = Timing.of(summary, info)
    series = None if values is None else _summarised_values(summary, values)
    patterns = [
        ShownPattern(
            letters(place),
            Excerpt(each.start, each.values),
            each.spans,
            each.level,
            each.range,
            each.flat,
            each.differs_in,
        )
        for place, each in enumerate(summary.patterns)
    ]
    return Account(
        info.name,
        info.unit,
        timing,
        summary.start,
        summary.stop,
        patterns,
        summary.other_spans,
        gaps=[] if series is None else (summary.start + true_runs(np.isnan(series))).tolist(),
        notes=[note for note in (_which_part(summary, timing, info), _why_no_patterns(summary)) if note],
        values=series,
        skipped_and_missing=(summary.skipped, summary.missing),
    )


def snippet_parts(summary: Summary) -> list[Part]:
    """The snippets, each with the regimes in which it is the nearest. Their shares are of the analysed time."""
    shares = percents([snippet.coverage for snippet in summary.snippets])
    names = [str(rank) for rank in range(1, len(shares) + 1)]
    marks, parts = bar_marks(names), []
    for index, (snippet, share) in enumerate(zip(summary.snippets, shares, strict=True)):
        spans = [(regime.start, regime.stop) for regime in summary.regimes if regime.snippet == index]
        name = names[index]
        shown = ShownPattern(
            name, Excerpt(snippet.start, snippet.values), spans, snippet.level, snippet.range, snippet.flat
        )
        parts.append(Part(name, marks[index], SNIPPET, snippet.coverage, share, spans, _remark(snippet), shown))
    return parts


def _remark(snippet: Snippet) -> str:
    if snippet.variation_of is not None:
        return f"variation of {snippet.variation_of + 1}"
    return flatness(snippet.flat, snippet.range)


def _summarised_values(summary: Summary, values: Any) -> np.ndarray:
    """The samples from `summary.start` to `summary.stop`, given just those or the series from its beginning."""
    series, size = as_samples(values), summary.stop - summary.start
    if len(series) < summary.stop and (index := time_index_of(values, summary.rate, needs_rate=True)):
        series = index.with_holes(series)
    if len(series) != size and len(series) < summary.stop:
        raise InputError(
            f"the summary covers samples {summary.start:,} to {summary.stop:,}, "
            f"but there are {len(series):,} values to draw; give the series that was summarised"
        )
    return series if len(series) == size else series[summary.start : summary.stop]


def _which_part(summary: Summary, timing: Timing, info: SignalInfo) -> str:
    size = summary.stop - summary.start
    if not info.first_sample and (info.whole_length or 0) <= size:
        return ""
    whole = f" of its {timing.duration(info.whole_length)}" if info.whole_length else ""
    ends = f"from {timing.place(summary.start)} to {timing.place(summary.stop)}"
    return f"This is only a part of the recording: {timing.duration(size)}{whole}, {ends}."


def _why_no_patterns(summary: Summary) -> str:
    if summary.snippets or summary.patterns:
        return ""
    if summary.stop - summary.start < summary.length:
        return "No patterns or snippets: the series is shorter than one."
    return "No patterns or snippets: no segment of that length is free of missing data."
