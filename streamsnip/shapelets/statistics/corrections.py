"""δ, the level that each hypothesis must reach for the family-wise error to stay at α."""

import math

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Floats

_SAME_P = 1e-10  # p-values nearer than this share are one level, reached by different roundings.


def bonferroni(alpha: float, hypotheses: int) -> float:
    """The largest float whose product with `hypotheses` is at most α."""
    if not hypotheses:
        return 1.0
    delta = math.nextafter(alpha / hypotheses, 1)
    while delta * hypotheses > alpha:
        delta = math.nextafter(delta, 0)
    return delta


def tarone(alpha: float, least_p: Floats, counts: NDArray[np.int64]) -> float:
    """The largest δ with `δ · testable ≤ α`, where `counts` hypotheses can reach each `least_p` at best."""
    order = np.argsort(least_p)
    order = order[counts[order] > 0]
    levels, running = least_p[order], np.cumsum(counts[order])
    testable = running[np.searchsorted(levels, levels * (1 + _SAME_P), side="right") - 1]
    accepted = int(np.count_nonzero(levels * testable <= alpha))
    delta = bonferroni(alpha, int(running[accepted - 1]) if accepted else 0)
    return delta if accepted == len(levels) else min(delta, _just_below(float(levels[accepted])))


def shuffle_cutoff(alpha: float, minima: Floats) -> float:
    """The log p that δ must stay below, given each shuffle's least. Further hypotheses can only lower it.

    The true labels count as one more shuffle, which keeps the error at α for any number of them.
    """
    rank = math.floor(alpha * (len(minima) + 1)) - 1
    return min(math.log(alpha), float(np.partition(minima, rank)[rank]))


def westfall_young(alpha: float, minima: Floats) -> float:
    return _just_below(math.exp(shuffle_cutoff(alpha, minima)))


def _just_below(level: float) -> float:
    return level * (1 - _SAME_P)
