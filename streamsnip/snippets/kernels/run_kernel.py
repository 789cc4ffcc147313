"""Passes along a row of stretches."""

import numpy as np

from streamsnip.jit.compiling import lean_kernel, step

Kind = tuple[float, float]
"""Of a run: a margin that every stretch pays, and a price for each of its two ends."""


def best_runs(fits: np.ndarray, offered: np.ndarray, doubt: float, brief: Kind, lasting: Kind) -> np.ndarray:
    """The runs in which `doubt * offered` gains most over `fits`, by Viterbi's algorithm.

    A stretch stays, or is taken in a brief run or a lasting one.
    """
    scores, taken = np.empty((len(fits), 3)), np.empty(len(fits), np.bool_)
    _trace(scores, _score(fits, offered, doubt, brief, lasting, scores), brief[1], lasting[1], taken)
    return taken


def best_gain(fits: np.ndarray, offered: np.ndarray, doubt: float, brief: Kind, lasting: Kind) -> float:
    """What those runs gain."""
    return max(_score(fits, offered, doubt, brief, lasting, np.empty((len(fits), 3))))


@lean_kernel
def _score(
    fits: np.ndarray, offered: np.ndarray, doubt: float, brief: Kind, lasting: Kind, scores: np.ndarray
) -> tuple:
    """The most that can be gained by ending in each of the three states; and in `scores`, before each stretch."""
    (margin, price), (lasting_margin, lasting_price) = brief, lasting
    stays, in_brief, in_lasting, gain = 0.0, -price / 2, -lasting_price, 0.0
    for at in range(len(fits)):
        gain = fits[at] - doubt * offered[at]
        scores[at, 0], scores[at, 1], scores[at, 2] = stays, in_brief, in_lasting
        leaving = _greater(in_brief - price, in_lasting - lasting_price)
        in_brief = _greater(in_brief, stays - price) + gain - margin
        in_lasting = _greater(in_lasting, stays - lasting_price) + gain - lasting_margin
        stays = _greater(stays, leaving)
    # The newest stretch speaks for all the time after its middle, so it counts twice.
    return stays, in_brief + max(gain - margin, 0) - price / 2, in_lasting - lasting_price / 2


@step
def _greater(first: float, second: float) -> float:
    return second if second > first else first  # one instruction, which `max` is not


@lean_kernel
def _trace(scores: np.ndarray, ends: tuple, price: float, lasting_price: float, taken: np.ndarray) -> None:
    state = 0 if ends[0] >= max(ends[1], ends[2]) else 1 if ends[1] >= ends[2] else 2
    for at in range(len(taken) - 1, -1, -1):
        taken[at], stays = state > 0, scores[at, 0]
        if state:
            state *= scores[at, state] >= stays - (price if state == 1 else lasting_price)
        else:
            from_brief, from_lasting = scores[at, 1] - price, scores[at, 2] - lasting_price
            state = 0 if stays >= max(from_brief, from_lasting) else 1 if from_brief >= from_lasting else 2


def moving_sums(values: np.ndarray, reach: int) -> np.ndarray:
    """Of each value with the `reach` on either side. The ends are repeated."""
    padded = np.concatenate([values[:1]] * reach + [values] + [values[-1:]] * reach, dtype=np.float32)
    sums = padded[: len(values)].copy()
    for first in range(1, 2 * reach + 1):
        sums += padded[first : first + len(values)]
    return sums
