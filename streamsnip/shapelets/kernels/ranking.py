"""From estimates to the exact order of the series, and the places in it where a threshold fits.

A key holds an estimate, its series and its class, so that one plain sort of integers carries all three. Neighbours
whose estimates are too close to trust are then measured exactly. The outcome is that of sorting exact distances.
"""

import math

import numpy as np
from numpy.typing import NDArray

from streamsnip.jit.compiling import kernel, step
from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.cohorts.packing import PackedSeries
from streamsnip.shapelets.kernels.distance import Integers, to_series
from streamsnip.shapelets.kernels.estimates import Singles

Bytes = NDArray[np.uint8]

TIE, CUT, _DOUBT = 0, 1, 2  # What lies between two neighbours.

_SINGLE = 2.0**-24
_DOUBLE = 2.0**-53
_UNDERFLOW = 2.0**-60  # The square of a difference below this may lose digits in float32.


def tags_of(members: Integers, classes: Bytes) -> Integers:
    """The lower halves of the keys."""
    return members << 1 | classes[members]


@step
def series_of(key: int) -> int:
    return (key & 0xFFFFFFFF) >> 1


@step
def class_of(key: int) -> int:
    return key & 1


@step
def _estimate_of(key: int) -> np.float32:
    return np.int32(key >> 32).view(np.float32)


@kernel
def make_keys(estimates: Singles, tags: Integers, keys: Integers) -> None:
    for row in range(len(keys)):
        for column in range(len(tags)):
            keys[row, column] = np.int64(np.float32(estimates[row, column]).view(np.int32)) << 32 | tags[column]


@step
def _norm(values: Floats, position: int, length: int, centre: float) -> float:
    total = 0.0
    for offset in range(length):
        total += (values[position + offset] - centre) ** 2
    return math.sqrt(total)


@step
def _judge_gaps(keys: Integers, fixed: np.float32, share: np.float32, exact_below: np.float32, gaps: Bytes) -> bool:
    """The roots of two estimates can be trusted to differ if they do by more than `fixed + share * root`."""
    doubts = False
    for rank in range(len(gaps)):
        near, far = _estimate_of(keys[rank]), _estimate_of(keys[rank + 1])
        root = np.sqrt(far)
        # Arithmetic in place of branches, so that the loop is vectorised.
        doubt = (near >= exact_below) & (far - near <= (root + root) * (fixed + share * root))
        gaps[rank] = doubt * _DOUBT + ((far > near) & (not doubt)) * CUT
        doubts |= doubt
    return doubts


@step
def _shell_sort(roots: Floats, keys: Integers, first: int, stop: int) -> None:
    gap = stop - first
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for index in range(first + gap, stop):
            root, key, place = roots[index], keys[index], index
            while place - gap >= first and roots[place - gap] > root:
                roots[place], keys[place] = roots[place - gap], keys[place - gap]
                place -= gap
            roots[place], keys[place] = root, key


@step
def _resolve_doubts(
    samples: PackedSeries,
    position: int,
    length: int,
    fixed: float,
    share: float,
    keys: Integers,
    gaps: Bytes,
    roots: Floats,
) -> None:
    """Roots of exact distances are tied if they differ by at most `fixed + share * root`."""
    first = 0
    while first < len(gaps):
        last = first
        while last < len(gaps) and gaps[last] == _DOUBT:
            last += 1
        if last > first:
            for rank in range(first, last + 1):
                series = series_of(keys[rank])
                distance = to_series(samples.values, position, length, samples.starts[series], samples.stops[series])
                roots[rank] = math.sqrt(distance)
            _shell_sort(roots, keys, first, last + 1)
            for rank in range(first, last):
                gaps[rank] = CUT if roots[rank + 1] - roots[rank] > fixed + share * roots[rank + 1] else TIE
        first = last + 1


@kernel
def settle(samples: PackedSeries, positions: Integers, length: int, keys: Integers, gaps: Bytes, roots: Floats) -> None:
    """Put each row of sorted `keys` into exact order, and mark each of its `gaps` CUT or TIE. `roots` is scratch.

    The bounds are on the root of a distance. Rounding the values moves it by at most their relative error times the
    two windows' norms, and the second norm is at most the first plus that root. Summing adds half an error a term.
    """
    tie_share = samples.relative_noise + (length + 4) * _DOUBLE
    share = np.float32((1.05 * length + 8) * _SINGLE + tie_share)
    for row in range(len(positions)):
        position = positions[row]
        tie = samples.relative_noise * _norm(samples.values, position, length, 0.0)
        tie += samples.absolute_noise * math.sqrt(length)
        rounding = 4.1 * _SINGLE * _norm(samples.values, position, length, samples.centre)
        fixed = np.float32(rounding + 1.1 * tie + _UNDERFLOW * math.sqrt(length))
        if _judge_gaps(keys[row], fixed, share, np.float32(samples.exact_below), gaps[row]):
            _resolve_doubts(samples, position, length, tie, tie_share, keys[row], gaps[row], roots)
