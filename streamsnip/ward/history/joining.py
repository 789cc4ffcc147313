"""Joins the summaries of one stay into one account of it.

Each moment is told by one summary: the newest of those that cover it. Within a window a pattern is known by its name,
and from one window to another by the rule of likeness.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count, product
from typing import NamedTuple

import numpy as np

from streamsnip.basics.letters import letters
from streamsnip.messages import Aspect, EventMessage, PatternMessage, SpanMessage, SummaryMessage
from streamsnip.ward.history.results import SignalHistory
from streamsnip.ward.history.windows import WindowPart

Span = tuple[datetime, datetime]
_EPOCH = datetime.fromtimestamp(0, UTC)


class _Sighting(NamedTuple):
    """A pattern in one summary, with the spans that this summary tells."""

    pattern: PatternMessage
    spans: list[Span]
    summary: SummaryMessage


def stays(parts: Iterable[WindowPart]) -> list[list[WindowPart]]:
    """Groups windows, newest first, that are known to be one patient's and can be drawn on one axis."""
    groups: list[list[WindowPart]] = []
    for part in parts:
        if groups and _leads_to(part, groups[-1][-1]):
            groups[-1].append(part)
        else:
            groups.append([part])
    return groups


def _leads_to(earlier: WindowPart, later: WindowPart) -> bool:
    one, other = earlier.last.message, later.last.message
    return (
        one.session is not None  # Without one, a new window may well be a new patient.
        and (one.session, one.unit, one.rate) == (other.session, other.unit, other.rate)
        and earlier.end <= later.start
    )


def join(parts: Sequence[WindowPart], current: bool) -> SignalHistory:
    """`parts` are one stay's, newest first, and each has summaries."""
    start, end = _start(parts[-1]), _end(parts[0])
    known: dict[str, list[_Sighting]] = {}
    other: list[Span] = []
    events: list[EventMessage] = []
    for part in parts:
        own: dict[str, list[_Sighting]] = defaultdict(list)
        for summary, told in _told(part):
            other += _clipped(summary.other_spans, told)
            for pattern in summary.patterns:
                if spans := _clipped(pattern.spans, told):
                    own[pattern.name].append(_Sighting(pattern, spans, summary))
        names = _names(own, known)
        for name, sightings in own.items():
            known.setdefault(names[name], []).extend(sightings)
        events += [_renamed(event, names) for event in _events_of(part)]

    held = {name: sum(_seconds(each.spans) for each in sightings) for name, sightings in known.items()}
    analysed = sum(held.values()) + _seconds(other)
    ranked = sorted(known, key=lambda name: (-held[name], name))
    newest = parts[0].last.message
    return SignalHistory(
        channel=newest.channel,
        session=newest.session,
        unit=newest.unit,
        rate=newest.rate,
        start=start,
        end=end,
        current=current,
        patterns=[_pattern(name, known[name], known[ranked[0]], held[name] / analysed) for name in ranked],
        other=_seconds(other) / analysed if other else 0.0,
        other_spans=_merged(other),
        unanalysed=max(0.0, round(1 - analysed / _seconds([(start, end)]), 9)),
        events=sorted(events, key=lambda event: event.time),
    )


def _start(part: WindowPart) -> datetime:
    return _edge(part.start, part.summaries[-1].message.window.start, max)


def _end(part: WindowPart) -> datetime:
    return _edge(part.end, part.summaries[0].message.window.end, min)


def _edge(asked: float, held: datetime, inner: Callable[[datetime, datetime], datetime]) -> datetime:
    """A float cannot hold the microseconds of a date centuries away, so the window's own edge is used as it is."""
    return held if asked == held.timestamp() else inner(_EPOCH + timedelta(seconds=asked), held)


def _told(part: WindowPart) -> Iterator[tuple[SummaryMessage, Span]]:
    first, until = _start(part), _end(part)
    for summary, _ in part.summaries:
        since = max(summary.window.start, first)
        yield summary, (since, until)
        until = min(until, since)


def _events_of(part: WindowPart) -> list[EventMessage]:
    """What ended a window comes a little after its last summary."""
    summary, start = part.last.message, _start(part)
    reaches_the_end = part.end >= part.last.end
    return [
        event
        for event in part.events
        if event.session == summary.session
        and (event.until or event.time) >= start
        and (reaches_the_end or event.time < _end(part))
    ]


def _names(own: dict[str, list[_Sighting]], known: dict[str, list[_Sighting]]) -> dict[str, str]:
    """What to call a window's patterns, given those of later windows. Two that it told apart stay apart."""
    if not (own and known):
        return {name: name for name in own}
    from streamsnip.snippets.patterns.likeness import unlikeness

    examples, others = ({name: _example(each) for name, each in side.items()} for side in (own, known))
    table = unlikeness(list(examples.values()), list(others.values()))
    pairs = [
        (apart, name, other)
        for name, row in zip(examples, table, strict=True)
        for other, apart in zip(others, row, strict=True)
        if apart <= 1 and _last_equally_long(examples[name], others[other])
    ]
    names: dict[str, str] = {}
    for _, name, other in sorted(pairs):
        if name not in names and other not in names.values():
            names[name] = other
    taken = {pattern.name for each in known.values() for sighting in each for pattern in sighting.summary.patterns}
    unused = (name for name in map(letters, count()) if name not in known and name not in taken)
    return names | {name: next(unused) for name in own if name not in names}


def _last_equally_long(one: PatternMessage, other: PatternMessage) -> bool:
    return abs(len(one.values) * one.step - len(other.values) * other.step) < max(one.step, other.step)


def _renamed(event: EventMessage, names: dict[str, str]) -> EventMessage:
    if not (change := event.change):
        return event
    sides = {
        side: example.model_copy(update={"pattern": names.get(example.pattern or "")})
        for side, example in (("before", change.before), ("after", change.after))
    }
    return event.model_copy(update={"change": change.model_copy(update=sides)})


def _pattern(name: str, sightings: list[_Sighting], commonest: list[_Sighting], coverage: float) -> PatternMessage:
    facts = {
        "name": name,
        "coverage": coverage,
        "spans": _merged([span for each in sightings for span in each.spans]),
        "level": _median(sightings, "level"),
        "range": _median(sightings, "range"),
        "flat": any(each.pattern.flat for each in sightings),
        "differs_in": _differences(sightings, commonest),
        "snippet": None,
    }
    return _example(sightings).model_copy(update=facts)


def _example(sightings: list[_Sighting]) -> PatternMessage:
    """From the summary in which the pattern held longest; if it can be, one that lies in the time told by it."""

    def merit(each: _Sighting) -> tuple[bool, float]:
        return any(start <= each.pattern.start < end for start, end in each.spans), _seconds(each.spans)

    return max(sightings, key=merit).pattern


def _median(sightings: list[_Sighting], measure: str) -> float:
    """Weighted by time. It is one of the summaries' own values, so one that occurred."""
    values = [getattr(each.pattern, measure) for each in sightings]
    return float(np.quantile(values, 0.5, weights=[_seconds(each.spans) for each in sightings], method="inverted_cdf"))


def _differences(sightings: list[_Sighting], commonest: list[_Sighting]) -> list[Aspect]:
    """As told by a summary that held both, with one of them as its own commonest."""
    for one, other in product(sightings, commonest):
        if one.summary is other.summary and any(each.pattern is one.summary.patterns[0] for each in (one, other)):
            return one.pattern.differs_in or other.pattern.differs_in if one is not other else []
    return []


def _clipped(spans: Iterable[SpanMessage], to: Span) -> list[Span]:
    cut = ((max(span.start, to[0]), min(span.end, to[1])) for span in spans)
    return [(start, end) for start, end in cut if start < end]


def _merged(spans: list[Span]) -> list[SpanMessage]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        merged.append((merged.pop()[0] if merged and merged[-1][1] == start else start, end))
    return [SpanMessage(start=start, end=end) for start, end in merged]


def _seconds(spans: Iterable[Span]) -> float:
    return sum((end - start).total_seconds() for start, end in spans)
