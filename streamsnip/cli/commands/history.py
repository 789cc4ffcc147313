"""`streamsnip history`: what a bed's signals looked like over the last hours."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.outputs import OutputFile
from streamsnip.cli.options.service import config_options
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip.config import Config


@click.command("history")
@click.argument("source", metavar="BED")
@click.option("--since", default="12h", metavar="WHEN", help="How long ago, or a time like 2027-01-02T19:00+01:00.")
@click.option("--until", metavar="WHEN", help="Likewise.  [default: now]")
@click.option("--channel", "channels", multiple=True, help="Only this channel. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print the history as one JSON object.")
@click.option("--report", type=OutputFile(".html", ".htm"), help="Write one HTML page to explore it in.")
@config_options
def command(
    source: str,
    since: str,
    until: str | None,
    channels: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    config: Config,
) -> None:
    """Look back over a bed's shift: each signal's patterns, with their shares and times.

    \b
      streamsnip history bed-4 --since 12h
      streamsnip history bed-4 --since 24h --channel ABP --report night.html
    """
    from streamsnip_connectors.client import Client

    history = Client(config.kafka).history(source, since, until, channels)
    if as_json:
        click.echo(history.model_dump_json(ensure_ascii=sys.stdout.isatty()))
    elif history.signals or history.notes:
        from streamsnip.views.history import history_text

        click.echo(history_text(history))
    if not history.signals:
        nothing = f"no summary with patterns of {history.source!r} lies in that span"
        if report:
            raise InputError(f"{report} was not written: {nothing}")
        click.echo(f"Nothing to show: {nothing}.", err=True)
    elif report:
        from streamsnip.views.history import accounts_of
        from streamsnip.views.report import write_account_report

        write_account_report(report, *accounts_of(history), title=history.source)
