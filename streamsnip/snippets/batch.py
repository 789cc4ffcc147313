"""Snippet-Finder on a whole series."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from streamsnip.snippets.inputs.frames import channels_of
from streamsnip.snippets.inputs.period import choose_length
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.inputs.time_index import time_index_of
from streamsnip.snippets.results import Summary
from streamsnip.snippets.search.runner import Progress, Runner
from streamsnip.snippets.settings import MAX_LENGTH, check_settings, checked_rate, plain_auto
from streamsnip.snippets.summarising import Summariser

PROFILE_BUDGET = 512 << 20


def find_snippets(
    values: Any,
    length: int | str | timedelta,
    k: int | str = 3,
    sub_length: int | str | timedelta | None = None,
    search: str = "auto",
    *,
    rate: float | None = None,
    decimation: int | str = 1,
    refine: bool = False,
    complexity: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Summary:
    """The `k` stretches that best stand for a series, and how much of it each covers.

    >>> import numpy as np
    >>> values = np.concatenate([np.sin(np.arange(700) * np.pi / 10), np.arange(300) % 20])
    >>> [round(snippet.coverage, 1) for snippet in find_snippets(values, length=100, k=2).snippets]
    [0.7, 0.3]

    Args:
        values: One channel, as an array, a list or a pandas series. NaN, ±inf and None are missing data.
        length: The snippets' length: samples, a duration like "4s", or "auto" for four of the signal's periods.
        k: How many snippets at most, or "auto".
        sub_length: The length of the pieces that MPdist compares; half of `length` unless given.
        search: "exhaustive" is the paper's algorithm. "screened" scores only a shortlist, and is what "auto" uses
            above 128 candidates.
        rate: Samples a second. A time index supplies it.
        decimation: Search the means of this many samples at a time. "auto" brings a known rate near 125 Hz.
        refine: After the greedy picks, swap them one at a time for better ones.
        complexity: Let unusually smooth stretches, such as drift, count for less in the choice.
        threads: The most cores to use; all unless given.
        progress: Called now and then with the work done and the work expected.
    """
    length, rate = plain_auto(length), checked_rate(rate)
    if len(channels := channels_of(values)) == 1:
        [values] = channels.values()
    samples = as_samples(values)
    index = time_index_of(values, rate, needs_rate=isinstance(length, str | timedelta) and length != "auto")
    if index:
        samples, rate = index.with_holes(samples), index.rate
    if length == "auto":
        length = min(choose_length(samples), MAX_LENGTH)
    settings = check_settings(length, k, sub_length, search, decimation, refine, complexity, rate=rate)
    summary = Summariser(settings, PROFILE_BUDGET).summarise(samples, 0, Runner(threads, progress))
    summary = replace(summary, rate=rate and float(rate))
    return index.with_times(summary) if index else summary
