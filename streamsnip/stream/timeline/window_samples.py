"""One window's samples and their times: the only thing about a stream that cannot be computed again.

Samples are numbered from the window's first and kept in compressed blocks, whose size depends on the rate alone, so
that they outlive any change of settings. Times come from anchors: (index, time) pairs taken from the chunks' own
timestamps wherever those depart from counting samples. A block that lies wholly in a gap does not exist.
"""

import math
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np
from pydantic import BaseModel

from streamsnip.basics.arrays import Samples
from streamsnip.messages import Rate
from streamsnip.stream.state import Count, Micros, pack, pack_samples, unpack, unpack_samples
from streamsnip.stream.times import SECOND, span

_BLOCK_SECONDS = 4
_ROUNDING = 2  # Microseconds by which exact timestamps can disagree.
_BLOCK_OVERHEAD = 150
_PLAIN_FACTS = (
    "rate",
    "unit",
    "session",
    "origin",
    "end",
    "signal_end",
    "count",
    "received",
    "first_block",
    "checksum",
)


class _Facts(BaseModel):
    """What the cursor keeps of a window. Version 1 had none of the fields that have defaults."""

    rate: Rate
    unit: str | None
    session: str | None
    origin: Micros
    end: Micros
    count: Count
    first_block: Count
    anchors: list[tuple[Count, Micros]]
    signal_end: Micros | None = None
    received: Count | None = None
    blocks: Count | None = None
    checksum: Count | None = None


class WindowSamples:
    def __init__(self, rate: float, unit: str | None, session: str | None, origin: int) -> None:
        self.rate = rate
        self.unit = unit
        self.session = session
        self.origin = origin
        """The time of sample 0."""
        self.end = origin
        """When the next sample is expected."""
        self.signal_end = origin
        """When the newest sample that is not missing ended."""
        self.count = 0
        self.received = 0
        """How many of the `count` samples came in chunks. The others stand in for chunks that were lost."""
        self.blocks: dict[int, bytes] = {}
        """Each is the value of its changelog record."""
        self.first_block = 0
        self.checksum = 0
        """The sum of the blocks' CRCs, by which a restore checks them without unpacking them."""
        self._block_bytes = 0
        self._block_size = min(max(round(_BLOCK_SECONDS * rate), 32), 4096)
        self._tail = np.empty(self._block_size)
        self._indices = array("q", [0])
        self._times = array("q", [origin])

    @property
    def first(self) -> int:
        """The oldest sample that is still kept."""
        return self.first_block * self._block_size

    @property
    def next_block(self) -> int:
        return self.count // self._block_size

    @property
    def nbytes(self) -> int:
        return self._block_bytes + _BLOCK_OVERHEAD * len(self.blocks) + self._tail.nbytes + 16 * len(self._times)

    def append(self, start: int, values: Samples) -> None:
        """Add samples, the first of which was taken at `start`."""
        self._anchor(start)
        self.end = start + span(len(values), self.rate)
        if not math.isnan(values[-1]):
            self.signal_end = self.end
        elif len(present := np.flatnonzero(~np.isnan(values))):
            self.signal_end = start + span(int(present[-1]) + 1, self.rate)
        self.received += len(values)
        self._store(values)

    def skip(self, samples: int) -> None:
        """Add missing samples, at a cost that does not grow with their number."""
        self.end += span(samples, self.rate)
        to_block = min(samples, -self.count % self._block_size)
        blocks, rest = divmod(samples - to_block, self._block_size)
        self._store(np.full(to_block, np.nan))
        self.count += blocks * self._block_size
        self._store(np.full(rest, np.nan))

    def keep_last(self, samples: int) -> None:
        """Drop the blocks that hold none of the newest `samples`."""
        keep_from = (self.count - samples) // self._block_size
        if keep_from <= self.first_block:
            return
        for number in list(takewhile(keep_from.__gt__, self.blocks)):
            block = self.blocks.pop(number)
            self._block_bytes -= len(block)
            self.checksum -= zlib.crc32(block)
        self.first_block = keep_from
        spent = bisect_right(self._indices, self.first) - 1
        del self._indices[:spent], self._times[:spent]

    def samples(self, start: int, stop: int) -> Samples:
        size = self._block_size
        parts = [
            self._block(n)[max(start - n * size, 0) : stop - n * size] for n in range(start // size, -(-stop // size))
        ]
        return np.concatenate(parts) if parts else np.empty(0)

    def time_of(self, index: int) -> int:
        """When sample `index` was taken."""
        return self._time_by(bisect_right(self._indices, index) - 1, index)

    def time_before(self, stop: int) -> int:
        """When the sample before `stop` ended."""
        return self._time_by(max(bisect_left(self._indices, stop) - 1, 0), stop)

    def index_at(self, time: int) -> int:
        """The sample that starts nearest to `time`. It may lie before `first` or beyond `count`."""
        anchor = max(bisect_right(self._times, time) - 1, 0)
        index = self._indices[anchor] + math.floor((time + _ROUNDING - self._times[anchor]) * self.rate / SECOND + 0.5)
        return min(index, self._indices[anchor + 1]) if anchor + 1 < len(self._indices) else index

    def snapshot(self) -> tuple[dict[str, Any], bytes]:
        """What the cursor keeps: all but the blocks."""
        anchors, tail = self._packed(self.count % self._block_size)
        facts = {name: getattr(self, name) for name in _PLAIN_FACTS}
        # The block that held the oldest anchor may be gone, with a gap after it.
        return facts | {"anchors": [(self._indices[0], self._times[0]), *anchors], "blocks": len(self.blocks)}, tail

    @classmethod
    def restore(cls, stored: Mapping[str, Any], tail: bytes, blocks: Mapping[int, bytes]) -> WindowSamples:
        facts = _Facts.model_validate(stored)
        window = cls(facts.rate, facts.unit, facts.session, facts.origin)
        window.end, window.count, window.first_block = facts.end, facts.count, facts.first_block
        window.signal_end = facts.end if facts.signal_end is None else facts.signal_end
        window.received = facts.count if facts.received is None else facts.received
        numbers = range(window.first_block, window.next_block)
        window.blocks = {number: blocks[number] for number in sorted(blocks) if number in numbers}
        if len(window.blocks) != (len(numbers) if facts.blocks is None else facts.blocks) or window.first > facts.count:
            raise ValueError("a block is lost")
        window._block_bytes = sum(map(len, window.blocks.values()))
        window.checksum = sum(map(zlib.crc32, window.blocks.values()))
        if facts.checksum not in (None, window.checksum):
            raise ValueError("a block is damaged")
        anchors = dict(facts.anchors)
        for block in window.blocks.values():
            own_anchors, samples = unpack(block)
            anchors.update(own_anchors)
            if facts.checksum is None and len(unpack_samples(samples, window._block_size)) != window._block_size:
                raise ValueError("a block has the wrong size")
        indices = sorted(anchors)
        window._indices, window._times = array("q", indices), array("q", [anchors[index] for index in indices])
        window._tail[: window.count % window._block_size] = unpack_samples(tail, window._block_size)
        return window

    def _store(self, values: Samples) -> None:
        while len(values):
            filled = self.count % self._block_size
            taken = min(len(values), self._block_size - filled)
            self._tail[filled : filled + taken] = values[:taken]
            values = values[taken:]
            self.count += taken
            if filled + taken == self._block_size:
                block = self.blocks[self.next_block - 1] = pack(*self._packed(self._block_size))
                self._block_bytes += len(block)
                self.checksum += zlib.crc32(block)

    def _anchor(self, time: int) -> None:
        error = abs(time - self._time_by(-1, self.count))
        if error <= _ROUNDING:
            return
        # An anchor for each message of a one-sample feed would outweigh the samples.
        if error * self.rate < SECOND / 2 and self.count - self._indices[-1] < self.rate / 2:
            return
        self._indices.append(self.count)
        self._times.append(max(time, self._times[-1] + 1))

    def _time_by(self, anchor: int, index: int) -> int:
        return self._times[anchor] + span(index - self._indices[anchor], self.rate)

    def _packed(self, newest: int) -> tuple[list[tuple[int, int]], bytes]:
        """The `newest` samples, which are all in the tail, and the anchors that time them."""
        first = bisect_right(self._indices, self.count - newest) - 1
        anchors = list(zip(self._indices[first:], self._times[first:], strict=True))
        return anchors, pack_samples(self._tail[:newest])

    def _block(self, number: int) -> Samples:
        if number == self.next_block:
            return self._tail
        if number not in self.blocks:
            return np.broadcast_to(np.nan, self._block_size)
        return unpack_samples(unpack(self.blocks[number])[1], self._block_size)
