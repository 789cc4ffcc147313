"""The screen's table: the MPdist from each reference segment to each segment, updated as the window moves."""

from collections.abc import Sequence

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.estimate_kernel import can_estimate, estimated_distances
from streamsnip.snippets.kernels.pair_kernel import pair_distances
from streamsnip.snippets.search.packing import in_ticks, tick_type
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.search.saved_work import Work
from streamsnip.snippets.settings import Geometry

ALL_REFERENCES_UP_TO = 1024
SAMPLED_REFERENCES = 320
_KINDS = {True: "table", False: "sampled table"}
_GOLDEN = (5**0.5 - 1) / 2
_TASK_ROWS = 48
_TASK_COLUMNS = 16  # or a multiple, which fills the vectors
_TASK_CELLS = 800_000_000  # some tens of milliseconds


class PairTable:
    """Rows are references and columns are all complete segments. Distances are in ticks.

    Up to 1,024 segments every one is a reference. Beyond, an evenly spread sample is, so that work grows linearly.
    """

    def __init__(self) -> None:
        self.distances = np.empty((0, 0), np.uint16)
        self._references = self._segments = np.empty(0, np.int64)  # the stream's segment numbers
        self._symmetric = True

    def adopt(self, works: Sequence[Work], series: Series) -> None:
        """Take up what another table had added, as far as that leaves no hole."""
        references, segments, symmetric = _axes(series)
        if not (own := [work for work in works if work.kind == _KINDS[symmetric]]):
            return
        distances = np.zeros((len(references), len(segments)), tick_type(series.geometry))
        given = np.zeros(distances.shape, np.bool_)
        for work in own:
            if found := work.at(segments):
                _, rows, theirs = np.intersect1d(references, work.rows, assume_unique=True, return_indices=True)
                distances[rows, found[0]], given[rows, found[0]] = found[1][theirs], True
        if symmetric:
            earlier = np.tri(len(segments), k=-1, dtype=np.bool_)
            kept = np.append((given | ~earlier).all(axis=1), False).argmin()
            distances, known = distances * earlier, np.arange(len(references)) < kept
            distances += distances.T
        else:
            kept = np.append(given.any(axis=0), False).argmin()
            known = given[:, :kept].sum(axis=1) == kept
        self.distances, self._symmetric = distances[known, :kept], symmetric
        self._references, self._segments = references[known], segments[:kept]

    def update(self, series: Series, runner: Runner) -> list[Work]:
        """Returns the parts that are new."""
        references, segments, symmetric = _axes(series)
        # Rounding depends on which of two segments is the row, and the two kinds of table differ in that.
        known = np.isin(references, self._references) & (symmetric == self._symmetric)
        # The window only drops its oldest segments and gains newer ones.
        kept = np.count_nonzero(np.isin(segments, self._segments))
        distances = np.zeros((len(references), len(segments)), tick_type(series.geometry))
        old_rows = np.searchsorted(self._references, references[known])
        distances[known, :kept] = self.distances[old_rows, len(self._segments) - kept :]

        width = _TASK_COLUMNS * max(1, _TASK_CELLS // (_TASK_ROWS * _TASK_COLUMNS * series.geometry.width**2))
        tasks = []
        new_parts = (np.flatnonzero(~known), 0), (np.flatnonzero(known), len(segments) if symmetric else kept)
        for rows, first in new_parts:
            for tile in (rows[at : at + _TASK_ROWS] for at in range(0, len(rows), _TASK_ROWS)):
                stop = tile[-1] if symmetric else len(segments)
                tasks += [(tile, slice(at, min(at + width, stop))) for at in range(first, stop, width)]

        def compute(task: tuple[np.ndarray, slice]) -> None:
            rows, columns = references[task[0]] - series.first_segment, series.complete[task[1]]
            part = series.mean_of_channels(lambda each: _pairs(each.segments, rows, columns, each.geometry, symmetric))
            distances[task] = in_ticks(part, series.geometry)

        work = sum(len(tile) * int(part.stop - part.start) for tile, part in tasks) * series.geometry.width
        runner.expect(work)
        runner.run(compute, tasks, work)
        if symmetric:
            new = np.count_nonzero(known)
            distances[:, new:] += distances[new:].T.copy()
        self.distances, self._references, self._segments, self._symmetric = distances, references, segments, symmetric
        return [
            Work(_KINDS[symmetric], references[rows], segments[first], segments[-1], distances[rows, first:])
            for rows, first in new_parts
            if len(rows) and first < len(segments)
        ]


def _axes(series: Series) -> tuple[np.ndarray, np.ndarray, bool]:
    """The stream's segment numbers of the rows and of the columns, and whether they are the same."""
    first = series.first_segment
    return choose_references(series) + first, series.complete + first, len(series.segments) <= ALL_REFERENCES_UP_TO


def _pairs(
    segments: np.ndarray, rows: np.ndarray, columns: np.ndarray, geometry: Geometry, earlier_only: bool
) -> np.ndarray:
    if not can_estimate(geometry):
        return pair_distances(segments, rows, columns, geometry, earlier_only)
    wanted = columns < rows[:, np.newaxis] if earlier_only else True
    return estimated_distances(segments, rows, columns, geometry) * wanted


def choose_references(series: Series) -> np.ndarray:
    if len(series.segments) <= ALL_REFERENCES_UP_TO:
        return series.complete
    # Multiples of the golden ratio spread evenly, fall in with no period, and stay put as the window moves.
    draws = (series.complete + series.first_segment) * _GOLDEN % 1
    chosen = series.complete[draws * len(draws) < SAMPLED_REFERENCES]
    return chosen if len(chosen) else series.complete[:SAMPLED_REFERENCES]
