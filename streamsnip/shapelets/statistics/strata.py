"""Which subjects may be compared with each other: those alike in the user's strata, and in how long they were watched.

A longer series holds any shape more often, so what counts is a subject's number of complete windows.
"""

import math

import numpy as np

from streamsnip.shapelets.cohorts.inputs import Floats, Integers, Mask
from streamsnip.shapelets.cohorts.packing import PackedSeries, window_counts

_ENOUGH = 20  # A stratum of n subjects loses 1/n of its information, and a wide one lets length back in.
_WIDEST = 1.5
_ALIKE = 1.02
_HOLES_LEVEL = 0.05


class Stratifier:
    """`ones` and `given`, the user's strata, have an entry for each subject of `samples`."""

    def __init__(self, samples: PackedSeries, ones: Mask, given: Integers | None, shortest: int) -> None:
        self._samples = samples
        self._given = np.zeros(len(ones), np.int64) if given is None else given
        # Equally long series differ only by their missing values, which matter only if one class has more.
        self.by_length = bool(np.ptp(samples.stops - samples.starts)) or (
            rank_test(window_counts(samples, shortest), ones) <= _HOLES_LEVEL
        )

    def at(self, length: int) -> Integers:
        """Each subject's stratum, from 0; or -1 if it has no window of that length."""
        windows = window_counts(self._samples, length)
        present = windows > 0
        pairs = np.column_stack((self._given, windows * self.by_length))[present]
        levels, level_of_subject, sizes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        strata = np.full(len(windows), -1)
        strata[present] = _bands(levels.tolist(), sizes.tolist())[level_of_subject.ravel()]
        return strata


def _bands(levels: list[list[int]], sizes: list[int]) -> Integers:
    """Going up through the numbers of windows, a band ends once it has enough subjects or gets too wide."""
    bands, band, opened, filled = [], -1, (-1, 0), 0
    for (given, windows), size in zip(levels, sizes, strict=True):
        widest = _ALIKE if max(filled, size) >= _ENOUGH else _WIDEST
        if given != opened[0] or windows > opened[1] * widest:
            band, opened, filled = band + 1, (given, windows), 0
        bands.append(band)
        filled += size
    return np.array(bands, np.int64)


def comparable(strata: Integers, ones: Mask) -> int:
    """How many subjects share their stratum with one of the other class."""
    mixed = np.intersect1d(strata[ones], strata[~ones])
    return int(np.isin(strata, mixed[mixed >= 0]).sum())


def rank_test(values: Floats | Integers, ones: Mask) -> float:
    """The two-sided p of the Mann–Whitney test, in its normal approximation with ties."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    total, size = len(values), int(ones.sum())
    if len(counts) < 2 or not 0 < size < total:
        return 1.0
    ranks = (np.cumsum(counts) - counts / 2)[level]
    variance = ranks.var() * size * (total - size) / (total - 1)
    return math.erfc(abs((ranks - ranks.mean())[ones].sum()) / math.sqrt(2 * variance))
