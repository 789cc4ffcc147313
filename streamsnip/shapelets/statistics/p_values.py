"""The p of every 2 × 2 table that a cohort can give, as natural logarithms, so that the smallest still rank."""

import math

import numpy as np

from streamsnip.errors import InputError
from streamsnip.jit.compiling import kernel, step
from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.parameters import Test

MOST_TABLES = 250_000_000

EQUALLY_LIKELY = 1e-9  # Above the rounding of log-factorials.


def check_cohort_size(ones: int, zeros: int) -> None:
    if ones * zeros > MOST_TABLES:
        raise InputError(
            f"classes of {ones:,} and {zeros:,} subjects are too large: their product may be at most {MOST_TABLES:,}. "
            "Mine a sample of the larger class, and apply the result to the rest"
        )


def log_p_table(ones: int, zeros: int, test: Test) -> Floats:
    """Indexed by how many of class 1, and how many of class 0, are within the threshold."""
    check_cohort_size(ones, zeros)
    table = np.zeros((ones + 1, zeros + 1))
    if ones and zeros:
        _fill(table, test == "fisher", log_factorials(ones + zeros), np.empty(ones + 1))
    return table


def fisher_log_p(table: list[int], log_factorials: Floats) -> float:
    """For one table `[a, b, d, c]`."""
    a, b, d, c = table
    by_a = np.empty(a + b + 1)
    _fisher(a + b, d + c, a + d, log_factorials, by_a)
    return min(0.0, float(by_a[a]))


def least_log_p(table: Floats) -> Floats:
    """Tarone's `p_min` for 1, 2, … subjects within the threshold: the lower of the two outermost tables."""
    ones_first = np.concatenate((table[:, 0], table[-1, 1:]))
    zeros_first = np.concatenate((table[0, :], table[1:, -1]))
    return np.minimum(ones_first, zeros_first)[1:-1]


def log_factorials(most: int) -> Floats:
    return np.array([math.lgamma(count + 1) for count in range(most + 1)])


@step
def log_ways(log_factorials: Floats, total: int, chosen: int) -> float:
    return float(log_factorials[total] - (log_factorials[chosen] + log_factorials[total - chosen]))


@kernel
def _fisher(ones: int, zeros: int, within: int, log_factorials: Floats, by_a: Floats) -> None:
    """Two-sided: a table's p sums all that are no more likely. So go inwards from both tails, the less likely first."""
    log_all = log_ways(log_factorials, ones + zeros, within)
    low, high = max(0, within - zeros), min(ones, within)
    last, sum_over_last = -np.inf, 0.0
    while low <= high:
        left = log_ways(log_factorials, ones, low) + log_ways(log_factorials, zeros, within - low)
        right = log_ways(log_factorials, ones, high) + log_ways(log_factorials, zeros, within - high)
        least = min(left, right)
        take_left, take_right = left <= least + EQUALLY_LIKELY, low < high and right <= least + EQUALLY_LIKELY
        sum_over_last = sum_over_last * math.exp(last - least) + take_left + take_right
        last = least
        log_p = least - log_all + math.log(sum_over_last)
        if take_left:
            by_a[low] = log_p
            low += 1
        if take_right:
            by_a[high] = log_p
            high -= 1


@step
def _chi2(ones: int, zeros: int, within: int, a: int) -> float:
    total = ones + zeros
    excess = float(a * total - within * ones)
    half = total * excess * excess / (float(ones * zeros) * float(within * (total - within))) / 2
    if half < 625:
        return math.log(math.erfc(math.sqrt(half)))
    small = 1 / (2 * half)  # Here erfc nears underflow, and its asymptotic series is right to 1e-12.
    series = small * (-1 + small * (3 + small * (-15 + small * 105)))
    return -half - math.log(half * math.pi) / 2 + math.log1p(series)


@kernel
def _fill(table: Floats, fisher: bool, log_factorials: Floats, by_a: Floats) -> None:
    ones, zeros = table.shape[0] - 1, table.shape[1] - 1
    for within in range(1, (ones + zeros) // 2 + 1):
        if fisher:
            _fisher(ones, zeros, within, log_factorials, by_a)
        for a in range(max(0, within - zeros), min(ones, within) + 1):
            log_p = by_a[a] if fisher else _chi2(ones, zeros, within, a)
            # Swapping within and beyond changes no p. Setting both at once keeps them equal to the last bit.
            table[a, within - a] = table[ones - a, zeros - (within - a)] = min(log_p, 0.0)
