"""What every benchmark shares: the data folder, the clock and the table of results."""

import argparse
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("STREAMSNIP_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
MISSED = "**missed**"
EXIT_ON_A_MISS = 3  # Python exits with 1 on an exception, and with 2 on a wrong option.


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    target: str = ""
    met: bool | None = None

    @property
    def row(self) -> str:
        verdict = "" if self.met is None else "met" if self.met else MISSED
        return f"| {self.name} | {self.measured} | {self.target} | {verdict} |"


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time of `repeats` calls, over all of this process's threads."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def chosen_size[Size](description: str | None, *, quick: Size, usual: Size, full: Size) -> Size:
    """The one that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that it runs")
    parser.add_argument("--full", action="store_true", help="the long run")
    arguments = parser.parse_args()
    return quick if arguments.quick else full if arguments.full else usual


def report(figures: Iterable[Figure]) -> None:
    """Print rows of a Markdown table as they are measured, and say by the exit status if a target is missed."""
    missed = False
    for figure in figures:
        print(figure.row, flush=True)
        missed |= MISSED in figure.row
    if missed:
        raise SystemExit(EXIT_ON_A_MISS)
