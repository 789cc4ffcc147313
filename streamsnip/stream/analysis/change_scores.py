"""How far each of the newest segments departs from those before them, in robust standard deviations.

Each function takes consecutive segments, of which the first `settled` are the reference, and scores the others. The
floors under the deviations keep a very steady signal from making much of a change that nobody would see.
"""

from statistics import median

import numpy as np

from streamsnip.basics.arrays import Samples

_DISTANCE_OFFSET = 0.2  # As a share of the distance between unrelated shapes.
_SHAPE_FLOOR = 0.06
_LIKENESS_SCALE = 0.09
_LEVEL_FLOOR = 0.06  # As a share of the range.
_RANGE_FLOOR = 0.1
_TINY = 1e-300


def shape_scores(distances: Samples, settled: int) -> Samples:
    """`distances` is the segments' table of MPdist over that of unrelated shapes, with infinity on its diagonal.

    A segment scores by being far from the whole reference, or, as when noise turns into a rhythm, by being much
    nearer to the two segments before it than to the reference.
    """
    novelty = np.log(distances[:, :settled].min(axis=1) + _DISTANCE_OFFSET)
    to_neighbours = np.minimum(distances.diagonal(-1)[settled - 1 :], distances.diagonal(-2)[settled - 2 :])
    likeness = novelty[settled:] - np.log(to_neighbours + _DISTANCE_OFFSET)
    return np.maximum(_standardised(novelty, settled, _SHAPE_FLOOR), likeness / _LIKENESS_SCALE)


def level_scores(levels: Samples, ranges: Samples, settled: int) -> Samples:
    rounding = 1e-9 * abs(levels[0])
    return _standardised(levels, settled, _LEVEL_FLOOR * median(ranges[:settled].tolist()) + rounding + _TINY)


def range_scores(ranges: Samples, settled: int) -> Samples:
    return _standardised(np.log(ranges + 1e-3 * median(ranges[:settled].tolist()) + _TINY), settled, _RANGE_FLOOR)


def _standardised(values: Samples, settled: int, floor: float) -> Samples:
    excess = values - median(values[:settled].tolist())
    deviation = max(1.48 * median(np.abs(excess[:settled]).tolist()), floor)
    return np.clip(excess[settled:], -100 * deviation, 100 * deviation) / deviation
