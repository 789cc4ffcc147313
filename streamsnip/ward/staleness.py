"""When a summary stops being live.

Signal times cannot say: a replay may be dated 2896, or run sixty times too fast. So a summary ages by the wall clock
from the moment it was sent, and the wait for the next one is scaled by the pace that the stream has been keeping.
"""

from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from streamsnip.messages import EventMessage, SummaryMessage

ENDING_KINDS = ("silent", "window_closed", "fault")
GRACE = 10.0
INTERVALS_ALLOWED = 1.5
SAME_SENDING = 10.0
"""The records of one transaction are stamped within this many seconds of each other."""
_PACES_KEPT = 5
_PACES_NEEDED = 3
_SLOWEST_PACE = 10.0
_NEAR_THE_CLOCK = 120.0
_LONGEST_BACKLOG = 12 * 3600.0
_SLIGHT_LAG = 300.0


@dataclass(frozen=True)
class Freshness:
    sent_at: float
    signal_end: float
    interval: float
    """Signal seconds until the next summary."""
    paces: tuple[float, ...] = ()
    """Wall seconds per signal second, between the last few summaries."""

    @classmethod
    def of(cls, summary: SummaryMessage, sent_at: float, previous: Freshness | None) -> Freshness:
        end = summary.window.end.timestamp()
        paces: tuple[float, ...] = ()
        if previous and end > previous.signal_end:
            paces = (*previous.paces, (sent_at - previous.sent_at) / (end - previous.signal_end))[-_PACES_KEPT:]
        # A window ends on a whole segment, so this overstates the interval by up to a segment, on the safe side.
        return cls(sent_at, end, max(summary.next_due.timestamp() - end, 0.0), paces)

    @property
    def stale_at(self) -> float:
        return self.sent_at + INTERVALS_ALLOWED * self.interval * self._pace() + GRACE

    @property
    def behind(self) -> float | None:
        """The seconds by which the summary trailed the clock, where that is a backlog and not a recording's date."""
        lag = self.sent_at - self.signal_end
        return lag if max(_SLIGHT_LAG, self.stale_at - self.sent_at) < lag < _LONGEST_BACKLOG else None

    def wall_time(self, signal_time: float) -> float:
        """When the stream was at `signal_time`, which is near the summary's end."""
        if follows_the_clock(self.signal_end, self.sent_at):
            return signal_time
        return self.sent_at + (signal_time - self.signal_end) * self._pace()

    def _pace(self) -> float:
        # A live stream runs in real time, however quickly the daemon has just worked through its backlog.
        if len(self.paces) < _PACES_NEEDED or abs(self.sent_at - self.signal_end) < _NEAR_THE_CLOCK:
            return 1.0
        # A fast replay comes in bursts, so its longest wait counts. One outage must not make any stream pass for slow.
        return min(max(median(self.paces), min(max(self.paces), 1.0), 0.0), _SLOWEST_PACE)


def follows_the_clock(signal_time: float, sent_at: float) -> bool:
    """Whether a stream's times are the wall clock's, however late the daemon got round to them."""
    return -_NEAR_THE_CLOCK < sent_at - signal_time < _LONGEST_BACKLOG


def ends(event: EventMessage, summary: SummaryMessage) -> bool:
    """Whether `event`, sent no earlier than `summary`, says that its window has stopped.

    Send times alone cannot tell: one window's end and the next one's first summary can be sent together.
    """
    if event.reason == "clock_jump" and event.time - summary.next_due > summary.next_due - summary.window.end:
        return False  # The window that closed had run far past this summary, which is from after the jump back.
    return (
        event.kind in ENDING_KINDS
        and (event.source, event.channel, event.session) == (summary.source, summary.channel, summary.session)
        and summary.window.end - event.time < timedelta(seconds=1)
    )
