"""The demo in the terminal: a line for each stream, redrawn in place, or printed now and then into a pipe."""

import shutil
import sys
import time
from collections import deque
from datetime import datetime, timedelta

import click

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.views.common.characters import example_sparklines
from streamsnip.views.common.wording import percent, percents, printable, text_table
from streamsnip.views.terminal.messages import describe_event, shares
from streamsnip.ward.stream_state import StreamName, StreamState

_REDRAW_SECONDS = 0.25
_PRINT_EVERY = timedelta(minutes=2)
_EVENTS_SHOWN = 4
_COLUMNS = 12
_UP_AND_ERASE = "\x1b[{}F\x1b[J"


class Board:
    def __init__(self, start: datetime) -> None:
        self._start = self._now = self._printed = start
        self._states: dict[StreamName, StreamState] = {}
        self._in_place = sys.stdout.isatty()
        self._events: deque[str] = deque(maxlen=_EVENTS_SHOWN if self._in_place else None)
        self._lines_drawn, self._drawn_at, self._changed = 0, 0.0, False

    def add(self, message: SummaryMessage | EventMessage) -> None:
        stream = message.source, message.channel
        if isinstance(message, SummaryMessage):
            if not self._in_place and message.window.end > self._now and self._print_is_due():
                self.show()
            self._now = max(self._now, message.window.end)
        else:
            line = f"{self._clock(message.time)}  {message.source} {message.channel}: {describe_event(message)}"
            self._events.append(printable(line))
        self._states[stream] = self._states.get(stream, StreamState(*stream)).after(message, time.time())
        self._changed = True
        round_ended = stream == next(reversed(self._states), None)
        if self._in_place and (round_ended or time.monotonic() - self._drawn_at > _REDRAW_SECONDS):
            self.show()

    def show(self) -> None:
        if not self._changed:
            return
        heading = [f"at {self._clock(self._now)}", "commonest pattern", "newest or next", "snippets", ""]
        rows = [heading, *(_row(state, state.summary) for state in self._states.values() if state.summary)]
        table = text_table(rows, "<<<<<").split("\n")
        lines = ["", *table, *([""] if self._events else []), *self._events]
        if self._in_place:
            columns, height = shutil.get_terminal_size()
            lines = [line[: columns - 1] for line in lines[: max(3, height - 6)]]
            click.echo(_UP_AND_ERASE.format(self._lines_drawn) if self._lines_drawn else "", nl=False)
        else:
            self._events.clear()
        click.echo("\n".join(lines))
        self._lines_drawn, self._drawn_at, self._printed, self._changed = len(lines), time.monotonic(), self._now, False

    def _print_is_due(self) -> bool:
        return self._now > self._start == self._printed or self._now - self._printed >= _PRINT_EVERY

    def _clock(self, moment: datetime) -> str:
        minutes, seconds = divmod(round((moment - self._start).total_seconds()), 60)
        return f"{minutes:2}:{seconds:02}"


def _row(state: StreamState, summary: SummaryMessage) -> list[str]:
    """The commonest pattern, and beside it the one that holds now, or else the next commonest."""
    patterns, newest = summary.patterns, summary.latest and summary.latest.pattern
    # Half of each example, since all of it in so few columns would blur its beats.
    halves = [each.values[: max(len(each.values) // 2, _COLUMNS)] for each in patterns]
    shapes = example_sparklines(halves, [each.flat for each in patterns], _COLUMNS)
    spelt = percents(shares(summary))
    cells = [f"{each.name} {shape} {share:>4}" for each, shape, share in zip(patterns, shapes, spelt, strict=False)]
    second = next((index for index, pattern in enumerate(patterns) if index and pattern.name == newest), 1)
    first, other = (cells[index] if index < len(cells) else "" for index in (0, second))
    snippets = " ".join(percent(snippet.coverage) for snippet in summary.snippets)
    return [f"{summary.source} {summary.channel}", first, other, snippets, _remarks(state, summary)]


def _remarks(state: StreamState, summary: SummaryMessage) -> str:
    remarks = []
    if state.interruption:
        remarks.append(state.status(time.time()).condition.upper())
    elif summary.latest and summary.latest.state == "changed":
        remarks.append("CHANGED")
    parts = shares(summary)
    remainders = zip(("other", "skipped", "missing"), parts[-3:], percents(parts)[-3:], strict=True)
    return ", ".join(remarks + [f"{share} {name}" for name, part, share in reversed([*remainders]) if part])
