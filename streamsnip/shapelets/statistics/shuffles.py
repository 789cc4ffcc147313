"""Shuffled labels, for the Westfall–Young correction."""

from dataclasses import dataclass

import numpy as np

from streamsnip.shapelets.cohorts.inputs import Bytes, Integers, Mask


@dataclass(frozen=True)
class Shuffles:
    """Each array has an entry for each subject. Labels move only among subjects of one cell."""

    ones: Mask
    cells: Integers
    ranks: Integers
    count: int
    seed: int

    def draw(self) -> Bytes:
        """A row for each subject and a column for each shuffle: the same on every machine, and for every channel."""
        random = np.random.default_rng(self.seed)
        in_order = np.lexsort((self.ranks, self.cells))
        shuffles = np.empty((len(self.ones), self.count), np.uint8)
        for members in np.split(in_order, np.flatnonzero(np.diff(self.cells[in_order])) + 1):
            copies = np.tile(np.sort(self.ones[members]).astype(np.uint8), (self.count, 1))
            shuffles[members] = random.permuted(copies, axis=1).T
        return shuffles


def split_cells(cells: Integers, subjects: Integers, strata: Integers) -> Integers:
    """`cells`, divided further by the strata of those subjects. The others count as left out, which is -1."""
    own = np.full(len(cells), -1)
    own[subjects] = strata
    return np.unique(cells * (own.max() + 2) + own + 1, return_inverse=True)[1]
