"""Samples that are stored without their holes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples

MAX_MISSING_SAMPLES = 100_000_000


@dataclass(frozen=True)
class Runs:
    """Run `i` is the stored rows from `rows[i]` to `rows[i + 1]`, and begins at sample `samples[i]`."""

    rows: NDArray[np.int64]
    samples: NDArray[np.int64]

    @classmethod
    def unbroken(cls, count: int) -> Self:
        return cls(np.array([0, count]), np.array([0]))

    @property
    def length(self) -> int:
        return int(self.samples[-1] + self.rows[-1] - self.rows[-2])

    def read(self, stored: Callable[[int, int], Samples], start: int, stop: int) -> Samples:
        """Samples `start` to `stop`, NaN in the holes. `stored` gives a range of rows."""
        if len(self.samples) == 1:
            return stored(start, stop)
        first, last = np.searchsorted(self.samples, (start, stop - 1), side="right") - 1
        if first == last and start >= self.samples[first] + self.rows[first + 1] - self.rows[first]:
            return np.full(stop - start, np.nan)
        wanted = np.arange(start, stop)
        run = np.searchsorted(self.samples, wanted, side="right") - 1
        rows = self.rows[run] + wanted - self.samples[run]
        present = rows < self.rows[run + 1]
        values = np.full(stop - start, np.nan)
        if present.any():
            values[present] = stored(int(rows[present][0]), int(rows[present][-1]) + 1)
        return values
