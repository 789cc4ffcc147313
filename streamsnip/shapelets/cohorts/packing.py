"""All series in one array, in units in which equal distances come out equal."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Floats

GAP = 16  # At least the widest vector, so that none reaches from one series into the next.

_MOST_DECIMALS = 9
_ROUNDING = 2.0**-50  # A few roundings of a value, as a share of it.
_EARLIER_ROUNDING = 2.0**-42  # What rounding before centring or scaling may have left, as a share of the spread.
_TOP_EXPONENT = 50  # Sums of squares of values below 2**50 fit a float32.


class PackedSeries(NamedTuple):
    """Infinity stands between the series and for missing values, so that a window with either is never the nearest."""

    values: Floats
    """The given values times `unit`."""
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    unit: float
    centre: float
    """A middling value. Subtracting it leaves more digits for float32."""
    exact_below: float
    """Distances below this are exact even in float32. 0 unless the data is recorded to a few decimals."""
    relative_noise: float
    absolute_noise: float
    """How far rounding may have moved a value: this, plus `relative_noise` times the value."""


def pack(series: list[Floats]) -> PackedSeries:
    sizes = np.array([len(values) for values in series], np.int64)
    stops = np.cumsum(sizes + GAP) - GAP
    gap = np.full(GAP, np.inf)
    values = np.concatenate([part for one in series for part in (one, gap)])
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
    return PackedSeries(
        values * scale,
        stops - sizes,
        stops,
        unit=scale * (steps or 1),
        centre=centre * scale,
        exact_below=2**24 * scale**2 if fits_float32 else 0.0,
        relative_noise=0.0 if steps else _ROUNDING,
        absolute_noise=0.0 if steps else noise * scale,
    )


def window_starts(samples: PackedSeries, length: int) -> NDArray[np.int64]:
    """The positions in `samples.values` of all windows with no missing value."""
    holes = np.concatenate(([0], np.cumsum(samples.values == np.inf)))
    return np.flatnonzero(holes[length:] == holes[:-length])


def series_at(samples: PackedSeries, positions: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.searchsorted(samples.starts, positions, side="right") - 1


def content_ranks(samples: PackedSeries) -> NDArray[np.int64]:
    """Each series' place in an order that does not depend on the order of the rows."""
    values = (samples.values + 0.0).astype(">f8")  # Adding 0 turns -0 into 0.
    contents = [values[start:stop].tobytes() for start, stop in zip(samples.starts, samples.stops, strict=True)]
    return np.argsort(sorted(range(len(contents)), key=contents.__getitem__))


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
