"""The screen's table: the MPdist from each reference segment to each segment, updated as the window moves."""

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.estimate_kernel import can_estimate, estimated_distances
from streamsnip.snippets.kernels.pair_kernel import pair_distances
from streamsnip.snippets.search.packing import in_ticks, tick_type
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.settings import Geometry

ALL_REFERENCES_UP_TO = 1024
SAMPLED_REFERENCES = 320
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

    def update(self, series: Series, runner: Runner) -> None:
        segments, references = series.complete + series.first_segment, choose_references(series) + series.first_segment
        symmetric = len(series.segments) <= ALL_REFERENCES_UP_TO
        # Rounding depends on which of two segments is the row, and the two kinds of table differ in that.
        known = np.isin(references, self._references) & (symmetric == self._symmetric)
        # The window only drops its oldest segments and gains newer ones.
        kept = np.count_nonzero(np.isin(segments, self._segments))
        distances = np.zeros((len(references), len(segments)), tick_type(series.geometry))
        old_rows = np.searchsorted(self._references, references[known])
        distances[known, :kept] = self.distances[old_rows, len(self._segments) - kept :]

        width = _TASK_COLUMNS * max(1, _TASK_CELLS // (_TASK_ROWS * _TASK_COLUMNS * series.geometry.width**2))
        tasks = []
        for rows, first in ((np.flatnonzero(~known), 0), (np.flatnonzero(known), len(segments) if symmetric else kept)):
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
