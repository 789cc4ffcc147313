"""The choice of snippets: the paper's greedy Table I, over all candidates or over the screen's finalists."""

import math
from functools import partial, reduce

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.block_kernel import block_size
from streamsnip.snippets.search.areas import area, areas_under, lower_envelope
from streamsnip.snippets.search.bounds import Bounds
from streamsnip.snippets.search.complexity import complexity_weights
from streamsnip.snippets.search.counting import lasting_changes, snippets_needed
from streamsnip.snippets.search.profiles import Profiles
from streamsnip.snippets.search.runner import PROFILE_COST, Runner
from streamsnip.snippets.search.saved_work import SavedWork
from streamsnip.snippets.search.screen import Screen, finalists_kept
from streamsnip.snippets.settings import SearchSettings

EXHAUSTIVE_UP_TO = 128  # candidates, when the search is `auto`
_FEW_FOR_EACH_SNIPPET = 3  # with no more candidates than this, bounds would rule out too few
_TIE = 1e-7  # areas closer than this share are equal but for rounding

Picks = dict[int, np.ndarray]
"""Segments in the order picked, each with its whole profile."""


class SnippetSearch:
    """Holds what is worth keeping from one summary of a stream to the next.

    That is up to `budget` bytes of whole profiles, and half as many of sketches or bounds.
    """

    def __init__(self, settings: SearchSettings, budget: int) -> None:
        self._settings, self._budget = settings, budget
        self._screen, self._bounds, self._profiles = Screen(settings), Bounds(), Profiles()

    @property
    def nbytes(self) -> int:
        return self._screen.nbytes + self._bounds.nbytes + self._profiles.nbytes

    def screens(self, series: Series) -> bool:
        asked = self._settings.search
        return asked == "screened" or (asked == "auto" and series.candidate_count > EXHAUSTIVE_UP_TO)

    def pick(self, series: Series, runner: Runner, coverages: list[float], saved: SavedWork | None) -> Picks:
        settings, positions, count = self._settings, len(series.positions), len(series.candidates)
        selection = partial(_Selection, series, settings, self._profiles)
        if self.screens(series):
            self._bounds = Bounds()
            with (
                self._profiles.over(series, runner, finalists_kept(positions, settings), self._budget),
                self._screen.over(series, runner, self._budget // 2, saved),
            ):
                return selection(screen=self._screen).run(coverages)
        self._screen = Screen(settings)
        if saved:
            saved.clear()
        runner.expect(count * positions * PROFILE_COST)
        with self._profiles.over(series, runner, count, self._budget):
            if not block_size(series.geometry) or count <= _FEW_FOR_EACH_SNIPPET * settings.most_snippets:
                return selection().run(coverages)
            with self._bounds.over(series, runner, count, self._budget // 2):
                return selection(bounds=self._bounds, at_once=runner.threads).run(coverages)


class _Selection:
    """One search, on caches that are up to date. With `bounds`, `at_once` candidates at a time get their profiles."""

    def __init__(
        self,
        series: Series,
        settings: SearchSettings,
        profiles: Profiles,
        screen: Screen | None = None,
        bounds: Bounds | None = None,
        at_once: int = 1,
    ) -> None:
        self._series, self._settings, self._profiles = series, settings, profiles
        self._screen, self._bounds, self._at_once = screen, bounds, at_once
        self._weights = complexity_weights(series, series.positions) if settings.complexity else None

    def run(self, coverages: list[float]) -> Picks:
        picks = self._greedy(self._series.candidates.tolist(), self._settings.most_snippets)
        if picks and self._settings.k is None:
            length, positions = self._series.geometry.length, self._series.positions
            changes = lasting_changes(list(picks.values()), [segment * length for segment in picks], positions, length)
            picks = dict(list(picks.items())[: snippets_needed(changes, coverages)])
        return self._refined(picks) if picks and self._settings.refine else picks

    def _greedy(self, candidates: list[int], count: int) -> Picks:
        picks: Picks = {}
        least = math.inf
        while len(picks) < min(count, len(candidates)):
            winner, lower = self._best_addition(picks, candidates)
            if lower >= least * (1 - _TIE):
                break
            picks[winner], least = self._profiles.of(winner), lower
        return picks

    def _refined(self, picks: Picks) -> Picks:
        """Swap one pick at a time for the best in its place, until none changes. Then put them in greedy order."""
        least, settled = area(reduce(np.minimum, picks.values()), weights=self._weights), 1  # the last pick is settled
        while settled < len(picks):
            oldest, *others = picks
            kept = {segment: picks[segment] for segment in others}
            rival, lower = self._best_addition(kept, self._series.candidates.tolist())
            if lower < least * (1 - _TIE):
                picks, least, settled = kept | {rival: self._profiles.of(rival)}, lower, 1
            else:
                picks, settled = kept | {oldest: picks[oldest]}, settled + 1
        return self._greedy(sorted(picks), len(picks))

    def _best_addition(self, picks: Picks, candidates: list[int]) -> tuple[int, float]:
        """The candidate that leaves the least area together with `picks`, and that area."""
        contenders = [candidate for candidate in candidates if candidate not in picks]
        if self._screen:
            contenders = self._screen.finalists(list(picks), contenders)
        areas = self._areas(contenders, lower_envelope(picks.values()))
        least = min(areas.values())
        return min((candidate, value) for candidate, value in areas.items() if value <= least * (1 + _TIE))

    def _areas(self, contenders: list[int], floor: np.ndarray | None) -> dict[int, float]:
        """Those of all contenders that could leave the least area, or tie with it."""
        if not self._bounds:
            return areas_under(self._profiles.scan(contenders), floor, self._weights)
        bounds = areas_under(self._bounds.scan(contenders), floor, self._weights)
        hopeful, areas = sorted(bounds, key=bounds.__getitem__), dict[int, float]()
        while hopeful:
            count = max(self._at_once, len(areas) // 4)
            areas |= areas_under(self._profiles.scan(hopeful[:count]), floor, self._weights)
            least = min(areas.values())
            hopeful = [each for each in hopeful[count:] if bounds[each] <= least * (1 + 2 * _TIE)]
        return areas
