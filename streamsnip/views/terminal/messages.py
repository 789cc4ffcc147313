"""Summaries and events for the terminal, as `tail` and `demo` print them. Print the text with `click.echo`."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import click

from streamsnip.basics.durations import format_duration
from streamsnip.messages import (
    EventMessage,
    LatestMessage,
    PatternMessage,
    RegimeMessage,
    SnippetMessage,
    SpanMessage,
    SummaryMessage,
)
from streamsnip.views.common.characters import (
    NOT_ANALYSED_MARK,
    OTHER_MARK,
    bar_marks,
    example_sparklines,
    marked_name,
    terminal_bar,
)
from streamsnip.views.common.wording import (
    flatness,
    listed,
    number,
    percent,
    percents,
    printable,
    shares_of_whole,
    text_table,
)
from streamsnip.ward.stream_state import StreamState

_BAR_COLUMNS = 60
_REMAINDERS = (
    (OTHER_MARK, "other: fits no pattern"),
    (NOT_ANALYSED_MARK, "skipped: beside a gap"),
    (NOT_ANALYSED_MARK, "missing"),
)


def render_summary(state: StreamState, now: float) -> str:
    summary = state.last_summary
    assert summary
    window = summary.window
    heading = f"{_heading(summary, window.end)}  {format_duration((window.end - window.start).total_seconds())} window"
    if window.missing and not summary.patterns:
        heading += f", {percent(window.missing)} missing"
    try:
        body = _body(summary)
    except ValueError, ArithmeticError:  # Anyone may write to a topic, and that must not stop the other streams.
        body = ["this summary contradicts itself, and cannot be shown"]
    return "\n  ".join([heading + _stale_mark(state, now), *body]) + "\n"


def render_stale(state: StreamState, now: float) -> str:
    """A line for the moment at which a summary that was printed as live turns stale."""
    assert state.last_summary
    return f"{_heading(state.last_summary, state.last_summary.window.end)}{_stale_mark(state, now)}\n"


def render_event(event: EventMessage) -> str:
    kind = click.style(event.kind.replace("_", " ").upper(), fg="yellow", bold=True)
    return f"{_heading(event, event.time)}  {kind}: {printable(describe_event(event))}\n"


def describe_event(event: EventMessage) -> str:
    change = event.change
    if change and change.before.pattern and change.after.pattern and change.before.pattern != change.after.pattern:
        return f"{event.detail}, from pattern {change.before.pattern} to {change.after.pattern}"
    return event.detail


def shares(summary: SummaryMessage) -> list[float]:
    """Of the whole window: each pattern's, then other, skipped and missing."""
    coverages = [pattern.coverage for pattern in summary.patterns]
    return shares_of_whole(coverages, summary.other, summary.skipped, summary.window.missing)


def moment_text(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds").replace("+00:00", "Z")


def _heading(message: SummaryMessage | EventMessage, moment: datetime) -> str:
    name = click.style(printable(f"{message.source} {message.channel}"), bold=True)
    session = printable(f" (session {message.session})") if message.session else ""
    return f"{moment_text(moment)}  {name}{session}"


def _stale_mark(state: StreamState, now: float) -> str:
    status = state.status(now)
    if status.since is None or not state.freshness:
        return ""
    span, age = (format_duration(round(max(now - moment, 0))) for moment in (status.since, state.freshness.sent_at))
    why = {
        "silent": f"no signal for {span}",
        "ended": f"its window ended {span} ago",
        "unsound": "not to be trusted, since the bed's chunks come through two partitions",
    }
    return "  " + click.style(f"STALE: {why.get(status.condition, f'sent {age} ago')}", fg="red", bold=True)


def _body(summary: SummaryMessage) -> list[str]:
    if summary.patterns:
        return [*_pattern_rows(summary), _pattern_bar(summary), _latest(summary), "snippets", *_snippet_rows(summary)]
    if summary.snippets:
        return ["snippets only: this summary has no patterns", *_snippet_rows(summary), _regime_bar(summary)]
    return ["nothing could be analysed: too much data is missing"]


def _pattern_rows(summary: SummaryMessage) -> list[str]:
    patterns, parts = summary.patterns, shares(summary)
    spelt = percents(parts)
    rows = [
        [
            marked_name(pattern.name, mark),
            shape,
            share,
            *_measures(pattern.level, pattern.range, summary.unit),
            _remark(pattern),
        ]
        for pattern, mark, shape, share in zip(patterns, _marks(summary), _shapes(patterns), spelt, strict=False)
    ]
    for (mark, words), part, share in zip(_REMAINDERS, parts[-3:], spelt[-3:], strict=True):
        rows += [[mark, words, share, "", "", ""]] if part else []
    return text_table(rows, "<<><<<").split("\n")


def _remark(pattern: PatternMessage) -> str:
    differs = f"differs in {listed(pattern.differs_in)}" if pattern.differs_in else ""
    return flatness(pattern.flat, pattern.range) or differs


def _snippet_rows(summary: SummaryMessage) -> list[str]:
    shapes = _shapes(summary.snippets)
    examples = {pattern.snippet: f"the example of {pattern.name}" for pattern in summary.patterns}
    rows = []
    for index, (snippet, shape) in enumerate(zip(summary.snippets, shapes, strict=True)):
        remarks = [flatness(True, snippet.range)] if snippet.flat else []
        if index in examples:
            remarks.append(examples[index])
        if snippet.variation_of is not None:
            remarks.append(f"variation of {snippet.variation_of + 1}")
        measures = _measures(snippet.level, snippet.range, summary.unit)
        rows.append([str(index + 1), shape, percent(snippet.coverage), *measures, "; ".join(remarks)])
    return text_table(rows, "><><<<").split("\n")


def _measures(level: float, extent: float, unit: str | None) -> list[str]:
    return [f"level {number(level)} {unit or ''}".rstrip(), f"range {number(extent)}"]


def _shapes(examples: Sequence[PatternMessage | SnippetMessage | LatestMessage]) -> list[str]:
    return example_sparklines([each.values for each in examples], [each.flat for each in examples])


def _marks(summary: SummaryMessage) -> list[str]:
    return bar_marks([pattern.name for pattern in summary.patterns])


def _pattern_bar(summary: SummaryMessage) -> str:
    spans = [*(pattern.spans for pattern in summary.patterns), summary.other_spans]
    return _bar(summary, [*_marks(summary), OTHER_MARK], spans)


def _regime_bar(summary: SummaryMessage) -> str:
    marks = bar_marks([str(rank) for rank in range(1, len(summary.snippets) + 1)])
    return _bar(summary, marks, [[each for each in summary.regimes if each.snippet == i] for i in range(len(marks))])


def _bar(summary: SummaryMessage, marks: list[str], spans: Iterable[Iterable[SpanMessage | RegimeMessage]]) -> str:
    times = [[(span.start.timestamp(), span.end.timestamp()) for span in own] for own in spans]
    start, end = summary.window.start.timestamp(), summary.window.end.timestamp()
    return f"when    {terminal_bar(marks, times, start, end, _BAR_COLUMNS)}"


def _latest(summary: SummaryMessage) -> str:
    latest = summary.latest
    if not (latest and latest.state and latest.since):
        return "latest  not analysed: data is missing"
    # To the patterns' scale, or a flat line's noise would look like a rhythm.
    shape = _shapes([*summary.patterns, latest])[-1]
    verdict = click.style("CHANGED", fg="red", bold=True) if latest.state == "changed" else "unchanged"
    held = format_duration(round((summary.window.end - latest.since).total_seconds()))
    before = f", after mostly {printable(latest.usual)}" if latest.state == "changed" and latest.usual else ""
    return f"latest  {shape}  {verdict}: {printable(latest.pattern or 'other')} for {held}{before}"
