"""The series on which shapelets are drawn, and which of them serve as examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamsnip.errors import InputError
from streamsnip.shapelets.applying import Matches, labelled_cohort, match_cohort
from streamsnip.shapelets.cohorts.cohort import Cohort
from streamsnip.shapelets.cohorts.inputs import Integers, Mask
from streamsnip.shapelets.results import ShapeletResult


@dataclass(frozen=True)
class Evidence:
    """Labelled series, and how the shapelets to be drawn match them. `ones` has an entry for each series."""

    cohort: Cohort
    ones: Mask
    matches: Matches
    mined: bool

    def nearest_series(self, column: int) -> Integers:
        """Each subject's series that is nearest to a shapelet, from the nearest subject to the farthest."""
        distances = self.matches.distances[:, column]
        rows = np.argsort(distances, kind="stable")[: np.count_nonzero(~np.isnan(distances))]
        return rows[np.sort(np.unique(self.cohort.subjects[rows], return_index=True)[1])]

    def example(self, column: int, holds: bool) -> int | None:
        """A middling series that holds the shapelet, or that does not: if possible, of the class known for that."""
        shapelet, rows = self.matches.shapelets[column], self.nearest_series(column)
        rows = rows[self.matches.within[rows, column] == holds]
        fitting = self.ones[rows] == ((shapelet.marks == self.matches.labels[1]) == holds)
        elsewhere = (rows != shapelet.series) | (not self.mined)
        for some in (rows[fitting & elsewhere], rows[fitting], rows):
            if len(some):
                return int(some[len(some) // 2])
        return None


def gather_evidence(
    result: ShapeletResult, top: int, series: Any = None, labels: Any = None, names: Any = None, channels: Any = None
) -> Evidence | None:
    """None where there are no series: a saved result holds none."""
    if (series is None) != (labels is None):
        raise InputError("give both series and labels, or neither")
    if series is not None:
        series = list(series) if isinstance(series, Iterator) else series
        (cohort, ones), among = labelled_cohort(result, series, labels, None, names, None, channels), None
    elif result.mined:
        cohort, ones, among = result.mined.cohort, result.mined.ones, ~result.mined.held
    else:
        return None
    assert ones is not None
    matches = match_cohort(result, result.leading[:top], cohort, None, among)
    return Evidence(cohort, ones[cohort.subjects], matches, mined=series is None)
