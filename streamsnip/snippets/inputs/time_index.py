"""Series with a time index: their rate, their holes, and times in the result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from streamsnip.basics.runs import Runs
from streamsnip.basics.time_axis import measure_spacing, roundest_rate
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.frames import times_of
from streamsnip.snippets.results import Summary


@dataclass(frozen=True)
class TimeIndex:
    times: Any
    rate: float | None
    runs: Runs
    before: int = 0
    """The samples that other channels have before this one's first."""

    def with_holes(self, samples: np.ndarray) -> np.ndarray:
        return self.runs.read(lambda start, stop: samples[start:stop], 0, self.runs.length)

    def with_times(self, summary: Summary) -> Summary:
        return replace(
            summary,
            snippets=[replace(snippet, time=self.time_of(snippet.start)) for snippet in summary.snippets],
            patterns=[
                replace(
                    pattern,
                    time=self.time_of(pattern.start),
                    span_times=[(self.time_of(start), self.time_of(stop)) for start, stop in pattern.spans],
                )
                for pattern in summary.patterns
            ],
            latest=summary.latest and replace(summary.latest, since_time=self.time_of(summary.latest.since)),
            regimes=[
                replace(regime, start_time=self.time_of(regime.start), stop_time=self.time_of(regime.stop))
                for regime in summary.regimes
            ],
        )

    def time_of(self, sample: int) -> Any:
        """The index's own time where the sample has a row, and else counted on from the row before."""
        sample -= self.before
        if sample < 0 and self.rate:
            return self.times[0] + np.timedelta64(round(1e6 * sample / self.rate), "us")
        run = np.searchsorted(self.runs.samples, sample, side="right") - 1
        row = self.runs.rows[run] + sample - self.runs.samples[run]
        last = self.runs.rows[run + 1] - 1
        if row <= last or not self.rate:
            return self.times[min(row, last)]
        return self.times[last] + np.timedelta64(round(1e6 * (row - last) / self.rate), "us")


def time_index_of(values: Any, rate: float | None, needs_rate: bool) -> TimeIndex | None:
    """The time index of `values`, if it has one.

    Where the length is a duration, the times must be even but for holes, which become missing data. Otherwise each row
    is a sample, so that working days or uneven readings are ordinary input.
    """
    if (times := times_of(values)) is None:
        return None
    rows = TimeIndex(times, rate, Runs.unbroken(len(times)))
    seconds = np.asarray((times - times[0]) / np.timedelta64(1, "s"), np.float64)
    try:
        spacing = measure_spacing(lambda: [seconds], rate and 1 / rate, _fault)
    except InputError:
        if needs_rate:
            raise
        return rows
    if spacing.runs.length != len(times) and not needs_rate:
        return rows
    return TimeIndex(times, rate or roundest_rate(spacing.step, spacing.doubt), spacing.runs)


def _fault(row: int, problem: str) -> InputError:
    return InputError(f"at row {row} of the time index, {problem.replace('--rate', 'rate=')}")
