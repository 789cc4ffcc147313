"""Odds ratios of tables `[a, b, d, c]`, with their 95% intervals."""

import math
from collections.abc import Sequence

_NORMAL_95 = 1.959963984540054


def table_odds(table: Sequence[int]) -> tuple[float, float]:
    """The ratio, and Woolf's variance of its logarithm. Haldane's half is added to each cell if one is 0."""
    a, b, d, c = table if all(table) else (cell + 0.5 for cell in table)
    return a * c / (b * d), 1 / a + 1 / b + 1 / d + 1 / c


def odds_interval(ratio: float, log_variance: float) -> tuple[float, float]:
    factor = math.exp(_NORMAL_95 * math.sqrt(log_variance))
    return ratio / factor, ratio * factor
