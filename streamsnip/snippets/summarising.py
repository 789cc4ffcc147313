"""From samples to a summary. `find_snippets` and `SnippetWindow` both come through here."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.patterns.finding import Account
from streamsnip.snippets.patterns.measures import at_share, cover, levels_and_ranges, share_as_far_out
from streamsnip.snippets.patterns.stretches import Stretches
from streamsnip.snippets.patterns.verdict import verdict
from streamsnip.snippets.results import Latest, Regime, Snippet, Summary, Typicality
from streamsnip.snippets.search.areas import area
from streamsnip.snippets.search.greedy import Picks, SnippetSearch
from streamsnip.snippets.search.regimes import find_regimes
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.settings import SearchSettings

_POSITIONS_FOR_A_MEDIAN = 32  # in each snippet length; their neighbours would say the same


class Summariser:
    """Holds what is worth keeping from one summary of a stream to the next, with `budget` bytes for profiles."""

    def __init__(self, settings: SearchSettings, budget: int) -> None:
        self._settings, self._search, self._stretches = settings, SnippetSearch(settings, budget), Stretches()

    @property
    def nbytes(self) -> int:
        return self._search.nbytes + self._stretches.nbytes

    def summarise(self, samples: np.ndarray, start: int, runner: Runner, with_snippets: bool = True) -> Summary:
        """The summary of `samples`, whose first has the index `start`, on a segment boundary."""
        settings = self._settings
        series = Series(samples, start // settings.length, settings)
        account = Account(series, start, self._stretches, runner)
        picks = self._search.pick(series, runner, account.coverages) if with_snippets else {}
        runner.finish()
        summary = Summary(
            snippets=[],
            areas=[area(floor) for floor in accumulate(picks.values(), np.minimum)],
            regimes=[],
            missing=float(series.missing),
            search="screened" if self._search.screens(series) else "exhaustive",
            latest=None,
            start=start,
            stop=start + len(samples),
            length=settings.length,
            sub_length=settings.geometry.sub_length * settings.decimation,
            decimation=settings.decimation,
        )
        return _with_snippets(summary, series, picks, account) if picks else account.added_to(summary)


def _with_snippets(summary: Summary, series: Series, picks: Picks, account: Account) -> Summary:
    profiles = np.stack(list(picks.values()))
    levels, ranges = levels_and_ranges(series)
    nearest, totals = np.empty(len(levels), np.int16), np.zeros((len(picks), 2))
    cover(profiles, nearest, totals)

    snippets: list[Snippet] = []
    kinds = [account.pattern_of(segment) for segment in picks]
    few = slice(None, None, max(1, series.geometry.length // _POSITIONS_FOR_A_MEDIAN))
    for index, (segment, (count, distances)) in enumerate(zip(picks, totals.tolist(), strict=True)):
        values = series.native[segment * summary.length : (segment + 1) * summary.length].copy()
        # Later picks can take every position from a snippet, which then speaks only for itself.
        level, extent = float(np.nanmean(values)), float(np.nanmax(values) - np.nanmin(values))
        flat, own = extent == 0, nearest[few] == index
        if own.any():
            level, extent = at_share(levels[few][own], 0.5), at_share(ranges[few][own], 0.5)
        varies = kinds.index(kinds[index]) if kinds[index] is not None and kinds[index] in kinds[:index] else None
        start, distance = summary.start + segment * summary.length, distances / max(count, 1)
        snippets.append(Snippet(start, values, count / len(nearest), distance, level, extent, flat, varies))

    runs = find_regimes(series, nearest)
    ends = series.in_native(runs[:, 1:], summary.start)
    regimes = [Regime(snippet, *end) for snippet, end in zip(runs[:, 0].tolist(), ends.tolist(), strict=True)]
    summary = account.added_to(replace(summary, snippets=snippets, regimes=regimes))
    if series.spans[-1, 1] < len(series.values):
        return summary

    level, extent, commonest = float(levels[-1]), float(ranges[-1]), profiles[np.argmax(totals[:, 0])]
    rounding = 1e-13 * abs(level) + 1e-9 * extent
    typicality = Typicality(
        shape=float(np.count_nonzero(commonest >= commonest[-1]) / len(commonest)),
        level=float(share_as_far_out(levels, rounding)),
        range=float(share_as_far_out(ranges, rounding)),
    )
    pattern, since, state, usual = verdict(summary)
    values = series.native[-summary.length :].copy()
    latest = Latest(int(nearest[-1]), extent == 0, level, extent, typicality, pattern, since, values, state, usual)
    return replace(summary, latest=latest)
