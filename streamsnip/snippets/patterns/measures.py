"""What is measured at each position besides its shape, and how typical the newest position is."""

import numpy as np

from streamsnip.jit.compiling import kernel
from streamsnip.snippets.inputs.series import Series


def levels_and_ranges(series: Series) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the peak-to-peak value at each scored position."""
    levels, ranges = np.empty((2, len(series.values)))
    _slide(series.values, series.highs, series.lows, series.geometry.length, levels, ranges)
    (first, stop), *others = series.spans
    scored = series.positions if others else slice(first, stop - series.geometry.length + 1)
    return levels[scored], ranges[scored]


def at_share(values: np.ndarray, share: float) -> float:
    """A quantile that is one of the values: of two in the middle, the lower."""
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])


def share_as_far_out(values: np.ndarray, rounding: float) -> float:
    """The share of `values` that are at least as far from their median as the last one is."""
    middle = len(values) // 2
    parted = np.partition(values, middle)  # np.median is several times slower, as it also looks for NaN
    median = parted[middle] if len(values) % 2 else (parted[:middle].max() + parted[middle]) / 2
    reach = abs(values[-1] - median) - rounding
    if reach <= 0:
        return 1.0
    return (np.count_nonzero(values >= median + reach) + np.count_nonzero(values <= median - reach)) / len(values)


@kernel
def _slide(
    values: np.ndarray, highs: np.ndarray, lows: np.ndarray, length: int, levels: np.ndarray, ranges: np.ndarray
) -> None:
    # A position is the end of one segment and the start of the next. Nothing is subtracted, so no artefact lingers.
    tail_lows = np.empty(length)
    for start in range(0, len(values) - length + 1, length):
        total, high, low = 0.0, -np.inf, np.inf
        for at in range(start + length - 1, start - 1, -1):
            total, high, low = total + values[at], max(high, highs[at]), min(low, lows[at])
            levels[at], ranges[at], tail_lows[at - start] = total, high, low
        total, high, low = 0.0, -np.inf, np.inf
        for at in range(start, min(start + length, len(values) - length + 1)):
            if at > start:
                last = at + length - 1
                total, high, low = total + values[last], max(high, highs[last]), min(low, lows[last])
            ranges[at] = max(high, ranges[at]) - min(low, tail_lows[at - start])
            levels[at] = (total + levels[at]) / length if ranges[at] else values[at]


@kernel
def cover(profiles: np.ndarray, nearest: np.ndarray, totals: np.ndarray) -> None:
    """Fill in the `nearest` profile at each position. Add up each one's positions and distances."""
    owner, count, distances = 0, 0.0, 0.0
    for position in range(len(nearest) + 1):
        best, least = -1, profiles.dtype.type(np.inf)
        for snippet in range(len(profiles) if position < len(nearest) else 0):
            if profiles[snippet, position] < least:
                best, least = snippet, profiles[snippet, position]
        if best != owner:  # sums stay in registers for as long as one snippet is the nearest
            totals[owner, 0] += count
            totals[owner, 1] += distances
            owner, count, distances = best, 0.0, 0.0
        if best >= 0:
            nearest[position] = best
            count, distances = count + 1, distances + float(least)
