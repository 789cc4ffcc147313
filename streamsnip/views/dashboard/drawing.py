"""Turns a stream's state into what the page draws: shapes as SVG paths, numbers as text, times in Unix seconds."""

import math
from datetime import datetime
from typing import Any

import numpy as np

from streamsnip.basics.durations import format_duration
from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.snippets.patterns.families import patterns_of
from streamsnip.views.common.palette import colour_on_dark
from streamsnip.views.common.traces import PATH_SIZE, svg_path, value_span
from streamsnip.views.common.wording import letter, number, percent
from streamsnip.views.dashboard.scale import level_shift, ticks
from streamsnip.views.dashboard.stream_state import StreamState

UNUSUAL = 0.01
"""A trait is called unusual when no more than this share of the window is as extreme."""
_TILE_COLUMNS, _DETAIL_COLUMNS = 160, 500

Json = dict[str, Any]
Span = tuple[float, float]


def tile(state: StreamState) -> Json:
    """For the ward view."""
    return _stream(state, _TILE_COLUMNS, most_ticks=5)


def detail(state: StreamState) -> Json:
    """For the stream's own view."""
    events = [_event(event, state) for event in reversed(state.own_events)]
    return {**_stream(state, _DETAIL_COLUMNS, most_ticks=8), "events": events}


def _stream(state: StreamState, columns: int, most_ticks: int) -> Json:
    summary = None if state.patient_changed else state.summary
    interruption = state.interruption
    return {
        "source": state.source,
        "channel": state.channel,
        "sentAt": state.freshness and state.freshness.sent_at,
        "staleAt": state.freshness and state.freshness.stale_at,
        "interruption": interruption and {"kind": interruption.kind, "detail": interruption.detail},
        "summary": summary and _summary(summary, state, columns, most_ticks),
    }


def _summary(summary: SummaryMessage, state: StreamState, columns: int, most_ticks: int) -> Json:
    stretches = [np.array(snippet.values, dtype=np.float64) for snippet in summary.snippets]
    span = value_span(stretches, at_least=state.scale.least_height(summary))
    drawn: dict[int, Json] = {}
    patterns = []
    for pattern, slot in zip(patterns_of(summary.snippets), state.colours.slots, strict=True):
        for place, index in enumerate(pattern.members):
            drawn[index] = {
                "label": letter(slot) + (str(place + 1) if len(pattern.members) > 1 else ""),
                "letter": letter(slot),
                "colour": colour_on_dark(slot),
                "variation": place > 0,
                "path": svg_path(stretches[index], span, columns),
                **_snippet(summary, index, span),
            }
        shown = {"letter": letter(slot), "colour": colour_on_dark(slot), "coverage": percent(pattern.coverage)}
        patterns.append((pattern.coverage, {**shown, "snippets": pattern.members}))
    seconds = len(stretches[0]) / summary.rate if stretches else 0.0
    changes = [event.time for event in state.own_events if event.change and event.time >= summary.window.start]
    return {
        "session": summary.session,
        "unit": summary.unit or "",
        "rate": f"{summary.rate:.6g} Hz",
        "search": summary.search,
        "start": summary.window.start.timestamp(),
        "end": summary.window.end.timestamp(),
        "missing": percent(summary.window.missing) if summary.window.missing else None,
        "muchMissing": summary.window.missing >= 0.1,
        "length": format_duration(seconds),
        "lengthTicks": _length_ticks(seconds) if seconds else [],
        "axis": _axis(span, most_ticks),
        "snippets": [drawn[index] for index in range(len(stretches))],
        "patterns": [shown for _, shown in sorted(patterns, key=lambda entry: -entry[0])],
        "areas": _areas(summary.areas),
        "changes": [min(_place(summary, time), 1.0) for time in changes],
        "latest": _latest(summary, state, span),
    }


def _snippet(summary: SummaryMessage, index: int, span: Span) -> Json:
    snippet = summary.snippets[index]
    regimes = [regime for regime in summary.regimes if regime.snippet == index]
    return {
        "start": snippet.start.timestamp(),
        "place": _place(summary, snippet.start),
        "coverage": percent(snippet.coverage),
        "distance": number(snippet.distance),
        "level": _on_axis(snippet.level, span),
        "range": _on_axis(snippet.range, span),
        "flat": snippet.flat,
        "regimes": "".join(
            f"M{PATH_SIZE * _place(summary, regime.start):.1f} .5H{PATH_SIZE * _place(summary, regime.end):.1f}"
            for regime in regimes
        ),
    }


def _latest(summary: SummaryMessage, state: StreamState, span: Span) -> Json | None:
    if (latest := summary.latest) is None:
        return None
    if not 0 <= latest.snippet < len(summary.snippets):
        raise IndexError("the latest stretch names a snippet that the summary lacks")
    return {
        "snippet": latest.snippet,
        "flat": latest.flat,
        "nearlyFlat": state.scale.is_nearly_flat(summary),
        "shift": level_shift(summary),
        "level": _on_axis(latest.level, span),
        "range": _on_axis(latest.range, span),
        "traits": [
            {"name": name, "share": share, "text": percent(share), "unusual": share <= UNUSUAL}
            for name, share in latest.typicality
        ],
    }


def _areas(areas: list[float]) -> list[Json]:
    return [
        {
            "height": area / (max(areas) or 1),
            "text": number(area),
            "gain": f"{earlier / area - 1:.0%}" if earlier and area else None,
        }
        for earlier, area in zip([0.0, *areas], areas, strict=False)
    ]


def _event(event: EventMessage, state: StreamState) -> Json:
    shown: Json = {"id": event.id, "kind": event.kind, "time": event.time.timestamp(), "detail": event.detail}
    if change := event.change:
        examples = [np.array(example.values, dtype=np.float64) for example in (change.before, change.after)]
        span = value_span(examples, at_least=state.scale.least_height(state.summary) if state.summary else 0.0)
        before, after, unit = change.before, change.after, f" {change.unit}" if change.unit else ""
        shown["detail"] = (
            f"level {_on_axis(before.level, span)} → {_on_axis(after.level, span)}{unit}, "
            f"range {_on_axis(before.range, span)} → {_on_axis(after.range, span)}{unit}"
        )
        shown["change"] = {
            "aspects": change.aspects,
            "axis": _axis(span, 4),
            "paths": [svg_path(values, span, _TILE_COLUMNS) for values in examples],
        }
    return shown


def _axis(span: Span, most: int) -> list[Json]:
    """Ticks, each `at` a share of the way down."""
    return [{"at": (span[1] - value) / (span[1] - span[0]), "label": label} for value, label in ticks(*span, most)]


def _on_axis(value: float, span: Span) -> str:
    """To the precision that the axis can show."""
    decimals = max(0, 2 - math.floor(math.log10(span[1] - span[0])))
    return f"{value:z,.{decimals}f}" if decimals <= 6 and abs(value) < 1e9 else number(value)


def _length_ticks(seconds: float) -> list[Json]:
    amount, unit = format_duration(seconds).split()
    marks = [(value / float(amount), label) for value, label in ticks(0, float(amount), 5)]
    return [{"at": at, "label": f"{label} {unit}" if at else label} for at, label in marks if at < 0.9]


def _place(summary: SummaryMessage, time: datetime) -> float:
    """How far through the window `time` is, from 0 to 1."""
    window = summary.window
    return (time - window.start) / (window.end - window.start) if window.end > window.start else 0.0
