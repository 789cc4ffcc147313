"""What the distance kernels need to know of each sub-window of a stretch.

The covariance of two sub-windows follows from that of the two before them (Zimmerman et al., SCAMP, 2019):

    cov[i, t] = cov[i - 1, t - 1] + rise[i] * bend[t] + bend[i] * rise[t]

Rounding errors travel with the recurrence, so it goes only as far as a *run*, and each run starts from plain dot
products. A run ends at a segment boundary, which makes results independent of how the data arrived; at a flat or
missing sub-window; and where the variance falls so far, as after an artefact, that old errors would swamp it.
"""

import math
from typing import NamedTuple

import numpy as np

from streamsnip.jit.compiling import step
from streamsnip.jit.simd import LANES, broadcast, fma, load, splat_like, store
from streamsnip.snippets.settings import Geometry

# The rows of a `terms` array, which has a column for each sub-window.
RISE = 0
BEND = 1
SCALE = 2  # 1 / norm; 0 for a flat sub-window and NaN for one with a missing sample
RUN = 3  # at the start of a run, how many sub-windows it has; else 0
CENTRE = 4  # at the start of a run, the mean of that sub-window less its first sample
LEVEL = 5  # the mean
TERMS = 6

TEMPLATE_MARGIN = 3 * LANES  # zeros on both sides of a template
DOTS_AT_ONCE = 8 * LANES


class Precision(NamedTuple):
    """What the type in which the recurrence runs can bear."""

    greatest_fall: float
    """Of the variance within a run."""
    least_spread: float
    """A sub-window whose sum of squared deviations is less counts as flat."""


PRECISIONS = {np.float64: Precision(1e5, 1e-300), np.float32: Precision(1e3, 1e-30)}


@step
def describe(samples: np.ndarray, count: int, geometry: Geometry, precision: Precision, terms: np.ndarray) -> None:
    """Fill `terms` for the first `count` sub-windows of `samples`, which starts on a segment boundary."""
    size = geometry.sub_length
    equal = present = boundary = 0
    run = -1
    base = centre = mean = spread = peak = 0.0
    for index in range(1 - size, count):
        newest = samples[index + size - 1]
        equal = equal + 1 if present and newest == samples[index + size - 2] else 1
        present = 0 if math.isnan(newest) else present + 1
        if index < 0:
            continue
        if index == boundary:
            run, boundary = -1, boundary + geometry.length
        rise = bend = terms[RUN, index] = terms[CENTRE, index] = 0.0
        if present < size or equal >= size:
            run, spread = -1, math.nan if present < size else 0.0
        else:
            if run >= 0:
                entering, leaving = newest - base - centre, samples[index - 1] - base - centre
                rise, bend = (entering - leaving) / 2, leaving - mean
                mean += (entering - leaving) / size
                bend += entering - mean
                spread += 2 * rise * bend
                peak = max(peak, spread)
            if run < 0 or spread * precision.greatest_fall < peak or spread < precision.least_spread:
                run, base = index, samples[index]
                centre, spread = _centre_and_spread(samples[index : index + size])
                rise, bend, mean, peak = 0.0, 0.0, 0.0, spread
                terms[CENTRE, index] = centre
            if spread < precision.least_spread:  # too small to work with, so flat; and no run holds a flat one
                run, spread = -1, 0.0
            else:
                terms[RUN, run] += 1
        terms[LEVEL, index] = base + (centre + mean) if run >= 0 else newest
        terms[RISE, index], terms[BEND, index], terms[SCALE, index] = rise, bend, spread
    scales = terms[SCALE]
    for index in range(count):  # a loop of its own, so that the roots are vectorised
        scales[index] = 0.0 if scales[index] == 0 else 1 / math.sqrt(scales[index])


@step
def _centre_and_spread(window: np.ndarray) -> tuple[float, float]:
    # Taking off the first sample before the mean keeps full precision under a large offset.
    centre = spread = 0.0
    for index in range(len(window)):
        centre += window[index] - window[0]
    centre /= len(window)
    for index in range(len(window)):
        deviation = window[index] - window[0] - centre
        spread += deviation * deviation
    return centre, spread


@step
def copy_centred(samples: np.ndarray, terms: np.ndarray, run: int, count: int, out: np.ndarray) -> None:
    """The first `count` samples of the run that starts at `run`, less the mean of its first sub-window."""
    source, base, centre = samples[run:], samples[run], terms[CENTRE, run]
    for index in range(count):
        out[index] = source[index] - base - centre


@step
def sliding_dots(centred: np.ndarray, template: np.ndarray, size: int, count: int, out: np.ndarray) -> None:
    """The dot product of a template of `size` samples with each of the first `count` sub-windows of `centred`.

    An unaligned load is the costly part, so each feeds four sums, whose taps lie a vector apart in the padded template.
    """
    for first in range(0, count, DOTS_AT_ONCE):
        zero = splat_like(0, out)
        low = high = (zero, zero, zero, zero)
        for tap in range(size + TEMPLATE_MARGIN):
            low = _add_taps(low, load(centred, first + tap), template, tap)
            high = _add_taps(high, load(centred, first + 4 * LANES + tap), template, tap)
        store_four(out, first, low)
        store_four(out, first + 4 * LANES, high)


@step
def _add_taps(sums: tuple, samples: object, template: np.ndarray, tap: int) -> tuple:
    return (
        fma(samples, broadcast(template, tap + 3 * LANES), sums[0]),
        fma(samples, broadcast(template, tap + 2 * LANES), sums[1]),
        fma(samples, broadcast(template, tap + LANES), sums[2]),
        fma(samples, broadcast(template, tap), sums[3]),
    )


@step
def store_four(out: np.ndarray, first: int, sums: tuple) -> None:
    for part in range(4):
        store(out, first + part * LANES, sums[part])
