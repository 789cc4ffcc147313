"""Snippet-Finder on a whole series."""

from dataclasses import replace
from datetime import timedelta
from numbers import Integral
from typing import Any

from streamsnip.snippets.inputs.channels import Alignment, Rates, read_channels
from streamsnip.snippets.inputs.joint import JointSeries, channel_series, worth_joining
from streamsnip.snippets.inputs.long_gaps import across_long_gaps
from streamsnip.snippets.inputs.period import choose_length
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.results import JointChannel, Summary
from streamsnip.snippets.search.runner import Progress, Runner
from streamsnip.snippets.settings import MAX_LENGTH, SearchSettings, check_settings, plain_auto
from streamsnip.snippets.summarising import Summariser

PROFILE_BUDGET = 512 << 20
_FAST_ENOUGH = 10  # times slower than the fastest channel, to have a say in the length


def find_snippets(
    values: Any,
    length: int | str | timedelta,
    k: int | str = 3,
    sub_length: int | str | timedelta | None = None,
    search: str = "auto",
    *,
    rate: Rates = None,
    decimation: int | str = 1,
    refine: bool = False,
    complexity: bool = False,
    normalize: bool = True,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Summary:
    """The `k` stretches that best stand for a series, and how much of it each covers.

    >>> import numpy as np
    >>> values = np.concatenate([np.sin(np.arange(700) * np.pi / 10), np.arange(300) % 20])
    >>> [round(snippet.coverage, 1) for snippet in find_snippets(values, length=100, k=2).snippets]
    [0.7, 0.3]

    Args:
        values: One channel, as an array, a list or a series. Or several, as samples × channels, a data frame or a
            mapping from their names. NaN, ±inf and None are missing data.
        length: The snippets' length: samples, a duration like "4s", or "auto" for four of the signal's periods.
        k: How many snippets at most, or "auto".
        sub_length: The length of the pieces that MPdist compares; half of `length` unless given.
        search: "exhaustive" is the paper's algorithm. "screened" scores only a shortlist, and is what "auto" uses
            above 128 candidates.
        rate: Samples a second, or a mapping with that of each channel. A time index supplies it.
        decimation: Search the means of this many samples at a time. "auto" brings a known rate near 125 Hz.
        refine: After the greedy picks, swap them one at a time for better ones.
        complexity: Let unusually smooth stretches, such as drift, count for less in the choice.
        normalize: False picks snippets by plain Euclidean distances, which see level and size. Patterns stay the same.
        threads: The most cores to use; all unless given.
        progress: Called now and then with the work done and the work expected.
    """
    length = plain_auto(length)
    channels = read_channels(values, rate, needs_rate=isinstance(length, str | timedelta) and length != "auto")

    def settings_for(timeline: Alignment, given: Alignment) -> SearchSettings:
        """Lengths in samples count those of the fastest channel that was given, even if it is left out."""
        step = given.steps[timeline.lead]
        whole = _auto_length(timeline) if length == "auto" else _slowed(length, step)
        sub = _slowed(sub_length, step)
        return check_settings(
            whole, k, sub, search, decimation, refine, complexity, rate=timeline.rate, normalize=normalize
        )

    timeline = given = Alignment(channels)
    settings = settings_for(timeline, given)

    def summarise(series: Series) -> Summary:
        summariser = Summariser(settings, PROFILE_BUDGET, len(series.channels))
        return replace(summariser.summarise(series, Runner(threads, progress)), rate=timeline.rate)

    if len(channels) == 1:
        samples = channels[timeline.lead].samples
        summary = across_long_gaps(samples, settings.length, lambda kept: summarise(Series(kept, 0, settings)))
    else:
        parts = channel_series(timeline, settings)
        missing = {each.name: float(each.missing) for each in parts}
        if len(kept := worth_joining(parts)) < len(parts):
            timeline = Alignment({name: each for name, each in channels.items() if name in kept})
            settings = settings_for(timeline, given)
            parts = channel_series(timeline, settings)
        listed = [JointChannel(name, each.rate, missing[name], name not in kept) for name, each in channels.items()]
        summary = replace(summarise(JointSeries(parts)), channels=listed)
    return timeline.index.with_times(summary) if timeline.index else summary


def _slowed(length: Any, step: float) -> Any:
    return round(int(length) / step) if step > 1 and isinstance(length, Integral | float) else length


def _auto_length(timeline: Alignment) -> int:
    """The longest that a fast channel with data would get alone. In less, the phases of its cycle become patterns."""
    fast = {name: timeline.channels[name].present for name, step in timeline.steps.items() if step <= _FAST_ENOUGH}
    voters = [name for name, present in fast.items() if present >= max(fast.values()) / 2]
    lengths = [round(choose_length(timeline.channels[name].samples) * timeline.steps[name]) for name in voters]
    return min(max(lengths), MAX_LENGTH)
