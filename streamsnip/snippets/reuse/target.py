"""The recording on which a summary is used, and the summary's examples at that recording's rate."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from streamsnip.errors import InputError
from streamsnip.snippets.inputs.channels import Alignment, Rates, Recorded, read_channels
from streamsnip.snippets.inputs.frames import channels_of, times_of
from streamsnip.snippets.inputs.joint import JointSeries, channel_series
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.results import Look, Pattern, Snippet, Span, Summary
from streamsnip.snippets.settings import SearchSettings, check_settings

MOST_RATE_RATIO = 100

Example = Pattern | Snippet


def look_of(example: Example, channel: str | None) -> Look | Example:
    """What an example shows in one of its summary's channels, or in the only one."""
    return example.channels[channel] if example.channels and channel is not None else example


class Target:
    """`values` in the summary's channels, in stretches that last as long as its own and are analysed about as finely.

    Values with no rate are taken to have the summary's. If the summary has none, samples stand for samples.
    """

    def __init__(self, summary: Summary, values: Any, rate: Rates) -> None:
        timeline = Alignment(_channels(summary, values, rate))
        self.rate, self._index = timeline.rate, timeline.index
        self.settings = _settings_at(summary, timeline.rate)
        self.series: Series = JointSeries(channel_series(timeline, self.settings))
        self.size = timeline.size

    def time_of(self, sample: int) -> Any:
        return self._index and self._index.time_of(sample)

    def times_of(self, spans: list[Span]) -> list[tuple[Any, Any]] | None:
        return [(self.time_of(start), self.time_of(stop)) for start, stop in spans] if self._index else None

    def resampled(self, example: Example, channel: Series) -> np.ndarray:
        """An example as one of this recording's channels would hold it, with nothing missing."""
        values, length = look_of(example, channel.name).values, self.settings.length
        places, present = np.arange(len(values)), ~np.isnan(values)
        values, step = np.interp(places, places[present], values[present]), len(values) / length
        if step <= 1:
            return np.interp((np.arange(length) + 0.5) * step - 0.5, places, values)
        # Means, so that what is too fast for this rate folds into nothing slower. A flat line stays exactly flat.
        sums = np.concatenate([[0], np.cumsum(values - values[0])])
        return values[0] + np.diff(np.interp(np.arange(length + 1) * step, np.arange(len(sums)), sums)) / step


def _channels(summary: Summary, values: Any, rate: Rates) -> dict[str, Recorded]:
    given, needs_rate = channels_of(values), summary.rate is not None
    if not summary.channels:
        if len(given) != 1:
            raise InputError(f"the summary is of one channel, and values holds {len(given):,}; pass that one")
        rates = dict.fromkeys(given, summary.rate)
    else:
        if list(given) == [str(place) for place in range(len(summary.channels))] and not hasattr(values, "keys"):
            given = dict(zip((each.name for each in summary.channels), given.values(), strict=True))
        rates = {each.name: each.rate for each in summary.channels if not each.left_out}
        if lacking := [name for name in rates if name not in given]:
            raise InputError(
                f"the summary is joint over {', '.join(map(repr, rates))}, and values has no channel {lacking[0]!r}"
            )
    used = {name: given[name] for name in rates}
    if isinstance(rate, Mapping):
        rate = {name: each for name, each in rate.items() if str(name) in rates}
    elif rate is None and all(times_of(each) is None for each in used.values()):
        # The columns of one table share a rate, whatever rates the summary's channels had.
        rate = rates if isinstance(values, Mapping) else summary.rate
    return read_channels(used, rate, needs_rate)


def _settings_at(summary: Summary, rate: float | None) -> SearchSettings:
    ratio = rate / summary.rate if rate and summary.rate else 1.0
    rates = f"the summary is of {summary.rate or 0:.6g} Hz and the recording of {rate or 0:.6g} Hz"
    if not 1 / MOST_RATE_RATIO <= ratio <= MOST_RATE_RATIO:
        raise InputError(f"{rates}, and they may differ by a factor of {MOST_RATE_RATIO} at most")
    length, sub_length, decimation = (
        max(1, round(count * ratio)) for count in (summary.length, summary.sub_length, summary.decimation)
    )
    try:
        return check_settings(length, 1, sub_length, decimation=decimation, normalize=summary.normalize)
    except InputError as error:
        raise InputError(f"{rates}, at which its examples do not fit: {error}") from None
