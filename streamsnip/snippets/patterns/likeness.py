"""Whether snippets of different summaries show the same pattern.

No fixed MPdist can say: two stretches of one irregular rhythm are further apart than two different clean ones. So the
distance between two snippets is set against how far each lies from the stretches that it already stands for.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from streamsnip.snippets.patterns.variations import resembles


@dataclass(frozen=True, eq=False)
class Example:
    """A snippet, at whatever rate. Distances here are MPdist over `sqrt(2 * sub_length)`: 0 is alike, 1 unrelated."""

    values: np.ndarray
    length: int
    """In samples as analysed, after any decimation; likewise `sub_length`."""
    sub_length: int
    spread: float
    """The mean distance to what it covers."""

    @classmethod
    def of(cls, values: np.ndarray, distance: float, sub_length: int, decimation: int) -> "Example":
        """From a summary's own terms, which count native samples."""
        analysed = sub_length // decimation
        return cls(values, len(values) // decimation, analysed, distance / math.sqrt(2 * analysed))


def distances(rows: Sequence[Example], columns: Sequence[Example]) -> np.ndarray:
    """Between examples that last equally long, after averaging all down to the coarsest one's rate."""
    from streamsnip.snippets.kernels.profile_kernel import profiles_at
    from streamsnip.snippets.settings import check_settings

    coarsest = min([*rows, *columns], key=lambda example: example.length)
    length = coarsest.length
    geometry = check_settings(length, sub_length=coarsest.sub_length).geometry
    queries = np.stack([_resampled(example.values, length) for example in rows])
    series = np.concatenate([_resampled(example.values, length) for example in columns])
    table = profiles_at(queries, series, length * np.arange(len(columns)), geometry)
    return table.astype(np.float64) / math.sqrt(2 * geometry.sub_length)


def alike(table: np.ndarray, rows: Sequence[Example], columns: Sequence[Example], strict: bool = True) -> np.ndarray:
    """Which of a table of `distances` are within one pattern, by the rule that marks variations in a summary.

    If `strict`, each must resemble the other. Otherwise noise, which is far from all it covers, resembles anything.
    """
    spreads = (np.minimum if strict else np.maximum).outer(
        [each.spread for each in rows], [each.spread for each in columns]
    )
    # With a sub-length of 1, an MPdist is sqrt(2) times a distance here.
    return np.vectorize(resembles, otypes=[bool])(math.sqrt(2) * table, math.sqrt(2) * spreads, 1)


def _resampled(values: np.ndarray, length: int) -> np.ndarray:
    """The means of `length` equal spans, with missing samples bridged."""
    present = np.flatnonzero(np.isfinite(values))
    bridged = np.interp(np.arange(len(values)), present, values[present] - values[present[0]])
    if length == len(values):
        return bridged
    edges = np.linspace(0, len(values), length + 1)
    totals = np.interp(edges, np.arange(len(values) + 1), np.concatenate([[0], bridged.cumsum()]))
    # Rounded, so that a flat part stays exactly flat.
    scale = np.abs(bridged).max() or 1.0
    return np.round(np.diff(totals) / np.diff(edges) / scale, 9)


class Described(Protocol):
    """A pattern, from the library or from a message."""

    @property
    def values(self) -> Any: ...
    @property
    def level(self) -> float: ...
    @property
    def range(self) -> float: ...
    @property
    def flat(self) -> bool: ...
    @property
    def spread(self) -> float: ...


def unlikeness(examples: Sequence[Described], others: Sequence[Described]) -> np.ndarray:
    """A table of patterns that last equally long, at whatever rates. At most 1 means the same pattern."""
    from streamsnip.snippets.patterns.finding import aspects_apart

    both = [*examples, *others]
    length = min(len(each.values) for each in both)
    shapes = np.stack([_resampled(np.array(each.values, float), length) for each in both])
    levels, ranges, flat, spreads = (
        np.array([getattr(each, name) for each in both]) for name in ("level", "range", "flat", "spread")
    )
    rows, columns = range(len(examples)), np.arange(len(examples), len(both))
    return np.concatenate(
        [
            aspects_apart(shapes, levels, ranges, flat, row, columns, np.minimum(spreads[row], spreads[columns]))[
                0
            ].max(axis=0)[np.newaxis]
            for row in rows
        ]
    )
