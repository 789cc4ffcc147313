"""What the changelog holds of one stream, so that a commit writes only what has changed."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from streamsnip.stream.state import Name, Part, pack
from streamsnip.stream.timeline.arrivals import Arrival
from streamsnip.stream.timeline.window_samples import WindowSamples

Changes = Iterator[tuple[Name, bytes | None]]


class StoredStream:
    """Each method gives the records that bring one part up to date, and takes it that they will be written."""

    def __init__(
        self,
        window: WindowSamples | None = None,
        held: Iterable[Arrival] = (),
        blobs: Mapping[Part, dict[int, bytes]] | None = None,
    ) -> None:
        self._window = window
        self._blocks = deque(window.blocks if window else ())
        self._held = {arrival.number for arrival in held}
        self._held_changed = False
        self._blobs = dict(blobs or {})

    def rewrite_held(self) -> None:
        self._held_changed = True

    def blocks(self, window: WindowSamples | None) -> Changes:
        stored = self._blocks
        while stored and not (window and window is self._window and stored[0] >= window.first_block):
            yield (Part.BLOCK, stored.popleft()), None
        self._window = window
        if window:
            newest = stored[-1] if stored else -1
            for number in sorted(takewhile(newest.__lt__, reversed(window.blocks))):
                stored.append(number)
                yield (Part.BLOCK, number), window.blocks[number]

    def held(self, arrivals: Iterable[Arrival]) -> Changes:
        held = {arrival.number: arrival for arrival in arrivals}
        for number in sorted(held.keys() | self._held if self._held_changed else held.keys() ^ self._held):
            arrival = held.get(number)
            yield (Part.HELD, number), arrival.packed_piece() if arrival else None
            yield (Part.ORIGINAL, number), arrival.packed_original() if arrival else None
        self._held, self._held_changed = set(held), False

    def blobs(self, part: Part, blobs: Mapping[int, bytes]) -> Changes:
        if blobs != (stored := self._blobs.get(part, {})):
            for number in sorted(blobs.keys() | stored.keys()):
                if (blob := blobs.get(number)) != stored.get(number):
                    yield (part, number), None if blob is None else pack(None, blob)
            self._blobs[part] = dict(blobs)
