"""Summaries and events for the terminal, as `tail` and `demo` print them. Print the text with `click.echo`."""

from datetime import datetime

import click

from streamsnip.basics.durations import format_duration
from streamsnip.messages import EventMessage, LatestMessage, SummaryMessage
from streamsnip.views.common.characters import sparklines, terminal_bar
from streamsnip.views.common.wording import number, percent, printable, text_table
from streamsnip.views.summary.text import note
from streamsnip.ward.stream_state import StreamState

_BAR_COLUMNS = 60
_RANK_MARKS = "123456789abcdefghijk"


def render_stale(state: StreamState, now: float) -> str:
    """A line for the moment at which a summary that was printed as live turns stale."""
    assert state.last_summary
    return f"{_heading(state.last_summary, state.last_summary.window.end)}{_stale_mark(state, now)}\n"


def _stale_mark(state: StreamState, now: float) -> str:
    if state.status(now).condition == "live" or not state.freshness:
        return ""
    age = format_duration(round(max(now - state.freshness.sent_at, 0)))
    return "  " + click.style(f"STALE: sent {age} ago", fg="red", bold=True)


def _heading(message: SummaryMessage | EventMessage, moment: datetime) -> str:
    name = click.style(printable(f"{message.source} {message.channel}"), bold=True)
    session = printable(f" (session {message.session})") if message.session else ""
    return f"{moment.isoformat(' ', 'seconds').replace('+00:00', 'Z')}  {name}{session}"


def render_event(event: EventMessage) -> str:
    kind = click.style(event.kind.replace("_", " ").upper(), fg="yellow", bold=True)
    return f"{_heading(event, event.time)}  {kind}: {printable(event.detail)}\n"


def render_summary(state: StreamState, now: float) -> str:
    summary = state.last_summary
    assert summary
    window = summary.window
    heading = f"{_heading(summary, window.end)}  {format_duration((window.end - window.start).total_seconds())} window"
    if window.missing:
        heading += f", {percent(window.missing)} missing"
    heading += _stale_mark(state, now)
    if summary.snippets:
        body = [*_snippet_rows(summary), f"regimes  {_regime_bar(summary)}", f"latest   {_latest(summary.latest)}"]
    else:
        body = ["no snippets: too much data is missing"]
    return "\n  ".join([heading, *body]) + "\n"


def _snippet_rows(summary: SummaryMessage) -> list[str]:
    shapes = sparklines(snippet.values for snippet in summary.snippets)
    unit = f" {summary.unit}" if summary.unit else ""
    rows = [
        [
            str(rank),
            shape,
            percent(snippet.coverage),
            f"level {number(snippet.level)}{unit}",
            f"range {number(snippet.range)}",
            note(snippet),
        ]
        for rank, (snippet, shape) in enumerate(zip(summary.snippets, shapes, strict=True), 1)
    ]
    return text_table(rows, "><><<<").split("\n")


def _regime_bar(summary: SummaryMessage) -> str:
    """The nearest snippet's number at even steps through the window, and a dot where data is missing."""
    marks = _RANK_MARKS[: len(summary.snippets)].ljust(len(summary.snippets), "+")
    spans = [
        [(regime.start.timestamp(), regime.end.timestamp()) for regime in summary.regimes if regime.snippet == index]
        for index in range(len(marks))
    ]
    return terminal_bar(marks, spans, summary.window.start.timestamp(), summary.window.end.timestamp(), _BAR_COLUMNS)


def _latest(latest: LatestMessage | None) -> str:
    if latest is None:
        return "not scored: data is missing"
    scores = [f"{aspect} {percent(share)}" for aspect, share in latest.typicality]
    flat = click.style("FLAT LINE", fg="red", bold=True) + ", " if latest.flat else ""
    return f"{flat}nearest to {latest.snippet + 1}; typicality: {', '.join(scores)}"
