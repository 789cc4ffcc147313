"""Which stretches become examples, and which stretches each of them takes.

The first example is the one that fits the thick of the window best, and at first it has every stretch. Each further one
takes the runs that it fits better than their owner by the rule's margin, and is picked for gaining most by that.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamsnip.snippets.kernels.run_kernel import best_gain, best_runs, moving_sums
from streamsnip.snippets.kernels.shape_kernel import CELLS
from streamsnip.snippets.patterns.fitting import THICK, Fit
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.rule import DOUBT, LASTING_MARGIN, MARGIN

MOST_PATTERNS = 8
OTHER = -1

_SEEDS = 24  # at most; they are spread over the window
_PEAKS = 6  # tried in each round
# A margin for each stretch, and a price for each end of a run.
BRIEF, LASTING, NEVER = (MARGIN, 1.75), (LASTING_MARGIN, 8.0), (0.0, np.inf)
_OTHER_MARGIN = 2.0
_FEWEST_TO_SPLIT, _SMALLEST_PART = 12 * CELLS, 0.25


class Painting(NamedTuple):
    examples: list[int]
    owners: np.ndarray
    """For each stretch, an index into `examples`, or OTHER."""
    fits: np.ndarray
    """Each stretch's misfit to its owner."""


def paint(fit: Fit) -> Painting:
    count = len(fit.alone)
    seeds = _least_apart(fit.irregularity.astype(np.float64), _SEEDS, max(1, count // _SEEDS), np.inf)
    rows = dict(zip(seeds, fit.rows(seeds), strict=True))
    first = min(rows, key=lambda seed: at_share(rows[seed], THICK))
    painting = Painting([first], np.zeros(count, np.int64), rows.pop(first))
    _Rounds(fit, painting, rows).run()
    painting.owners[fit_none(painting.fits, fit.alone)] = OTHER
    if len(fit.channels) > 1:
        _close_borders(painting, fit.alone)
    return painting


def _close_borders(painting: Painting, alone: np.ndarray) -> None:
    """A stretch across a large step fits neither side, and would stay with whichever third pattern had it first."""
    _, owners, fits = painting
    edges = np.flatnonzero(np.diff(owners)) + 1
    for start, stop in pairwise(edges.tolist()):
        sliver = stop - start < CELLS // 2 and owners[start] != OTHER and owners[start - 1] != owners[stop]
        if sliver and (fits[start:stop] > alone[start:stop] + _OTHER_MARGIN).all():
            owners[start:stop] = owners[start - 1]


def fit_none(fits: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """Whether each stretch is in a run that fits its owner far worse than it does its own surroundings."""
    return best_runs(fits, alone + np.float32(_OTHER_MARGIN), DOUBT, BRIEF, NEVER)


def depths(within: np.ndarray) -> np.ndarray:
    """For each stretch, how many of those that start within half a length of it are `within` something."""
    return moving_sums(within.astype(np.float32), CELLS // 2)


class _Rounds:
    """Adds examples to a painting. `rows` are the misfits to the candidates."""

    def __init__(self, fit: Fit, painting: Painting, rows: dict[int, np.ndarray]) -> None:
        self._fit, self._painting, self._alone = fit, painting, fit.alone
        self._least = painting.fits.copy()  # to any example so far
        self._tried = {*rows, *painting.examples}
        self._rows = {example: self._without_itself(example, row) for example, row in rows.items()}
        self._bounds = dict.fromkeys(rows, np.inf)  # A candidate's gain only falls as others are picked.

    def run(self) -> None:
        examples = self._painting.examples
        while len(examples) < MOST_PATTERNS and (self._add() or any(map(self._split, range(len(examples))))):
            pass

    def _add(self) -> bool:
        examples, owners, fits = self._painting
        excess = np.maximum(self._least - self._alone - np.float32(LASTING_MARGIN), 0)
        self._try(_least_apart(-moving_sums(excess, 2), _PEAKS, CELLS, -0.5))
        if (best := self._best()) is None:
            return False
        # The stretch that shows up a pattern is often an extreme of it, so try its most regular one too.
        inner = np.flatnonzero(depths(best_runs(self._least, self._rows[best], DOUBT, BRIEF, LASTING)) > CELLS)
        if len(inner) and self._try([int(inner[np.argmin(self._fit.irregularity[inner])])]):
            best = self._best()
        assert best is not None
        row = self._settle(best)
        # Only the first pattern has the benefit of the whole margin.
        taken = best_runs(fits + np.float32(LASTING_MARGIN) * (owners > 0), row, DOUBT, BRIEF, LASTING)
        owners[taken], fits[taken] = len(examples), row[taken]
        examples.append(best)
        return True

    def _split(self, owner: int) -> bool:
        """An example halfway between two lasting patterns hides both, so try the best two in its place."""
        examples, owners, fits = self._painting
        members = np.flatnonzero(owners == owner)
        own = [example for example in self._rows if owners[example] == owner]
        if len(own) < 2 or len(members) < _FEWEST_TO_SPLIT:
            return False
        few = np.array([self._rows[example][members[:: 1 + len(members) // 512]] for example in own])
        pair = [own[each] for each in divmod(int(np.minimum(few[:, np.newaxis], few).sum(axis=2).argmin()), len(own))]
        first, second = (self._rows[example][members] for example in pair)
        taken = best_runs(first, second, 1.0, NEVER, (0.0, LASTING[1]))
        near, far = np.where(taken, second, first), np.where(taken, first, second)
        if abs(taken.mean() - 0.5) > 0.5 - _SMALLEST_PART or at_share(far - DOUBT * near, 0.5) < LASTING_MARGIN:
            return False
        fits[members], owners[members[taken]], examples[owner] = near, len(examples), pair[0]
        examples.append(pair[1])
        for example in pair:
            self._settle(example)
        return True

    def _try(self, candidates: list[int]) -> bool:
        if new := [each for each in candidates if each not in self._tried]:
            for example, row in zip(new, self._fit.rows(new), strict=True):
                self._rows[example] = self._without_itself(example, row)
                self._bounds[example] = np.inf
            self._tried.update(new)
        return bool(new)

    def _best(self) -> int | None:
        best, most = None, 0.0
        for example in sorted(self._bounds, key=lambda each: -self._bounds[each]):
            if self._bounds[example] <= most:
                break
            self._bounds[example] = best_gain(self._least, self._rows[example], DOUBT, BRIEF, LASTING)
            if self._bounds[example] > most:
                best, most = example, self._bounds[example]
        return best

    def _settle(self, example: int) -> np.ndarray:
        """Turn a candidate into an example, and return its row."""
        del self._bounds[example]
        np.minimum(self._least, self._rows[example], out=self._least)
        return self._rows.pop(example)

    def _without_itself(self, example: int, row: np.ndarray) -> np.ndarray:
        near = slice(max(0, example - CELLS + 1), example + CELLS)
        row[near] = np.maximum(row[near], self._alone[near])
        return row


def _least_apart(values: np.ndarray, count: int, reach: int, below: float) -> list[int]:
    """The places of the least values that are under `below` and not within `reach` of each other. Spoils `values`."""
    places: list[int] = []
    while len(places) < count and values[place := int(values.argmin())] < below:
        places.append(place)
        values[max(0, place - reach) : place + reach + 1] = np.inf
    return places
