"""From the significant candidates, as the kernels hold them, to shapelets in the user's terms."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.cohort import Cohort
from streamsnip.shapelets.cohorts.inputs import Floats, Integers
from streamsnip.shapelets.cohorts.packing import series_at
from streamsnip.shapelets.kernels.distance import measure_pairs, windows_of
from streamsnip.shapelets.kernels.grouping import find_leaders
from streamsnip.shapelets.results import Shapelet, to_log10
from streamsnip.shapelets.search.blocks import ShapeletSearch
from streamsnip.shapelets.statistics.odds import odds_interval, table_odds

_LENGTHS_KEPT = 16


@dataclass(frozen=True)
class Significant:
    """One channel's. `rows` are the cohort's series as the search packed them. `odds` is NaN without strata."""

    search: ShapeletSearch
    rows: Integers
    bests: NDArray[Any]
    odds: Floats


def describe(channels: list[Significant], cohort: Cohort, labels: tuple[str, str], delta: float) -> list[Shapelet]:
    """In the result's order. Rounding makes ties of p-values that are equal on paper."""
    tables = [_columns(significant, cohort) for significant in channels]
    firsts = np.cumsum([0] + [len(significant.bests) for significant in channels])
    leaders = np.concatenate([table.pop("leader") + first for table, first in zip(tables, firsts, strict=False)])
    joined = {title: np.concatenate([table[title] for table in tables]) for title in tables[0]}
    level = joined["log_p"].round(9)
    # Among equal p-values the result goes by row. The groups' numbers must not, so they go by content.
    places = np.argsort(np.lexsort((joined.pop("offset"), joined.pop("rank"), joined["length"], level)))
    joined["group"] = np.unique(places[leaders], return_inverse=True)[1]
    order = np.lexsort((joined["start"], joined["row"], joined["length"], level))
    alpha = channels[0].search.parameters.alpha

    def shapelet(
        row: int, start: int, length: int, threshold: float, table: Any, log_p: float, odds: Any, mark: int, group: int
    ) -> Shapelet:
        ratio, log_variance = table_odds(table) if math.isnan(odds[0]) else odds
        p = float(np.exp(log_p))
        return Shapelet(
            row,
            cohort.names[row],
            start,
            cohort.series[row][start : start + length],
            threshold,
            table,
            p,
            to_log10(log_p),
            min(1.0, p * alpha / delta),
            ratio,
            labels[mark],
            group,
            odds_interval(ratio, log_variance),
            cohort.channels[row],
        )

    return list(map(shapelet, *(column[order].tolist() for column in joined.values()), strict=True))


def _columns(significant: Significant, cohort: Cohort) -> dict[str, NDArray[Any]]:
    search, bests, samples = significant.search, significant.bests, significant.search.samples
    positions, lengths, a, d = (bests[name].astype(np.int64) for name in ("position", "length", "a", "d"))
    windows_at = lru_cache(_LENGTHS_KEPT)(partial(windows_of, samples, distance=search.parameters.distance))
    thresholds, sizes, unit = np.zeros(len(bests)), np.empty((len(bests), 2), np.int64), 1.0
    for length in np.unique(lengths).tolist():
        own, windows = lengths == length, windows_at(length)
        sizes[own], unit = search.class_sizes(length), windows.unit
        for side in (bests["near"][own], bests["far"][own]):
            thresholds[own] += measure_pairs(windows, positions[own], samples.starts[side], samples.stops[side]) / 2
    ones, zeros = sizes.T
    marks = (a * zeros > d * ones).astype(np.int64)

    packed = series_at(samples, positions)
    rows = significant.rows[packed]
    cropped_off = np.array([cohort.crop.indices(len(values))[0] for values in cohort.series])
    ranks = cohort.ranks[cohort.subjects[rows]]
    offsets = positions - samples.starts[np.searchsorted(samples.starts, positions, side="right") - 1]
    order = np.lexsort((offsets, ranks, lengths, bests["log_p"].round(9)))
    leaders = np.empty_like(order)
    leaders[order] = order[find_leaders(windows_at, positions[order], lengths[order], thresholds[order], marks[order])]
    return {
        "row": rows,
        "start": positions - samples.firsts[packed] + cropped_off[rows],
        "length": lengths,
        "threshold": thresholds / unit / unit,
        "table": np.stack((a, ones - a, d, zeros - d), axis=1),
        "log_p": bests["log_p"],
        "odds": significant.odds,
        "mark": marks,
        "leader": leaders,
        "rank": ranks,
        "offset": offsets,
    }
