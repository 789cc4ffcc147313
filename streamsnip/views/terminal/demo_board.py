"""The demo in the terminal: a line for each stream, redrawn in place, or printed now and then into a pipe."""

import shutil
import sys
import time
from collections import deque
from datetime import datetime, timedelta

import click

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.snippets.patterns.families import patterns_of
from streamsnip.views.common.characters import sparklines
from streamsnip.views.common.wording import percent, text_table
from streamsnip.ward.stream_state import StreamName, StreamState

_REDRAW_SECONDS = 0.25
_PRINT_EVERY = timedelta(minutes=2)
_EVENTS_SHOWN = 4
_SHAPE_COLUMNS = 24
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
            self._events.append(f"{self._clock(message.time)}  {message.source} {message.channel}: {message.detail}")
        self._states[stream] = self._states.get(stream, StreamState(*stream)).after(message, time.time())
        self._changed = True
        round_ended = stream == next(reversed(self._states), None)
        if self._in_place and (round_ended or time.monotonic() - self._drawn_at > _REDRAW_SECONDS):
            self.show()

    def show(self) -> None:
        if not self._changed:
            return
        heading = [f"at {self._clock(self._now)}", "main snippet", "", "next snippet".ljust(_SHAPE_COLUMNS), "    ", ""]
        rows = [heading, *(self._row(state, state.summary) for state in self._states.values() if state.summary)]
        table = text_table(rows, "<<><><").split("\n")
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

    def _row(self, state: StreamState, summary: SummaryMessage) -> list[str]:
        """The two patterns of most coverage. A snippet that only varies another counts with it."""
        patterns = sorted(patterns_of(summary.snippets), key=lambda pattern: -pattern.coverage)[:2]
        stretches = [summary.snippets[pattern.leader].values for pattern in patterns]
        cells = [f"{summary.source} {summary.channel}"]
        for pattern, shape in zip(patterns, sparklines(stretches), strict=True):
            cells += [shape, percent(pattern.coverage)]
        cells += [""] * (5 - len(cells))
        if state.status(time.time()).condition == "silent":
            return [*cells, "SILENT"]
        return [*cells, f"{percent(summary.window.missing)} gap" if summary.window.missing else ""]

    def _clock(self, moment: datetime) -> str:
        minutes, seconds = divmod(round((moment - self._start).total_seconds()), 60)
        return f"{minutes:2}:{seconds:02}"
