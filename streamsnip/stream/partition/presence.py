"""What is known of a stream without doing its work: when it was last heard, and what it has reserved."""

from dataclasses import dataclass, field

from streamsnip.stream.analysis.sizing import plan_for
from streamsnip.stream.decoding import Piece
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.stream import Stream
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.times import SECOND

_CHUNKS_OF_SILENCE = 3
_BYTES_AT_REST = 2**13


@dataclass(slots=True)
class LastHeard:
    """The part that is stored. All but `silent_since` describe the stream's last chunk."""

    rate: float = 0.0
    session: str | None = None
    start: int = 0
    end: int = 0
    sent: int = 0
    silent_since: float | None = None


@dataclass(eq=False)
class StreamPresence:
    """One of a partition's streams. Only the thread that feeds the partition touches it; jobs get its `stream`."""

    stream: Stream
    settings: ChannelSettings
    capacity: Capacity
    last: LastHeard = field(default_factory=LastHeard)
    ticked: float | None = None
    """The wall time of the first tick after its last chunk."""
    live: bool = False
    memory: int = 0
    gone: bool = False

    @property
    def silent_after(self) -> float:
        return max(self.settings.silent_after, _CHUNKS_OF_SILENCE * (self.last.end - self.last.start) / SECOND)

    @property
    def expire_after(self) -> float:
        return max(self.settings.expire_after, self.settings.window, self.settings.max_gap or 0, self.silent_after)

    def expired_before(self, piece: Piece, sent: int) -> bool:
        """Whether ticks could have expired the stream by the time `piece` was sent.

        Going by send times too makes the summaries the same whether or not any tick came. If the signal time has leapt
        as well, the timeline decides, so that one chunk with both of its times wrong costs the window nothing.
        """
        waited = (sent - self.last.sent) / 1000
        if waited <= self.settings.expire_after:
            return False
        return waited > self.expire_after > abs(piece.start - self.last.start) / SECOND

    def go_live(self, rate: float) -> None:
        """Reserve room for a full window at `rate`, or raise `Rejected`."""
        memory = plan_for(self.settings, rate).memory
        self.capacity.check(1 - self.live, memory - self.memory)
        self._reserve(True, memory)

    def rest(self) -> None:
        self._reserve(False, _BYTES_AT_REST + self.stream.resting_bytes)

    def leave(self) -> None:
        self._reserve(False, 0)
        self.gone = True

    def _reserve(self, live: bool, memory: int) -> None:
        self.capacity.add(live - self.live, memory - self.memory)
        self.live, self.memory = live, memory
