"""From samples to a summary. `find_snippets` and `SnippetWindow` both come through here."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.patterns.finding import PatternFinder
from streamsnip.snippets.patterns.measures import at_share, measures_of, share_as_far_out
from streamsnip.snippets.patterns.stretches import Stretches
from streamsnip.snippets.patterns.verdict import verdict
from streamsnip.snippets.results import Latest, Look, Regime, Snippet, Summary, Typicality
from streamsnip.snippets.search.areas import area, coverage_of
from streamsnip.snippets.search.greedy import Picks, SnippetSearch
from streamsnip.snippets.search.regimes import find_regimes
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.search.saved_work import SavedWork
from streamsnip.snippets.settings import SearchSettings


class Summariser:
    """Holds what is worth keeping from one summary of a stream to the next, with `budget` bytes for profiles."""

    def __init__(self, settings: SearchSettings, budget: int, channels: int = 1) -> None:
        self._settings, self._search = settings, SnippetSearch(settings, budget)
        self._stretches = [Stretches() for _ in range(channels)]

    @property
    def nbytes(self) -> int:
        return self._search.nbytes + sum(each.nbytes for each in self._stretches)

    def summarise(
        self, series: Series, runner: Runner, with_snippets: bool = True, saved: SavedWork | None = None
    ) -> Summary:
        settings = self._settings
        start = series.first_segment * settings.length
        account = PatternFinder(series, start, self._stretches, runner)
        picks = self._search.pick(series, runner, account.coverages, saved) if with_snippets else {}
        runner.finish()
        summary = Summary(
            snippets=[],
            areas=[area(floor) for floor in accumulate(picks.values(), np.minimum)],
            regimes=[],
            missing=float(series.missing),
            search="screened" if self._search.screens(series) else "exhaustive",
            latest=None,
            start=start,
            stop=start + len(series.native),
            length=settings.length,
            sub_length=settings.geometry.sub_length * settings.decimation,
            decimation=settings.decimation,
            normalize=settings.geometry.normalize,
        )
        return _with_snippets(summary, series, picks, account) if picks else account.added_to(summary)


def _with_snippets(summary: Summary, series: Series, picks: Picks, account: PatternFinder) -> Summary:
    profiles = list(picks.values())
    nearest, counts, totals = coverage_of(profiles)
    starts = [segment * summary.length for segment in picks]
    looks, newest, typicalities = zip(*(_measured(each, starts, nearest) for each in series.channels), strict=True)

    snippets: list[Snippet] = []
    kinds = [account.pattern_of(segment) for segment in picks]
    for index, (start, count, distances) in enumerate(zip(starts, counts, totals, strict=True)):
        own = [each[index] for each in looks]
        varies = kinds.index(kinds[index]) if kinds[index] is not None and kinds[index] in kinds[:index] else None
        snippets.append(
            Snippet(
                start=summary.start + start,
                coverage=count / len(nearest),
                distance=distances / max(count, 1),
                variation_of=varies,
                channels=series.by_name(own),
                **vars(own[0]),
            )
        )

    runs = find_regimes(series, nearest)
    ends = series.in_native(runs[:, 1:], summary.start)
    regimes = [Regime(snippet, *end) for snippet, end in zip(runs[:, 0].tolist(), ends.tolist(), strict=True)]
    summary = account.added_to(replace(summary, snippets=snippets, regimes=regimes))
    if series.spans[-1, 1] < len(series.values):
        return summary

    commonest = profiles[counts.index(max(counts))]
    shape = np.count_nonzero(commonest >= commonest[-1]) / len(commonest)
    pattern, since, state, usual = verdict(summary)
    latest = Latest(
        snippet=int(nearest[-1]),
        typicality=Typicality(float(shape), *np.min(typicalities, axis=0).tolist()),
        pattern=pattern,
        since=since,
        state=state,
        usual=usual,
        channels=series.by_name(list(newest)),
        **vars(newest[0]),
    )
    return replace(summary, latest=latest)


def _measured(channel: Series, starts: list[int], nearest: np.ndarray) -> tuple[list[Look], Look, list[float]]:
    """What a channel shows of each snippet and of the newest position, and how typical that is in level and range."""
    places, levels, ranges = measures_of(channel)
    owners, looks = nearest[places], []
    for index, start in enumerate(starts):
        values = channel.excerpt(start)
        # Later picks can take every position from a snippet, which then speaks only for itself.
        level, extent = float(np.nanmean(values)), float(np.nanmax(values) - np.nanmin(values))
        flat, own = extent == 0 and not channel.slow, owners == index
        if flat and (level_lines := own & (ranges == 0)).any():  # A position across a step lies at no real level.
            own = level_lines
        if own.any():
            level, extent = at_share(levels[own], 0.5), at_share(ranges[own], 0.5)
        looks.append(Look(values, level, extent, flat))

    level, extent = float(levels[-1]), float(ranges[-1])
    values = channel.excerpt(len(channel.native) - channel.geometry.length * channel.decimation)
    rounding = 1e-13 * abs(level) + 1e-9 * extent
    typicality = [share_as_far_out(levels, rounding), share_as_far_out(ranges, rounding)]
    return looks, Look(values, level, extent, extent == 0 and not channel.slow), typicality
