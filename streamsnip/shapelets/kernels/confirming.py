"""The second test of a candidate that passed the first: is it tied to the label within strata too?"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.jit.compiling import kernel, step
from streamsnip.shapelets.cohorts.inputs import Bytes, Floats, Integers
from streamsnip.shapelets.kernels.ranking import CUT, class_of, subject_of
from streamsnip.shapelets.statistics.stratified import common_odds, stratified_log_p


class Strata(NamedTuple):
    of_subject: Integers
    ones: Integers
    """How many subjects of class 1 each stratum has."""
    zeros: Integers
    log_factorials: Floats


@step
def _most_telling(keys: Integers, gaps: Bytes, log_p: Floats, strata: Strata, log_delta: float) -> int:
    """Of the thresholds that pass the first test, the one with the largest Mantel–Haenszel statistic, by its margin."""
    sizes = strata.ones + strata.zeros
    shares = strata.ones / sizes
    weights = shares * (1 - shares) / np.maximum(sizes - 1, 1)
    within = np.zeros(len(sizes), np.int64)
    ones, total = log_p.shape[0] - 1, len(keys)
    a, excess, variance, largest, margin = 0, 0.0, 0.0, 0.0, 0
    for rank in range(len(gaps)):
        stratum = strata.of_subject[subject_of(keys[rank])]
        a += class_of(keys[rank])
        excess += class_of(keys[rank]) - shares[stratum]
        variance += weights[stratum] * (sizes[stratum] - 2 * within[stratum] - 1)
        within[stratum] += 1
        # Sums in another order round otherwise, so a later threshold must be clearly better.
        better = variance > 1e-9 and excess * excess > largest * variance * (1 + 1e-9)
        passes = better and gaps[rank] == CUT and log_p[a, rank + 1 - a] <= log_delta
        if passes and excess * (a * total - (rank + 1) * ones) > 0:
            largest, margin = excess * excess / variance, rank + 1
    return margin


@step
def _tabulate(keys: Integers, margin: int, strata: Strata, cells: Integers) -> None:
    cells[:] = 0
    for rank in range(margin):
        cells[strata.of_subject[subject_of(keys[rank])], 2 - 2 * class_of(keys[rank])] += 1
    for stratum in range(len(cells)):
        cells[stratum, 1] = strata.ones[stratum] - cells[stratum, 0]
        cells[stratum, 3] = strata.zeros[stratum] - cells[stratum, 2]


@kernel
def confirm(
    keys: Integers, gaps: Bytes, log_p: Floats, strata: Strata, log_delta: float, bests: NDArray[Any], odds: Floats
) -> None:
    """Change `bests` to the better of two thresholds: the first test's best, and the most telling within strata.

    A threshold's p is the larger of the two tests', or 1 if they point to different classes.
    """
    cells = np.empty((len(strata.ones), 4), np.int64)
    ones, zeros = log_p.shape[0] - 1, log_p.shape[1] - 1
    for row in range(len(keys)):
        best, ranked = bests[row], keys[row]
        first_log_p, first_margin = best.log_p, int(best.a + best.d)
        best.log_p = np.inf
        margin = first_margin
        for attempt in range(2):
            if attempt:
                margin = _most_telling(ranked, gaps[row], log_p, strata, log_delta)
                if margin in (0, first_margin):
                    break
            _tabulate(ranked, margin, strata, cells)
            a = cells[:, 0].sum()
            own = log_p[a, margin - a]
            ratio, log_variance = common_odds(cells)
            agrees = (ratio - 1) * (a * zeros - (margin - a) * ones) > 0
            larger = max(own, stratified_log_p(cells, strata.log_factorials, own)) if agrees else 0.0
            if larger < best.log_p - 1e-9:
                best.log_p, best.a, best.d = larger, a, margin - a
                best.near, best.far = subject_of(ranked[margin - 1]), subject_of(ranked[margin])
                odds[row, 0], odds[row, 1] = ratio, log_variance
            if larger <= first_log_p:  # No other threshold can do better.
                break
