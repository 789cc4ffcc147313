"""What a timeline reports as it places chunks."""

from collections.abc import Iterator
from dataclasses import dataclass

from streamsnip.messages import CloseReason
from streamsnip.stream.records import Cause
from streamsnip.stream.timeline.arrivals import Arrival
from streamsnip.stream.timeline.window_samples import WindowSamples


@dataclass(slots=True)
class Opened:
    window: WindowSamples


@dataclass(slots=True)
class Grew:
    """The window has new samples. `filler` marks those that stand in for lost chunks."""

    arrival: Arrival
    filler: bool = False


@dataclass(slots=True)
class Spanned:
    """The signal is back after a long gap, and the window goes on."""

    window: WindowSamples
    start: int
    end: int


@dataclass(slots=True)
class Closed:
    window: WindowSamples
    reason: CloseReason


@dataclass(slots=True)
class Dropped:
    arrival: Arrival
    cause: Cause
    detail: str


Outcomes = Iterator[Opened | Grew | Spanned | Closed | Dropped]
