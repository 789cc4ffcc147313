"""Telling a chunk that repeats samples from one that is only stamped a little early."""

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.stream.decoding import Piece
from streamsnip.stream.timeline.window_samples import WindowSamples

_TELLING_LENGTH = 8
_TELLING_STEPS = 4


def repeated_samples(window: WindowSamples, piece: Piece, reach: int, trust_time: bool) -> int:
    """How many of the piece's first samples the window already holds, about where its timestamp says.

    They are looked for up to `reach` samples to either side. Quantised, flat and periodic signals also agree by
    chance, so a match counts only if it is telling, or if it is right at a timestamp that can be trusted.
    """
    stamped = window.index_at(piece.start)
    values = piece.values
    start = max(stamped - reach, window.first)
    stop = min(stamped + reach + len(values), window.count)
    if stop <= start:
        return 0
    known = window.samples(start, stop)

    def shared(position: int) -> int:
        theirs = known[position : position + len(values)]
        whole = len(theirs) == len(values) or stop == window.count
        return len(theirs) if whole and theirs.tobytes() == values[: len(theirs)].tobytes() else 0

    if trust_time and stamped >= start and (count := shared(stamped - start)):
        return count
    if not _varied(values):
        return 0
    haystack, needle = known.tobytes(), values[:_TELLING_LENGTH].tobytes()
    found = haystack.find(needle)
    while 0 <= found <= (stamped + reach - start) * values.itemsize:
        position = found // values.itemsize
        count = shared(position)
        if _varied(values[:count]) and not _periodic(window, start + position, values[:count]):
            return count
        found = haystack.find(needle, found + 1)
    return 0


def contradicts(window: WindowSamples, overlap: Samples, reach: int) -> bool:
    """Whether the window ends in other samples than `overlap`, which is stamped to lie there give or take `reach`."""
    held = window.samples(max(window.count - len(overlap) - reach, window.first), window.count)
    if not _varied(overlap) or np.isnan(held).any():
        return False
    return overlap[:_TELLING_LENGTH].tobytes() not in held.tobytes()


def _varied(values: Samples) -> bool:
    return len(values) >= _TELLING_LENGTH and int(np.count_nonzero(np.abs(np.diff(values)) > 0)) >= _TELLING_STEPS


def _periodic(window: WindowSamples, index: int, values: Samples) -> bool:
    """Whether `values`, which the window holds at `index`, also come right before it."""
    before = index - len(values)
    return before >= window.first and window.samples(before, index).tobytes() == values.tobytes()
