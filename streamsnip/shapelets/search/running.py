"""A whole search: every channel's candidates through the first test, one δ for all, and then the test given strata."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.cohort import Cohort
from streamsnip.shapelets.cohorts.inputs import Integers, Mask
from streamsnip.shapelets.cohorts.packing import longest_runs, pack
from streamsnip.shapelets.parameters import Parameters
from streamsnip.shapelets.search.blocks import ShapeletSearch
from streamsnip.shapelets.search.cluster import Spread
from streamsnip.shapelets.search.conclusion import Tally, plan_rechecks
from streamsnip.shapelets.search.describing import Significant
from streamsnip.shapelets.statistics.p_values import check_cohort_size
from streamsnip.shapelets.statistics.shuffles import Shuffles, split_cells
from streamsnip.shapelets.statistics.strata import comparable

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class ChannelSearch:
    """One channel's search, with what is known before it runs. `rows` are the cohort's series as it packed them."""

    name: str | None
    rows: Integers
    search: ShapeletSearch
    class_sizes: dict[int, tuple[int, int]]
    strata: dict[int, int]
    """By length that can be mined, how many strata there are."""
    comparable: int
    """How many subjects share a stratum with one of the other class, at the shortest length."""


@dataclass(frozen=True)
class SearchOutcome:
    tally: Tally
    delta: float
    best_log_p: float
    confounded: int
    significant: list[Significant]


def plan_channels(cohort: Cohort, ones: Mask, among: Mask, parameters: Parameters) -> list[ChannelSearch]:
    """`ones` and `among`, the subjects to mine, have an entry for each subject."""
    channels, cells = [], np.zeros(cohort.size, np.int64)
    for name in sorted(set(cohort.channels), key=str):
        if not len(rows := cohort.rows(name, among)):
            continue
        subjects, owners = np.unique(cohort.subjects[rows], return_inverse=True)
        given = None if cohort.strata is None else cohort.strata[subjects]
        samples = pack([cohort.cropped[row] for row in rows], owners)
        search = ShapeletSearch(samples, subjects, ones[subjects], given, parameters)
        class_sizes = {length: search.class_sizes(length) for length in parameters.lengths}
        check_cohort_size(*class_sizes[parameters.lengths[0]])
        counts: dict[int, int] = {}
        mixed = 0
        for length, sizes in class_sizes.items():
            strata = search.stratifier.at(length)
            cells = split_cells(cells, subjects, strata)
            if all(sizes):
                mixed = mixed if counts else comparable(strata, search.ones)
                counts[length] = int(strata.max()) + 1
        channels.append(ChannelSearch(name, rows, search, class_sizes, counts, mixed))
    for channel in channels if parameters.shuffle_count else ():
        channel.search.shuffles = Shuffles(ones, cells, cohort.ranks, parameters.shuffle_count, parameters.seed)
    return channels


def run_search(
    channels: list[ChannelSearch], labels: tuple[str, str], spread: Spread, progress: Progress | None
) -> SearchOutcome:
    blocks = [channel.search.blocks() for channel in channels]
    total = sum(block.stop - block.first for own in blocks for block in own)
    if not total:
        raise _nothing_to_mine(channels[0].search, labels)
    tally, report = Tally(channels[0].search.parameters), progress or (lambda done, total: None)
    for channel, own in zip(channels, blocks, strict=True):
        for outcome in spread(ShapeletSearch.run, channel.search, own):
            tally.add(channel.search, outcome)
            report(tally.candidates, total)
        if len(channels) > 1:
            channel.search.free_memory()
    delta = tally.delta(all(count > 1 for channel in channels for count in channel.strata.values()))

    plans = [plan_rechecks(channel.search, tally.passing(channel.search, delta), delta) for channel in channels]
    done, total = total, total + sum(len(task.bests) for _, tasks in plans for task in tasks)
    significant, best_log_p, confounded = [], math.inf, 0
    for channel, (settled, tasks) in zip(channels, plans, strict=True):
        parts = [(settled, np.full((len(settled), 2), np.nan))]
        for part in spread(ShapeletSearch.recheck, channel.search, tasks) if tasks else ():
            parts.append(part)
            done += len(part[0])
            report(done, total)
        channel.search.free_memory()
        bests, odds = (np.concatenate(column) for column in zip(*parts, strict=True))
        kept = np.exp(bests["log_p"]) <= delta
        significant.append(Significant(channel.search, channel.rows, bests[kept], odds[kept]))
        best_log_p = min(best_log_p, bests["log_p"].min(initial=math.inf))
        confounded += int((~kept).sum())
    best_log_p = float(best_log_p) if math.isfinite(best_log_p) else tally.best_log_p
    return SearchOutcome(tally, delta, best_log_p, confounded, significant)


def _nothing_to_mine(search: ShapeletSearch, labels: tuple[str, str]) -> InputError:
    runs, length = longest_runs(search.samples), search.parameters.lengths[0]
    longest = [int(runs[search.ones == which].max(initial=0)) for which in (0, 1)]
    return InputError(
        f"no series of class {labels[longest[1] < longest[0]]!r} has {length:,} points in a row; its longest run is "
        f"{min(longest):,}"
        if min(longest) < length
        else f"a stride of {search.parameters.stride:,} leaves no candidate without a missing value"
    )
