"""Runs the benchmarks one after another, each in a process of its own, and prints one table."""

import subprocess
import sys

import click

BENCHMARKS = {
    "snippets": ["snippets"],
    "screening": ["screening"],
    "paper": ["paper"],
    "shapelets": ["shapelets"],
    "shapelet_errors": ["shapelet_errors"],
    "patterns": ["patterns"],
    "channels": ["channels"],
    "labelling": ["labelling"],
    "changes": ["changes"],
    "commands": ["commands"],
    "reading": ["reading"],
    "views": ["views"],
    "reports": ["reports"],
    "greedy_feeds": ["greedy_feeds"],
    "listener": ["listener"],
    "history": ["history"],
    "stream_memory": ["stream_memory"],
    "takeover": ["takeover"],
    "load": ["load"],
    "load150": ["load", "--streams", "150"],
    "together": ["load", "--streams", "150", "--together", "--seconds", "120"],
    "load12h": ["load", "--streams", "2", "--hours", "12", "--seconds", "150"],
    "chaos": ["chaos"],
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--quick", is_flag=True, help="Small sizes, to check that they run.")
def main(names: tuple[str, ...], quick: bool) -> None:
    print("| Figure | Measured | Target | |\n|---|---|---|---|", flush=True)
    failed = []
    for name in names or BENCHMARKS:
        module, *arguments = BENCHMARKS[name]
        if subprocess.call([sys.executable, "-m", f"benchmarks.{module}", *arguments, *["--quick"] * quick]):
            failed.append(name)
    if failed:
        raise click.ClickException(f"a target was missed, or the run failed, in: {', '.join(failed)}")


if __name__ == "__main__":
    main()
