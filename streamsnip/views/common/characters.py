"""Shapes and timelines drawn in characters, for the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from streamsnip.views.common.traces import NOBODY, column_edges, column_owners, envelope

NOT_ANALYSED_MARK = "·"
OTHER_MARK = "?"

_BLOCKS = "▁▂▃▄▅▆▇█"


def sparklines(stretches: Iterable[Any], columns: int = 24) -> list[str]:
    """A row of blocks for each stretch, all to one scale, so that a small signal looks small. A gap is a space."""
    arrays = [np.array(values, float) for values in stretches]
    scale = max((np.ptp(values[np.isfinite(values)]) for values in arrays if np.isfinite(values).any()), default=0)
    return [_sparkline(values, columns, scale or 1.0) if np.isfinite(values).any() else "" for values in arrays]


def _sparkline(values: np.ndarray, columns: int, scale: float) -> str:
    low, high = envelope(values, column_edges(len(values), columns))
    middle = np.nanmedian(values)
    heights = (np.where(high - middle >= middle - low, high, low) - np.nanmin(values)) / scale
    return "".join(" " if np.isnan(height) else _BLOCKS[round(height * (len(_BLOCKS) - 1))] for height in heights)


def terminal_bar(
    marks: Sequence[str], spans: Sequence[Sequence[tuple[float, float]]], start: float, stop: float, columns: int
) -> str:
    """`marks[i]`, which is one character, wherever `spans[i]` lie between `start` and `stop`, and dots elsewhere."""
    owners = column_owners(spans, np.linspace(start, stop, columns + 1))
    return "".join(NOT_ANALYSED_MARK if owner == NOBODY else marks[owner] for owner in owners)
