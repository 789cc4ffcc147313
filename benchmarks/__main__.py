"""Runs the benchmarks, each in a process of its own, and prints one table.

It ends with the targets that were missed and the benchmarks that failed, and exits with 1 if there are any.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Timer

import click

from benchmarks.figures import DATA, EXIT_ON_A_MISS, MISSED, Figure
from streamsnip.jit.threads import usable_cores


@dataclass(frozen=True)
class Benchmark:
    command: str
    full: str = ""
    """The options that give it its long run, if it has one."""
    timed: bool = True
    """Nothing runs beside one that is timed. The others run side by side, first."""


BENCHMARKS = {
    "stream_memory": Benchmark("stream_memory", timed=False),
    "paper": Benchmark("paper", "--full", timed=False),
    "shapelet_errors": Benchmark("shapelet_errors", "--full", timed=False),
    "screening": Benchmark("screening", timed=False),
    "patterns": Benchmark("patterns", timed=False),
    "changes": Benchmark("changes", timed=False),
    "labelling": Benchmark("labelling", timed=False),
    "channels": Benchmark("channels", timed=False),
    "greedy_feeds": Benchmark("greedy_feeds"),
    "snippets": Benchmark("snippets"),
    "shapelets": Benchmark("shapelets", "--full"),
    "commands": Benchmark("commands"),
    "reading": Benchmark("reading", "--full"),
    "views": Benchmark("views"),
    "reports": Benchmark("reports", "--full"),
    "listener": Benchmark("listener", "--full"),
    "history": Benchmark("history"),
    "takeover": Benchmark("takeover"),
    "load": Benchmark("load", "--seconds 600"),
    "load12h": Benchmark("load --streams 2 --hours 12 --seconds 65", "--seconds 300"),
    "chaos": Benchmark("chaos", "--full"),
}
_CLEAN_UP_SECONDS = 60


@dataclass
class Outcome:
    name: str
    rows: list[str] = field(default_factory=list)
    failure: str = ""


def run(name: str, command: list[str], minutes: float, show: Callable[[str], object]) -> Outcome:
    """One that overruns is interrupted, so that it stops its brokers, and killed if that does not end it."""
    outcome, started = Outcome(name), time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8") as process:
        endings = {signal.SIGINT: 60 * minutes, signal.SIGKILL: 60 * minutes + _CLEAN_UP_SECONDS}
        timers = [Timer(seconds, process.send_signal, [ending]) for ending, seconds in endings.items()]
        for timer in timers:
            timer.daemon = True
            timer.start()
        for line in process.stdout or ():
            outcome.rows.append(line.rstrip())
            show(outcome.rows[-1])
    for timer in timers:
        timer.cancel()
    seconds = time.monotonic() - started
    if seconds > 60 * minutes:
        outcome.failure = f"stopped after {minutes:g} min"
    elif process.returncode not in (0, EXIT_ON_A_MISS):
        outcome.failure = f"exit status {process.returncode}"
    outcome.rows.append(Figure(f"*Benchmark `{name}`*", f"*took {seconds:.0f} s*", outcome.failure).row)
    show(outcome.rows[-1])
    return outcome


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--quick", is_flag=True, help="Small sizes, to check that they run.")
@click.option("--full", is_flag=True, help="The long runs, of those that have one.")
def main(names: tuple[str, ...], quick: bool, full: bool) -> None:
    if not DATA.is_dir():
        raise click.ClickException(f"the recordings are not in {DATA}; STREAMSNIP_DATA names another folder")

    def start(name: str, show: Callable[[str], object] = click.echo) -> Outcome:
        module, *options = BENCHMARKS[name].command.split()
        options += ["--quick"] if quick else BENCHMARKS[name].full.split() * full
        return run(name, [sys.executable, "-m", f"benchmarks.{module}", *options], 120 if full else 30, show)

    click.echo("| Figure | Measured | Target | |\n|---|---|---|---|")
    chosen, outcomes, started = names or tuple(BENCHMARKS), [], time.monotonic()
    with ThreadPoolExecutor(usable_cores()) as pool:
        untimed = [name for name in chosen if not BENCHMARKS[name].timed]
        for outcome in pool.map(lambda name: start(name, show=lambda _: None), untimed):
            click.echo("\n".join(outcome.rows))
            outcomes.append(outcome)
    outcomes += [start(name) for name in chosen if BENCHMARKS[name].timed]

    misses = [f"{each.name}: {row.partition(MISSED)[0][2:]}" for each in outcomes for row in each.rows if MISSED in row]
    failures = [f"{each.name}: {each.failure}" for each in outcomes if each.failure]
    click.echo(f"\nAll took {(time.monotonic() - started) / 60:.1f} min.")
    for title, lines in (("Targets missed", misses), ("Benchmarks that failed", failures)):
        click.echo(f"\n{title}: {len(lines) or 'none'}" + "".join(f"\n- {line.rstrip(' |')}" for line in lines))
    sys.exit(bool(misses or failures))


if __name__ == "__main__":
    main()
