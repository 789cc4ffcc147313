"""Reduces signals to what a picture can show, without losing a peak or hiding a gap."""

import heapq
from collections.abc import Iterable, Sequence

import numpy as np

PATH_SIZE = 1000
NOBODY = -1
_DWARFING_SIZE = 3
_DWARFING_DISTANCE = 30
_AXIS_COLUMNS = 1400

Span = tuple[float, float]


def column_edges(size: int, columns: int) -> np.ndarray:
    """Where each of at most `columns` near-equal runs of `size` samples starts, and where the last ends."""
    return np.linspace(0, size, min(columns, size) + 1).round().astype(np.int64)


def envelope(values: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value in each column, NaN where all are missing."""
    return np.fmin.reduceat(values, edges[:-1]), np.fmax.reduceat(values, edges[:-1])


def true_runs(mask: np.ndarray) -> np.ndarray:
    """A row of start and stop for each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def longest_spans(spans: Sequence[Span], most: int | None = None) -> list[Span]:
    """The longest first, and at most `most`."""
    return heapq.nlargest(most or len(spans), spans, key=lambda span: span[1] - span[0])


def thinned(values: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices and values of a line that looks like the whole series when drawn `columns` wide."""
    if len(values) <= 2 * columns:
        return np.arange(len(values)), values
    edges = column_edges(len(values), columns)
    low, high = envelope(values, edges)
    falling = values[edges[:-1]] > values[edges[1:] - 1]
    extremes = np.where(falling[:, None], np.column_stack([high, low]), np.column_stack([low, high]))
    return np.column_stack([edges[:-1], edges[1:] - 1]).ravel(), extremes.ravel()


def value_span(stretches: Iterable[np.ndarray], at_least: float = 0.0) -> tuple[float, float]:
    """The ends of an axis that holds all the stretches with a margin. It is never empty."""
    values = np.concatenate([np.empty(0), *stretches])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    middle = (low + high) / 2
    height = max(1.1 * (high - low), at_least) or abs(middle) or 2.0
    height = max(height, 1e-12 * abs(middle))
    return middle - height / 2, middle + height / 2


def example_axes(examples: Sequence[np.ndarray], flat: Sequence[bool]) -> list[Span]:
    """One axis for all the examples, commonest first, but its own for each that would squash the rest into lines."""
    own = [value_span([values]) for values in examples]
    if all(flat):
        return [value_span(examples)] * len(examples)
    low, high = own[list(flat).index(False)]
    apart = [
        (not is_flat and top - bottom > _DWARFING_SIZE * (high - low))
        or abs(bottom + top - low - high) / 2 > _DWARFING_DISTANCE * (high - low)
        for (bottom, top), is_flat in zip(own, flat, strict=True)
    ]
    shared = value_span(values for values, alone in zip(examples, apart, strict=True) if not alone)
    return [
        value_span([values], high - low) if alone else shared for values, alone in zip(examples, apart, strict=True)
    ]


def signal_axis(values: np.ndarray, examples: Sequence[np.ndarray], flat: Sequence[bool]) -> Span:
    """An axis for all of a signal, unless a rare artefact would then squash the rest into a line."""
    if np.isnan(values).all():
        return value_span([])
    low, high = envelope(values, column_edges(len(values), _AXIS_COLUMNS))
    usual = np.array([np.nanquantile(low, 0.02), np.nanquantile(high, 0.98)])
    bottom, top = value_span([usual, np.array(example_axes(examples, flat)[:1]).ravel()])
    margin = (top - bottom) / 2
    return value_span([np.clip(np.concatenate([low, high]), bottom - margin, top + margin)])


def svg_path(values: np.ndarray, span: tuple[float, float], columns: int) -> str:
    """The `d` of an SVG path in a square of `PATH_SIZE`, broken where samples are missing."""
    indices, heights = thinned(values, columns)
    present = np.isfinite(heights)
    starts_line = present & ~np.concatenate([[False], present[:-1]])
    across = indices[present] * (PATH_SIZE / max(len(values) - 1, 1))
    down = (span[1] - heights[present]) * (PATH_SIZE / (span[1] - span[0]))
    points = zip(starts_line[present].tolist(), across.tolist(), down.tolist(), strict=True)
    return "".join(f"{'M' if starts else ' '}{x:.0f} {y:.0f}" for starts, x, y in points)


def column_owners(spans: Sequence[Sequence[Span]], edges: np.ndarray) -> np.ndarray:
    """For each column between `edges`, the index of the list of spans that it is drawn as, or `NOBODY`.

    A majority vote in each column would erase whatever comes in short bursts. Instead a column goes to that one of its
    occupants which is owed most so far, so each list gets about its share of the bar, and the rarest still gets one.
    """
    held = np.array([time_in_columns(own, edges) for own in spans]).reshape(len(spans), len(edges) - 1)
    held = np.vstack([held, 1 - held.sum(axis=0)])
    present = held > 1e-9
    owners, owed = np.empty(held.shape[1], np.int64), np.zeros(len(held))
    for column in range(len(owners)):
        owed += held[:, column]
        owners[column] = np.argmax(np.where(present[:, column], owed, -np.inf))
        owed[owners[column]] -= 1
    for unseen in np.setdiff1d(np.flatnonzero(present.any(axis=1)), owners):
        spare = np.flatnonzero(np.bincount(owners)[owners] > 1)
        if len(spare):
            # Where it holds most, or else as near to there as can be.
            nearness = -np.abs(spare - np.argmax(held[unseen]))
            owners[spare[np.lexsort([nearness, held[unseen, spare]])[-1]]] = unseen
    return np.where(owners == len(spans), NOBODY, owners)


def time_in_columns(spans: Sequence[Span], edges: np.ndarray) -> np.ndarray:
    """The share of each column that the spans fill."""
    if not len(spans) or edges[-1] <= edges[0]:
        return np.zeros(len(edges) - 1)
    bounds = np.array(sorted(spans), float)
    lengths = bounds[:, 1] - bounds[:, 0]
    so_far = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
    return np.diff(np.interp(edges, bounds.ravel(), so_far.ravel())) / np.diff(edges)
