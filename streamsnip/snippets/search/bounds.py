"""Lower bounds on profiles, by which the exhaustive search passes over the candidates that cannot win."""

from typing import Any

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.block_kernel import bounds_at, sums_for
from streamsnip.snippets.kernels.cells import distance_type
from streamsnip.snippets.patterns.rule import resolution_of
from streamsnip.snippets.search.profiles import Profiles

_FINEST_STEP = 2e-15  # with less, float32 could take a sub-window for flat


class Bounds(Profiles):
    """Unlike a profile's, their values may depend on how the window grew. No pick does."""

    def _types_for(self, series: Series) -> tuple[Any, Any]:
        channels = [each.values for each in series.channels]
        coarse = all(resolution_of(values) > _FINEST_STEP for values in channels)
        return distance_type(series.geometry), sums_for(channels, series.geometry) if coarse else np.float64

    def _rows(self, candidates: list[int], positions: np.ndarray) -> np.ndarray:
        return self._series.mean_of_channels(
            lambda each: bounds_at(each.segments[candidates], each.values, positions, each.geometry, self._types[1])
        )
