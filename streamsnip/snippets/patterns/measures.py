"""What is measured at each position besides its shape, and how typical the newest position is."""

import math
from typing import NamedTuple

import numpy as np

from streamsnip.jit.compiling import lean_kernel
from streamsnip.snippets.inputs.series import Series

_ALL_POSITIONS_UP_TO = 1 << 16
_POSITIONS_IN_A_SEGMENT = 32  # beyond that; their neighbours would say the same


class Measures(NamedTuple):
    """The mean and the peak-to-peak value at some scored positions, the last of which is the newest."""

    places: np.ndarray
    """Indices into the scored positions."""
    levels: np.ndarray
    ranges: np.ndarray


def measures_of(series: Series) -> Measures:
    length, newest = series.geometry.length, slice(series.positions[-1], series.positions[-1] + series.geometry.length)
    stride = max(1, length // _POSITIONS_IN_A_SEGMENT) if len(series.positions) > _ALL_POSITIONS_UP_TO else 1

    def measured(part: slice, stride: int) -> np.ndarray:
        values, pieces = series.values[part], -(-length // stride)
        out = np.empty((2, len(values) // length, pieces))
        _slide(values, series.highs[part], series.lows[part], length, stride, np.empty((2, 3, pieces)), out)
        return out.reshape(2, -1)

    chosen, positions = series.positions_at(stride)
    kept = positions < series.positions[-1]
    both = np.hstack([measured(slice(None), stride).take(chosen[kept], axis=1), measured(newest, length)])
    return Measures(series.places_of(np.append(positions[kept], series.positions[-1])), *both)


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


@lean_kernel
def _slide(
    values: np.ndarray, highs: np.ndarray, lows: np.ndarray, length: int, stride: int, room: np.ndarray, out: np.ndarray
) -> None:
    # A position is the end of one segment and the start of the next. Nothing is subtracted, so no artefact lingers.
    pieces, tails, own = out.shape[2], room[0], room[1]
    for segment in range(out.shape[1] + 1):
        start, stop = segment * length, min((segment + 1) * length, len(values))
        head, head_high, head_low = 0.0, -math.inf, math.inf
        for piece in range(pieces):
            if segment:
                extent = max(head_high, tails[1, piece]) - min(head_low, tails[2, piece])
                level = (head + tails[0, piece]) / length if extent else values[start - length + piece * stride]
                out[0, segment - 1, piece], out[1, segment - 1, piece] = level, extent
            total, high, low = 0.0, -math.inf, math.inf
            for index in range(start + piece * stride, min(start + (piece + 1) * stride, stop)):
                at = np.uint64(index)
                total, high, low = total + values[at], max(high, highs[at]), min(low, lows[at])
            own[0, piece], own[1, piece], own[2, piece] = total, high, low
            head, head_high, head_low = head + total, max(head_high, high), min(head_low, low)
        total, high, low = 0.0, -math.inf, math.inf
        for piece in range(pieces - 1, -1, -1):
            total, high, low = total + own[0, piece], max(high, own[1, piece]), min(low, own[2, piece])
            tails[0, piece], tails[1, piece], tails[2, piece] = total, high, low
