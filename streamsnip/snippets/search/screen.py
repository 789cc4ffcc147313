"""The screen, which narrows a round's candidates twice before any gets its whole profile.

The pair table ranks them all. A shortlist is scored on *sketches*, profiles at a sample of the positions. The
best of those are the finalists. Both lists are longer for a short series, where they cost less and chance counts more.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.search.areas import areas_under, lower_envelope
from streamsnip.snippets.search.complexity import complexity_weights
from streamsnip.snippets.search.packing import tick_type
from streamsnip.snippets.search.pair_table import ALL_REFERENCES_UP_TO, PairTable, choose_references
from streamsnip.snippets.search.profiles import Profiles
from streamsnip.snippets.search.runner import PROFILE_COST, Runner
from streamsnip.snippets.settings import Geometry, SearchSettings

SHORTLIST = 12  # at least
_SHORTLIST_CELLS = 1_700_000_000  # what that many sketches cost for an hour at 125 Hz
_CELLS_A_COLUMN = 64  # the fixed cost of a column
_WIDEST = 4  # shortlists
_SKETCH_POINTS = 32  # in each segment
_DOUBT = 0.001  # sketches cannot tell areas apart that differ by this share, in an hour at 125 Hz


class Screen:
    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self._table = PairTable()
        self._sketches = Profiles(_sketch_stride(settings.geometry), rough=True)

    @property
    def nbytes(self) -> int:
        return self._table.distances.nbytes + self._sketches.nbytes

    @contextmanager
    def over(self, series: Series, runner: Runner, budget: int) -> Iterator[None]:
        """Screen the candidates of `series` within this block, keeping at most `budget` bytes of sketches."""
        settings, positions = self._settings, len(series.positions)
        self._shortest = _shortlist_size(positions, series.geometry)
        sampled = len(series.segments) > ALL_REFERENCES_UP_TO  # its errors would always ask for the widest
        self._longest = self._shortest * 4 // 3 if sampled else self._shortest * _WIDEST
        runner.expect(min(len(series.candidates), settings.most_snippets * self._shortest) * positions * PROFILE_COST)
        self._table.update(series, runner)
        self._columns = series.complete
        with self._sketches.over(series, runner, _sketches_kept(positions, settings), budget):
            self._weights = self._reference_weights = None
            if settings.complexity:
                self._weights = complexity_weights(series, self._sketches.positions).astype(np.float64)
                self._reference_weights = complexity_weights(series, choose_references(series) * series.geometry.length)
            yield

    def finalists(self, chosen: list[int], contenders: list[int]) -> list[int]:
        """Those of `contenders` that may be the best addition to `chosen`."""
        estimates = self._estimates(chosen, contenders)
        order = np.argsort(estimates, kind="stable")[: self._longest]
        ranked, estimates = [contenders[index] for index in order], estimates[order]
        floor = lower_envelope(map(self._sketches.of, chosen))
        areas = areas_under(self._sketches.scan(ranked[: self._shortest]), floor, self._weights)
        while (count := len(areas)) < len(ranked):
            # Go on for as long as the table's errors so far leave the next in line a chance.
            errors = np.array([areas[candidate] for candidate in ranked[:count]]) - estimates[:count]
            if estimates[count] + errors.mean() - 3 * errors.std() >= min(areas.values()):
                break
            areas |= areas_under(self._sketches.scan(ranked[count : count + self._shortest // 3]), floor, self._weights)
        # Even a near tie matters, since the other pick can lead the later rounds elsewhere.
        shortness = self._shortest // SHORTLIST
        best = sorted(areas, key=lambda candidate: (areas[candidate], candidate))[: shortness + 2]
        return [each for each in best if areas[each] <= areas[best[0]] * (1 + _DOUBT * min(shortness, 5))]

    def _estimates(self, chosen: list[int], contenders: list[int]) -> np.ndarray:
        """Each contender's area by the table, on the scale of the sketches."""
        distances = self._table.distances
        if chosen:
            floor = distances[:, np.searchsorted(self._columns, chosen)].min(axis=1, keepdims=True)
            distances = np.minimum(distances, floor)
        if self._reference_weights is not None:
            distances = distances * self._reference_weights[:, np.newaxis]
        totals = distances.sum(axis=0, dtype=np.uint32 if distances.dtype == np.uint16 else None)
        return totals[np.searchsorted(self._columns, contenders)] * (len(self._sketches.positions) / len(distances))


def finalists_kept(positions: int, settings: SearchSettings) -> int:
    """How many whole profiles are worth keeping: the picks, their close rivals and some former ones."""
    return (2 * settings.most_snippets + 2) * (_shortlist_size(positions, settings.geometry) // SHORTLIST)


def sketch_bytes(segments: int, settings: SearchSettings) -> int:
    """What the sketches that are worth keeping take, in a series with no gap."""
    length = settings.geometry.length
    points = segments * -(-length // _sketch_stride(settings.geometry))
    return (
        np.dtype(tick_type(settings.geometry)).itemsize
        * points
        * min(segments, _sketches_kept(segments * length, settings))
    )


def _shortlist_size(positions: int, geometry: Geometry) -> int:
    return max(SHORTLIST, _SHORTLIST_CELLS // max(1, positions * (geometry.width + _CELLS_A_COLUMN)))


def _sketches_kept(positions: int, settings: SearchSettings) -> int:
    return 5 * settings.most_snippets * _shortlist_size(positions, settings.geometry) // 2


def _sketch_stride(geometry: Geometry) -> int:
    return max(1, geometry.length // _SKETCH_POINTS)
