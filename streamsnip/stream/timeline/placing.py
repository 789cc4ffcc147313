"""Puts one stream's chunks in their places, going by nothing but their timestamps and samples.

A chunk is compared with the end of the one before it, so drift never adds up.

| The chunk starts          | It is                                                                       |
|---------------------------|-----------------------------------------------------------------------------|
| where the last one ended  | appended, give or take jitter                                               |
| earlier, and overlaps     | trimmed; dropped if it only repeats                                         |
| a little later            | held `ahead` until the hole is filled, or is waited out and becomes missing |
| anywhere else             | held as a stray: followed if the feed stays there, else dead-lettered       |
"""

import math
from bisect import insort
from collections.abc import Generator

import numpy as np

from streamsnip.basics.durations import format_duration
from streamsnip.messages import CloseReason
from streamsnip.stream.decoding import Piece
from streamsnip.stream.records import Cause
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.timeline.arrivals import Arrival
from streamsnip.stream.timeline.gaps import can_span, long_gaps, longest_gap
from streamsnip.stream.timeline.outcomes import Closed, Dropped, Grew, Opened, Outcomes, Spanned
from streamsnip.stream.timeline.repeats import contradicts, repeated_samples
from streamsnip.stream.timeline.window_samples import WindowSamples
from streamsnip.stream.times import SECOND, span, to_datetime

HELD_BYTES = 2**20
"""Chunks that take this much are not kept waiting any longer."""

WITNESSES = 3
"""Chunks that must agree before a hole, a jump or a returning session is believed."""

_DRIFT = 0.04
_EXACT_JOINS = 100  # After this many exact timestamps in a row, a feed is taken to have no jitter.
_LONE_STRAY = 300 * SECOND  # A first chunk this far from all the others is not where the stream began.
_CONTRADICTION = (
    "were left out, since the window has other samples at their time. "
    "If this goes on, the rate is stated too low, or two devices send under one source and channel"
)


class Timeline:
    """Act on each outcome before asking for the next."""

    def __init__(self, settings: ChannelSettings) -> None:
        self._settings = settings
        self._reorder = round(settings.reorder * SECOND)
        self.window: WindowSamples | None = None
        self.ahead: list[Arrival] = []
        self.strays: list[Arrival] = []
        self.last_span = 0
        self.exact_joins = _EXACT_JOINS

    @property
    def frontier(self) -> int:
        """The stream's own time."""
        if self.ahead:
            return self.ahead[-1].piece.end
        return self.window.end if self.window else 0

    def offer(self, arrival: Arrival) -> Outcomes:
        piece, window = arrival.piece, self.window
        if window is None and not self.ahead:
            self.ahead.append(arrival)
        elif piece.start > self.frontier + self._nearby(piece):
            yield from self._suspect(arrival)
        elif reason := _difference(window or self.ahead[0].piece, piece):
            if piece.start + self._tolerance(piece) < self.frontier:
                yield from self._suspect(arrival)
            else:
                yield from self.close(reason)
                yield from self._force(arrival)
        elif window is None and piece.end < self.ahead[0].piece.start - self._nearby(piece):
            yield from self._suspect(arrival)
        elif window is None or self._leaves_hole(window, piece):
            insort(self.ahead, arrival, key=_start)
        else:
            yield from self._join(window, arrival)
        if self.ahead:
            yield from self._release(everything=False)
        if self.strays:
            yield from self._give_up_on_strays()

    def flush(self) -> Outcomes:
        """Wait no longer, since nothing more will come."""
        yield from self._release(everything=True)
        strays, self.strays, frontier = self.strays, [], self.frontier
        for arrival in strays:
            piece, window = arrival.piece, self.window
            follows = window and not _difference(window, piece) and piece.start >= window.end
            if window and follows and arrival.frontier == frontier and can_span(self._settings, window, piece.start):
                yield from self._force(arrival)
            else:
                yield self._stray(arrival)

    def close(self, reason: CloseReason) -> Outcomes:
        yield from self.flush()
        yield from self._end(reason)

    def _open(self, piece: Piece, unit: str | None, origin: int) -> Generator[Opened, None, WindowSamples]:
        window = self.window = WindowSamples(piece.rate, unit, piece.session, origin)
        yield Opened(window)
        return window

    def _end(self, reason: CloseReason) -> Outcomes:
        window, self.window = self.window, None
        if window:
            yield Closed(window, reason)

    def _join(self, window: WindowSamples, arrival: Arrival) -> Outcomes:
        """Place a piece that leaves no hole."""
        piece = arrival.piece
        early = window.end - piece.start
        known = 0
        if abs(early) * piece.rate < SECOND / 2:
            self.exact_joins = min(self.exact_joins + 1, _EXACT_JOINS)
        else:
            tolerance = self._tolerance(piece)
            reach = math.ceil(tolerance * piece.rate / SECOND)
            if early > 0:
                on_grid = abs(early - span(round(early * piece.rate / SECOND), piece.rate)) <= SECOND / 1000
                trust_time = early >= tolerance or (on_grid and self.exact_joins == _EXACT_JOINS)
                known = repeated_samples(window, piece, reach, trust_time)
            if not known and early < tolerance:
                self.exact_joins = 0
            elif not known and not (abs(early - SECOND) < tolerance and self._may_follow_leap_second(piece)):
                known = round(early * piece.rate / SECOND)
                if known >= len(piece.values):
                    yield from self._too_old(window, arrival)
                elif contradicts(window, piece.values[:known], reach):
                    yield Dropped(arrival, Cause.LATE, f"its first {known:,} samples {_CONTRADICTION}")
        if known < len(piece.values):
            self.last_span = piece.end - piece.start
            yield from self._append(window, arrival, known)

    def _append(self, window: WindowSamples, arrival: Arrival, known: int) -> Outcomes:
        """Add all but the first `known` samples. Where a gap that may hide a change of patient ends, a window does."""
        piece, longest = arrival.piece, longest_gap(self._settings, window)
        start, values, added = piece.start + span(known, piece.rate), piece.values[known:], 0
        for since, index in long_gaps(window, start, values, longest):
            until = start + span(index, piece.rate)
            if until - since <= longest * SECOND:
                yield Spanned(window, since, until)
                continue
            if index > added:
                window.append(start + span(added, piece.rate), values[added:index])
                yield Grew(arrival)
            yield from self._end("gap")
            window, added = (yield from self._open(piece, window.unit, until)), index
        window.append(start + span(added, piece.rate), values[added:])
        yield Grew(arrival)

    def _too_old(self, window: WindowSamples, arrival: Arrival) -> Outcomes:
        middle = window.index_at((arrival.piece.start + arrival.piece.end) // 2 - span(1, window.rate) // 2)
        if window.first <= middle < window.count and np.isnan(window.samples(middle, middle + 1)[0]):
            behind = format_duration((window.end - arrival.piece.start) / SECOND)
            yield Dropped(arrival, Cause.LATE, f"it came {behind} late, after its place was published as missing")
        else:
            yield from self._suspect(arrival)

    def _force(self, arrival: Arrival) -> Outcomes:
        """Place a piece now, whatever hole it leaves."""
        piece = arrival.piece
        if self.window and not can_span(self._settings, self.window, piece.start):
            yield from self._end("gap")
        window = self.window or (yield from self._open(piece, piece.unit, piece.start))
        if piece.start - window.end >= self._tolerance(piece):
            window.skip(max(round((piece.start - window.end) * piece.rate / SECOND), 1))
            yield Grew(arrival, filler=True)
            window.end = piece.start
        yield from self._join(window, arrival)

    def _release(self, everything: bool) -> Outcomes:
        while self.ahead:
            first = self.ahead[0].piece
            if self.window:
                ready = not self._leaves_hole(self.window, first) or self._waited_out(self.ahead)
            else:  # A stream's first chunks may be out of order too.
                opening = min(self._reorder, self._settings.every * SECOND)
                ready = self.frontier - first.start >= opening or self._waited_out(self.ahead)
            if not (ready or everything):
                return
            yield from self._force(self.ahead.pop(0))

    def _suspect(self, arrival: Arrival) -> Outcomes:
        piece = arrival.piece
        frontier = arrival.frontier = self.frontier
        twin = next((held for held in self.strays if held.piece.start == piece.start), None)
        if twin:
            if twin.piece.values.tobytes() != piece.values.tobytes():
                yield self._stray(arrival)
            return
        insort(self.strays, arrival, key=_start)
        forward = piece.start > frontier
        unopposed = [s for s in self.strays if s.frontier == frontier and (s.piece.start > frontier) == forward]
        if self._waited_out(unopposed):
            yield from self._follow(unopposed, forward)

    def _follow(self, unopposed: list[Arrival], forward: bool) -> Outcomes:
        """Move the stream to where its last chunks agree that it is."""
        # Going back costs the window, so one wild chunk among them must not choose the place.
        lead = unopposed[0 if forward else 1].piece
        strays, self.strays = self.strays, []
        reach = self._nearby(lead)
        followed = [s for s in strays if -reach <= s.piece.start - lead.start <= reach]
        followed += [s for s in unopposed if s.piece.start > lead.start + reach]
        if self.window is None and len(self.ahead) == 1 and abs(lead.start - self.frontier) > _LONE_STRAY:
            strays.append(self.ahead.pop())
        yield from self._release(everything=True)
        if self.window and (
            reason := _difference(self.window, followed[0].piece) or (None if forward else "clock_jump")
        ):
            yield from self._end(reason)
        yield from self._force(followed[0])
        for arrival in followed[1:]:
            yield from self.offer(arrival)
        kept = set(followed)
        yield from (self._stray(arrival) for arrival in strays if arrival not in kept)

    def _give_up_on_strays(self) -> Outcomes:
        frontier = self.frontier
        patience = 1 if sum(arrival.nbytes for arrival in self.strays) > HELD_BYTES else self._reorder
        for arrival in [stray for stray in self.strays if abs(frontier - stray.frontier) >= patience]:
            self.strays.remove(arrival)
            yield self._stray(arrival)

    def _stray(self, arrival: Arrival) -> Dropped:
        lead = arrival.piece.start - self.frontier
        side = "after" if lead > 0 else "before"
        place = f"it is stamped {format_duration(abs(lead) / SECOND)} {side} the stream's own time"
        if -self._settings.window * SECOND < lead <= 0:
            return Dropped(arrival, Cause.LATE, f"{place}, and does not repeat what the window holds there")
        return Dropped(arrival, Cause.STRAY_TIME, f"{place}, and the stream did not follow")

    def _may_follow_leap_second(self, piece: Piece) -> bool:
        """A leap second ends June or December. Timestamps do not count it, so its samples seem to overlap the next."""
        lasting = max(self.last_span, SECOND)
        before, after = to_datetime(piece.start - lasting - SECOND), to_datetime(piece.start + SECOND)
        return (before.month, after.month) in ((6, 7), (12, 1))

    def _leaves_hole(self, window: WindowSamples, piece: Piece) -> bool:
        hole = piece.start - window.end
        if hole * piece.rate < SECOND / 2:
            return False
        # In a feed without jitter, even a small hole may be a small chunk that is still to come.
        return self.exact_joins == _EXACT_JOINS or hole >= self._tolerance(piece)

    def _tolerance(self, piece: Piece) -> float:
        """Less than this is jitter or drift. Past half a chunk, that could not be told from a lost or repeated one."""
        allowed = self._settings.jitter * SECOND + _DRIFT * self.last_span
        return max(min(allowed, max(self.last_span, piece.end - piece.start) / 2), SECOND / 2 / piece.rate)

    def _nearby(self, piece: Piece) -> int:
        return max(self._reorder, WITNESSES * (piece.end - piece.start))

    def _waited_out(self, held: list[Arrival]) -> bool:
        if len(held) < WITNESSES:
            return False
        return _start(held[-1]) - _start(held[0]) >= self._reorder or len(held) * held[-1].nbytes > HELD_BYTES


def _start(arrival: Arrival) -> int:
    return arrival.piece.start


def _difference(old: WindowSamples | Piece, new: Piece) -> CloseReason | None:
    """Why `new` cannot share a window with `old`, if it cannot."""
    if new.session != old.session:
        return "new_session"
    if not math.isclose(new.rate, old.rate, rel_tol=1e-6):
        return "new_rate"
    return "new_unit" if new.unit is not None and new.unit != old.unit else None
