"""One thing to time at two sizes, and the inputs that several of them share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.figures import DATA, Figure
from benchmarks.signals import icu_ecg

RATE = 125
LINEAR, SQUARE = 15, 150  # How many times as long ten times the input may take, with room for noise.
_NOISE = 0.05  # seconds


@dataclass(frozen=True)
class Job:
    name: str
    work: Callable[[], object]
    growth: int = LINEAR
    most: float | None = None
    """The target in seconds, on the usual input."""
    repeatable: bool = True

    def seconds(self, clock: Callable[[], float]) -> float:
        """The least of up to three runs, for as long as they are short."""
        times, began = [], time.monotonic()
        while not times or (self.repeatable and len(times) < 3 and time.monotonic() - began < 1):
            started = clock()
            self.work()
            times.append(clock() - started)
        return min(times)

    def figure(self, unit: str, usual: float, tenfold: float) -> Figure:
        target = f"at most {self.growth}×" + (f"; the first under {self.most:g} s" if self.most else "")
        met = tenfold <= self.growth * usual + _NOISE and usual < (self.most or np.inf)
        return Figure(self.name, f"{usual:.3f} and {tenfold:.3f} {unit} ({tenfold / usual:.1f}×)", target, met)


@cache
def ecg(scale: int, second_record: bool = False) -> np.ndarray:
    """Six minutes of ICU ECG; ten times that is an hour."""
    return icu_ecg(scale / 10, second_record).round(4)


def cohort(scale: int) -> tuple[np.ndarray, np.ndarray]:
    """The series and labels of the S3M authors' `synthetic.csv`, which has 100 of 50 points, and noisy copies."""
    rows = np.tile(np.loadtxt(DATA / "archives" / "synthetic.csv", delimiter=","), (scale, 1))
    rows[100:, 1:] += np.random.default_rng(0).normal(0, 0.1, rows[100:, 1:].shape)
    return rows[:, 1:], rows[:, 0].astype(int)
