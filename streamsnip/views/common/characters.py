"""Shapes and timelines drawn in characters, for the terminal."""

from collections.abc import Iterable, Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np

from streamsnip.views.common.traces import NOBODY, column_edges, column_owners, envelope, example_axes

NOT_ANALYSED_MARK = "·"
OTHER_MARK = "?"

_BLOCKS = "▁▂▃▄▅▆▇█"


def sparklines(stretches: Iterable[Any], columns: int = 24, least_scale: float = 0) -> list[str]:
    """A row of blocks for each stretch, all to one scale, so that a small signal looks small. A gap is a space."""
    arrays = [np.array(values, float) for values in stretches]
    scale = max((np.ptp(values[np.isfinite(values)]) for values in arrays if np.isfinite(values).any()), default=0)
    return [
        _sparkline(values, columns, max(scale, least_scale) or 1.0) if np.isfinite(values).any() else ""
        for values in arrays
    ]


def example_sparklines(examples: Sequence[Any], flat: Sequence[bool], columns: int = 24) -> list[str]:
    """Sparklines to one scale, but for an example that would squash the rest, which has its own."""
    arrays = [np.array(values, float) for values in examples]
    axes = example_axes(arrays, flat)
    shapes: dict[int, str] = {}
    for axis in set(axes):
        places = [place for place, own in enumerate(axes) if own == axis]
        # A flat line by itself has nothing to be small beside.
        least = axis[1] - axis[0] if all(flat[place] for place in places) else 0
        shapes.update(zip(places, sparklines([arrays[place] for place in places], columns, least), strict=True))
    return [shapes[place] for place in range(len(arrays))]


def _sparkline(values: np.ndarray, columns: int, scale: float) -> str:
    low, high = envelope(values, column_edges(len(values), columns))
    middle = np.nanmedian(values)
    heights = (np.where(high - middle >= middle - low, high, low) - np.nanmin(values)) / scale
    return "".join(" " if np.isnan(height) else _BLOCKS[round(height * (len(_BLOCKS) - 1))] for height in heights)


def bar_marks(names: Sequence[str]) -> list[str]:
    """One character for each pattern: its name, or a small letter for a name past Z, or `+` when those run out."""
    spare = iter(ascii_lowercase)
    return [name if len(name) == 1 and name.isprintable() else next(spare, "+") for name in names]


def marked_name(name: str, mark: str) -> str:
    """A name, with its mark in the bar where that is another."""
    return name if mark == name else f"{name} ({mark})"


def terminal_bar(
    marks: Sequence[str], spans: Sequence[Sequence[tuple[float, float]]], start: float, stop: float, columns: int
) -> str:
    """`marks[i]`, which is one character, wherever `spans[i]` lie between `start` and `stop`, and dots elsewhere."""
    owners = column_owners(spans, np.linspace(start, stop, columns + 1))
    return "".join(NOT_ANALYSED_MARK if owner == NOBODY else marks[owner] for owner in owners)
