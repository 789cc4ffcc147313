"""What a format's reader says of its table, so that all tables become channels by the same rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples
from streamsnip.basics.time_axis import Fault
from streamsnip_connectors.recordings.recording import Hints
from streamsnip_connectors.recordings.tabular.axes import Column
from streamsnip_connectors.recordings.tabular.roles import Roles, find_roles
from streamsnip_connectors.tables.empty_rows import EmptyRows


class Wanted(NamedTuple):
    """The places of the columns to read."""

    numbers: list[int]
    times: int | None
    texts: list[int]
    empty_rows: EmptyRows
    """What an empty row is: nothing where every row has a time, and a missing sample where only some have."""


class Rows(NamedTuple):
    """A block of the wanted columns. `numbers` has a column for each."""

    numbers: NDArray[np.float64]
    times: NDArray[Any] | None
    texts: Sequence[NDArray[np.str_]]


@dataclass(frozen=True)
class SourceTable:
    """A table in some file. `rate` and `start`, in microseconds since 1970, are what the file says outside it."""

    name: str
    columns: Sequence[Column]
    blocks: Callable[[Wanted], Iterable[Rows]]
    fault: Fault
    rate: float | None = None
    start: int | None = None
    stored: tuple[int, Callable[[int, int, int], Samples]] | None = None
    """Where any rows can be read without parsing: their count, and a function of a place, a start and a stop."""
    number: Callable[[str], float] | None = None
    """Reads a cell of text. It raises `InputError`."""

    def roles(self, hints: Hints) -> Roles:
        return find_roles(self.name, self.columns, hints, self.rate or hints.rate)
