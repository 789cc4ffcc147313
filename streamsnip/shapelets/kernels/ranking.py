"""From estimates to the exact order of the subjects, and the places in it where a threshold fits.

A key holds an estimate, its subject and its class, so that one plain sort of integers carries all three. Neighbours
whose estimates are too close to trust are then measured exactly. The outcome is that of sorting exact distances.
"""

import math

import numpy as np

from streamsnip.jit.compiling import kernel, step
from streamsnip.shapelets.cohorts.inputs import Bytes, Floats, Integers, Mask
from streamsnip.shapelets.cohorts.packing import PackedSeries
from streamsnip.shapelets.kernels.distance import Windows, to_series
from streamsnip.shapelets.kernels.estimates import Singles

TIE, CUT, DOUBT = 0, 1, 2  # What lies between two neighbours.

_SINGLE = 2.0**-24
_DOUBLE = 2.0**-53
_UNDERFLOW = 2.0**-60  # The square of a difference below this may lose digits in float32.


def tags_of(members: Integers, ones: Mask) -> Integers:
    """The lower halves of the keys."""
    return members << 1 | ones[members]


@step
def subject_of(key: int) -> int:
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
def value_noise(samples: PackedSeries, position: int, length: int) -> float:
    """How far the rounding of the given values may have moved a window."""
    norm = _norm(samples.values, position, length, 0.0)
    return samples.relative_noise * norm + samples.absolute_noise * math.sqrt(length)


@step
def _judge_gaps(keys: Integers, fixed: np.float32, share: np.float32, exact_below: np.float32, gaps: Bytes) -> bool:
    """The roots of two estimates can be trusted to differ if they do by more than `fixed + share * root`."""
    doubts = False
    for rank in range(len(gaps)):
        near, far = _estimate_of(keys[rank]), _estimate_of(keys[rank + 1])
        root = np.sqrt(far)
        # Arithmetic in place of branches, so that the loop is vectorised.
        doubt = (near >= exact_below) & (far - near <= (root + root) * (fixed + share * root))
        gaps[rank] = doubt * DOUBT + ((far > near) & (not doubt)) * CUT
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
def resolve_doubts(
    samples: PackedSeries,
    windows: Windows,
    position: int,
    fixed: float,
    share: float,
    floor: float,
    keys: Integers,
    gaps: Bytes,
    roots: Floats,
) -> None:
    """Exact distances are tied if their roots differ by at most `fixed + share * root`, or they by `floor`."""
    first = 0
    while first < len(gaps):
        last = first
        while last < len(gaps) and gaps[last] == DOUBT:
            last += 1
        if last > first:
            for rank in range(first, last + 1):
                subject = subject_of(keys[rank])
                roots[rank] = math.sqrt(to_series(windows, position, samples.starts[subject], samples.stops[subject]))
            _shell_sort(roots, keys, first, last + 1)
            for rank in range(first, last):
                near, far = roots[rank], roots[rank + 1]
                gaps[rank] = CUT if far - near > max(fixed + share * far, floor / (far + near)) else TIE
        first = last + 1


@kernel
def settle(
    samples: PackedSeries, windows: Windows, positions: Integers, keys: Integers, gaps: Bytes, roots: Floats
) -> None:
    """Put each row of sorted `keys` into exact order, and mark each of its `gaps` CUT or TIE. `roots` is scratch.

    The bounds are on the root of a distance. Rounding the values moves it by at most their relative error times the
    two windows' norms, and the second norm is at most the first plus that root. Summing adds half an error a term.
    """
    length = windows.length
    tie_share = samples.relative_noise + (length + 4) * _DOUBLE
    share = np.float32((1.05 * length + 8) * _SINGLE + tie_share)
    for row in range(len(positions)):
        position = positions[row]
        tie = value_noise(samples, position, length)
        rounding = 4.1 * _SINGLE * _norm(samples.values, position, length, samples.centre)
        fixed = np.float32(rounding + 1.1 * tie + _UNDERFLOW * math.sqrt(length))
        if _judge_gaps(keys[row], fixed, share, np.float32(samples.exact_below), gaps[row]):
            resolve_doubts(samples, windows, position, tie, tie_share, 0.0, keys[row], gaps[row], roots)
