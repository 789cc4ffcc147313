"""What a reader should know before believing a result."""

import math

import numpy as np

from streamsnip.shapelets.cohorts.inputs import Classes, Floats
from streamsnip.shapelets.results import ClassSummary

CHI2_FAILS = "χ² is known to fail on unbalanced cohorts"


def summarise_classes(series: list[Floats], classes: Classes) -> tuple[ClassSummary, ClassSummary]:
    sizes = np.array([len(values) for values in series])

    def summarise(which: int) -> ClassSummary:
        own = sizes[classes.of_series == which]
        return ClassSummary(classes.names[which], len(own), int(own.min()), float(np.median(own)), int(own.max()))

    return summarise(0), summarise(1)


def chi2_caution(class_sizes: list[tuple[int, int]]) -> str | None:
    """Past two to one, χ² gives the far tail of a small margin a much lower p than its true chance."""
    smaller, larger = min((sorted(sizes) for sizes in class_sizes if all(sizes)), key=lambda pair: pair[0] / pair[1])
    if larger <= 2 * smaller:
        return None
    return (
        f"{CHI2_FAILS} like this one ({smaller:,} against {larger:,}): it finds false "
        "shapelets far more often than α. Use Fisher's exact test, or the Westfall–Young correction."
    )


def length_caution(series: list[Floats], classes: Classes, alpha: float) -> str | None:
    """By the Mann–Whitney test on the series' lengths, in its normal approximation with ties."""
    _, level, counts = np.unique([len(values) for values in series], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[level]
    total, ones = len(ranks), int(classes.of_series.sum())
    excess = float((ranks - ranks.mean())[classes.of_series == 1].sum())
    variance = ranks.var() * ones * (total - ones) / (total - 1)
    if len(counts) == 1 or math.erfc(abs(excess) / math.sqrt(2 * variance)) > alpha:
        return None
    return (
        f"Series of class {classes.names[excess > 0]} tend to be longer, and a longer series matches more by chance. "
        "To rule that out, crop every series to its first or last points."
    )
