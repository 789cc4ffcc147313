"""Summaries and events for the terminal, as `tail` and `demo` print them. Print the text with `click.echo`."""

from datetime import datetime

import click
import numpy as np

from streamsnip.basics.durations import format_duration
from streamsnip.messages import EventMessage, LatestMessage, SummaryMessage
from streamsnip.views.common.wording import number, percent, printable, text_table
from streamsnip.views.summary.text import block_shapes, note

_BAR_COLUMNS = 60
_RANK_MARKS = "123456789abcdefghijk"
_UNUSUAL = 0.02


def render_message(message: SummaryMessage | EventMessage, stale_for: float | None = None) -> str:
    """`stale_for` marks a summary as stale, and is the seconds since it was sent."""
    return _event(message) if isinstance(message, EventMessage) else _summary(message, stale_for)


def render_stale(summary: SummaryMessage, age: float) -> str:
    """A line for the moment at which a summary that was printed as live turns stale."""
    return f"{_heading(summary, summary.window.end)}  {_stale_mark(age)}\n"


def _stale_mark(age: float) -> str:
    return click.style(f"STALE: sent {format_duration(round(max(age, 0)))} ago", fg="red", bold=True)


def _heading(message: SummaryMessage | EventMessage, moment: datetime) -> str:
    name = click.style(printable(f"{message.source} {message.channel}"), bold=True)
    session = printable(f" (session {message.session})") if message.session else ""
    return f"{moment.isoformat(' ', 'seconds').replace('+00:00', 'Z')}  {name}{session}"


def _event(event: EventMessage) -> str:
    kind = click.style(event.kind.replace("_", " ").upper(), fg="yellow", bold=True)
    return f"{_heading(event, event.time)}  {kind}: {printable(event.detail)}\n"


def _summary(summary: SummaryMessage, stale_for: float | None) -> str:
    window = summary.window
    heading = f"{_heading(summary, window.end)}  {format_duration((window.end - window.start).total_seconds())} window"
    if window.missing:
        heading += f", {percent(window.missing)} missing"
    if stale_for is not None:
        heading += f"  {_stale_mark(stale_for)}"
    if summary.snippets:
        body = [*_snippet_rows(summary), f"regimes  {_regime_bar(summary)}", f"latest   {_latest(summary.latest)}"]
    else:
        body = ["no snippets: too much data is missing"]
    return "\n  ".join([heading, *body]) + "\n"


def _snippet_rows(summary: SummaryMessage) -> list[str]:
    stretches = [np.array(snippet.values, float) for snippet in summary.snippets]
    drawable = all(np.isfinite(values).any() for values in stretches)
    shapes = block_shapes(stretches) if drawable else [""] * len(stretches)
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
    start, span = summary.window.start, summary.window.end - summary.window.start
    marks = []
    for column in range(_BAR_COLUMNS):
        moment = start + span * (column + 0.5) / _BAR_COLUMNS
        owner = next((regime.snippet for regime in summary.regimes if regime.start <= moment < regime.end), None)
        marks.append("·" if owner is None else _RANK_MARKS[owner : owner + 1] or "+")
    return "".join(marks)


def _latest(latest: LatestMessage | None) -> str:
    if latest is None:
        return "not scored: data is missing"
    scores = [
        click.style(f"{aspect} {percent(share)}", fg="yellow" if share < _UNUSUAL else None)
        for aspect, share in latest.typicality
    ]
    flat = click.style("FLAT LINE", fg="red", bold=True) + ", " if latest.flat else ""
    return f"{flat}nearest to {latest.snippet + 1}; typicality: {', '.join(scores)}"
