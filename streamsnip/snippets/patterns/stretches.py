"""The overlapping stretches of a series, one starting at every eighth of a snippet length, and their traits."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from streamsnip.jit.compiling import kernel
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.outline_kernel import outline_of, periods
from streamsnip.snippets.kernels.shape_kernel import CELLS, grid_for, own_distances, shape_distances
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.rule import resolution_of
from streamsnip.snippets.search.runner import Runner

_FEWEST_SAMPLES_FOR_A_PULSE = 64  # in fewer, noise often seems to have one
_WANDER_SAMPLES = 16
_SLIGHT_OF_ALL, _SLIGHT_OF_LEVEL = 5 / 6, 1 / 6  # as ranges; the tolerance of a level is 0.6 of one
_TASK_SEGMENTS = 128
_FEWEST_TO_KEEP = 8  # segments
_MOST_ROWS = 112  # those of one summary, and some that may be wanted again


def periods_of(outline: np.ndarray, segments: np.ndarray, length: int, recorded: int | None = None) -> np.ndarray:
    """`recorded` is how many samples `length` was resampled from."""
    if (length if recorded is None else recorded) < _FEWEST_SAMPLES_FOR_A_PULSE:
        return np.full((len(segments), CELLS), np.nan, np.float32)
    return periods(outline, segments, grid_for(length))


def bytes_needed(segments: int, length: int) -> int:
    """The most that `Stretches` holds between summaries."""
    return segments * CELLS * (8 * grid_for(length).cell + 5 * 8 + 12 + _MOST_ROWS)


class _Known(NamedTuple):
    """Values with a row for each segment, as of one update."""

    update: int
    first_segment: int
    values: np.ndarray


class Stretches:
    """Follows a window, and works out again only what its changed samples touch. What is cached never alters a value.

    Arrays have an entry for each stretch that touches no gap, in order.
    """

    def __init__(self) -> None:
        self._outline, self._first_segment, self._update = np.empty((0, 0)), 0, 0
        self._changed_at = np.empty(0, np.int64)  # for each segment, the last update that changed its surroundings
        self._cell_facts = np.empty(0)
        self._traits: _Known | None = None
        self._rows: dict[bytes, _Known] = {}  # by the example's outline, least recently used first

    @property
    def nbytes(self) -> int:
        known = [*self._rows.values(), *filter(None, [self._traits])]
        return self._outline.nbytes + self._cell_facts.nbytes + sum(each.values.nbytes for each in known)

    def update(self, series: Series, runner: Runner) -> None:
        length, self.length = series.geometry.length, series.recorded_length
        self._runner, self._grid = runner, grid_for(length)
        outline, cells = self._outline_of(series)
        self._follow(outline.reshape(-1, CELLS * self._grid.cell), series.first_segment)

        edges = (2 * CELLS * series.spans + length) // (2 * length)
        self.cells = np.concatenate([np.arange(first, stop - CELLS + 1) for first, stop in edges])
        """The cell in which each starts."""
        self.firsts = np.searchsorted(self.cells, edges[:, 0])
        """The first stretch of each of the series' spans."""
        self.resolution = resolution_of(series.recorded)
        self.wander = _wander(series.recorded) if series.slow else None
        """Of a slow channel, which has only a level: how far that usually moves, in place of a range."""
        self.levels, self.ranges, self.means, self.extents = _sizes(cells, self.cells)
        if series.slow:  # A level between two of its samples was never measured.
            self.levels = series.values[(self.cells + CELLS // 2) * length // CELLS]

        def traits(segments: np.ndarray) -> np.ndarray:
            own = own_distances(outline, segments, self._grid)
            return np.stack([*own, periods_of(outline, segments, length, self.length)])

        [self._traits] = self._completed([self._traits], lambda segments, _: [traits(segments).transpose(1, 2, 0)])
        self.own, self.mean_own, self.periods = self._traits.values.reshape(-1, 3)[self.cells].T.copy()

    def shapes(self, examples: Sequence[int]) -> list[np.ndarray]:
        """The distance in shape, in grains, from each of these stretches to all."""
        outline, size = self._outline.ravel(), CELLS * self._grid.cell
        outlines = np.array([outline[start : start + size] for start in self.cells[list(examples)] * self._grid.cell])
        keys = [each.tobytes() for each in outlines]
        known = self._completed(
            [self._rows.pop(key, None) for key in keys],
            lambda segments, which: shape_distances(outline, segments, outlines[which], self._grid),
        )
        self._rows.update(zip(keys, known, strict=True))
        for key in list(self._rows)[:-_MOST_ROWS]:
            del self._rows[key]
        return [each.values.ravel()[self.cells] for each in known]

    def _outline_of(self, series: Series) -> tuple[np.ndarray, np.ndarray]:
        """A window's samples change only in its first and last segments, and an outline looks less far than one."""
        length, size = series.geometry.length, CELLS * self._grid.cell
        moved = series.first_segment - self._first_segment
        settled = min(len(self._outline) - moved, len(series.segments)) - 2

        def anew(first: int, stop: int | None) -> tuple[np.ndarray, np.ndarray]:
            part = slice(first * length, stop and stop * length)
            return outline_of(series.values[part], series.highs[part], series.lows[part], length, self._grid)

        if moved < 0 or settled < _FEWEST_TO_KEEP:
            outline, self._cell_facts = anew(0, None)
            return outline, self._cell_facts

        def joined(head: np.ndarray, old: np.ndarray, tail: np.ndarray, each: int) -> np.ndarray:
            middle = old[..., (moved + 2) * each : (moved + settled) * each]
            return np.concatenate([head[..., : 2 * each], middle, tail[..., each:]], axis=-1)

        old = self._outline.ravel(), self._cell_facts
        outline, self._cell_facts = map(joined, anew(0, 3), old, anew(settled - 1, None), (size, CELLS), strict=True)
        return outline, self._cell_facts

    def _follow(self, outline: np.ndarray, first_segment: int) -> None:
        self._update += 1
        moved = first_segment - self._first_segment
        before = self._outline[moved:][: len(outline)] if moved >= 0 else self._outline[:0]
        changed = np.ones(len(outline) + 3, np.bool_)  # from the segment before the first
        if len(before):
            changed[0] = moved > 0
            changed[1 : len(before) + 1] = (before != outline[: len(before)]).any(axis=1)
        changed_at = np.full(len(outline), self._update)
        changed_at[: len(before)] = self._changed_at[moved:][: len(before)]
        # A segment's stretches look one segment back and two on.
        changed_at[changed[:-3] | changed[1:-2] | changed[2:-1] | changed[3:]] = self._update
        self._outline, self._first_segment, self._changed_at = outline, first_segment, changed_at

    def _completed(
        self, known: list[_Known | None], compute: Callable[[np.ndarray, list[int]], Sequence[np.ndarray] | np.ndarray]
    ) -> list[_Known]:
        """Bring each up to date. `compute` gives the values in some segments for some of them."""
        count, done = len(self._outline), {}
        for update in {each.update if each else 0 for each in known}:
            which = [index for index, each in enumerate(known) if (each.update if each else 0) == update]
            stale = np.flatnonzero(self._changed_at > update)
            parts = [stale[at : at + _TASK_SEGMENTS] for at in range(0, len(stale), _TASK_SEGMENTS)]
            fresh = list(self._runner.map(lambda part, which=which: compute(part, which), parts))  # type: ignore[misc]
            for place, index in enumerate(which):
                old = known[index]
                like = old.values if old else fresh[0][place]
                values = np.empty((count, *like.shape[1:]), like.dtype)
                if old:
                    kept = old.values[max(0, self._first_segment - old.first_segment) :][:count]
                    values[: len(kept)] = kept
                for part, computed in zip(parts, fresh, strict=True):
                    values[part] = computed[place]
                done[index] = _Known(self._update, self._first_segment, values)
        return [done[index] for index in range(len(known))]


def _wander(samples: np.ndarray) -> float:
    present = samples[~np.isnan(samples)]
    size = max(1, min(_WANDER_SAMPLES, len(present) // 4))  # in several blocks, so that a step cannot set it
    # Twice the usual peak-to-peak value, since a held sample makes even a chance difference last.
    usual = 2 * at_share(np.ptp(present[: len(present) // size * size].reshape(-1, size), axis=1), 0.5)
    # A very steady reading would make a pattern of every step on its way to a new level.
    return max(usual, min(_SLIGHT_OF_ALL * float(np.ptp(present)), _SLIGHT_OF_LEVEL * abs(at_share(present, 0.5))))


@kernel
def _sizes(cells: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each stretch's level and range as the rule sees them, and its plain mean and peak-to-peak value.

    The first two hold right up to a step: the level is the median piece's, and the range is the least of any stretch
    that shares this one's middle, about the trend if that is less.
    """
    out, pieces, least = np.empty((4, len(starts))), np.empty(CELLS), np.empty(len(starts))
    for index, start in enumerate(starts):
        high, low, above, below = -np.inf, np.inf, -np.inf, np.inf
        base, excess, present, count = cells[0, start + CELLS // 2], 0.0, 0, 0
        for at in range(start, min(start + CELLS, cells.shape[1])):
            high, low = max(high, cells[1, at]), min(low, cells[2, at])
            above, below = max(above, cells[3, at]), min(below, cells[4, at])
            if not math.isnan(cells[0, at]):
                excess, present = excess + (cells[0, at] - base), present + 1
            # A single cell's mean would depend on where in a beat it falls.
            piece = (cells[0, at - 1] + cells[0, at]) / 2 if at > start else np.nan
            if not math.isnan(piece):
                place, count = count, count + 1
                while place and pieces[place - 1] > piece:
                    pieces[place], place = pieces[place - 1], place - 1
                pieces[place] = piece
        out[0, index], out[2, index], out[3, index] = pieces[count // 2], base + excess / present, high - low
        least[index] = min(high - low, above - below)
    for index in range(len(starts)):
        out[1, index] = least[index]
        for near in range(max(0, index - CELLS // 2), min(len(starts), index + CELLS // 2)):
            if abs(starts[near] - starts[index]) <= CELLS // 2:
                out[1, index] = min(out[1, index], least[near])
    return out
