"""The exact test and the odds ratio given strata. `cells` has a row `a, b, d, c` for each stratum."""

import math

import numpy as np

from streamsnip.jit.compiling import kernel, step
from streamsnip.shapelets.cohorts.inputs import Floats, Integers
from streamsnip.shapelets.statistics.p_values import EQUALLY_LIKELY, log_ways

LEAST_LOG_P = -640.0  # About 1e-278: the chances are summed as floats.

_NEGLIGIBLE = 1e-12  # Beside the least p that is asked about.


@step
def _trimmed(chances: Floats, floor: float) -> tuple[int, int]:
    first, stop = 0, len(chances)
    while chances[first] < floor and first + 1 < stop:
        first += 1
    while chances[stop - 1] < floor and first + 1 < stop:
        stop -= 1
    return first, stop


@kernel
def stratified_log_p(cells: Integers, log_factorials: Floats, least: float) -> float:
    """Two-sided, as Fisher's is. `-inf` if it is below `least`, which spares working out the far tails.

    If the label does not matter, each stratum's `a` is hypergeometric, and their sum has the convolution of these.
    """
    least = max(least, LEAST_LOG_P)
    floor = math.exp(least) * _NEGLIGIBLE
    room = cells[:, 0].sum() + cells[:, 1].sum() + 1
    buffer, spare = np.empty(room), np.empty(room)
    buffer[0] = 1.0
    chances, observed = buffer[:1], 0  # `observed` counts from the first sum that `chances` holds.
    for stratum in range(len(cells)):
        a, within = cells[stratum, 0], cells[stratum, 0] + cells[stratum, 2]
        ones, zeros = int(cells[stratum, :2].sum()), int(cells[stratum, 2:].sum())
        low, high = max(0, within - zeros), min(ones, within)
        if low == high:
            continue
        summed = spare[: len(chances) + high - low]
        summed[:] = 0.0
        log_all = log_ways(log_factorials, ones + zeros, within)
        for count in range(low, high + 1):
            ways = log_ways(log_factorials, ones, count) + log_ways(log_factorials, zeros, within - count)
            chance = math.exp(ways - log_all)
            if chance >= floor:
                shifted = summed[count - low :]
                for index in range(len(chances)):
                    shifted[index] += chance * chances[index]
        first, stop = _trimmed(summed, floor)
        chances, observed = summed[first:stop], observed + a - low - first
        buffer, spare = spare, buffer
    if not 0 <= observed < len(chances):
        return -np.inf
    log_p = math.log(chances[chances <= chances[observed] * (1 + EQUALLY_LIKELY)].sum())
    return min(log_p, 0.0) if log_p >= least else -np.inf


@kernel
def common_odds(cells: Integers) -> tuple[float, float]:
    """Mantel and Haenszel's odds ratio, and the variance of its logarithm by Robins, Breslow and Greenland.

    Where it would be 0 or infinite, the strata that say anything are pooled, and a half is added to each cell.
    """
    pooled = np.full(4, 0.5)
    agreeing = opposing = first = second = third = 0.0
    for stratum in range(len(cells)):
        a, b, d, c = cells[stratum, 0], cells[stratum, 1], cells[stratum, 2], cells[stratum, 3]
        if a * c or b * d:
            total = a + b + d + c
            agrees, opposes, diagonal = a * c / total, b * d / total, (a + c) / total
            agreeing, opposing = agreeing + agrees, opposing + opposes
            first += diagonal * agrees
            second += diagonal * opposes + (1 - diagonal) * agrees
            third += (1 - diagonal) * opposes
            for cell in range(4):
                pooled[cell] += cells[stratum, cell]
    if not (agreeing and opposing):
        return pooled[0] * pooled[3] / (pooled[1] * pooled[2]), (1 / pooled).sum()
    return agreeing / opposing, (first / agreeing**2 + second / (agreeing * opposing) + third / opposing**2) / 2
