"""Lasting names for a window's patterns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsnip.snippets.patterns.likeness import Described, unlikeness
from streamsnip.stream.state import pack, unpack


@dataclass(frozen=True)
class Exemplar:
    """The example by which a name is known."""

    values: np.ndarray
    level: float
    range: float
    flat: bool
    spread: float

    @classmethod
    def read(cls, stored: bytes) -> "Exemplar":
        facts, samples = unpack(stored)
        return cls(np.frombuffer(samples, "<f8"), *facts)


def name_patterns(patterns: Sequence[Described], exemplars: dict[int, bytes]) -> list[str]:
    """Each pattern takes the name of the likest free exemplar, or else adds one to `exemplars`."""
    free, names = list(exemplars), []
    for pattern in patterns:
        row = unlikeness([pattern], [Exemplar.read(exemplars[each]) for each in free])[0] if free else np.full(1, 2)
        number = free.pop(int(row.argmin())) if row.min() <= 1 else len(exemplars)
        facts = [pattern.level, pattern.range, pattern.flat, pattern.spread]
        exemplars.setdefault(number, pack(facts, pattern.values.astype("<f8").tobytes()))
        names.append(letters(number))
    return names


def letters(number: int) -> str:
    """A to Z, then AA and on, like a spreadsheet's columns."""
    return (letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
