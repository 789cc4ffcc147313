"""Says where a sample is: by date and time where the recording has them, else by time elapsed, else by index."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from streamsnip.basics.durations import format_duration
from streamsnip.snippets.results import Summary
from streamsnip.views.common.wording import counted
from streamsnip.views.signal_info import SignalInfo

_DAY = 86400
_UNITS = (("days", _DAY), ("hours", 3600), ("minutes", 60), ("seconds", 1))


@dataclass(frozen=True)
class Timing:
    rate: float | None
    start: datetime | None
    """The time of sample 0."""
    first_sample: int = 0
    """The index of sample 0 in the whole recording."""

    @classmethod
    def of(cls, summary: Summary, info: SignalInfo) -> Timing:
        start = info.start
        first = summary.snippets[0] if summary.snippets else None
        if start is None and summary.rate and first and isinstance(first.time, datetime):
            start = _later(first.time, -first.start / summary.rate)
        return cls(summary.rate, start if summary.rate else None, info.first_sample)

    def duration(self, samples: float) -> str:
        return format_duration(samples / self.rate) if self.rate else counted(round(samples), "sample")

    def time_of(self, index: float) -> datetime | None:
        return _later(self.start, index / self.rate) if self.start and self.rate else None

    def place(self, index: float) -> str:
        if not self.rate:
            return f"sample {round(self.first_sample + index):,}"
        if time := self.time_of(index):
            return f"{time:%Y-%m-%d %H:%M:%S}"
        days, rest = divmod(int((self.first_sample + index) / self.rate + 1e-6), _DAY)
        clock = f"{rest // 3600}:{rest // 60 % 60:02}:{rest % 60:02}"
        return f"{days:,} d {clock}" if days else clock

    def zone_offsets(self, first: float, last: float) -> list[tuple[float, float]]:
        """From which sample on the zone has which lead over UTC, in seconds. It changes with summer time."""

        def offset(index: float) -> float:
            time = self.time_of(index)
            return ((time and time.utcoffset()) or timedelta()).total_seconds()

        offsets, week = [(first, offset(first))], max(1, round(7 * _DAY * (self.rate or 1)))
        for start in range(int(first), int(last), week):
            samples = range(start, min(start + week, int(last)) + 1)
            if (later := offset(samples[-1])) != offsets[-1][1]:
                offsets.append((samples[bisect_left(samples, True, key=lambda at: offset(at) == later)], later))
        return offsets

    def axis_unit(self, samples: float) -> tuple[str, float]:
        """The unit that suits an axis over that many samples, and the samples in one of it."""
        if not self.rate:
            return "samples", 1.0
        name, seconds = next((unit for unit in _UNITS if samples / self.rate >= 3 * unit[1]), _UNITS[-1])
        return name, seconds * self.rate


def _later(time: datetime, seconds: float) -> datetime:
    """In elapsed time, which is not clock time where summer time begins or ends."""
    step = timedelta(seconds=seconds)
    return (time.astimezone(UTC) + step).astimezone(time.tzinfo) if time.tzinfo else time + step
