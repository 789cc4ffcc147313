"""`streamsnip dashboard`: the output topics, live in a browser."""

from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.service import DURATION, config_options, stop_on_signals

if TYPE_CHECKING:
    from streamsnip.config import Config


@click.command("dashboard")
@config_options
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8050, help="0 takes any free port.")
@click.option(
    "--token",
    envvar="STREAMSNIP_DASHBOARD_TOKEN",
    show_envvar=True,
    help="What viewers must enter. Prefer the variable, since other users of this machine can read a command line.",
)
@click.option("--title", default="Ward", help="The heading of the page.")
@click.option("--history", type=DURATION, help="How far back to look for streams on starting.  [default: 10m]")
def command(config: Config, host: str, port: int, token: str | None, title: str, history: float | None) -> None:
    """Show every bed's signals in a browser, live, and serve the HTTP API."""
    from datetime import timedelta

    from streamsnip.cli.options.following import summary_history
    from streamsnip.daemon.monitoring.logs import configure_logs
    from streamsnip.views.dashboard.following import follow
    from streamsnip.views.dashboard.server import serve_dashboard
    from streamsnip.views.dashboard.ward import Ward
    from streamsnip_connectors.client import Client
    from streamsnip_connectors.kafka.connection import KafkaUnavailable

    back = timedelta(seconds=history) if history else summary_history(config)
    configure_logs(config.logs)
    client = Client(config.kafka)
    ward = Ward(client.history, title)
    with stop_on_signals() as stop, serve_dashboard(ward, host, port, token) as address:
        click.echo(f"The dashboard is at {address}")
        follow(ward, lambda: client.follow(history=back, wait=True), stop, retry_on=KafkaUnavailable)
