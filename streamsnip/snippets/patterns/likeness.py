"""The rule, for patterns of different summaries."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from streamsnip.snippets.kernels.outline_kernel import outline_of
from streamsnip.snippets.kernels.shape_kernel import CELLS, grid_for, shape_distances
from streamsnip.snippets.patterns.rule import (
    FLAT,
    LASTING_MARGIN,
    SHAPE,
    in_margins,
    misfit_terms,
    resolution_of,
    traits_of,
)
from streamsnip.snippets.patterns.stretches import periods_of
from streamsnip.snippets.results import ASPECTS, Aspect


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
    terms, fits = _misfits(examples, others)
    return in_margins(terms.sum(axis=0), fits)


def differences(examples: Sequence[Described], other: Described) -> list[tuple[Aspect, ...]]:
    """What sets each of `examples` apart from `other`, given that something does."""
    terms, fits = _misfits(examples, [other])
    terms[0] -= fits
    found = [tuple(ASPECTS[index] for index in np.flatnonzero(each >= LASTING_MARGIN)) for each in terms[:, :, 0].T]
    return [aspects or ("shape",) for aspects in found]


def _misfits(examples: Sequence[Described], others: Sequence[Described]) -> tuple[np.ndarray, np.ndarray]:
    """A table each of the misfit in shape, level and range; and one of the tighter pattern's fit to its own example."""
    both, count = [*examples, *others], len(examples)
    if not (examples and others):
        return np.empty((3, count, len(others))), np.empty((count, len(others)))
    length = min(len(each.values) for each in both)
    # An empty segment follows each outline, so that none is in another's tile.
    outlines = np.zeros((len(both), 2, CELLS * grid_for(length).cell))
    samples = [np.array(each.values, np.float64) for each in both]
    for outline, values in zip(outlines, samples, strict=True):
        outline[0] = outline_of(values, values, values, len(values), grid_for(length))[0]
    segments = 2 * np.arange(len(both))
    grains = shape_distances(outlines.ravel(), segments[count:], outlines[:count, 0].copy(), grid_for(length))[:, :, 0]
    periods = periods_of(outlines.ravel(), segments, length)[:, 0].copy()
    levels, ranges, flat, spreads = np.array([[e.level, e.range, e.flat, e.spread] for e in both], np.float64).T.copy()
    traits = traits_of(
        levels,
        ranges,
        periods,
        ranges / np.where(flat, FLAT, 1),
        np.array([resolution_of(values) for values in samples]),
    )
    rows, columns = np.indices(grains.shape).reshape(2, -1)
    terms = misfit_terms(traits, rows, columns + count, grains.ravel()).reshape(3, *grains.shape)
    return terms, (np.minimum.outer(spreads[:count], spreads[count:]) / SHAPE) ** 2
