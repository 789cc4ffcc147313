"""The patterns of a series."""

import math
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.pair_kernel import pair_distances
from streamsnip.snippets.results import Aspect, Pattern, Span, Summary
from streamsnip.snippets.settings import Geometry

MOST_PATTERNS = 8


def aspects_apart(
    shapes: np.ndarray,
    levels: np.ndarray,
    ranges: np.ndarray,
    flat: np.ndarray,
    row: int,
    columns: np.ndarray,
    spread: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """How far one stretch is from others in shape, level and range, in tolerances; and the plain shape distances."""
    length = shapes.shape[1]
    piece = min(length, max(length // 4, 5))
    geometry = Geometry(length, piece, length - piece + 1, length - piece)
    shape = pair_distances(shapes, np.array([row]), columns, geometry, False)[0] / math.sqrt(2 * piece)
    both = flat[row] & flat[columns]
    shape[both] = 0
    size = np.maximum(ranges[row], ranges[columns]) + 1e-300
    level = np.abs(levels[row] - levels[columns]) / (0.6 * np.where(both, ranges.max() + 1e-300, size))
    extent = np.where(both, 0, np.abs(np.log2(ranges[row] + 1e-300) - np.log2(ranges[columns] + 1e-300)))
    return np.minimum([shape / np.maximum(0.4, 1.5 * spread), level, extent], 10), shape


def with_patterns(summary: Summary, series: Series) -> Summary:
    length, factor = series.geometry.length, summary.decimation
    if not len(series.spans):
        return replace(summary, skipped=1 - summary.missing if summary.stop > summary.start else 0.0)
    starts = np.concatenate(
        [np.union1d(np.arange(first, stop - length, length), [stop - length]) for first, stop in series.spans]
    )
    shapes = series.values[starts[:, np.newaxis] + np.arange(length)]
    levels, ranges = np.median(shapes, axis=1), np.ptp(shapes, axis=1)
    flat = ranges <= np.quantile(ranges, 0.9) / 8
    everything = np.arange(len(starts))

    def apart(row: int, columns: np.ndarray, spread: float) -> tuple[np.ndarray, np.ndarray]:
        return aspects_apart(shapes, levels, ranges, flat, row, columns, spread)

    def best(among: np.ndarray, spread: float, floor: np.ndarray) -> int:
        few = among[:: 1 + len(among) // 24]
        return int(min(few, key=lambda row: np.minimum(apart(row, few, spread)[0].max(axis=0), floor[few]).sum()))

    picks = [best(everything, 0, np.full(len(starts), np.inf))]
    spread = float(np.median(apart(picks[0], everything, 0)[1]))
    rows = [apart(picks[0], everything, spread)[0].max(axis=0)]
    while len(picks) < MOST_PATTERNS and len(beyond := np.flatnonzero(np.min(rows, axis=0) > 1)):
        picks.append(best(beyond, spread, np.min(rows, axis=0)))
        rows.append(apart(picks[-1], everything, spread)[0].max(axis=0))
    owners = np.where(rows[0] <= 1, 0, np.where(np.min(rows, axis=0) <= 1, np.argmin(rows, axis=0), -1))

    spans: dict[int, list[Span]] = {owner: [] for owner in range(-1, len(picks))}
    done = 0
    for start, owner in zip(starts.tolist(), owners.tolist(), strict=True):
        first, done, own = summary.start + max(start, done) * factor, start + length, spans[owner]
        stop = summary.stop if done == len(series.values) else summary.start + done * factor
        own.append((own.pop()[0] if own and own[-1][1] == first else first, stop))
    held = {owner: sum(stop - start for start, stop in own) for owner, own in spans.items()}
    analysed = sum(held.values())
    order = sorted((owner for owner in range(len(picks)) if held[owner]), key=lambda owner: -held[owner])
    patterns = []
    for owner in order:
        pick, own = picks[owner], owners == owner
        start, aspects = int(starts[pick]) * factor, apart(picks[order[0]], np.array([pick]), spread)[0][:, 0]
        patterns.append(
            Pattern(
                start=summary.start + start,
                values=series.native[start : start + summary.length].copy(),
                coverage=held[owner] / analysed,
                spans=spans[owner],
                level=float(np.median(levels[own])),
                range=float(np.median(ranges[own])),
                flat=bool(flat[pick]),
                differs_in=tuple(name for name, far in zip(get_args(Aspect), aspects, strict=True) if far > 1),
                spread=float(np.median(apart(pick, np.flatnonzero(own), spread)[1])),
            )
        )
    skipped = max(0.0, 1 - summary.missing - analysed / (summary.stop - summary.start))
    return replace(summary, patterns=patterns, other=held[-1] / analysed, other_spans=spans[-1], skipped=skipped)
