"""The `complexity` option: unusually smooth stretches count for less in the choice of snippets.

Smooth stretches are near one another whatever their origin (Batista et al., 2014), so a drifting sensor can win a
snippet from a real pattern. Scaling distances, as those authors do, makes that worse here; weighting positions helps.
"""

import numpy as np

from streamsnip.snippets.inputs.series import Series


def complexity_weights(series: Series, positions: np.ndarray) -> np.ndarray:
    """The square of each position's complexity as a share of the median, up to 1. A flat line keeps 1."""
    return np.mean([_weights(each, positions) for each in series.channels if not each.slow], axis=0)


def _weights(series: Series, positions: np.ndarray) -> np.ndarray:
    if not len(series.complete):
        return np.ones(len(positions), np.float32)
    length, size, width = series.geometry[:3]
    lag, segments = min(max(1, length // 20), size - 1), series.segments[series.complete]
    complexity = np.zeros(len(segments))
    for start in (0, width // 2, width - 1):
        windows = segments[:, start : start + size] - segments[:, start : start + 1]
        change = np.sqrt(np.mean((windows[:, lag:] - windows[:, :-lag]) ** 2, axis=1))
        complexity += change / np.maximum(windows.std(axis=1), 1e-300)
    shaped = complexity > 0
    weights = np.ones(len(segments))
    if shaped.any():
        weights[shaped] = np.minimum(1, complexity[shaped] / np.median(complexity[shaped])) ** 2
    return np.interp(positions, series.complete * length, weights).astype(np.float32)
