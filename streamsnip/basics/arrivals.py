"""Rows whose times say when they arrived, or were rounded, rather than when each was sampled.

Such a row is stamped late by a varying lag, and rows that were held up catch up again. So a long step between two
stamps is a hole only if the least lag after it stays above the least lag before it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples

_LEAST_WINDOW = 32
_MOST_ROWS_A_TICK = 5
_TICKS_TO_TRUST = 50


class Arrivals(NamedTuple):
    step: float
    """The mean time from sample to sample, known to within `doubt`."""
    doubt: float
    missing: Samples
    """For each row after the first, the samples that are lacking before it."""


def measure_arrivals(
    times: Samples, advances: Samples, told_step: float | None, least_hole: float = 0.0, longest: float | None = None
) -> Arrivals:
    """`advances` are the samples from each row to the next as far as is known: ones, or the steps of a counter.

    Only a step above `longest` can be a hole. Unless it is given, it follows from the usual wait between bursts.
    """
    steps = np.diff(times)
    mean = told_step or float(steps.sum() / advances.sum())
    bursts = np.diff(np.flatnonzero(steps >= mean / 4), prepend=-1, append=len(steps))
    window = max(_LEAST_WINDOW, 4 * int(np.median(bursts)))
    usual_wait = float(np.quantile(np.maximum.reduceat(steps, range(0, len(steps), window)), 0.5, method="lower"))
    late = steps > 1.5 * max(usual_wait, 0)
    step = told_step or _mean_step(steps, advances, ~late)
    missing = np.zeros(len(steps))
    if step > 0:
        lags = times - step * np.concatenate([[0], np.cumsum(advances)])
        reach, since = window + int(bursts.max()), 0
        for row in (np.flatnonzero(late if longest is None else steps > longest) + 1).tolist():
            lost = lags[row : row + reach].min() - lags[max(since, row - reach) : row].min()
            if lost > max(usual_wait / 2 if longest is None else 0, step / 2, least_hole):
                missing[row - 1], since = np.rint(lost / step), row
    # A burst was sampled before its stamp, so each run is timed from the end of its first burst.
    waits = np.maximum.accumulate(np.where(steps >= usual_wait / 2, np.arange(len(steps)), -1))
    whole = (waits >= 0) & (missing[waits] == 0)
    doubt = 1.5 * usual_wait * (1 + np.count_nonzero(missing)) / max(1.0, advances[whole].sum())
    return Arrivals(_mean_step(steps, advances, whole), float(doubt), missing)


def repeats_by_rounding(times: Samples) -> bool:
    """Whether even times were cut to so few decimals that some repeat, like 100.85, 100.86, 100.86, 100.87.

    A whole number of rows for each time is not taken so, since several signals in one column look the same.
    """
    steps = np.diff(times)
    if np.count_nonzero(steps > 0) < _TICKS_TO_TRUST or (steps < 0).any():
        return False
    tick = float(np.quantile(steps[steps > 0], 0.95, method="lower"))
    even = steps[steps < 1.5 * tick]
    rows_a_tick = tick / even.mean()
    in_decimals = abs(np.log10(tick) - round(np.log10(tick))) < 0.01
    straight = np.ptp(np.cumsum(even - even.mean())) < 2 * tick * (1 + len(steps) - len(even)) ** 0.5
    uneven_share = abs(rows_a_tick / round(rows_a_tick + 1e-9) - 1) > 0.02 if rows_a_tick > 0.5 else False
    return bool(in_decimals and straight and uneven_share and rows_a_tick < _MOST_ROWS_A_TICK)


def _mean_step(steps: Samples, advances: Samples, chosen: NDArray[np.bool_]) -> float:
    return float(steps[chosen].sum() / max(1.0, advances[chosen].sum()))
