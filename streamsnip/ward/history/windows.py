"""Walks back through a stream's windows, as far as a span of time reaches.

A stream may be absent for hours between two windows, while its partition fills with other streams. Its events say when
each window closed, so that none of that has to be read.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from streamsnip.messages import EventMessage
from streamsnip.ward.history.archive import MessageStore, SentSummary
from streamsnip.ward.history.searching import covering
from streamsnip.ward.staleness import SAME_SENDING, follows_the_clock
from streamsnip.ward.stream_state import SentEvent, StreamName

When = timedelta | datetime
"""So long ago, or a time of the signal."""

_SLACK = 300.0
"""For the clocks of the daemon, the device and the reader."""
_LOOK_BACK = 3600.0
"""How long before its stream stopped a window's last summary is looked for; longer where summaries are rarer."""
_LONGEST_PAUSE = 86_400.0
"""Windows that are further apart in the signal's time are taken to be on different clocks, as replays are."""
_MOST_PASSED = 64


@dataclass(frozen=True)
class WindowPart:
    """What one window has of the span. `start` and `end` are signal times, in Unix seconds."""

    start: float
    end: float
    summaries: list[SentSummary]
    """Newest first. Empty if the window lies outside the span, or is from a daemon without patterns."""
    last: SentSummary
    events: list[EventMessage]
    is_open: bool


@dataclass
class _Life:
    """A stream's events from one closing up to the next."""

    began: float
    events: list[SentEvent] = field(default_factory=list)
    closing: SentEvent | None = None

    def stops(self) -> list[float]:
        """The times, latest first, before which its last summary may have been sent."""
        splits = [event.sent_at for event in self.events if event.message.kind == "split"]
        signs = [event for event in self.events if event.message.kind in ("silent", "resumed")]
        if signs and signs[-1].message.kind == "silent":
            return [signs[-1].sent_at, *splits[:1]]
        # A stream expires only after a silence, so that began before the span did.
        ended = [self.closing.sent_at] if self.closing and self.closing.message.reason != "expired" else []
        return ended + splits[:1]


@dataclass(frozen=True)
class _Moment:
    """Ties a signal time to how long ago that was, counted in the signal's own seconds."""

    signal_time: float
    ago: float

    def age_of(self, earlier: float) -> float:
        """At least how long ago an earlier window's time was."""
        pause = self.signal_time - earlier
        return self.ago + (pause if 0 < pause < _LONGEST_PAUSE else 0.0)

    def signal_time_of(self, when: When) -> float:
        return self.signal_time + self.ago - when.total_seconds() if isinstance(when, timedelta) else when.timestamp()


def window_parts(
    archive: MessageStore, stream: StreamName, newest_sent: float | None, since: When, until: When, now: float
) -> Iterator[WindowPart]:
    """Newest first. `newest_sent` is when the open window's last summary was sent, if there is one."""
    newest = None if newest_sent is None else _newest(archive, stream, newest_sent)
    floor = _floor(since, newest, now)
    longest_ago = since.total_seconds() if isinstance(since, timedelta) else math.inf
    seen: set[object] = set()
    look_back, next_opening = _LOOK_BACK, _Moment(math.inf, 0.0)
    for life in reversed(_lives(archive, stream, floor)):
        if life.closing and next_opening.age_of(life.closing.message.time.timestamp()) >= longest_ago:
            return
        last = None if life.closing else newest
        for stop in life.stops():
            last = last or _last_before(archive, stream, stop, max(life.began, stop - look_back), seen)
        if last is None:
            continue
        ending = _Moment(last.end, max(now - last.sent_at, next_opening.age_of(last.end)))
        start, end = max(ending.signal_time_of(since), last.opened), min(ending.signal_time_of(until), last.end)
        found = covering(archive, stream, last, start, end, floor) if start < end and last.message.window.opened else ()
        summaries = [each for each in found if each.start < end and each.end > start]
        yield WindowPart(start, end, summaries, last, [event.message for event in life.events], last is newest)
        seen.add(last.window)
        look_back = max(look_back, 3 * (last.message.next_due.timestamp() - last.end))
        next_opening = _Moment(last.opened, ending.ago + last.end - last.opened)


def _floor(since: When, newest: SentSummary | None, now: float) -> float:
    """A send time before which nothing of the span was sent."""
    if isinstance(since, timedelta):
        return now - since.total_seconds() - _SLACK
    return since.timestamp() - _SLACK if newest and follows_the_clock(newest.end, newest.sent_at) else 0.0


def _lives(archive: MessageStore, stream: StreamName, floor: float) -> list[_Life]:
    lives = [_Life(floor)]
    for event in archive.events(stream, floor):
        lives[-1].events.append(event)
        if event.message.kind == "window_closed":
            lives[-1].closing = event
            lives.append(_Life(event.sent_at))
    return lives


def _newest(archive: MessageStore, stream: StreamName, sent_at: float) -> SentSummary | None:
    return _last_before(archive, stream, sent_at + SAME_SENDING, sent_at - _SLACK, set())


def _last_before(
    archive: MessageStore, stream: StreamName, stop: float, floor: float, seen: set[object]
) -> SentSummary | None:
    """A window's closing may be sent with, or even after, the first summaries of the next, which are passed over."""
    found = islice(archive.summaries(stream, floor, stop, backwards=True), _MOST_PASSED)
    return next((summary for summary in found if summary.window not in seen), None)
