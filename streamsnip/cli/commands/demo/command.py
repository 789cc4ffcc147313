"""`streamsnip demo`: the daemon's loop and the dashboard on simulated beds."""

import click

from streamsnip.cli.commands.replay.options import Speed
from streamsnip.cli.options.service import DURATION


@click.command("demo")
@click.option("--duration", type=DURATION, help="Stop after this much simulated time.  [default: run until Ctrl-C]")
@click.option("--speed", type=Speed(), default="20", metavar="N|max", help="A multiple of real time, or flat out.")
@click.option("--beds", type=click.IntRange(1, 200), default=6, help="How many beds.")
@click.option("--port", type=click.IntRange(0, 65535), help="Of the dashboard.  [default: 8050, or any free one]")
@click.option("--dashboard/--no-dashboard", default=True, help="Serve the dashboard on this machine.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same signals.")
def command(duration: float | None, speed: float, beds: int, port: int | None, dashboard: bool, seed: int) -> None:
    """Watch patterns change on simulated beds, with no broker.

    Each bed has an ECG and an arterial pressure, and something different happens in each.
    """
    from streamsnip.cli.commands.demo.running import run_demo

    run_demo(duration, speed, beds, port, dashboard, seed)
