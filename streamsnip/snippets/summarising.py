"""From samples to a summary. `find_snippets` and `SnippetWindow` both come through here."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.patterns.finding import with_patterns
from streamsnip.snippets.patterns.measures import cover, levels_and_ranges, share_as_far_out
from streamsnip.snippets.patterns.variations import variations
from streamsnip.snippets.patterns.verdict import verdict
from streamsnip.snippets.results import Latest, Regime, Snippet, Summary, Typicality
from streamsnip.snippets.search.areas import area
from streamsnip.snippets.search.greedy import Picks, SnippetSearch
from streamsnip.snippets.search.regimes import find_regimes
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.settings import SearchSettings


def summarise(
    samples: np.ndarray, start: int, settings: SearchSettings, search: SnippetSearch, runner: Runner
) -> Summary:
    """The summary of `samples`, whose first has the index `start`, on a segment boundary."""
    series = Series(samples, start // settings.length, settings)
    picks = search.pick(series, runner)
    runner.finish()
    summary = Summary(
        snippets=[],
        areas=[area(floor) for floor in accumulate(picks.values(), np.minimum)],
        regimes=[],
        missing=float(series.missing),
        search="screened" if search.screens(series) else "exhaustive",
        latest=None,
        start=start,
        stop=start + len(samples),
        length=settings.length,
        sub_length=settings.geometry.sub_length * settings.decimation,
        decimation=settings.decimation,
    )
    summary = with_patterns(summary, series)
    return _with_snippets(summary, series, picks) if picks else summary


def _with_snippets(summary: Summary, series: Series, picks: Picks) -> Summary:
    profiles = np.stack(list(picks.values()))
    levels, ranges = levels_and_ranges(series)
    nearest, totals = np.empty(len(levels), np.int16), np.zeros((len(picks), 4))
    bases = series.segments[list(picks), 0]
    cover(profiles, levels, ranges, bases, nearest, totals)

    snippets: list[Snippet] = []
    starts = [segment * series.geometry.length for segment in picks]
    varied = variations(profiles, starts, series.positions, nearest, series.geometry)
    for index, (segment, (count, *sums)) in enumerate(zip(picks, totals.tolist(), strict=True)):
        values = series.native[segment * summary.length : (segment + 1) * summary.length].copy()
        own_range = float(np.nanmax(values) - np.nanmin(values))
        # Later picks can take every position from a snippet, which then speaks only for itself.
        distance, level, spread = (
            (sums[0] / count, sums[1] / count + float(bases[index]), sums[2] / count)
            if count
            else (0.0, float(np.nanmean(values)), own_range)
        )
        varies = varied[index] if own_range else None
        start = summary.start + segment * summary.length
        snippets.append(Snippet(start, values, count / len(nearest), distance, level, spread, own_range == 0, varies))

    runs = find_regimes(series, nearest)
    ends = np.where(runs[:, 1:] == len(series.values), summary.stop, summary.start + runs[:, 1:] * summary.decimation)
    regimes = [Regime(snippet, *end) for snippet, end in zip(runs[:, 0].tolist(), ends.tolist(), strict=True)]

    latest = None
    if series.spans[-1, 1] == len(series.values):
        latest = _latest(summary, series, int(nearest[-1]), profiles[np.argmax(totals[:, 0])], levels, ranges)
    return replace(summary, snippets=snippets, regimes=regimes, latest=latest)


def _latest(
    summary: Summary, series: Series, snippet: int, commonest: np.ndarray, levels: np.ndarray, ranges: np.ndarray
) -> Latest:
    level, spread = float(levels[-1]), float(ranges[-1])
    rounding = 1e-13 * abs(level) + 1e-9 * spread
    typicality = Typicality(
        shape=float(np.count_nonzero(commonest >= commonest[-1]) / len(commonest)),
        level=float(share_as_far_out(levels, rounding)),
        range=float(share_as_far_out(ranges, rounding)),
    )
    pattern, since, state, usual = verdict(summary)
    values = series.native[-summary.length :].copy()
    return Latest(snippet, spread == 0, level, spread, typicality, pattern, since, values, state, usual)
