"""Each candidate's subjects in the exact order of their distances, by whichever kernels the distance needs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from streamsnip.jit.simd import LANES, aligned
from streamsnip.shapelets.cohorts.inputs import Bytes, Integers, Mask
from streamsnip.shapelets.cohorts.packing import PackedSeries
from streamsnip.shapelets.kernels.distance import windows_of
from streamsnip.shapelets.kernels.estimates import estimate, lay_out, suffix_room
from streamsnip.shapelets.kernels.ranking import make_keys, settle, tags_of
from streamsnip.shapelets.kernels.shape_estimates import lay_out_shapes, score_shapes
from streamsnip.shapelets.kernels.shape_ranking import make_shape_keys, settle_shapes
from streamsnip.shapelets.parameters import Parameters

FEWEST_ROWS = 64  # Fewer would cut too many tiles short.

_KEYS_AT_ONCE = 2**16  # They stay in the second cache between the steps.


class Orderings:
    """For the candidates of one length, and the `members` that have a window that long. Threads may share it."""

    def __init__(
        self, samples: PackedSeries, ones: Mask, members: Integers, length: int, parameters: Parameters
    ) -> None:
        members = members[np.argsort((samples.stops - samples.starts)[members], kind="stable")]
        self._samples, self._stride, self._raw = samples, parameters.stride, parameters.distance == "raw"
        self._windows = windows_of(samples, length, parameters.distance)
        self._tags = tags_of(members, ones)
        self._lanes: Any = (
            lay_out(samples, members)
            if self._raw
            else lay_out_shapes(samples, self._windows, members, parameters.distance == "z-normalised")
        )

    def of(self, positions: Integers) -> Iterator[tuple[int, Integers, Bytes]]:
        """A few candidates at a time: the first one's index, their keys in order, and what lies between those."""
        lanes, length, members = self._lanes, self._windows.length, len(self._tags)
        rows = min(len(positions), max(FEWEST_ROWS, _KEYS_AT_ONCE // members))
        # An odd number of vectors a row, or else a column would fall into a single set of the cache.
        table = aligned((rows, (len(lanes.sizes) | 1) * LANES), np.float32 if self._raw else np.float64)
        all_keys, gaps = np.empty((rows, members), np.int64), np.empty((rows, members - 1), np.uint8)
        roots, suffixes, tag_mask = np.empty(members), suffix_room(), 2 ** int(self._tags.max()).bit_length() - 1
        for first in range(0, len(positions), rows):
            some = positions[first : first + rows]
            keys = all_keys[: len(some)]
            if self._raw:
                estimate(lanes, some, length, self._stride, table, suffixes)
                make_keys(table, self._tags, keys)
                keys.sort()  # NumPy's is vectorised, and releases the GIL.
                settle(self._samples, self._windows, some, keys, gaps, roots)
            else:
                score_shapes(lanes, some, length, self._stride, table)
                make_shape_keys(lanes, some, length, table, self._tags, tag_mask, keys)
                keys.sort()
                settle_shapes(self._samples, self._windows, lanes, some, tag_mask, keys, gaps, roots)
            yield first, keys, gaps
