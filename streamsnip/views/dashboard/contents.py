"""What the page is told of a signal, as JSON: times in Unix seconds, and samples thinned to what can be drawn."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from streamsnip.messages import EventMessage, ExampleMessage, PatternMessage, SpanMessage, SummaryMessage
from streamsnip.stream.decoding import FASTEST_NUMERIC
from streamsnip.views.common.traces import thinned, value_span
from streamsnip.views.common.wording import flatness, number, percent, percents, shares_of_whole
from streamsnip.views.dashboard.scale import Scale
from streamsnip.ward.history.results import SignalHistory
from streamsnip.ward.stream_state import EVENTS_KEPT, StreamState

_TILE_COLUMNS, _DETAIL_COLUMNS = 130, 600

Json = dict[str, Any]


def brief(state: StreamState, scale: Scale) -> Json:
    """For a tile: enough to draw the usual and the newest signal, and when each pattern held."""
    return _signal(state, scale, _TILE_COLUMNS)


def detail(state: StreamState, scale: Scale) -> Json:
    """For a bed's own view: finer, and with every pattern's example, the snippets and the events."""
    shown = _signal(state, scale, _DETAIL_COLUMNS)
    if summary := state.summary:
        shown["account"]["examples"] = _examples(_patterns(summary), summary.rate)
        shown["snippets"] = [
            _example(each.values, 1 / summary.rate, each.start, each.level, each.range)
            | {"name": str(rank), "share": percent(each.coverage)}
            for rank, each in enumerate(summary.snippets, 1)
        ]
    return shown | {"events": [_event(event) for event in state.own_events]}


def past(history: SignalHistory) -> Json:
    """For a bed's own view, in place of the window's account."""
    account = _account(
        history.start, history.end, history.patterns, history.other, history.other_spans, history.unanalysed
    )
    return {
        "channel": history.channel,
        "session": history.session,
        "unit": history.unit or "",
        "account": account | {"examples": _examples(history.patterns, history.rate)},
        "events": [_event(event) for event in history.events],
    }


def _signal(state: StreamState, scale: Scale, columns: int) -> Json:
    # As it stood when sent. The page knows when it falls late, so that it does so even if this server is gone.
    status = state.status(-math.inf)
    shown = {
        "source": state.source,
        "channel": state.channel,
        "condition": status.condition,
        "since": status.since,
        "cause": status.event and _event(status.event),
    }
    if not (summary := state.summary) or not state.freshness:
        return shown
    window, patterns = summary.window, _patterns(summary)
    usual = next((each for each in patterns if summary.latest and each.name == summary.latest.usual), None)
    commonest = usual or next(iter(patterns), None)
    changes = [event.time for event in state.own_events if event.change and event.time >= window.start]
    return shown | {
        "sentAt": state.freshness.sent_at,
        "staleAt": state.freshness.stale_at,
        "behind": state.freshness.behind,
        "session": summary.session,
        "opened": window.opened and window.opened.timestamp(),
        "unit": summary.unit or "",
        "rate": summary.rate,
        "leastHeight": scale.least_height(summary),
        "account": _account(
            window.start, window.end, patterns, summary.other, summary.other_spans, summary.skipped + window.missing
        ),
        "eventsDropped": len(state.events) >= EVENTS_KEPT,
        "changes": [time.timestamp() for time in changes],
        "usual": commonest and _pattern_example(commonest, summary.rate, columns),
        "latest": _latest(summary, columns),
    }


def _patterns(summary: SummaryMessage) -> Sequence[PatternMessage]:
    """An older daemon's summary has none, so its snippets stand in, under their numbers."""
    stand_ins = (
        PatternMessage(
            **snippet.model_dump(exclude={"distance", "variation_of"}),
            name=str(index + 1),
            spans=[SpanMessage(start=run.start, end=run.end) for run in summary.regimes if run.snippet == index],
            differs_in=[],
            spread=0,
        )
        for index, snippet in enumerate(summary.snippets)
    )
    return summary.patterns or sorted(stand_ins, key=lambda pattern: -pattern.coverage)


def _latest(summary: SummaryMessage, columns: int) -> Json | None:
    if (latest := summary.latest) is None:
        return None
    example = _example(latest.values, latest.step / summary.rate, None, latest.level, latest.range, columns)
    in_flat_pattern = any(each.flat for each in summary.patterns if each.name == latest.pattern)
    return example | {
        "name": latest.pattern,
        "state": latest.state,
        "since": latest.since and latest.since.timestamp(),
        "flat": _flatness(latest.flat or in_flat_pattern, latest.range, summary.rate),
        "inFlatPattern": in_flat_pattern,
    }


def _account(
    start: datetime,
    end: datetime,
    patterns: Sequence[PatternMessage],
    other: float,
    other_spans: Sequence[SpanMessage],
    unanalysed: float,
) -> Json:
    """Shares are of the whole time, so that they agree with the band."""
    shares = shares_of_whole([pattern.coverage for pattern in patterns], other, 0, unanalysed)
    *of_patterns, of_other, _, of_unanalysed = percents(shares)
    return {
        "start": start.timestamp(),
        "end": end.timestamp(),
        "patterns": [
            {"name": pattern.name, "share": share, "spans": _spans(pattern.spans)}
            for pattern, share in zip(patterns, of_patterns, strict=True)
        ],
        "other": {"share": of_other if other else None, "spans": _spans(other_spans)},
        "unanalysed": of_unanalysed if unanalysed else None,
    }


def _spans(spans: Sequence[SpanMessage]) -> list[tuple[float, float]]:
    return [(span.start.timestamp(), span.end.timestamp()) for span in spans]


def _examples(patterns: Sequence[PatternMessage], rate: float) -> list[Json]:
    return [_pattern_example(pattern, rate, _DETAIL_COLUMNS) for pattern in patterns]


def _pattern_example(pattern: PatternMessage, rate: float, columns: int) -> Json:
    example = _example(pattern.values, pattern.step / rate, pattern.start, pattern.level, pattern.range, columns)
    flat = _flatness(pattern.flat, pattern.range, rate)
    return example | {"name": pattern.name, "flat": flat, "differsIn": pattern.differs_in}


def _flatness(flat: bool, value_range: float, rate: float) -> str:
    """The words are for waveforms. Of a steady SpO2 or heart rate they would be false news."""
    return flatness(flat, value_range).removeprefix("a ").capitalize() if rate > FASTEST_NUMERIC else ""


def _event(event: EventMessage) -> Json:
    shown: Json = event.model_dump(include={"id", "kind", "reason", "detail"})
    shown |= {"time": event.time.timestamp(), "until": event.until and event.until.timestamp()}
    if change := event.change:

        def side(each: ExampleMessage) -> Json:
            return _example(each.values, 1 / change.rate, each.start, each.level, each.range) | {"name": each.pattern}

        shown |= {"aspects": change.aspects, "before": side(change.before), "after": side(change.after)}
    return shown


def _example(
    samples: Sequence[float | None],
    step: float,
    start: datetime | None,
    level: float,
    size: float,
    columns: int = _DETAIL_COLUMNS,
) -> Json:
    if step <= 0:
        raise ValueError("an example's samples must follow one another")
    values = np.array(samples, dtype=np.float64)
    low, high = value_span([values], at_least=size)
    drawn = thinned(values, columns)[1].round(3 - math.floor(math.log10(high - low)))
    return {
        "start": start and start.timestamp(),
        "step": step * len(values) / len(drawn) if samples else step,
        "values": [None if math.isnan(value) else value for value in drawn.tolist()],
        **_measures(level, size),
    }


def _measures(level: float, size: float) -> Json:
    """Both to one precision: three digits of the greater, and at least two of the range."""
    digits = [(3, max(abs(level), size)), (2, size)]
    decimals = max([0, *(count - 1 - math.floor(math.log10(value)) for count, value in digits if value > 0)])
    return {
        name: f"{value:z,.{decimals}f}" if decimals <= 6 and abs(value) < 1e9 else number(value)
        for name, value in (("level", level), ("range", size))
    }
