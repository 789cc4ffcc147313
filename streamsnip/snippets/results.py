"""What Snippet-Finder returns. Indices count native samples, and ranges are half-open."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from streamsnip.basics.lazy_views import view


@dataclass(frozen=True, eq=False)
class Snippet:
    start: int
    values: np.ndarray
    """The samples themselves, NaN where missing."""
    coverage: float
    """The share of scored positions that are nearest to this snippet."""
    distance: float
    """The mean MPdist to those positions."""
    level: float
    """Their mean value, in the signal's units."""
    range: float
    """Their mean peak-to-peak value."""
    flat: bool
    variation_of: int | None = None
    """The earlier snippet whose pattern this one only varies, if any."""
    time: datetime | None = None
    """When it starts, if the input had a time index."""

    def to_dict(self) -> dict[str, Any]:
        return {**_plain_fields(self), "values": np.where(np.isnan(self.values), None, self.values).tolist()}  # type: ignore[call-overload]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snippet) and self.to_dict() == other.to_dict()


@dataclass(frozen=True)
class Regime:
    """A stretch in which one snippet is the nearest."""

    snippet: int
    start: int
    stop: int
    start_time: datetime | None = None
    stop_time: datetime | None = None


@dataclass(frozen=True)
class Typicality:
    """For each trait, the share of the window that is at least as unusual as the newest position."""

    shape: float
    level: float
    range: float


@dataclass(frozen=True)
class Latest:
    """The newest position: the last `length` samples."""

    snippet: int
    flat: bool
    level: float
    range: float
    typicality: Typicality


@dataclass(frozen=True)
class Summary:
    snippets: list[Snippet]
    """In the order picked."""
    areas: list[float]
    """The paper's ProfileArea after each pick."""
    regimes: list[Regime]
    missing: float
    search: str
    """The search that ran: `exhaustive` or `screened`."""
    latest: Latest | None
    start: int
    stop: int
    length: int
    sub_length: int
    decimation: int = 1
    rate: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them. Times appear only where the input had them."""
        return {
            **vars(self),
            "snippets": [snippet.to_dict() for snippet in self.snippets],
            "regimes": [_plain_fields(regime) for regime in self.regimes],
            "latest": self.latest and asdict(self.latest),
        }

    def plot(self, values: Any = None, **options: Any) -> Any:
        """A matplotlib figure. Given the series' `values`, it also shows them, coloured by regime."""
        from streamsnip.snippets.inputs.samples import as_samples
        from streamsnip.snippets.inputs.time_index import time_index_of

        if values is not None and len(values) < self.stop and (index := time_index_of(values, self.rate, True)):
            values = index.with_holes(as_samples(values))
        return view("summary.plots").plot_summary(self, values, **options)

    def __str__(self) -> str:
        return view("summary.text").summary_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return view("report").summary_html(self)


def _plain_fields(item: Snippet | Regime) -> dict[str, Any]:
    return {
        name: value.isoformat() if hasattr(value, "isoformat") else value
        for name, value in vars(item).items()
        if value is not None or not name.endswith("time")
    }
