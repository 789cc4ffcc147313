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
REACH = 6  # at the start of a run, the greatest sum of squares of a sub-window, about the first one's mean
TERMS = 7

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
    size, scales = geometry.sub_length, terms[SCALE]
    for first in range(0, count, geometry.length):
        stop = min(first + geometry.length, count)
        _mark_unusable(samples[first : stop + size - 1], size, scales[first:stop])
        index = first
        while index < stop:
            terms[RISE, index] = terms[BEND, index] = terms[RUN, index] = terms[CENTRE, index] = terms[REACH, index] = (
                0.0
            )
            terms[LEVEL, index] = samples[index + size - 1]
            index += _describe_run(samples, index, stop, size, precision, terms) if scales[index] > 0 else 1
        own = scales[first:stop]
        for at in range(len(own)):  # a loop of its own, so that the roots are vectorised
            own[at] = 0.0 if own[at] == 0 else 1 / math.sqrt(own[at])


@step
def _mark_unusable(samples: np.ndarray, size: int, marks: np.ndarray) -> None:
    """For each sub-window: NaN if it has a missing sample, 0 if it is flat, and else 1."""
    missing = 0
    for at in range(len(samples)):
        missing += math.isnan(samples[at])
    for at in range(len(marks)):
        marks[at] = 1.0
    if missing or may_be_level(samples, size):
        equal = present = 0
        for at in range(len(samples)):
            equal = equal + 1 if present and samples[at] == samples[at - 1] else 1
            present = 0 if math.isnan(samples[at]) else present + 1
            if at >= size - 1:
                marks[at - size + 1] = math.nan if present < size else 1.0 * (equal < size)


@step
def may_be_level(samples: np.ndarray, count: int) -> bool:
    """True at least where `count` samples in a row are equal, since those hold a whole block of half as many."""
    block = (count + 1) // 2
    for first in range(0, len(samples) - block + 1, block):
        at = first + 1
        while at < first + block and samples[at] == samples[first]:
            at += 1
        if at == first + block:
            return True
    return False


@step
def _describe_run(samples: np.ndarray, run: int, stop: int, size: int, precision: Precision, terms: np.ndarray) -> int:
    """Returns how many sub-windows it has dealt with. For now SCALE gets their sums of squared deviations."""
    old, new, spreads = samples[run:], samples[run + size :], terms[SCALE, run + 1 : stop]
    rises, bends, levels = terms[RISE, run + 1 :], terms[BEND, run + 1 :], terms[LEVEL, run + 1 :]
    runs, (centre, spread) = terms[RUN, run + 1 :], _centre_and_spread(old[:size])
    if spread < precision.least_spread:  # too small to work with, so flat; and no run holds a flat one
        terms[SCALE, run] = 0.0
        return 1
    base, share, mean, peak, reach, count = old[0], 1 / size, 0.0, spread, spread, 1
    terms[SCALE, run], terms[CENTRE, run], terms[LEVEL, run] = spread, centre, base + centre
    for at in range(len(spreads)):
        entering, leaving = new[at] - base - centre, old[at] - base - centre
        rise, bend = (entering - leaving) / 2, leaving - mean
        mean += (entering - leaving) * share
        bend += entering - mean
        spread += 2 * rise * bend
        peak = max(peak, spread)
        if not spreads[at] > 0 or spread * precision.greatest_fall < peak or spread < precision.least_spread:
            break
        rises[at], bends[at], spreads[at], levels[at], runs[at] = rise, bend, spread, base + (centre + mean), 0.0
        reach, count = max(reach, spread + size * mean * mean), count + 1
    terms[RUN, run], terms[REACH, run] = count, reach
    return count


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
def sliding_dots(
    centred: np.ndarray, template: np.ndarray, size: int, count: int, extra: float, out: np.ndarray
) -> None:
    """`extra` plus the dot product of a template of `size` samples with each of the first `count` sub-windows.

    An unaligned load is the costly part, so each feeds four sums, whose taps lie a vector apart in the padded template.
    """
    for first in range(0, count, DOTS_AT_ONCE):
        start = splat_like(extra, out)
        low = high = (start, start, start, start)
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
