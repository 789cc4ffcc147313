"""Looks for found shapelets in new series."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.lazy_views import view
from streamsnip.errors import InputError
from streamsnip.jit.threads import map_on_threads
from streamsnip.shapelets.cohorts.frames import check_pairing
from streamsnip.shapelets.cohorts.inputs import Floats, as_labels, as_series, describe_classes, label_text
from streamsnip.shapelets.cohorts.packing import pack
from streamsnip.shapelets.kernels.distance import Integers, locate
from streamsnip.shapelets.results import Shapelet, ShapeletResult, odds_ratio, to_log10
from streamsnip.shapelets.statistics.p_values import fisher_log_p

MOST_DISTANCES = 100_000_000

_ROUNDING = 1e-12  # A distance that equals a threshold on paper is within it.


@dataclass(frozen=True)
class HeldOut:
    """One shapelet, at its own threshold, on new labelled series: Fisher's exact test, two-sided.

    `adjusted_p` is Bonferroni's over the shapelets applied. `agrees` says whether it marks the same class here.
    """

    table: list[int]
    p_value: float
    log10_p: float
    adjusted_p: float
    odds_ratio: float
    agrees: bool


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """The arrays have a row for each series and a column for each shapelet."""

    shapelets: list[Shapelet]
    distances: Floats
    """The least squared Euclidean distance; NaN where the series has no complete window that long."""
    starts: Integers
    """Where the series is first that near; -1 where it has no window."""
    within: NDArray[np.bool_]
    """Whether the distance is within the shapelet's threshold."""
    labels: tuple[str, str]
    """The mined class 0 and class 1."""
    classes: NDArray[np.bool_] | None
    """Which series are of class 1, if labels were given."""
    held_out: list[HeldOut] | None

    def __repr__(self) -> str:
        return str(view("shapelets.text").matches_text(self))


def apply_shapelets(
    result: ShapeletResult, shapelets: list[Shapelet], given: Any, labels: Any, positive: Any
) -> Matches:
    whole, crop = as_series(given), result.parameters.crop
    count = len(whole)
    if count * len(shapelets) > MOST_DISTANCES:
        raise InputError(
            f"{len(shapelets):,} shapelets on {count:,} series make more than {MOST_DISTANCES:,} distances; apply fewer"
        )
    classes = None
    if labels is not None:
        texts = as_labels(labels, count)
        check_pairing(given, labels, texts)
        classes = _class_ones(result, texts, positive)
    samples = pack([values[crop] for values in whole] + [shapelet.values for shapelet in shapelets])
    distances, starts = np.empty((len(shapelets), count)), np.empty((len(shapelets), count), np.int64)

    def locate_one(index: int) -> None:
        position, length = samples.starts[count + index], shapelets[index].length
        bounds = samples.starts[:count], samples.stops[:count]
        locate(samples.values, position, length, *bounds, distances[index], starts[index])

    list(map_on_threads(locate_one, range(len(shapelets)), None))
    found = starts >= 0
    distances = np.where(found, distances / samples.unit / samples.unit, np.nan)
    starts = np.where(found, starts + [crop.indices(len(values))[0] for values in whole], -1)
    within = distances <= np.array([shapelet.threshold for shapelet in shapelets])[:, None] * (1 + _ROUNDING)
    held_out = None if classes is None else _test(shapelets, within, found & ~within, classes)
    mined = result.classes[0].label, result.classes[1].label
    return Matches(shapelets, distances.T, starts.T, within.T, mined, classes, held_out)


def _class_ones(result: ShapeletResult, labels: list[str], positive: Any) -> NDArray[np.bool_]:
    zero, one = (summary.label for summary in result.classes)
    named = one if positive is None else label_text(positive)
    folded = [label.casefold() for label in labels]
    against_the_rest = (positive is not None or zero == f"not {one}") and named.casefold() in folded
    if not against_the_rest and (positive is not None or not set(folded) <= {zero.casefold(), one.casefold()}):
        raise InputError(
            f"the mined classes were {zero!r} and {one!r}, but these labels are {describe_classes(labels)}. Name "
            "class 1 among them with --positive LABEL (positive= in Python), or give --unlabelled if there are none"
        )
    return np.array([label == named.casefold() for label in folded])


def _test(
    shapelets: list[Shapelet], within: NDArray[np.bool_], beyond: NDArray[np.bool_], ones: NDArray[np.bool_]
) -> list[HeldOut]:
    cells = [side[:, members].sum(axis=1) for members in (ones, ~ones) for side in (within, beyond)]
    tables = np.stack(cells, axis=1).tolist()
    return [
        HeldOut(
            table,
            math.exp(log_p),
            to_log10(log_p),
            min(1.0, math.exp(log_p) * len(tables)),
            odds_ratio(*table),
            _lean(*table) * _lean(*shapelet.table) > 0,
        )
        for shapelet, table, log_p in zip(shapelets, tables, fisher_log_p(tables), strict=True)
    ]


def _lean(a: int, b: int, d: int, c: int) -> int:
    return a * c - b * d
