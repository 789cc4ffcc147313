"""*Sketches*: profiles at a sample of the positions, in ticks, and from float32 sums where that is safe."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.block_kernel import block_size, sketches_at, sums_for
from streamsnip.snippets.search.packing import in_ticks, tick_type
from streamsnip.snippets.search.profiles import Known, Profiles
from streamsnip.snippets.search.saved_work import Work
from streamsnip.snippets.settings import Geometry

_SHORT_POINTS = 32  # in each segment that is too short for blocks


def sketch_stride(geometry: Geometry) -> int:
    return block_size(geometry) or max(1, geometry.length // _SHORT_POINTS)


class Sketches(Profiles):
    def work(self, candidate: int) -> Work:
        first, last = self.positions[[0, -1]] + self._first_segment * self._series.geometry.length
        return Work(self._kind, np.array([candidate + self._first_segment]), first, last, self.of(candidate)[None])

    def adopt(self, works: Iterable[Work]) -> None:
        settled = int(self._positions_before[int(self._series.starts_in_gap)])
        places = self.positions[settled:] + self._first_segment * self._series.geometry.length
        for work in works:
            if work.kind == self._kind and (found := work.at(places)):
                self._known[int(work.rows[0])] = Known(settled + found[0].start, found[1][0])

    @property
    def _kind(self) -> str:
        return f"sketch of {np.dtype(self._types[1])}"

    def _types_for(self, series: Series) -> tuple[Any, Any]:
        return tick_type(series.geometry), sums_for([each.values for each in series.channels], series.geometry)

    def _rows(self, candidates: list[int], positions: np.ndarray) -> np.ndarray:
        geometry = self._series.geometry
        if not block_size(geometry):
            return in_ticks(super()._rows(candidates, positions), geometry)
        rows = self._series.mean_of_channels(
            lambda each: sketches_at(each.segments[candidates], each.values, positions, geometry, self._types[1])
        )
        return in_ticks(rows, geometry)
