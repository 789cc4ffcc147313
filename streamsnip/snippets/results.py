"""What Snippet-Finder returns. Indices count native samples, and ranges are half-open."""

from dataclasses import dataclass, field, is_dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np

from streamsnip.basics.lazy_views import view

Span = tuple[int, int]
Aspect = Literal["shape", "level", "range"]
ASPECTS: tuple[Aspect, ...] = ("shape", "level", "range")
State = Literal["changed", "unchanged"]


class _WithValues:
    """A result that holds samples, which `==` on its fields could not compare."""

    def to_dict(self) -> dict[str, Any]:
        return _plain_fields(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()


@dataclass(frozen=True, eq=False)
class Pattern(_WithValues):
    """One of the ways in which the signal looked, with a real example."""

    start: int
    values: np.ndarray
    """The example's samples, NaN where missing."""
    coverage: float
    """Its share of the analysed time, which is what its spans add up to."""
    spans: list[Span]
    level: float
    """The median level of its stretches, in the signal's units."""
    range: float
    """Their median peak-to-peak value."""
    flat: bool
    """Flat, or all but flat beside the rest of the window."""
    differs_in: tuple[Aspect, ...]
    """What sets it apart from the commonest pattern."""
    spread: float
    """How far in shape its stretches usually are from the example: 0 is identical and 1 is unrelated."""
    snippet: int | None = None
    """The snippet that is its example, if one is."""
    time: datetime | None = None
    """When the example starts, if the input had a time index."""
    span_times: list[tuple[datetime, datetime]] | None = None


@dataclass(frozen=True, eq=False)
class Snippet(_WithValues):
    start: int
    values: np.ndarray
    """The samples themselves, NaN where missing."""
    coverage: float
    """The share of scored positions that are nearest to this snippet."""
    distance: float
    """The mean MPdist to those positions."""
    level: float
    """Their median level, in the signal's units."""
    range: float
    """Their median peak-to-peak value."""
    flat: bool
    variation_of: int | None = None
    """The earliest snippet of the same pattern, if that is another."""
    time: datetime | None = None
    """When it starts, if the input had a time index."""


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


@dataclass(frozen=True, eq=False)
class Latest(_WithValues):
    """The newest position: the last `length` samples."""

    snippet: int
    flat: bool
    level: float
    range: float
    typicality: Typicality
    pattern: int | None
    """An index into the summary's patterns; None where it fits none of them."""
    since: int
    """Where the present run of that pattern began."""
    values: np.ndarray
    state: State
    """`changed` for as long as the pattern is not the one that held most of the window before `since`."""
    usual: int | None
    """The pattern that the verdict compared with."""
    since_time: datetime | None = None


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
    patterns: list[Pattern] = field(default_factory=list)
    """The commonest first."""
    other: float = 0.0
    """The share of the analysed time that fits none of the patterns."""
    other_spans: list[Span] = field(default_factory=list)
    skipped: float = 0.0
    """The share of the samples that are present but were not analysed, for touching gaps."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them. Times appear only where the input had them."""
        return _plain_fields(self)

    def plot(self, values: Any = None, **options: Any) -> Any:
        """A matplotlib figure. Given the series' `values`, it also shows them, coloured by regime."""
        return view("summary.plots").plot_summary(self, values, **options)

    def __str__(self) -> str:
        return view("summary.text").summary_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return view("report").summary_html(self)


def _plain_fields(item: object) -> dict[str, Any]:
    return {name: _plain(value) for name, value in vars(item).items() if value is not None or "time" not in name}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()  # type: ignore[call-overload]
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if is_dataclass(value):
        return _plain_fields(value)
    return value.isoformat() if hasattr(value, "isoformat") else value
