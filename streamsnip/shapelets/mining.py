"""`mine_shapelets`: S3M from labelled series to a result."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from streamsnip.basics.arguments import whole_number
from streamsnip.errors import InputError
from streamsnip.jit.threads import map_on_threads
from streamsnip.shapelets.cohorts.frames import check_pairing
from streamsnip.shapelets.cohorts.inputs import as_labels, as_series, label_text, two_classes
from streamsnip.shapelets.cohorts.packing import pack
from streamsnip.shapelets.parameters import Correction, Parameters, Test
from streamsnip.shapelets.results import ShapeletResult, to_log10
from streamsnip.shapelets.search.blocks import ShapeletSearch
from streamsnip.shapelets.search.cluster import run_on_cluster
from streamsnip.shapelets.search.conclusion import Tally, describe
from streamsnip.shapelets.statistics.cautions import CHI2_FAILS, chi2_caution, length_caution, summarise_classes
from streamsnip.shapelets.statistics.p_values import check_cohort_size

Progress = Callable[[int, int], None]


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
    names: Sequence[Any] | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> ShapeletResult:
    """Every window of `lengths` whose presence in a series is tied to its label, at a family-wise error of `alpha`.

    `series` may differ in length, and NaN is missing. Class 1 is `positive` against the rest, or else the larger of two
    labels. Candidates start at every `stride`-th point. `first` or `last` crops each series to so many points.
    `permutations` and `seed` are for the "westfall-young" correction. `names` are the series' ids. `cluster` is a Dask
    client or a scheduler's address. `progress(done, total)` is called after each block of candidates.
    """
    named = None if positive is None else label_text(positive)
    parameters = Parameters(lengths, alpha, test, correction, stride, permutations, seed, named, first, last)  # type: ignore[arg-type]
    result = mine(series, labels, parameters, names=names, threads=threads, cluster=cluster, progress=progress)
    for note in result.notes:
        if note.startswith(CHI2_FAILS):
            warnings.warn(note, stacklevel=2)
    return result


def mine(
    series: Any,
    labels: Any,
    parameters: Parameters,
    *,
    names: Sequence[Any] | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> ShapeletResult:
    """`mine_shapelets` for callers that hold `Parameters`, and show the result's notes themselves."""
    threads = None if threads is None else whole_number("threads", threads, 1)
    whole = as_series(series)
    texts = as_labels(labels, len(whole))
    check_pairing(series, labels, texts)
    classes = two_classes(texts, parameters.positive)
    if names is not None and len(names) != len(whole):
        raise InputError(f"there are {len(whole):,} series but {len(names):,} names")
    cropped = [values[parameters.crop] for values in whole]
    search = ShapeletSearch(pack(cropped), classes.of_series, parameters)
    class_sizes = {length: search.class_sizes(length) for length in parameters.lengths}
    check_cohort_size(*class_sizes[parameters.lengths[0]])

    tally = _run(search, classes.names, threads, cluster, progress)
    delta = tally.delta()
    ids = None if names is None else [str(name) for name in names]
    tested = math.isfinite(tally.best_log_p)
    approximate = parameters.test == "chi2" and parameters.correction != "westfall-young"
    notes = [
        chi2_caution(list(class_sizes.values())) if approximate else None,
        length_caution(cropped, classes, parameters.alpha),
        _unmined_caution([length for length, sizes in class_sizes.items() if not all(sizes)]),
    ]
    result = ShapeletResult(
        parameters=parameters,
        classes=summarise_classes(cropped, classes),
        left_out={length: len(whole) - sum(sizes) for length, sizes in class_sizes.items()},
        candidates=tally.candidates,
        hypotheses=tally.hypotheses(),
        testable=tally.hypotheses(reaching=delta),
        delta=delta,
        best_p=math.exp(tally.best_log_p) if tested else None,
        best_log10_p=to_log10(tally.best_log_p) if tested else None,
        notes=[note for note in notes if note],
        shapelets=describe(search, tally.significant(delta), delta, whole, ids, classes.names),
    )
    vars(result)["mined"] = (whole, classes)
    return result


def _run(
    search: ShapeletSearch, labels: tuple[str, str], threads: int | None, cluster: Any, progress: Progress | None
) -> Tally:
    blocks = search.blocks()
    if not blocks:
        longest = [int(search.longest_runs[search.classes == which].max()) for which in (0, 1)]
        raise InputError(
            f"no series of class {labels[longest[1] < longest[0]]!r} has {search.parameters.lengths[0]:,} points in a "
            f"row; its longest run is {min(longest):,}"
            if min(longest) < search.parameters.lengths[0]
            else f"a stride of {search.parameters.stride:,} leaves no candidate without a missing value"
        )
    tally, total = Tally(search), sum(block.stop - block.first for block in blocks)
    local = cluster is None
    for outcome in map_on_threads(search.run, blocks, threads) if local else run_on_cluster(search, blocks, cluster):
        tally.add(outcome)
        if progress:
            progress(tally.candidates, total)
    return tally


def _unmined_caution(lengths: list[int]) -> str | None:
    return f"Lengths from {lengths[0]:,} on were not mined: one class has no window that long." if lengths else None
