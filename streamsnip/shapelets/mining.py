"""`mine_shapelets`: S3M from labelled series to a result."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from streamsnip.basics.arguments import whole_number
from streamsnip.shapelets.applying import match_cohort
from streamsnip.shapelets.cohorts.cohort import Cohort, as_cohort
from streamsnip.shapelets.cohorts.frames import labels_beside
from streamsnip.shapelets.cohorts.inputs import Mask, label_text, two_classes
from streamsnip.shapelets.parameters import Correction, Distance, Parameters, Test
from streamsnip.shapelets.results import ClassSummary, Mined, ShapeletResult, to_log10
from streamsnip.shapelets.search.cautions import CHI2_FAILS, cautions
from streamsnip.shapelets.search.cluster import spreading
from streamsnip.shapelets.search.describing import describe
from streamsnip.shapelets.search.running import ChannelSearch, Progress, plan_channels, run_search


def mine_shapelets(
    series: Any,
    labels: Any,
    lengths: int | Iterable[int],
    alpha: float = 0.05,
    test: Test = "fisher",
    correction: Correction = "tarone",
    *,
    stride: int = 1,
    permutations: int = 1000,
    seed: int = 0,
    positive: Any = None,
    first: int | None = None,
    last: int | None = None,
    distance: Distance = "raw",
    holdout: float | None = None,
    names: Any = None,
    strata: Any = None,
    channels: Any = None,
    step: str | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> ShapeletResult:
    """Every window of `lengths` whose presence in a series is tied to its label, at a family-wise error of `alpha`.

    `series` may differ in length, which the test allows for, and NaN is missing. Class 1 is `positive` against the
    rest, or else the larger of two labels. Candidates start at every `stride`-th point. `first` or `last` crops each
    series to so many points. `distance` "centred" ignores level, and "z-normalised" size too. `holdout` is a share of
    the subjects to keep out of the search and test the result on. `seed` picks those, and the `permutations` of the
    "westfall-young" correction.

    `names`, `strata` and `channels` have an entry for each series. Series that share a name are one subject. `strata`
    is a confounder to hold fixed, such as the site. Channels are mined one at a time, under one correction. `step`
    records what an archive was resampled to.

    `cluster` is a Dask client or a scheduler's address. `progress(done, total)` is called after each block.
    """
    named = None if positive is None else label_text(positive)
    parameters = Parameters(
        lengths,  # type: ignore[arg-type]
        *(alpha, test, correction, stride, permutations, seed, named, first, last, distance, holdout),
    )
    details = {"names": names, "strata": strata, "channels": channels, "step": step}
    result = mine(series, labels, parameters, threads=threads, cluster=cluster, progress=progress, **details)
    for note in result.notes:
        if note.startswith(CHI2_FAILS):
            warnings.warn(note, stacklevel=2)
    return result


def mine(
    series: Any,
    labels: Any,
    parameters: Parameters,
    *,
    names: Any = None,
    strata: Any = None,
    channels: Any = None,
    step: str | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> ShapeletResult:
    """`mine_shapelets` for callers that hold `Parameters`, and show the result's notes themselves."""
    threads = None if threads is None else whole_number("threads", threads, 1)
    cohort = as_cohort(series, parameters.crop, names, strata, channels)
    titles, ones_of_series = two_classes(labels_beside(series, labels, len(cohort.series)), parameters.positive)
    ones = cohort.classes_of_subjects(ones_of_series)
    held = cohort.hold_out(ones, parameters.holdout, parameters.seed) if parameters.holdout else np.zeros_like(ones)

    planned = plan_channels(cohort, ones, ~held, parameters)
    with spreading(threads, cluster) as spread:
        outcome = run_search(planned, titles, spread, progress)
    tested = math.isfinite(outcome.best_log_p)
    names_of_channels = [channel.name for channel in planned if channel.name is not None]
    # A reader of version 1 would apply any other shapelets wrongly, with no sign of it.
    plain = parameters.distance == "raw" and len(names_of_channels) < 2 and step is None
    result = ShapeletResult(
        schema="streamsnip.shapelets/1" if plain else "streamsnip.shapelets/2",
        parameters=parameters,
        classes=(_summary(titles[0], cohort, ~ones, held), _summary(titles[1], cohort, ones, held)),
        left_out={
            length: sum(len(channel.search.ones) - sum(channel.class_sizes[length]) for channel in planned)
            for length in parameters.lengths
        },
        candidates=outcome.tally.candidates,
        hypotheses=outcome.tally.hypotheses(),
        testable=outcome.tally.hypotheses(reaching=outcome.delta),
        delta=outcome.delta,
        best_p=math.exp(outcome.best_log_p) if tested else None,
        best_log10_p=to_log10(outcome.best_log_p) if tested else None,
        notes=cautions(planned),
        shapelets=describe(outcome.significant, cohort, titles, outcome.delta),
        given=_held_fixed(planned),
        confounded=outcome.confounded,
        channels=names_of_channels,
        step=step,
    )
    if held.any():
        result = _tested_on(result, cohort, ones, held, threads)
    vars(result)["mined"] = Mined(cohort, ones, held)
    return result


def _summary(label: str, cohort: Cohort, members: Mask, held: Mask) -> ClassSummary:
    sizes = np.array([len(values) for values in cohort.cropped])[(members & ~held)[cohort.subjects]]
    lengths = int(sizes.min()), float(np.median(sizes)), int(sizes.max())
    return ClassSummary(label, len(sizes), *lengths, int((members & ~held).sum()), int((members & held).sum()))


def _held_fixed(channels: list[ChannelSearch]) -> list[Any]:
    stratified = [one.search for one in channels if any(count > 1 for count in one.strata.values())]
    by_length = any(search.stratifier.by_length for search in stratified)
    return ["lengths"] * by_length + ["strata"] * any(search.strata is not None for search in stratified)


def _tested_on(result: ShapeletResult, cohort: Cohort, ones: Mask, held: Mask, threads: int | None) -> ShapeletResult:
    tests = match_cohort(result, result.leading, cohort, ones, held, threads).held_out or []
    by_leader = {id(leader): test for leader, test in zip(result.leading, tests, strict=True)}
    shapelets = [replace(one, held_out=by_leader[id(one)]) if id(one) in by_leader else one for one in result.shapelets]
    return replace(result, shapelets=shapelets)
