"""Shapelet mining beside a NumPy baseline and, given its binary, the authors' tool (BorgwardtLab/S3M).

S3M_BINARY gives its path. --full adds lengths 8 to 12, which take that tool three minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from benchmarks.figures import DATA, Figure, chosen_size, cpu_seconds, report
from streamsnip import mine_shapelets

ALPHA = 0.01  # The authors' tool has this level and χ² built in, so all three run with them.
BUMP = np.array([0.0, 1, 2, 3, 2, 1, 0, -1, -2, -1])


def cohort(count: int, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Noise, with a bump somewhere in each series of class 1."""
    random = np.random.default_rng(0)
    series, labels = random.normal(size=(count, points)), random.permutation(np.arange(count) % 2)
    for row in np.flatnonzero(labels):
        start = random.integers(points - len(BUMP) + 1)
        series[row, start : start + len(BUMP)] += BUMP
    return series, labels


def numpy_best_p(series: np.ndarray, labels: np.ndarray, lengths: range) -> float:
    """Every distance by matrix products, a sort for each candidate, and χ² at every threshold. No correction."""
    count, ones, within = len(labels), labels.sum(), np.arange(1, len(labels))
    largest = 0.0
    for length in lengths:
        windows = sliding_window_view(series, length, axis=1)
        flat = np.ascontiguousarray(windows.swapaxes(0, 1)).reshape(-1, length)
        norms = (flat**2).sum(axis=1)
        for candidates in windows:
            distances = (-2 * candidates) @ flat.T
            distances += norms  # The candidate's own norm changes no order.
            nearest = distances.reshape(len(candidates), -1, count).min(axis=1)
            a = labels[nearest.argsort(axis=1)].cumsum(axis=1)[:, :-1]
            statistic = count * (a * count - within * ones) ** 2 / (ones * (count - ones) * within * (count - within))
            largest = max(largest, statistic.max())
    return float(special.chdtrc(1, largest))


def run_measured(command: list[str]) -> tuple[float, float, int]:
    """A child's CPU seconds, wall seconds and peak bytes."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak


def run_peer(peer: Path, series: np.ndarray, labels: np.ndarray, lengths: range) -> tuple[float, float]:
    """Its CPU seconds, and its best p."""
    with tempfile.TemporaryDirectory() as folder:
        archive, output = Path(folder, "archive.csv"), Path(folder, "result.json")
        np.savetxt(archive, np.column_stack([labels, series]), delimiter=",")
        flags = ["-q", "-m", lengths[0], "-M", lengths[-1], "-i", archive, "-o", output]
        seconds, _, _ = run_measured([str(peer), *map(str, flags)])
        return seconds, json.loads(output.read_text())["shapelets"][0]["p_val"]


def compared(peer: Path | None, count: int, points: int, lengths: range, target: int | None) -> Iterator[Figure]:
    series, labels = cohort(count, points)
    span = f"length {lengths[0]}" if len(lengths) == 1 else f"lengths {lengths[0]} to {lengths[-1]}"
    name = f"Shapelets, {count} × {points}, {span}"
    result = mine_shapelets(series, labels, lengths, ALPHA, "chi2")
    ours = cpu_seconds(lambda: mine_shapelets(series, labels, lengths, ALPHA, "chi2", threads=1), repeats=5)
    yield Figure(name, f"{ours:.3f} CPU-s, {len(result.shapelets):,} found")
    default = cpu_seconds(lambda: mine_shapelets(series, labels, lengths, threads=1), repeats=5)
    yield Figure(f"{name}, Fisher's test", f"{default:.3f} CPU-s")

    found: list[float] = []
    baseline = cpu_seconds(lambda: found.append(numpy_best_p(series, labels, lengths)))
    same = bool(np.isclose(found[0], result.best_p, rtol=1e-6, atol=0))
    yield Figure(f"{name}, against NumPy", f"{baseline / ours:.0f}× ({baseline:.2f} CPU-s)", "the same best p", same)
    if peer is None:
        yield Figure(f"{name}, against S3M", "not run: set S3M_BINARY")
        return
    theirs, best_p = run_peer(peer, series, labels, lengths)
    measured = f"{theirs / ours:.0f}× ({theirs:.1f} CPU-s)"
    yield Figure(f"{name}, against S3M", measured, *((f"≥ {target}×", theirs / ours >= target) if target else ()))
    same = bool(np.isclose(best_p, result.best_p, rtol=1e-6, atol=0))
    yield Figure(f"{name}, S3M's best p", f"{best_p:.3g}", "the same as ours", same)


def icu_stays(quick: bool) -> Iterator[Figure]:
    """As a whole process, reading and printing included."""
    archive = DATA / "archives" / "HR_mortality.csv"
    name = "Shapelets, 3,937 ICU stays, lengths 4 to 6" + ", first 8 points" * quick
    if not archive.exists():
        yield Figure(name, f"not run: there is no {archive}")
        return
    command = [sys.executable, "-m", "streamsnip", "mine", str(archive), "--length", "4-6", *["--first", "8"] * quick]
    cpu, wall, peak = run_measured(command)
    yield Figure(name, f"{wall:.1f} s ({cpu:.1f} CPU-s)", "≤ 120 s on two cores", wall <= 120)
    yield Figure(f"{name}, peak memory", f"{peak / 1e6:.0f} MB", "< 1,000 MB", peak < 1e9)


def distances(count: int, points: int, length: int, judged: bool) -> Iterator[Figure]:
    series, labels = cohort(count, points)

    def seconds(distance: str) -> float:
        return cpu_seconds(lambda: mine_shapelets(series, labels, length, distance=distance, threads=1), repeats=5)

    raw = seconds("raw")
    for distance in ("centred", "z-normalised"):
        share = raw / seconds(distance)
        name = f"Shapelets, {count} × {points}, length {length}, {distance}"
        yield Figure(name, f"{share:.2f} of the raw distance's speed", "≥ 0.5", share >= 0.5 if judged else None)


def figures(count: int, points: int, spans: list[range]) -> Iterator[Figure]:
    peer, quick = os.environ.get("S3M_BINARY"), count < 300
    mine_shapelets(*cohort(20, 20), 10)  # Compiles, for the child process too.
    yield from icu_stays(quick)  # First: on Linux a child's peak memory starts from this process's.
    for lengths in spans:
        yield from compared(Path(peer) if peer else None, count, points, lengths, None if quick else 600)
    for length in (10, points // 2):
        yield from distances(count, points, length, judged=not quick)


if __name__ == "__main__":
    one, five = range(10, 11), range(8, 13)
    report(figures(*chosen_size(__doc__, quick=(60, 30, [one]), usual=(300, 100, [one]), full=(300, 100, [one, five]))))
