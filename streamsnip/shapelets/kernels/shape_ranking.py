"""From the scores of centred or z-normalised windows to the exact order of the series, as `ranking` does for raw ones.

These estimates are far finer, so a key keeps all the digits that its tag leaves room for, and most ties need no second
look. Distances that agree to about ten digits are tied.
"""

import math

import numpy as np

from streamsnip.jit.compiling import kernel
from streamsnip.shapelets.cohorts.inputs import Bytes, Floats, Integers
from streamsnip.shapelets.cohorts.packing import PackedSeries
from streamsnip.shapelets.kernels.distance import Windows
from streamsnip.shapelets.kernels.ranking import CUT, DOUBT, resolve_doubts, value_noise
from streamsnip.shapelets.kernels.shape_estimates import ShapeLanes

_TIED = 2.0**-36  # As a share of the distance, and of the candidate's own sum of squares.


@kernel
def make_shape_keys(
    lanes: ShapeLanes, positions: Integers, length: int, scores: Floats, tags: Integers, tag_mask: int, keys: Integers
) -> None:
    for row in range(len(keys)):
        weight = lanes.own.weights[positions[row]]
        if not lanes.normalised:
            base, slope = -2 * weight / length, 2 / length
        else:
            base, slope = 2.0 * length, 2 * length * weight
        is_flat = math.isnan(weight)  # A flat window is all zeros: 0 from another, and `length` from any other.
        for column in range(len(tags)):
            distance = min(base - slope * scores[row, column], length + lanes.to_flat[column])
            distance = min(lanes.to_flat[column], length) if is_flat else distance
            keys[row, column] = np.float64(distance if distance > 0 else 0.0).view(np.int64) & ~tag_mask | tags[column]


@kernel
def settle_shapes(
    samples: PackedSeries,
    windows: Windows,
    lanes: ShapeLanes,
    positions: Integers,
    tag_mask: int,
    keys: Integers,
    gaps: Bytes,
    roots: Floats,
) -> None:
    """Put each row of sorted `keys` into exact order, leaving only their tags, and mark each gap CUT or TIE."""
    length, share = windows.length, _TIED + 4.0 * tag_mask * 2.0**-52
    for row in range(len(positions)):
        position, ranked, between = positions[row], keys[row], gaps[row]
        floor = _TIED * (length if lanes.normalised else -2 * lanes.own.weights[position] / length)
        noise = value_noise(samples, position, length) * windows.scales[position]
        error = lanes.errors[position]
        close = DOUBT if error else 0
        doubts = False
        for rank in range(len(between)):
            near = np.int64(ranked[rank] & ~tag_mask).view(np.float64)
            far = np.int64(ranked[rank + 1] & ~tag_mask).view(np.float64)
            apart = far - near > 2 * error + floor + 2 * (share * far + noise * math.sqrt(far + error))
            between[rank] = CUT if apart else close
            doubts |= not apart
        for rank in range(len(ranked)):
            ranked[rank] &= tag_mask
        if doubts and error:
            resolve_doubts(samples, windows, position, noise, share, floor, ranked, between, roots)
