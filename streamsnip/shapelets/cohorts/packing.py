"""All series in one array, in units in which equal distances come out equal."""

import math
from typing import NamedTuple

import numpy as np

from streamsnip.shapelets.cohorts.inputs import Floats, Integers

SPACING = 16  # At least the widest vector, so that none reaches from one series into the next.

_MOST_DECIMALS = 9
_ROUNDING = 2.0**-50  # A few roundings of a value, as a share of it.
_EARLIER_ROUNDING = 2.0**-42  # What rounding before centring or scaling may have left, as a share of the spread.
_TOP_EXPONENT = 50  # Sums of squares of values below 2**50 fit a float32.


class PackedSeries(NamedTuple):
    """Infinity stands between the series and for missing values, so that a window with either is never the nearest."""

    values: Floats
    """The given values times `unit`."""
    starts: Integers
    stops: Integers
    """Of each subject. Its series lie one after another, so the nearest window in that stretch is the subject's."""
    firsts: Integers
    """Where each series starts."""
    runs: Integers
    run_owners: Integers
    """The length of each run with no missing value, and its subject."""
    unit: float
    centre: float
    """A middling value. Subtracting it leaves more digits for float32."""
    grid: float
    """All values are whole multiples of this. 0 unless the data is recorded to a few decimals."""
    exact_below: float
    """Distances below this are exact even in float32."""
    relative_noise: float
    absolute_noise: float
    """How far rounding may have moved a value: this, plus `relative_noise` times the value."""


def pack(series: list[Floats], owners: Integers | None = None) -> PackedSeries:
    """`owners` numbers the series' subjects, rising from 0. Without it, each series is a subject."""
    owners = np.arange(len(series)) if owners is None else owners
    sizes = np.array([len(values) for values in series], np.int64)
    stops = np.cumsum(sizes + SPACING) - SPACING
    spacing = np.full(SPACING, np.inf)
    values = np.concatenate([part for one in series for part in (one, spacing)])
    values[np.isnan(values)] = np.inf
    known = values[values != np.inf]
    known = known if len(known) else np.zeros(1)
    centre = _middle(known)
    noise = _EARLIER_ROUNDING * _middle(np.abs(known - centre))

    steps = _steps_per_one(known, noise)
    if steps:
        values, known, centre = np.rint(values * steps), np.rint(known * steps), float(round(centre * steps))
    scale = 2.0 ** min(500, _TOP_EXPONENT - math.frexp(np.abs(known).max())[1])
    fits_float32 = steps and np.abs(known - centre).max() < 2**24
    starts, holes = (stops - sizes)[np.diff(owners, prepend=-1) != 0], np.flatnonzero(values == np.inf)
    runs = np.diff(holes, prepend=-1) - 1
    return PackedSeries(
        values * scale,
        starts,
        stops[np.diff(owners, append=-1) != 0],
        stops - sizes,
        runs[runs > 0],
        np.searchsorted(starts, holes[runs > 0], side="right") - 1,
        unit=scale * (steps or 1),
        centre=centre * scale,
        grid=scale if steps else 0.0,
        exact_below=2**24 * scale**2 if fits_float32 else 0.0,
        relative_noise=0.0 if steps else _ROUNDING,
        absolute_noise=0.0 if steps else noise * scale,
    )


def window_starts(samples: PackedSeries, length: int) -> Integers:
    """The positions in `samples.values` of all windows with no missing value."""
    holes = np.concatenate(([0], np.cumsum(samples.values == np.inf)))
    return np.flatnonzero(holes[length:] == holes[:-length])


def series_at(samples: PackedSeries, positions: Integers) -> Integers:
    return np.searchsorted(samples.firsts, positions, side="right") - 1


def window_counts(samples: PackedSeries, length: int) -> Integers:
    """How many windows with no missing value each subject has."""
    windows = np.maximum(samples.runs - length + 1, 0)
    return np.bincount(samples.run_owners, windows, len(samples.starts)).astype(np.int64)


def longest_runs(samples: PackedSeries) -> Integers:
    """The longest window with no missing value that each subject has."""
    longest = np.zeros(len(samples.starts), np.int64)
    np.maximum.at(longest, samples.run_owners, samples.runs)
    return longest


def _middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _steps_per_one(known: Floats, noise: float) -> int:
    """10 for data recorded to 0.1, and so on; 0 where no power of ten makes whole numbers of it."""
    largest = np.abs(known).max()
    for steps in (10**decimals for decimals in range(_MOST_DECIMALS + 1)):
        if largest * steps < 2**40 and all(_whole(part * steps, noise * steps) for part in (known[:64], known)):
            return steps
    return 0


def _whole(values: Floats, noise: float) -> bool:
    return bool((np.abs(values - np.rint(values)) <= _ROUNDING * np.abs(values) + noise).all())
