"""Looks for found shapelets in new series, and tests them there."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from streamsnip.basics.arguments import whole_number
from streamsnip.basics.lazy_views import view
from streamsnip.errors import InputError
from streamsnip.jit.threads import map_on_threads
from streamsnip.shapelets.cohorts.cohort import Cohort, as_cohort
from streamsnip.shapelets.cohorts.frames import labels_beside
from streamsnip.shapelets.cohorts.inputs import Floats, Integers, Mask, describe_classes, label_text
from streamsnip.shapelets.cohorts.packing import pack
from streamsnip.shapelets.kernels.distance import locate, windows_of
from streamsnip.shapelets.results import HeldOut, Shapelet, ShapeletResult, to_log10
from streamsnip.shapelets.statistics.odds import odds_interval, table_odds
from streamsnip.shapelets.statistics.p_values import fisher_log_p, log_factorials
from streamsnip.shapelets.statistics.strata import Stratifier
from streamsnip.shapelets.statistics.stratified import LEAST_LOG_P, common_odds, stratified_log_p

MOST_DISTANCES = 100_000_000

_ROUNDING = 1e-12  # A distance that equals a threshold on paper is within it.


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """The arrays have a row for each series and a column for each shapelet."""

    shapelets: list[Shapelet]
    distances: Floats
    """The least squared distance; NaN where the series has no complete window that long, or is of another channel."""
    starts: Integers
    """Where the series is first that near; -1 where it has no window."""
    within: Mask
    """Whether the distance is within the shapelet's threshold."""
    labels: tuple[str, str]
    """The mined class 0 and class 1."""
    classes: Mask | None
    """Which series are of class 1, if labels were given."""
    held_out: list[HeldOut] | None

    def __repr__(self) -> str:
        return str(view("shapelets.text").matches_text(self))


def apply_shapelets(
    result: ShapeletResult,
    shapelets: list[Shapelet],
    series: Any,
    labels: Any,
    positive: Any,
    threads: int | None,
    *,
    names: Any,
    strata: Any,
    channels: Any,
    step: str | None,
) -> Matches:
    if step and result.step and step != result.step:
        raise InputError(f"the shapelets were mined at a step of {result.step}, so they do not fit one of {step}")
    if labels is not None and strata is None and "strata" in result.given:
        raise InputError(
            "the shapelets were mined given strata, so test them given strata too: --strata COLUMN (strata= in "
            "Python). If these series are all of one stratum, say --no-strata (strata=False)"
        )
    strata = None if strata is False else strata
    cohort, ones = labelled_cohort(result, series, labels, positive, names, strata, channels)
    threads = None if threads is None else whole_number("threads", threads, 1)
    return match_cohort(result, shapelets, cohort, ones, None, threads)


def labelled_cohort(
    result: ShapeletResult, series: Any, labels: Any, positive: Any, names: Any, strata: Any, channels: Any
) -> tuple[Cohort, Mask | None]:
    """New series in the result's terms, and which of their subjects are of class 1."""
    cohort = as_cohort(series, result.parameters.crop, names, strata, channels)
    present = {channel for channel in cohort.channels if channel is not None}
    spellings = {name.casefold(): name for name in result.channels}
    if len(result.channels) < 2 and len(present) < 2:  # One signal may go by another name in another cohort.
        cohort = replace(cohort, channels=[next(iter(result.channels), None)] * len(cohort.series))
    elif not spellings.keys() & {name.casefold() for name in present}:
        raise InputError(
            f"the shapelets are of {_listed(result.channels)}, but these series are of {_listed(sorted(present))}; "
            "say which is which with --channel (channels= in Python)"
        )
    else:
        cohort = replace(cohort, channels=[spellings.get(str(name).casefold(), name) for name in cohort.channels])
    if labels is None:
        return cohort, None
    texts = labels_beside(series, labels, len(cohort.series))
    return cohort, cohort.classes_of_subjects(_class_ones(result, texts, positive))


def match_cohort(
    result: ShapeletResult,
    shapelets: list[Shapelet],
    cohort: Cohort,
    ones: Mask | None,
    among: Mask | None = None,
    threads: int | None = None,
) -> Matches:
    """`ones` and `among`, the subjects to look in, have an entry for each subject."""
    shape = len(cohort.series), len(shapelets)
    if math.prod(shape) > MOST_DISTANCES:
        raise InputError(
            f"{shape[1]:,} shapelets on {shape[0]:,} series make more than {MOST_DISTANCES:,} distances; apply fewer"
        )
    distances, starts = np.full(shape, np.nan), np.full(shape, -1)
    within = np.zeros(shape, bool)
    tests: dict[int, HeldOut] = {}
    cropped_off = np.array([cohort.crop.indices(len(values))[0] for values in cohort.series])
    for channel in {shapelet.channel for shapelet in shapelets}:
        rows = cohort.rows(channel, among)
        columns = [column for column, shapelet in enumerate(shapelets) if shapelet.channel == channel]
        series = [cohort.cropped[row] for row in rows]
        located = _locate_all(result, [shapelets[column] for column in columns], series, threads)
        for column, (least, places) in zip(columns, located, strict=True):
            found = rows[places >= 0]
            distances[found, column] = least[places >= 0]
            starts[found, column] = places[places >= 0] + cropped_off[found]
            within[:, column] = distances[:, column] <= shapelets[column].threshold * (1 + _ROUNDING)
        if ones is not None:
            tester = _Tester(cohort, rows, ones, result.parameters.lengths[0], len(shapelets))
            tests |= {column: tester.test(shapelets[column], within[rows, column]) for column in columns}
    labels = result.classes[0].label, result.classes[1].label
    if ones is None:
        return Matches(shapelets, distances, starts, within, labels, None, None)
    held_out = [tests[column] for column in range(len(shapelets))]
    return Matches(shapelets, distances, starts, within, labels, ones[cohort.subjects], held_out)


def _locate_all(
    result: ShapeletResult, shapelets: list[Shapelet], series: list[Floats], threads: int | None
) -> list[tuple[Floats, Integers]]:
    samples, count = pack(series + [shapelet.values for shapelet in shapelets]), len(series)
    by_length, located = defaultdict(list), {}
    for index, shapelet in enumerate(shapelets):
        by_length[shapelet.length].append(index)
    for length, indices in by_length.items():
        windows = windows_of(samples, length, result.parameters.distance)
        work = partial(locate, windows, starts=samples.starts[:count], stops=samples.stops[:count])
        found = map_on_threads(work, samples.starts[count:][indices].tolist(), threads)
        for index, (least, places) in zip(indices, found, strict=True):
            located[index] = least / windows.unit / windows.unit, places
    return [located[index] for index in range(len(shapelets))]


class _Tester:
    """Tests shapelets on one channel's series as mining does: by subject, and given lengths and strata."""

    def __init__(self, cohort: Cohort, rows: Integers, ones: Mask, shortest: int, tests: int) -> None:
        subjects, self._owners = np.unique(cohort.subjects[rows], return_inverse=True)
        self._ones, self._tests = ones[subjects], tests
        self._log_factorials = log_factorials(len(subjects))
        self._strata: dict[int, Integers] = {}
        self._stratifier = None
        if len(rows):
            samples = pack([cohort.cropped[row] for row in rows], self._owners)
            given = None if cohort.strata is None else cohort.strata[subjects]
            self._stratifier = Stratifier(samples, self._ones, given, shortest)

    def test(self, shapelet: Shapelet, within: Mask) -> HeldOut:
        if shapelet.length not in self._strata:
            self._strata[shapelet.length] = self._stratifier.at(shapelet.length) if self._stratifier else self._owners
        strata = self._strata[shapelet.length]
        beyond = np.bincount(self._owners[within], minlength=len(strata)) == 0
        places = (4 * strata + 2 * ~self._ones + beyond)[strata >= 0]
        cells = np.bincount(places, minlength=4 * (strata.max(initial=0) + 1)).reshape(-1, 4)
        table = cells.sum(axis=0).tolist()
        log_p, (ratio, log_variance), lean = fisher_log_p(table, self._log_factorials), table_odds(table), _lean(*table)
        if len(cells) > 1:
            given_strata = stratified_log_p(cells, self._log_factorials, LEAST_LOG_P)
            log_p = given_strata if math.isfinite(given_strata) else min(log_p, LEAST_LOG_P)
            ratio, log_variance = common_odds(cells)
            lean = ratio - 1
        p, agrees = math.exp(log_p), lean * _lean(*shapelet.table) > 0
        interval = odds_interval(ratio, log_variance)
        return HeldOut(table, p, to_log10(log_p), min(1.0, p * self._tests), ratio, agrees, interval, len(cells))


def _class_ones(result: ShapeletResult, labels: list[str], positive: Any) -> Mask:
    zero, one = (label_text(summary.label) for summary in result.classes)
    named = one if positive is None else label_text(positive)
    folded = [label.casefold() for label in labels]
    against_the_rest = (positive is not None or zero == f"not {one}") and named.casefold() in folded
    if not against_the_rest and (positive is not None or not set(folded) <= {zero.casefold(), one.casefold()}):
        raise InputError(
            f"the mined classes were {zero!r} and {one!r}, but these labels are {describe_classes(labels)}. Name "
            "class 1 among them with --positive LABEL (positive= in Python), or give --unlabelled if there are none"
        )
    return np.array([label == named.casefold() for label in folded])


def _listed(channels: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in channels[:12]) or "one unnamed channel"


def _lean(a: int, b: int, d: int, c: int) -> float:
    return a * c - b * d
