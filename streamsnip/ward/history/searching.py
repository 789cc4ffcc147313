"""Finds the few summaries that cover a window's past: about one for each of its lengths.

An archive is searched by send time, while what is wanted is a time of the signal. The two keep step in a live feed, but
not in a replay or a backlog. So the pace seen so far gives a guess, and bisection mends a bad one.
"""

from collections.abc import Iterator

from streamsnip.ward.history.archive import MessageStore, SentSummary
from streamsnip.ward.staleness import follows_the_clock
from streamsnip.ward.stream_state import StreamName

NEARLY = 1.0
"""Signal times that are closer than this, in seconds, are the same edge of a window."""
_REPLAY_PACE = 1e-3
"""Wall seconds to a signal second. Guessing too short a way back is cheap; too long a way reads other streams."""
_JITTER = 2.0
"""Aiming this much early saves reading on to the next summary when the one aimed at was sent a little sooner."""
_GUESSES = 24
_READ_ON = 4
"""This many summaries that are too early are read through before guessing again."""


def covering(
    archive: MessageStore, stream: StreamName, newest: SentSummary, start: float, end: float, floor: float
) -> Iterator[SentSummary]:
    """`newest`, and earlier summaries of its window that together cover the signal from `start` to `end`.

    They come newest first. None is looked for that was sent before `floor`.
    """
    later = newest
    pace = 1.0 if follows_the_clock(newest.end, newest.sent_at) else _REPLAY_PACE
    yield later
    while later.start > max(start, later.opened + NEARLY):
        earlier = _reaching(archive, stream, later, min(later.start, end), floor, pace)
        if earlier is None:
            return
        pace = max((later.sent_at - earlier.sent_at) / (later.end - earlier.end), _REPLAY_PACE / 100)
        later = earlier
        yield later


def _reaching(
    archive: MessageStore, stream: StreamName, later: SentSummary, wanted: float, floor: float, pace: float
) -> SentSummary | None:
    """A summary before `later` that ends soon after `wanted`; failing that, the last one that ends before it."""
    best, too_early = later, None
    low, high = floor, later.sent_at
    step = (later.end - wanted + _JITTER) * pace
    for guess in range(_GUESSES, -1, -1):
        first = low if not guess else (low + high) / 2 if too_early else max(high - step, low)
        passed = 0
        for found in archive.summaries(stream, first, high):
            if found.window == later.window and wanted <= found.end <= later.end:
                best = min(best, found, key=lambda summary: summary.end)
                break
            too_early, passed = found, passed + 1
            if guess and passed >= _READ_ON and found.sent_at > first:
                low, passed = found.sent_at, -1
                break
        if passed < 0:
            continue
        if passed or first <= low or best.end - wanted <= (later.end - wanted) / 4:
            break
        high, step = first, 4 * step
    if best.end < later.end:
        return best
    return too_early if too_early and too_early.window == later.window and too_early.end < later.end else None
