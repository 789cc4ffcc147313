"""What `tail` prints."""

import sys
import time
from collections.abc import Iterable, Mapping
from datetime import datetime

import click

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.views.common.wording import printable
from streamsnip.views.terminal.messages import render_event, render_stale, render_summary
from streamsnip.ward.stream_state import StreamName, StreamState


class Printer:
    """Prints the chosen streams' messages, and a line when a summary that it printed as live turns stale."""

    def __init__(self, sources: tuple[str, ...], channels: tuple[str, ...], as_json: bool) -> None:
        self._sources, self._channels, self._as_json = sources, channels, as_json
        self._unmarked: set[StreamName] = set()
        self.printed = 0

    def show(self, message: SummaryMessage | EventMessage, state: StreamState) -> None:
        if not (_among(message.source, self._sources) and _among(message.channel, self._channels)):
            return
        now = time.time()
        if self._as_json:
            click.echo(message.model_dump_json(ensure_ascii=sys.stdout.isatty()))
        else:
            click.echo(render_event(message) if isinstance(message, EventMessage) else render_summary(state, now))
        self.printed += 1
        if isinstance(message, SummaryMessage):
            self._unmarked.add((state.source, state.channel))
            if not self._as_json and state.status(now).condition != "live":
                self._unmarked.remove((state.source, state.channel))

    def mark_stale(self, states: Mapping[StreamName, StreamState]) -> None:
        now = time.time()
        for stream in sorted(self._unmarked):
            if states[stream].status(now).condition != "live":
                self._unmarked.remove(stream)
                click.echo(render_stale(states[stream], now), err=self._as_json)

    def show_dead_letter(self, key: bytes | None, headers: Iterable[tuple[str, bytes | None]], sent: datetime) -> None:
        source = (key or b"").decode(errors="replace")
        if _among(source, self._sources):
            facts = {name: (value or b"").decode(errors="replace") for name, value in headers}
            cause, detail, partition, offset = map(facts.get, ("cause", "detail", "partition", "offset"))
            line = f"{source[:200] or '(no key)'}  partition {partition} offset {offset}  {cause}: {detail}"
            click.echo(f"{sent:%Y-%m-%d %H:%M:%S}Z  {printable(line)}")


def _among(name: str, wanted: tuple[str, ...]) -> bool:
    return not wanted or name.casefold() in map(str.casefold, wanted)
