"""Walks along each candidate's sorted subjects, testing every threshold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.jit.compiling import kernel
from streamsnip.shapelets.cohorts.inputs import Bytes, Floats, Integers
from streamsnip.shapelets.kernels.ranking import CUT, class_of, subject_of

BEST = np.dtype(
    [
        ("log_p", np.float64),
        ("position", np.int64),
        ("length", np.int32),
        ("a", np.int32),  # Class 1 within the threshold.
        ("d", np.int32),  # Class 0 within it.
        ("near", np.int32),  # The subjects on either side of the threshold.
        ("far", np.int32),
    ],
    align=True,
)


@kernel
def scan(keys: Integers, gaps: Bytes, log_p: Floats, margins: Integers, bests: NDArray[Any]) -> None:
    """Find each candidate's best threshold, the lowest among equals, and count the hypotheses by their margin."""
    cells, columns = log_p.ravel(), log_p.shape[1]
    for row in range(len(keys)):
        for rank in range(gaps.shape[1]):
            margins[rank] += gaps[row, rank] == CUT
        least, best_cell, ones = np.inf, 0, 0
        for rank in range(gaps.shape[1]):
            ones += class_of(keys[row, rank])
            cell = ones * (columns - 1) + rank + 1  # A product, since a choice of steps compiles to a branch.
            value = cells[np.uint64(cell)]  # Unsigned, or Numba would test for a negative index.
            if value < least and gaps[row, rank] == CUT:
                least, best_cell = value, cell
        a, d = best_cell // columns, best_cell % columns
        best = bests[row]
        best.log_p, best.a, best.d = least, a, d
        best.near, best.far = subject_of(keys[row, max(a + d - 1, 0)]), subject_of(keys[row, a + d])


@kernel
def scan_shuffles(
    keys: Integers, gaps: Bytes, log_p: Floats, shuffles: Bytes, cutoff: float, minima: Floats, ones: NDArray[np.int32]
) -> None:
    """Lower `minima` to the least log p under each shuffle of the labels, where that is at most `cutoff`.

    `shuffles` has a row a subject and a column a shuffle, so the lanes are shuffles. `ones` is scratch.
    """
    for row in range(len(keys)):
        for shuffle in range(len(ones)):
            ones[shuffle] = 0
        for rank in range(gaps.shape[1]):
            subject = np.uint64(subject_of(keys[row, rank]))
            fewest, most = np.int32(rank + 1), np.int32(0)
            for shuffle in range(len(ones)):
                count = np.int32(ones[shuffle] + shuffles[subject, shuffle])
                ones[shuffle] = count
                fewest, most = min(fewest, count), max(most, count)
            # p falls towards both ends, so the two outermost tables tell whether any needs looking up.
            within = rank + 1
            if gaps[row, rank] == CUT and min(log_p[fewest, within - fewest], log_p[most, within - most]) <= cutoff:
                for shuffle in range(len(ones)):
                    minima[shuffle] = min(minima[shuffle], log_p[ones[shuffle], within - ones[shuffle]])
