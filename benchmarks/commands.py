"""What users wait for: each command as a whole process, once compiled, on a usual input and on ten times as much."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.figures import DATA, Figure, report
from benchmarks.signals import icu_ecg


def timed(name: str, arguments: list[object], most: float | None = None) -> Figure:
    """The least wall time of three runs; of one run, if that takes long."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 8:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "streamsnip", *map(str, arguments)], capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return Figure(name, f"{min(times):.2f} s", *((f"< {most:g} s", min(times) < most) if most else ()))


def first_find(recording: Path, cache: Path) -> Figure:
    """With nothing compiled yet. A recording this long needs the screen's kernels too."""
    np.savetxt(recording, icu_ecg()[:100_000], "%.4f")
    command = [sys.executable, "-m", "streamsnip", "find", str(recording), "--length", "500"]
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}, capture_output=True, check=True)
    seconds = time.perf_counter() - started
    return Figure("The first `find` on a new install, 100,000 samples", f"{seconds:.1f} s", "< 15 s", seconds < 15)


def figures(folder: Path, scales: tuple[int, ...]) -> Iterator[Figure]:
    yield timed("`--help`", ["--help"], 0.3)
    yield timed("`schema`", ["schema"])
    yield first_find(folder / "a.txt", folder / "cache")
    for scale in scales:
        count, usual = 20_000 * scale, scale == 1
        first, second, archive, result = (folder / name for name in ("a.txt", "b.txt", "archive.csv", "result.json"))
        np.savetxt(first, icu_ecg()[:count], "%.4f")
        np.savetxt(second, icu_ecg(second_record=True)[:count], "%.4f")
        find, size = ["find", first, "--length", 500], f"{count:,} samples"
        yield timed(f"`find`, {size}", find, 2 if usual else None)
        yield timed(f"`find --length auto -k auto`, {size}", ["find", first, "--length", "auto", "-k", "auto"])
        yield timed(f"`find --report`, {size}", [*find, "--report", folder / "report.html"])
        yield timed(f"`compare`, twice {size}", ["compare", first, second, "--length", 500])
        yield timed(f"`replay`, {size}", ["replay", first, "--rate", 125])

        rows = np.tile(np.loadtxt(DATA / "archives" / "synthetic.csv", delimiter=","), (scale, 1))
        rows[100:, 1:] += np.random.default_rng(0).normal(0, 0.1, rows[100:, 1:].shape)
        np.savetxt(archive, rows, "%.17g", ",")
        mine, size = ["mine", archive, "--length", 15], f"{len(rows):,} series of 50"
        yield timed(f"`mine`, {size}", mine, 2 if usual else None)
        yield timed(f"`mine --report --output`, {size}", [*mine, "--report", folder / "r.html", "--output", result])
        yield timed(f"`apply`, {size}", ["apply", result, archive])


@click.command(help=__doc__)
@click.option("--quick", is_flag=True, help="Only the usual size.")
def main(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        report(figures(Path(folder), (1,) if quick else (1, 10)))


if __name__ == "__main__":
    main()
