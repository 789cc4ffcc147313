"""Passes along a row of stretches."""

import numpy as np

from streamsnip.jit.compiling import kernel


@kernel
def best_runs(
    fits: np.ndarray, offered: np.ndarray, doubt: float, brief: tuple[float, float], lasting: tuple[float, float]
) -> tuple[float, np.ndarray]:
    """The runs in which `doubt * offered` gains most over `fits`, and that gain, by Viterbi's algorithm.

    A stretch stays, or is taken in a brief run or a lasting one. Each kind has a margin that every stretch pays, and a
    price for each of the run's two ends.
    """
    came_from, taken = np.empty((len(fits), 3), np.uint8), np.empty(len(fits), np.bool_)
    (margin, price), (lasting_margin, lasting_price) = brief, lasting
    stays, in_brief, in_lasting, gain = 0.0, -price / 2, -lasting_price, 0.0
    for at in range(len(fits)):
        gain = fits[at] - doubt * offered[at]
        leaving = max(in_brief - price, in_lasting - lasting_price)
        came_from[at, 0] = 0 if stays >= leaving else 1 if in_brief - price >= leaving else 2
        came_from[at, 1], came_from[at, 2] = in_brief >= stays - price, 2 * (in_lasting >= stays - lasting_price)
        in_brief = max(in_brief, stays - price) + gain - margin
        in_lasting = max(in_lasting, stays - lasting_price) + gain - lasting_margin
        stays = max(stays, leaving)
    # The newest stretch speaks for all the time after its middle, so it counts twice.
    in_brief, in_lasting = in_brief + max(gain - margin, 0) - price / 2, in_lasting - lasting_price / 2
    state = 0 if stays >= max(in_brief, in_lasting) else 1 if in_brief >= in_lasting else 2
    for at in range(len(fits) - 1, -1, -1):
        taken[at], state = state > 0, came_from[at, state]
    return max(stays, in_brief, in_lasting), taken


@kernel
def moving_sums(values: np.ndarray, reach: int) -> np.ndarray:
    """Of each value with the `reach` on either side. The ends are repeated."""
    out = np.empty(len(values), np.float32)
    for at in range(len(values)):
        total = np.float32(0)
        for near in range(at - reach, at + reach + 1):
            total += values[min(max(near, 0), len(values) - 1)]
        out[at] = total
    return out
