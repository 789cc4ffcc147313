"""Snippet-Finder on a whole series."""

import math
from dataclasses import replace
from datetime import timedelta
from numbers import Real
from typing import Any

from streamsnip.basics.arguments import whole_number
from streamsnip.basics.durations import parse_duration
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.period import choose_length
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.inputs.time_index import time_index_of
from streamsnip.snippets.results import Summary
from streamsnip.snippets.search.runner import Progress, Runner
from streamsnip.snippets.settings import MAX_LENGTH, check_settings, decimation_for, plain_auto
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
    if rate is not None and not (isinstance(rate, Real) and 0 < rate < math.inf):
        raise InputError(f"rate must be a positive number of samples a second, not {rate!r}")
    if len(getattr(values, "columns", ())) == 1:
        values = values[values.columns[0]]
    length, decimation = plain_auto(length), plain_auto(decimation)
    samples = as_samples(values)
    index = time_index_of(values, rate, needs_rate=isinstance(length, str | timedelta) and length != "auto")
    if index:
        samples, rate = index.with_holes(samples), index.rate
    if length == "auto":
        length = min(choose_length(samples), MAX_LENGTH)
    native_length = whole_number("length", _in_samples("length", length, rate), 1)
    factor = decimation if decimation != "auto" else decimation_for(rate, native_length) if rate else 1
    settings = check_settings(
        native_length, k, _in_samples("sub_length", sub_length, rate), search, factor, refine, complexity
    )
    summary = Summariser(settings, PROFILE_BUDGET).summarise(samples, 0, Runner(threads, progress))
    summary = replace(summary, rate=rate and float(rate))
    return index.with_times(summary) if index else summary


def _in_samples(name: str, length: Any, rate: float | None) -> Any:
    if not isinstance(length, str | timedelta):
        return length
    seconds = parse_duration(length) if isinstance(length, str) else length.total_seconds()
    return round(seconds * _known(rate, f"{name}={length!r}"))


def _known(rate: float | None, wanted_for: str) -> float:
    if rate is None:
        raise InputError(f"{wanted_for} needs the sampling rate: pass rate=, or a pandas series with a time index")
    return rate
