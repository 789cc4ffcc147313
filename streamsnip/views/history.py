"""A bed's history in the terms that views draw, and as text for the terminal."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime

import click
import numpy as np

from streamsnip.messages import SpanMessage
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import Span, longest_spans
from streamsnip.views.common.wording import counted, printable
from streamsnip.views.summary.account import Account, Excerpt, ShownPattern
from streamsnip.views.summary.text import account_text
from streamsnip.views.terminal.messages import describe_event, moment_text
from streamsnip.ward.history.results import BedHistory, SignalHistory

_MOST_TIMES = 3
_MOST_EVENTS = 8


def accounts_of(history: BedHistory) -> list[Account]:
    return [_account(history, signal) for signal in _in_order(history)]


def history_text(history: BedHistory) -> str:
    sections = []
    for signal, account in zip(_in_order(history), accounts_of(history), strict=True):
        span = f"{moment_text(signal.start)} to {moment_text(signal.end)}, {account.timing.duration(account.stop)}"
        heading = f"{click.style(printable(account.title), bold=True)}\n{span}"
        lists = ("\n".join(map(printable, lines)) for lines in (_times(account), _events(signal)))
        sections.append("\n\n".join(filter(None, [heading, account_text(account), *lists])))
    return "\n\n\n".join([*sections, *map(printable, history.notes)])


def _in_order(history: BedHistory) -> list[SignalHistory]:
    """The present patient first, so that an earlier one is not read as them."""
    return sorted(history.signals, key=lambda signal: not signal.current)


def _account(history: BedHistory, signal: SignalHistory) -> Account:
    def place(moment: datetime) -> float:
        return (moment - signal.start).total_seconds() * signal.rate

    def places(spans: Iterable[SpanMessage]) -> list[Span]:
        return [(place(span.start), place(span.end)) for span in spans]

    def excerpt(start: datetime, values: list[float | None], step: int = 1) -> Excerpt:
        return Excerpt(place(start), np.array(values, float), step)

    stop = place(signal.end)
    patterns = [
        ShownPattern(
            each.name,
            excerpt(each.start, each.values, each.step),
            places(each.spans),
            each.level,
            each.range,
            each.flat,
            each.differs_in,
        )
        for each in signal.patterns
    ]
    sides = [side for event in signal.events if event.change for side in (event.change.before, event.change.after)]
    gaps = [(max(place(event.time), 0), min(place(event.until), stop)) for event in signal.events if event.until]
    return Account(
        _title(history, signal),
        signal.unit,
        Timing(signal.rate, signal.start),
        0,
        stop,
        patterns,
        places(signal.other_spans),
        gaps=[gap for gap in gaps if gap[0] < gap[1]],
        excerpts=[excerpt(side.start, side.values) for side in sides],
        events=[(min(max(place(event.time), 0), stop), describe_event(event)) for event in signal.events],
        notes=[note for note in history.notes if note.startswith(f"{signal.channel}: ")],
    )


def _title(history: BedHistory, signal: SignalHistory) -> str:
    title = f"{history.source} {signal.channel}" + (f" (session {signal.session})" if signal.session else "")
    if signal.current:
        return title
    return f"{title}, an earlier {'stay' if signal.session else 'window, perhaps of another patient'}"


def _times(account: Account) -> Iterator[str]:
    """When each pattern but the commonest held: its longest runs, in their order."""
    for pattern in account.patterns[1:]:
        longest = sorted(longest_spans(pattern.spans, _MOST_TIMES))
        runs = [f"{account.place(start)} for {account.timing.duration(stop - start)}" for start, stop in longest]
        more = len(pattern.spans) - len(longest)
        yield f"{pattern.name} at {', '.join(runs)}" + (f", and {counted(more, 'shorter run')}" if more else "")


def _events(signal: SignalHistory) -> Iterator[str]:
    """Interruptions first, and then the largest changes, as far as there is room; in their order."""
    ranked = sorted(signal.events, key=lambda event: (event.change.size or 0) if event.change else math.inf)
    for event in sorted(ranked[-_MOST_EVENTS:], key=lambda event: event.time):
        yield f"{moment_text(event.time)}  {describe_event(event)}"
    if (more := len(ranked) - _MOST_EVENTS) > 0:
        yield f"and {counted(more, 'more event')}, which --report and --json list"
