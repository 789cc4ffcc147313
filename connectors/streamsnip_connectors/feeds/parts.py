"""Reading a message of many parts, so that one that is refused does not cost the others."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.messages import FASTEST_RATE, LARGEST_VALUE, SLOWEST_RATE
from streamsnip.stream.decoding import Ending, PartlyRead, Piece
from streamsnip.stream.records import Cause, Rejected

MOST_PARTS = 2000
UCUM_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}

_MOST_SAMPLES = 500_000


class Parts:
    def __init__(self) -> None:
        self.room = _MOST_SAMPLES
        """The samples that the message may still give."""
        self._read: list[Piece | Ending] = []
        self._refusal: Rejected | None = None
        self._refused = 0

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Note a refusal, with `place` before its detail, and go on. A message past its limits is refused whole."""
        try:
            yield
        except Rejected as rejected:
            if rejected.cause is Cause.TOO_LARGE:
                raise
            self._refusal = self._refusal or Rejected(rejected.cause, place + rejected.detail)
            self._refused += 1
            check_count(self._refused)

    def add(self, part: Piece | Ending) -> None:
        self._read.append(part)
        self.room -= len(part.values) if isinstance(part, Piece) else 0
        check_count(len(self._read))

    def result(self) -> list[Piece | Ending]:
        if self._refusal and not self._read:
            raise self._refusal
        return PartlyRead(self._read, self._refusal) if self._refusal else self._read


def check_count(parts: int) -> None:
    if parts > MOST_PARTS:
        raise Rejected(Cause.TOO_LARGE, f"it holds more than {MOST_PARTS:,} signals")


def scaled(counts: Samples, factor: float, origin: float, place: str) -> Samples:
    with np.errstate(over="ignore", invalid="ignore"):
        values = counts * factor + origin
    if (np.abs(values) > LARGEST_VALUE).any():
        raise Rejected(Cause.INVALID, f"{place}: a value lies beyond ±1e100")
    return values


def rate_from(step: float) -> float:
    """The rate of samples that are `step` seconds apart."""
    if not 1 / FASTEST_RATE <= step <= 1 / SLOWEST_RATE:
        raise Rejected(Cause.INVALID, "the time between samples must be between 10 µs and 11 days")
    return float(f"{1 / step:.10g}")  # So that 8 ms is 125 Hz and not 124.99999999999999.
