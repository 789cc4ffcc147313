"""Times each function and command on a usual input and on ten times as much.

The usual input is six minutes of ICU ECG at 125 Hz, or 100 labelled series of 50 points, unless a row names another.
Functions count CPU time. All else is wall time, once compiled.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from benchmarks.commands import files, functions, services, shell
from benchmarks.commands.jobs import Job
from benchmarks.figures import Figure, report
from testbed.broker import any_broker

PARTS = ("functions", "files", "shell", "kafka")


def at_both_sizes(jobs: Callable[[Path, int], Iterator[Job]], scale: int, cpu: bool = False) -> Iterator[Figure]:
    clock, unit = (time.process_time, "CPU-s") if cpu else (time.perf_counter, "s")
    usual = {}
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for job in jobs(Path(small), 1):
            if (seconds := job.seconds(clock)) > 1 and job.repeatable:  # It may have been compiling.
                seconds = min(seconds, job.seconds(clock))
            usual[job.name] = seconds
        for job in jobs(Path(large), scale) if scale > 1 else ():
            yield job.figure(unit, usual.pop(job.name), job.seconds(clock))
    yield from (Figure(name, f"{seconds:.3f} {unit}") for name, seconds in usual.items())


def figures(parts: tuple[str, ...], scale: int) -> Iterator[Figure]:
    in_process = {"functions": (functions.snippets, functions.shapelets), "files": (files.recordings, files.archives)}
    for jobs in (jobs for part in parts for jobs in in_process.get(part, ())):
        yield from at_both_sizes(jobs, scale, cpu=True)
    if "shell" in parts:
        with tempfile.TemporaryDirectory() as folder:
            yield from shell.starting(Path(folder))
        yield from at_both_sizes(shell.commands, scale)
    if "kafka" in parts:
        with any_broker() as broker:
            for jobs in (services.readers, services.operators):
                yield from at_both_sizes(partial(jobs, broker), scale)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--quick", is_flag=True, help="Only the usual size.")
def main(parts: tuple[str, ...], quick: bool) -> None:
    report(figures(parts or PARTS, 1 if quick else 10))


if __name__ == "__main__":
    main()
