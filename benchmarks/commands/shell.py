"""The commands that need no broker, each as a whole process."""

import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands.jobs import RATE, SQUARE, Job, cohort, ecg
from benchmarks.figures import Figure
from testbed.programs import output_of

streamsnip = partial(output_of, sys.executable, "-m", "streamsnip")


def command(line: str, folder: Path, **details: Any) -> Job:
    return Job(f"`{line}`", partial(streamsnip, *line.split(), cwd=folder), **details)


def commands(folder: Path, scale: int) -> Iterator[Job]:
    for name, values in {"a.txt": ecg(scale), "b.txt": ecg(scale, second_record=True)}.items():
        np.savetxt(folder / name, values, "%.4f")
    series, labels = cohort(scale)
    np.savetxt(folder / "c.csv", np.column_stack([labels, series]), "%.17g", ",")
    yield command("find a.txt --length 500", folder, most=2)
    yield command("find a.txt --length auto -k auto", folder)
    yield command("find a.txt --length 500 --report a.html --save a.json", folder)
    yield command("label a.json b.txt", folder)
    yield command("occurrences a.json a.txt", folder)
    yield command("profiles a.json a.txt --output profiles.csv", folder)
    yield command("compare a.txt b.txt --length 500 --report ab.html", folder)
    yield command(f"replay a.txt --rate {RATE}", folder)
    yield command("mine c.csv --length 15", folder, growth=SQUARE, most=2)
    yield command("mine c.csv --length 15 --report c.html --output c.json", folder, growth=SQUARE)
    yield command("apply c.json c.csv", folder)


def starting(folder: Path) -> Iterator[Figure]:
    """The first `find` has nothing compiled yet. A recording this long needs the screen's kernels too."""
    seconds = command("--help", folder).seconds(time.perf_counter)
    yield Figure("`--help`", f"{seconds:.2f} s", "< 0.3 s", seconds < 0.3)
    yield Figure("`schema`", f"{command('schema', folder).seconds(time.perf_counter):.2f} s")
    np.savetxt(folder / "a.txt", ecg(10)[:100_000], "%.4f")
    started = time.perf_counter()
    streamsnip("find", "a.txt", "--length", 500, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": str(folder)})
    seconds = time.perf_counter() - started
    yield Figure("The first `find` on a new install, 100,000 samples", f"{seconds:.1f} s", "< 15 s", seconds < 15)
