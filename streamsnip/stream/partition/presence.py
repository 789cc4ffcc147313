"""What is known of a stream without doing its work: when it was last heard, and what it has reserved."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, TypeAdapter

from streamsnip.messages import Rate
from streamsnip.stream.analysis.sizing import Sizing, sizing_for
from streamsnip.stream.decoding import Piece
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.stream import Stream
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.state import Count, Micros
from streamsnip.stream.timeline.gaps import reach
from streamsnip.stream.times import SECOND

_CHUNKS_OF_SILENCE = 3
_BYTES_AT_REST = 2**13
_LEAST_BYTES = 2**17


@dataclass
class LastHeard:
    """The part that is stored. The first five fields describe the stream's last chunk."""

    rate: Rate
    session: str | None = None
    start: Micros = 0
    end: Micros = 0
    sent: Annotated[int, Field(ge=-(2**63), lt=2**63)] = 0
    silent_since: FiniteFloat | None = None
    received: Count = 2**40
    """The samples that have come at this rate. Streams of version 1 did not count, and had reserved a full window."""


_LAST_HEARD = TypeAdapter(LastHeard)


class StreamPresence:
    """One of a partition's streams. Only the thread that feeds the partition touches it; jobs get its `stream`."""

    def __init__(self, source: str, channel: str, settings: ChannelSettings, capacity: Capacity) -> None:
        self.source, self.channel = source, channel
        self.stream = Stream(source, channel, settings)
        self.last = LastHeard(1.0, received=0)
        self.ticked: float | None = None
        """The wall time of the first tick after its last chunk."""
        self.settings = settings
        """For the rate of its last chunk."""
        self.live = self.gone = False
        self._given_settings, self._capacity = settings, capacity
        self._memory = 0
        self._sized: tuple[float, Sizing] | None = None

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
        if waited <= self.settings.expire_after or self.last.sent <= 0:
            return False
        return waited > self.expire_after > abs(piece.start - self.last.start) / SECOND

    def hear(self, piece: Piece, sent: int) -> None:
        """Take note of a chunk, or raise `Rejected` if there is no room for it."""
        received = len(piece.values) + (self.last.received if piece.rate == self.last.rate else 0)
        self.go_live(piece.rate, received)
        sent = max(sent, self.last.sent)  # One record with no timestamp, or an old one, is no long wait for the next.
        self.last = LastHeard(piece.rate, piece.session, piece.start, piece.end, sent, None, received)
        self.ticked = None

    def go_live(self, rate: float, received: int) -> None:
        """Reserve room for as much of a window as that many samples can bring about, or raise `Rejected`."""
        sizing = self._sizing(rate)
        memory = sizing.memory
        if reach(received) < sizing.size:
            self._capacity.check_could_fit(memory)
            # The window of another rate may still be open, so its room is kept.
            memory = max(memory * reach(received) // sizing.size, _LEAST_BYTES, self._memory)
        if not self.live or memory != self._memory:
            self._capacity.check(self.source, 1 - self.live, memory - self._memory)
            self._reserve(True, memory)
        self.settings = sizing.settings

    def rest(self) -> None:
        self._reserve(False, _BYTES_AT_REST + self.stream.resting_bytes)

    def leave(self) -> None:
        self._reserve(False, 0)
        self.gone = True

    def snapshot(self) -> dict[str, Any] | None:
        return None if self.gone else vars(self.last).copy()

    def restore(self, facts: dict[str, Any]) -> None:
        self.last = _LAST_HEARD.validate_python(facts)
        self.settings = self._sizing(self.last.rate).settings

    def _sizing(self, rate: float) -> Sizing:
        if self._sized is None or self._sized[0] != rate:
            self._sized = rate, sizing_for(self._given_settings.at_rate(rate), rate)
        return self._sized[1]

    def _reserve(self, live: bool, memory: int) -> None:
        self._capacity.add(self.source, live - self.live, memory - self._memory)
        self.live, self._memory = live, memory
