"""Which stretches become examples, and which stretches each of them takes.

The first example is the one that fits the thick of the window best, and at first it has every stretch. Each further one
takes the runs that it fits better than their owner by the rule's margin, and is picked for gaining most by that.
"""

from typing import NamedTuple

import numpy as np

from streamsnip.snippets.kernels.run_kernel import best_runs, moving_sums
from streamsnip.snippets.kernels.shape_kernel import CELLS
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.rule import (
    DOUBT,
    LASTING_MARGIN,
    MARGIN,
    Traits,
    misfit_terms,
    misfits,
    shape_misfit,
    traits_of,
)
from streamsnip.snippets.patterns.stretches import Stretches

MOST_PATTERNS = 8
OTHER = -1

_SEEDS = 24  # at most; they are spread over the window
_PEAKS = 6  # tried in each round
_THICK = 0.3  # the share of the window that the first example must fit well
# A margin for each stretch, and a price for each end of a run.
_BRIEF, _LASTING, _NEVER = (MARGIN, 1.75), (LASTING_MARGIN, 8.0), (0.0, np.inf)
_OWN_WEIGHT = 0.7  # a piece has more chances of a match in its surroundings than in one example
_ONE_OFF = 1.0  # the least misfit that an example is taken to have to itself
_OTHER_MARGIN = 2.0
_RHYTHMIC = 1.5  # the most that a stretch with a recurring shape misfits its surroundings
_AMPLE_LENGTH = 80  # in fewer samples, even noise matches its surroundings well
_FEWEST_TO_SPLIT, _SMALLEST_PART = 12 * CELLS, 0.25


class Painting(NamedTuple):
    traits: Traits
    examples: list[int]
    owners: np.ndarray
    """For each stretch, an index into `examples`, or OTHER."""
    fits: np.ndarray
    """Each stretch's misfit to its owner."""


def paint(stretches: Stretches) -> Painting:
    own = shape_misfit(stretches.own)
    traits = _traits(stretches, own)
    seeds = _least_apart(stretches.mean_own.astype(np.float64), _SEEDS, max(1, len(own) // _SEEDS), np.inf)
    rows = {seed: misfits(traits, seed, row) for seed, row in zip(seeds, stretches.shapes(seeds), strict=True)}
    first = min(rows, key=lambda seed: at_share(rows[seed], _THICK))
    # An example is no evidence for itself: where it overlaps a stretch, it fits as well as the surroundings do.
    alone = np.maximum(_OWN_WEIGHT * traits.clarity * own * traits.weights, _ONE_OFF) * (1 - traits.shapeless)
    alone = alone.astype(np.float32)
    painting = Painting(traits, [first], np.zeros(len(own), np.int64), rows.pop(first))
    _Rounds(stretches, painting, alone, rows).run()
    painting.owners[best_runs(painting.fits, alone + np.float32(_OTHER_MARGIN), DOUBT, _BRIEF, _NEVER)[1]] = OTHER
    return painting


def depths(within: np.ndarray) -> np.ndarray:
    """For each stretch, how many of those that start within half a length of it are `within` something."""
    return moving_sums(within.astype(np.float32), CELLS // 2)


class _Rounds:
    """Adds examples to a painting. `rows` are the misfits to the candidates."""

    def __init__(
        self, stretches: Stretches, painting: Painting, alone: np.ndarray, rows: dict[int, np.ndarray]
    ) -> None:
        self._stretches, self._painting, self._alone = stretches, painting, alone
        self._least = painting.fits.copy()  # to any example so far
        self._tried = {*rows, *painting.examples}
        self._rows = {example: self._without_itself(example, row) for example, row in rows.items()}
        self._bounds = dict.fromkeys(rows, np.inf)  # A candidate's gain only falls as others are picked.

    def run(self) -> None:
        examples = self._painting.examples
        while len(examples) < MOST_PATTERNS and (self._add() or any(map(self._split, range(len(examples))))):
            pass

    def _add(self) -> bool:
        _, examples, owners, fits = self._painting
        excess = np.maximum(self._least - self._alone - np.float32(LASTING_MARGIN), 0)
        self._try(_least_apart(-moving_sums(excess, 2), _PEAKS, CELLS, -0.5))
        best, taken = self._best()
        # The stretch that shows up a pattern is often an extreme of it, so try its most regular one too.
        inner = np.flatnonzero(depths(taken) > CELLS)
        if len(inner) and self._try([int(inner[np.argmin(self._stretches.mean_own[inner])])]):
            best, _ = self._best()
        if best is None:
            return False
        row = self._settle(best)
        # Only the first pattern has the benefit of the whole margin.
        taken = best_runs(fits + np.float32(LASTING_MARGIN) * (owners > 0), row, DOUBT, _BRIEF, _LASTING)[1]
        owners[taken], fits[taken] = len(examples), row[taken]
        examples.append(best)
        return True

    def _split(self, owner: int) -> bool:
        """An example halfway between two lasting patterns hides both, so try the best two in its place."""
        _, examples, owners, fits = self._painting
        members = np.flatnonzero(owners == owner)
        own = [example for example in self._rows if owners[example] == owner]
        if len(own) < 2 or len(members) < _FEWEST_TO_SPLIT:
            return False
        few = np.array([self._rows[example][members[:: 1 + len(members) // 512]] for example in own])
        pair = [own[each] for each in divmod(int(np.minimum(few[:, np.newaxis], few).sum(axis=2).argmin()), len(own))]
        first, second = (self._rows[example][members] for example in pair)
        taken = best_runs(first, second, 1.0, _NEVER, (0.0, _LASTING[1]))[1]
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
            for example, row in zip(new, self._stretches.shapes(new), strict=True):
                self._rows[example] = self._without_itself(example, misfits(self._painting.traits, example, row))
                self._bounds[example] = np.inf
            self._tried.update(new)
        return bool(new)

    def _best(self) -> tuple[int | None, np.ndarray]:
        best, most, best_taken = None, 0.0, np.empty(0, np.bool_)
        for example in sorted(self._bounds, key=lambda each: -self._bounds[each]):
            if self._bounds[example] <= most:
                break
            self._bounds[example], taken = best_runs(self._least, self._rows[example], DOUBT, _BRIEF, _LASTING)
            if self._bounds[example] > most:
                best, most, best_taken = example, self._bounds[example], taken
        return best, best_taken

    def _settle(self, example: int) -> np.ndarray:
        """Turn a candidate into an example, and return its row."""
        del self._bounds[example]
        np.minimum(self._least, self._rows[example], out=self._least)
        return self._rows.pop(example)

    def _without_itself(self, example: int, row: np.ndarray) -> np.ndarray:
        near = slice(max(0, example - CELLS + 1), example + CELLS)
        row[near] = np.maximum(row[near], self._alone[near])
        return row


def _traits(stretches: Stretches, own: np.ndarray) -> Traits:
    # Going by the stretches with a rhythm, large artefacts cannot make a beating heart seem flat.
    limit = _RHYTHMIC * min(1, stretches.length / _AMPLE_LENGTH)
    rhythmic = stretches.ranges[(own < limit) & (stretches.ranges > 0)]
    usual = at_share(rhythmic if len(rhythmic) >= max(CELLS, len(own) // 50) else stretches.ranges, 0.9)
    traits = traits_of(stretches.levels, stretches.ranges, stretches.periods, usual, stretches.resolution)
    # A step in level rings through the outline. It is the border of two patterns, and no shape of its own.
    every = np.arange(len(own))
    sides = np.maximum(every - CELLS // 2, 0), np.minimum(every + CELLS // 2, len(own) - 1)
    steps = misfit_terms(traits, *sides, np.zeros(len(own), np.uint8))[1]
    shaped = own[traits.shapeless < 1]
    clarity = limit / max(limit, at_share(shaped, _THICK) if len(shaped) else 0)
    return traits._replace(weights=np.clip(2 - steps, 0, 1), clarity=clarity)


def _least_apart(values: np.ndarray, count: int, reach: int, below: float) -> list[int]:
    """The places of the least values that are under `below` and not within `reach` of each other. Spoils `values`."""
    places: list[int] = []
    while len(places) < count and values[place := int(values.argmin())] < below:
        places.append(place)
        values[max(0, place - reach) : place + reach + 1] = np.inf
    return places
