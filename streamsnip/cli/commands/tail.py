"""`streamsnip tail`: print what the daemon publishes."""

import sys
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import click

from streamsnip.cli.options.following import Notices, summary_history
from streamsnip.cli.options.service import DURATION, config_options, stop_on_signals

if TYPE_CHECKING:
    from streamsnip.config import Config
    from streamsnip_connectors.client import Received, StreamName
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
    config: "Config",
) -> None:
    """Print the latest summary of each stream, then summaries and events as they come."""
    if since and from_beginning:
        raise click.UsageError("give --since or --from-beginning, not both")
    if dead_letters and (channels or as_json):
        raise click.UsageError("--dead-letters goes with neither --channel nor --json")
    start: Start | None = datetime.now(UTC) - timedelta(seconds=since) if since else None
    if from_beginning:
        start = "beginning"
    if dead_letters:
        _tail_dead_letters(config, start or timedelta(hours=1), until_end, sources)
    else:
        # JSON has no mark for a stale summary, so a pipe gets old ones only by asking.
        start = start or ("end" if as_json and not until_end else None)
        _tail_messages(config, start, until_end, _Printer(sources, channels, as_json))


def _among(name: str, wanted: tuple[str, ...]) -> bool:
    return not wanted or name.casefold() in map(str.casefold, wanted)


class _Printer:
    """Prints the chosen streams' messages, and a line when a summary that it printed as live turns stale."""

    def __init__(self, sources: tuple[str, ...], channels: tuple[str, ...], as_json: bool) -> None:
        self._sources, self._channels, self._as_json = sources, channels, as_json
        self._live: dict[StreamName, Received[Any]] = {}
        self.printed = 0

    def show(self, received: "Received[Any]") -> None:
        from streamsnip.messages import SummaryMessage
        from streamsnip.views.terminal.messages import render_message

        message, stale = received.message, received.stale
        if not (_among(message.source, self._sources) and _among(message.channel, self._channels)):
            return
        if self._as_json:
            click.echo(message.model_dump_json(ensure_ascii=sys.stdout.isatty()))
        else:
            click.echo(render_message(message, received.age if stale else None))
        self.printed += 1
        if isinstance(message, SummaryMessage):
            self._live[received.stream] = received
            if stale and not self._as_json:
                del self._live[received.stream]

    def mark_stale(self) -> None:
        from streamsnip.views.terminal.messages import render_stale

        for stream in [stream for stream, received in self._live.items() if received.stale]:
            received = self._live.pop(stream)
            click.echo(render_stale(received.message, received.age), err=self._as_json)


def _tail_messages(config: "Config", start: "Start | None", until_end: bool, printer: _Printer) -> None:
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
                # Of the history, only the newest summaries: they say how things stand now.
                if not opening or feed.latest.get(received.stream) is received:
                    printer.show(received)
            if feed.caught_up:
                opening = False
                printer.mark_stale()
            notices.update(feed, must_answer=until_end)
    if until_end and not printer.printed:
        click.echo(f"No messages{' of the chosen streams' if feed.latest else ''}.", err=True)


def _tail_dead_letters(config: "Config", start: "Start", until_end: bool, sources: tuple[str, ...]) -> None:
    from streamsnip.views.common.wording import printable
    from streamsnip_connectors.kafka.reader import Reader

    topic, notices = config.kafka.topics.dead_letters, Notices(config.kafka.bootstrap)
    with Reader(config.kafka, [topic], start, wait=not until_end) as reader, stop_on_signals() as stop:
        while not (stop.is_set() or (until_end and reader.caught_up)):
            for record in reader.poll(0.2):
                key = (record.key or b"").decode(errors="replace")
                if _among(key, sources):
                    facts = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
                    cause, detail, partition, offset = map(facts.get, ("cause", "detail", "partition", "offset"))
                    line = f"{key[:200] or '(no key)'}  partition {partition} offset {offset}  {cause}: {detail}"
                    click.echo(f"{record.sent:%Y-%m-%d %H:%M:%S}Z  {printable(line)}")
            notices.update(reader, must_answer=until_end)
