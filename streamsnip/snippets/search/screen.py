"""The screen, which narrows a round's candidates twice before any gets its whole profile.

The pair table ranks them all. A shortlist is scored on sketches, and the best of those are the finalists. Both lists
are longer for a short series, where they cost less and chance counts more.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.search.areas import areas_under, column_areas, lower_envelope
from streamsnip.snippets.search.complexity import complexity_weights
from streamsnip.snippets.search.packing import tick_type
from streamsnip.snippets.search.pair_table import ALL_REFERENCES_UP_TO, PairTable, choose_references
from streamsnip.snippets.search.runner import PROFILE_COST, Runner
from streamsnip.snippets.search.saved_work import SavedWork
from streamsnip.snippets.search.sketches import Sketches, sketch_stride
from streamsnip.snippets.settings import Geometry, SearchSettings

_SHORTEST_IF_LONG = 3  # with over half an hour at 125 Hz, the table's errors are small and each sketch is dear
# A shorter series multiplies each of these by its `shortness`.
_SHORTEST_LIST, _LONGEST_LIST, _LONGEST_IF_SAMPLED = 12, 48, 16
_SKETCHES_KEPT = 20  # for each snippet
_DOUBT = 0.0005  # sketches cannot tell areas apart that differ by this share

_CELLS_IN_AN_HOUR = 142_000_000  # of one sketch
_CELLS_A_COLUMN = 64  # the fixed cost of a column
_ERRORS_ALLOWED = 2.25  # standard deviations
_LEADERS = 8


class Screen:
    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self._table = PairTable()
        self._sketches = Sketches(sketch_stride(settings.geometry))
        self._used: set[int] | None = None  # the stream's segments whose sketches the last search asked for

    @property
    def nbytes(self) -> int:
        return self._table.distances.nbytes + self._sketches.nbytes

    @contextmanager
    def over(self, series: Series, runner: Runner, budget: int, saved: SavedWork | None) -> Iterator[None]:
        """Screen the candidates of `series` within this block, keeping at most `budget` bytes of sketches."""
        settings, positions, first = self._settings, len(series.positions), series.first_segment
        self._shortness = times = shortness(positions, series.geometry)
        sampled = len(series.segments) > ALL_REFERENCES_UP_TO  # its errors would always ask for the longest
        self._shortest = times * _SHORTEST_LIST if times > 1 else _SHORTEST_IF_LONG
        self._longest = times * (_LONGEST_IF_SAMPLED if sampled else _LONGEST_LIST)
        expected = min(len(series.candidates), 2 * settings.most_snippets * self._shortest)
        runner.expect(expected * positions * PROFILE_COST)

        resumed = saved.resume(series) if saved and self._used is None else []
        self._table.adopt(resumed, series)
        added = self._table.update(series, runner)
        self._columns, self._asked = series.complete, set[int]()
        with self._sketches.over(series, runner, _sketches_kept(positions, settings), budget):
            self._sketches.adopt(resumed)
            # Most will be asked for again, and are quicker to extend together.
            list(
                self._sketches.scan([each - first for each in self._used or () if each >= first + series.starts_in_gap])
            )
            self._weights, self._row_weights = None, np.ones(len(self._table.distances))
            if settings.complexity:
                self._weights = complexity_weights(series, self._sketches.positions).astype(np.float64)
                self._row_weights *= complexity_weights(series, choose_references(series) * series.geometry.length)
            yield
            self._used = {candidate + first for candidate in self._asked}
            if saved:
                saved.expire(series)
                for work in added:
                    saved.add_to_table(work, series)
                for candidate in saved.wants_sketches(sorted(self._asked), series):
                    saved.put_sketch(self._sketches.work(candidate), series)

    def finalists(self, chosen: list[int], contenders: list[int]) -> list[int]:
        """Those of `contenders` that may be the best addition to `chosen`."""
        ranked, estimates, chance = self._by_the_table(chosen, contenders)
        floor, times = lower_envelope(map(self._sketches.of, chosen)), self._shortness
        areas = areas_under(self._sketches.scan(ranked[: self._shortest]), floor, self._weights)
        while (count := len(areas)) < len(ranked):
            # Go on for as long as the table's errors leave the next in line a chance.
            errors = np.array([areas[candidate] for candidate in ranked[:count]]) - estimates[:count]
            at_best = estimates[count] + errors.mean() - _ERRORS_ALLOWED * max(chance, errors.std(ddof=1))
            if at_best >= min(areas.values()):
                break
            areas |= areas_under(self._sketches.scan(ranked[count : count + times]), floor, self._weights)
        self._asked.update(areas)
        # Even a near tie matters, since the other pick can lead the later rounds elsewhere.
        best = sorted(areas, key=lambda candidate: (areas[candidate], candidate))[: times + 2]
        return [each for each in best if areas[each] <= areas[best[0]] * (1 + _DOUBT * min(times, 10))]

    def _by_the_table(self, chosen: list[int], contenders: list[int]) -> tuple[list[int], np.ndarray, float]:
        """The best contenders, their areas on the scale of the sketches, and those areas' standard error."""
        distances, weights = self._table.distances, self._row_weights
        floor = np.full(len(distances), np.inf)
        for column in np.searchsorted(self._columns, chosen):
            floor = np.minimum(floor, distances[:, column])
        columns, scale = np.searchsorted(self._columns, contenders), len(self._sketches.positions) / len(distances)
        totals = column_areas(distances, floor, weights)[columns]
        order = np.argsort(totals, kind="stable")[: self._longest]
        # The table sees one position of each reference. How much that leaves to chance shows in how the leaders
        # differ from one reference to the next, which leaves out both what they share and lasting regimes.
        leaders = (np.minimum(distances[:, columns[order[:_LEADERS]]].T, floor) * weights).T
        jumps = np.diff(leaders - leaders.mean(axis=1, keepdims=True), axis=0)
        chance = np.sqrt(np.square(jumps).sum() / (2 * leaders.shape[1]))
        return [contenders[index] for index in order], totals[order] * scale, chance * scale


def shortness(positions: int, geometry: Geometry) -> int:
    """How many sketches cost as much as one of an hour."""
    return max(1, _CELLS_IN_AN_HOUR // max(1, positions * (geometry.width + _CELLS_A_COLUMN)))


def finalists_kept(positions: int, settings: SearchSettings) -> int:
    """How many whole profiles are worth keeping: the picks, their close rivals and some former ones."""
    return (2 * settings.most_snippets + 2) * shortness(positions, settings.geometry)


def sketch_bytes(segments: int, settings: SearchSettings) -> int:
    """What the sketches that are worth keeping take, in a series with no gap."""
    length = settings.geometry.length
    points = segments * -(-length // sketch_stride(settings.geometry))
    kept = min(segments, _sketches_kept(segments * length, settings))
    return np.dtype(tick_type(settings.geometry)).itemsize * points * kept


def _sketches_kept(positions: int, settings: SearchSettings) -> int:
    return _SKETCHES_KEPT * settings.most_snippets * shortness(positions, settings.geometry)
