"""The family-wise error of shapelet mining on cohorts with a confounder, and the power that is left. It times nothing.

Each cohort is drawn 40 times, or 100 with --full.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.figures import DATA, Figure, chosen_size, report
from streamsnip import InputError, mine_shapelets
from streamsnip_connectors.archives import Layout, read_archive

ALPHA = 0.05
SHAPE = np.array([0.0, 2, 4, 2, -2])
LABELS = np.repeat([1, 0], 150)
CARRIERS = 0.3  # Of class 1's subjects: few enough that the shape is not always found, so a loss of power shows.

Random = np.random.Generator


@dataclass(frozen=True)
class Study:
    """Noise. `remedy` is what the user must say for the confounder to be held fixed; lengths need nothing."""

    series: list[np.ndarray]
    labels: np.ndarray
    remedy: dict[str, Any] = field(default_factory=dict)
    carriers: float = CARRIERS

    def planted(self, random: Random) -> list[np.ndarray]:
        """The series, with the shape in those of some of class 1's subjects. With channels, in the first only."""
        subjects = np.asarray(self.remedy.get("names", np.arange(len(self.series))))
        channels = np.asarray(self.remedy.get("channels", np.zeros(len(self.series))))
        carries = (random.random(len(subjects)) < self.carriers)[subjects] & (self.labels == 1) & (channels == 0)
        series = [values.copy() for values in self.series]
        for row in np.flatnonzero(carries):
            start = random.integers(len(series[row]) - len(SHAPE) + 1)
            series[row][start : start + len(SHAPE)] += SHAPE
        return series


def noise(random: Random, sizes: Any) -> list[np.ndarray]:
    return [random.normal(size=size) for size in sizes]


def independent(random: Random) -> Study:
    return Study(noise(random, [30] * 300), LABELS)


def lengths(random: Random) -> Study:
    return Study(noise(random, np.maximum(5, random.normal(30 + 15 * LABELS, 10).round().astype(int))), LABELS)


def skewed_lengths(random: Random) -> Study:
    labels = np.repeat([1, 0], [200, 800])
    return Study(noise(random, 5 + random.lognormal(1.8 + labels, 0.8).astype(int)), labels)


def missing_values(random: Random) -> Study:
    series, shares = random.normal(size=(300, 40)), random.uniform(0, 0.15 + 0.3 * (1 - LABELS))
    series[:, :-1][random.random((300, 39)) < shares[:, None]] = np.nan
    return Study(list(series), LABELS)


def repeated_patients(random: Random) -> Study:
    patients = np.repeat(np.arange(24), 5)
    series = random.normal(size=(120, 20)) + random.normal(0, 1.5, 24)[patients, None]
    return Study(list(series), (patients < 12).astype(int), {"names": patients}, carriers=1.0)


def sites(random: Random) -> Study:
    site = random.random(300) < 0.2 + 0.6 * LABELS
    return Study(list(random.normal(size=(300, 30)) + site[:, None]), LABELS, {"strata": site})


def four_channels(random: Random) -> Study:
    remedy = {"names": np.tile(np.arange(300), 4), "channels": np.repeat(np.arange(4), 300)}
    return Study(noise(random, [15] * 1200), np.tile(LABELS, 4), remedy)


def baselines(random: Random) -> Study:
    return Study(list(random.normal(size=(300, 30)) + random.normal(80, 15, (300, 1))), LABELS)


def finds(series: Any, labels: Any, **options: Any) -> tuple[bool, bool]:
    """Whether anything is significant, and whether anything passes the first test."""
    result = mine_shapelets(series, labels, len(SHAPE), ALPHA, **options)
    return bool(result.shapelets), bool(result.shapelets or result.confounded)


def error_figure(name: str, false: int, unmended: int | None, runs: int) -> Figure:
    """A method whose error is exactly α would miss a bare `≤ α` half the time, so chance is allowed for."""
    most = int(stats.binom.ppf(0.99, runs, ALPHA))
    without = "" if unmended is None else f"; {unmended} if nothing is held fixed"
    return Figure(f"{name}: runs with a false shapelet", f"{false} of {runs}{without}", f"α: ≤ {most}", false <= most)


def scenario(name: str, make: Callable[[Random], Study], runs: int, **options: Any) -> Iterator[Figure]:
    false = unmended = found = 0
    for seed in range(runs):
        random = np.random.default_rng(seed)
        study = make(random)
        significant, first_test = finds(study.series, study.labels, **study.remedy, **options)
        false += significant
        unmended += finds(study.series, study.labels)[1] if make is repeated_patients else first_test
        found += finds(study.planted(random), study.labels, **study.remedy, **options)[0]
    yield error_figure(name, false, None if make in (independent, four_channels, baselines) else unmended, runs)
    yield Figure(f"{name}: runs that find a planted shape", f"{found} of {runs}")


def charted(random: Random, planted: bool, path: Path) -> Path:
    """A day of one physiology, which class 1 has charted every 30 minutes and class 0 every hour."""
    labels, tables = np.repeat([1, 0], 60), []
    for stay, label in enumerate(labels):
        values = random.normal(0, 0.6, 47).cumsum() + random.normal(0, 0.3, 47)
        if planted and label:
            start = 2 * random.integers(19)
            values[start : start + 10] += np.repeat(SHAPE, 2) * 2
        kept = np.arange(0, 47, 1 if label else 2)
        tables.append(pd.DataFrame({"id": stay, "minutes": 30 * kept, "value": values[kept].round(1), "label": label}))
    pd.concat(tables).to_csv(path, index=False)
    return path


def charting_steps(runs: int) -> Iterator[Figure]:
    stopped = false = unmended = found = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(runs):
            random, path = np.random.default_rng(seed), Path(folder, "chart.csv")
            try:
                read_archive(charted(random, False, path))
            except InputError as error:
                stopped += "--step 1h" in str(error)
            resampled, untimed = read_archive(path, Layout(step="1h")), read_archive(path, Layout(exclude=("minutes",)))
            false += finds(resampled.series, resampled.labels)[0]
            unmended += finds(untimed.series, untimed.labels)[1]
            resampled = read_archive(charted(random, True, path), Layout(step="1h"))
            found += finds(resampled.series, resampled.labels)[0]
    name = "Classes charted at different steps"
    yield Figure(f"{name}: runs that stop and ask for a step", f"{stopped} of {runs}", "all", stopped == runs)
    yield error_figure(f"{name}, resampled", false, unmended, runs)
    yield Figure(f"{name}, resampled: runs that find a planted shape", f"{found} of {runs}")


def icu_lengths(runs: int) -> Iterator[Figure]:
    """Real heart rates, with made-up labels that depend on a stay's length alone."""
    if not (path := DATA / "archives" / "HR_mortality.csv").exists():
        return
    stays, false, unmended = read_archive(path).series, 0, 0
    for seed in range(runs):
        random = np.random.default_rng(seed)
        series = [stays[row][: random.integers(5, 41)] for row in random.choice(len(stays), 600, replace=False)]
        labels = random.random(600) < np.array(list(map(len, series))) / 45
        significant, first_test = finds(series, labels)
        false, unmended = false + significant, unmended + first_test
    yield error_figure("ICU heart rates, labelled by their length", false, unmended, runs)


def figures(runs: int) -> Iterator[Figure]:
    yield from scenario("Equally long, independent series", independent, runs)
    yield from scenario("Mean lengths 30 and 45", lengths, runs)
    yield from scenario("Mean lengths 30 and 45, centred", lengths, runs, distance="centred")
    yield from scenario(
        "Mean lengths 30 and 45, Westfall–Young", lengths, runs, correction="westfall-young", permutations=199
    )
    yield from scenario("1,000 series of skewed lengths", skewed_lengths, runs)
    yield from icu_lengths(runs)
    yield from scenario("More missing values in one class", missing_values, runs)
    yield from scenario("24 patients with five series each", repeated_patients, runs)
    yield from scenario("Two sites that differ in level and in class", sites, runs)
    yield from charting_steps(runs)
    yield from scenario("Four channels", four_channels, runs)
    yield from scenario("Baselines that differ, raw", baselines, runs)
    yield from scenario("Baselines that differ, centred", baselines, runs, distance="centred")


if __name__ == "__main__":
    report(figures(runs=chosen_size(__doc__, quick=2, usual=40, full=100)))
