"""`streamsnip tail`: print what the daemon publishes."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.following import Notices, summary_history
from streamsnip.cli.options.service import DURATION, config_options, stop_on_signals

if TYPE_CHECKING:
    from streamsnip.config import Config
    from streamsnip.views.terminal.printer import Printer
    from streamsnip_connectors.kafka.reader import Start


@click.command()
@click.option("--source", "sources", multiple=True, help="Only this bed or device. May be repeated.")
@click.option("--channel", "channels", multiple=True, help="Only this channel. May be repeated.")
@click.option("--since", type=DURATION, help="Begin with everything sent since this long ago, like 15m.")
@click.option("--from-beginning", is_flag=True, help="Begin with everything that the topics hold.")
@click.option("--until-end", is_flag=True, help="Stop at what is now the topics' end.")
@click.option("--json", "as_json", is_flag=True, help="JSON Lines. Without a start or an end, only new messages.")
@click.option("--dead-letters", is_flag=True, help="Print why input was rejected, instead. Never prints samples.")
@config_options
def command(
    sources: tuple[str, ...],
    channels: tuple[str, ...],
    since: float | None,
    from_beginning: bool,
    until_end: bool,
    as_json: bool,
    dead_letters: bool,
    config: Config,
) -> None:
    """Print the latest summary of each stream, then summaries and events as they come."""
    from streamsnip.views.terminal.printer import Printer

    if since and from_beginning:
        raise click.UsageError("give --since or --from-beginning, not both")
    if dead_letters and (channels or as_json):
        raise click.UsageError("--dead-letters goes with neither --channel nor --json")
    start: Start | None = datetime.now(UTC) - timedelta(seconds=since) if since else None
    if from_beginning:
        start = "beginning"
    printer = Printer(sources, channels, as_json)
    if dead_letters:
        _tail_dead_letters(config, start or timedelta(hours=1), until_end, printer)
    else:
        # JSON has no mark for a stale summary, so a pipe gets old ones only by asking.
        start = start or ("end" if as_json and not until_end else None)
        _tail_messages(config, start, until_end, printer)


def _tail_messages(config: Config, start: Start | None, until_end: bool, printer: Printer) -> None:
    from streamsnip_connectors.client import Client

    history = None if start else summary_history(config)
    notices = Notices(config.kafka.bootstrap)
    with (
        Client(config.kafka).follow(start or "end", history=history, wait=not until_end) as feed,
        stop_on_signals() as stop,
    ):
        if not until_end:
            click.echo(f"Following {config.kafka.topics.snippets} and its events. Ctrl-C stops.", err=True)
        opening = history is not None
        while not (stop.is_set() or (until_end and feed.caught_up)):
            for received in feed.poll(0.2):
                if not opening or feed.tells_how_it_stands(received):
                    printer.show(received.message, received.state)
            if feed.caught_up:
                opening = False
                printer.mark_stale(feed.states)
            notices.update(feed, must_answer=until_end)
    if until_end and not printer.printed:
        click.echo(f"No messages{' of the chosen streams' if feed.latest else ''}.", err=True)


def _tail_dead_letters(config: Config, start: Start, until_end: bool, printer: Printer) -> None:
    from streamsnip_connectors.kafka.reader import Reader

    topic, notices = config.kafka.topics.dead_letters, Notices(config.kafka.bootstrap)
    with Reader(config.kafka, [topic], start, wait=not until_end) as reader, stop_on_signals() as stop:
        while not (stop.is_set() or (until_end and reader.caught_up)):
            for record in reader.poll(0.2):
                printer.show_dead_letter(record.key, record.headers, record.sent)
            notices.update(reader, must_answer=until_end)
