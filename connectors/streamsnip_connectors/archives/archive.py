"""What every reader of archives returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip_connectors.recordings.spans import share_missing
from streamsnip_connectors.tables.numbers import quoted

_CHANNELS_LISTED = 12


@dataclass(frozen=True, eq=False)
class Clocks:
    """When each series' readings were taken: an array of times, or the even step between them."""

    times: list[Floats | float]
    seconds: float | None
    """In one unit of the times, where that is known."""


@dataclass(frozen=True, eq=False)
class Archive:
    """NaN is a missing value. The lists have an entry for each series, or are None if the file has no such thing."""

    series: list[NDArray[Any]]
    labels: list[str] | None
    names: list[str] | None
    """The subjects. A series whose name is empty is a subject by itself."""
    strata: list[tuple[str, ...]] | None = None
    channels: list[str] | None = None
    step: str | None = None
    """What the series were resampled to."""
    clocks: Clocks | None = None
    pace: str | None = None
    """The usual time between readings, roughly."""
    source: str = ""
    """The file, and how it was understood."""

    @property
    def details(self) -> dict[str, Any]:
        """The keyword arguments that `mine_shapelets` and `apply` need beside the series and the labels."""
        return {"names": self.names, "strata": self.strata, "channels": self.channels, "step": self.step}

    @property
    def account(self) -> str:
        """One line that says what was read, so that a file that was misunderstood shows at once."""
        names = self.names or [""] * len(self.series)
        subjects = len(set(names) - {""}) + names.count("")
        points = sum(map(len, self.series))
        missing = points - sum(int(np.isfinite(values).sum()) for values in self.series)
        channels = list(dict.fromkeys(self.channels or ()))
        facts = [
            f"{len(self.series):,} series" + (f" of {subjects:,} subjects" if subjects < len(names) else ""),
            f"{'channels' if len(channels) > 1 else 'channel'} {list_channels(channels)}" if channels else "",
            f"resampled to {self.step}" if self.step else self.pace and f"about one reading every {self.pace}",
            f"{points:,} points",
            share_missing(missing, points),
        ]
        return f"Read {self.source}: {', '.join(filter(None, facts))}."


def list_channels(channels: list[str]) -> str:
    more = len(channels) - _CHANNELS_LISTED
    return ", ".join(map(quoted, channels[:_CHANNELS_LISTED])) + (f" and {more:,} more" if more > 0 else "")
