"""One window's samples and their times: the only thing about a stream that cannot be computed again.

Samples are numbered from the window's first and kept in compressed blocks, whose size depends on the rate alone, so
that they outlive any change of settings. Times come from anchors: (index, time) pairs taken from the chunks' own
timestamps wherever those depart from counting samples.
"""

import math
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.stream.state import pack, unpack
from streamsnip.stream.times import SECOND, span

_BLOCK_SECONDS = 4
_ROUNDING = 2  # Microseconds by which exact timestamps can disagree.
_BLOCK_OVERHEAD = 150


class WindowSamples:
    def __init__(self, rate: float, unit: str | None, session: str | None, origin: int) -> None:
        self.rate = rate
        self.unit = unit
        self.session = session
        self.origin = origin
        """The time of sample 0."""
        self.end = origin
        """When the next sample is expected."""
        self.count = 0
        self.blocks: dict[int, bytes] = {}
        """Each is the value of its changelog record."""
        self.first_block = 0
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
        while len(values):
            filled = self.count % self._block_size
            taken = min(len(values), self._block_size - filled)
            self._tail[filled : filled + taken] = values[:taken]
            values = values[taken:]
            self.count += taken
            if filled + taken == self._block_size:
                block = self.blocks[self.next_block - 1] = pack(*self._packed(self._block_size))
                self._block_bytes += len(block)

    def keep_last(self, samples: int) -> None:
        """Drop the blocks that hold none of the newest `samples`."""
        keep_from = (self.count - samples) // self._block_size
        if keep_from <= self.first_block:
            return
        for number in range(self.first_block, keep_from):
            self._block_bytes -= len(self.blocks.pop(number))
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
        names = ("rate", "unit", "session", "origin", "end", "count", "first_block")
        return {**{name: getattr(self, name) for name in names}, "anchors": anchors}, tail

    @classmethod
    def restore(cls, facts: Mapping[str, Any], tail: bytes, blocks: Mapping[int, bytes]) -> "WindowSamples":
        window = cls(facts["rate"], facts["unit"], facts["session"], facts["origin"])
        window.end, window.count, window.first_block = facts["end"], facts["count"], facts["first_block"]
        window.blocks = {number: blocks[number] for number in range(window.first_block, window.next_block)}
        window._block_bytes = sum(map(len, window.blocks.values()))
        anchors: dict[int, int] = {}
        for number, block in window.blocks.items():
            anchors.update(unpack(block)[0])
            if len(window._block(number)) != window._block_size:
                raise ValueError("a block has the wrong size")
        anchors.update(facts["anchors"])
        window._indices, window._times = array("q", anchors), array("q", anchors.values())
        window._tail[: window.count % window._block_size] = np.frombuffer(zlib.decompress(tail), "<f8")
        return window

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
        return anchors, zlib.compress(self._tail[:newest].astype("<f8").tobytes(), 1)

    def _block(self, number: int) -> Samples:
        if number == self.next_block:
            return self._tail
        return np.frombuffer(zlib.decompress(unpack(self.blocks[number])[1]), "<f8")
