"""What Snippet-Finder returns. Indices count native samples, and ranges are half-open."""

from dataclasses import dataclass, field, is_dataclass
from datetime import datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np

from streamsnip.basics.lazy_views import view

Span = tuple[int, int]
Time = datetime | timedelta
Aspect = Literal["shape", "level", "range"]
ASPECTS: tuple[Aspect, ...] = ("shape", "level", "range")
State = Literal["changed", "unchanged"]


class _WithValues:
    """A result that holds samples, which `==` on its fields could not compare."""

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()


@dataclass(frozen=True, eq=False)
class Look(_WithValues):
    """What one of several channels shows of a snippet or of the newest position."""

    values: np.ndarray
    """At the channel's own rate."""
    level: float
    range: float
    flat: bool


@dataclass(frozen=True, eq=False)
class PatternLook(Look):
    """What one of several channels shows of a pattern."""

    differs_in: tuple[Aspect, ...]
    """Empty unless this channel sets the pattern apart from the commonest."""
    spread: float


@dataclass(frozen=True)
class JointChannel:
    """One of several channels that were given."""

    name: str
    rate: float | None
    missing: float
    left_out: bool
    """Its gaps would have cost the others over half of their time, so it had no part in the result."""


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
    time: Time | None = None
    """When the example starts, if the input had a time index."""
    span_times: list[tuple[Time, Time]] | None = None
    channels: dict[str, PatternLook] = field(default_factory=dict)
    """Each of several. The pattern's own values, level, range, flat and spread are those of the first here."""

    @property
    def set_apart_by(self) -> list[str]:
        """The channels in which it differs from the commonest pattern."""
        return [name for name, look in self.channels.items() if look.differs_in]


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
    time: Time | None = None
    """When it starts, if the input had a time index."""
    channels: dict[str, Look] = field(default_factory=dict)


@dataclass(frozen=True)
class Regime:
    """A stretch in which one snippet is the nearest."""

    snippet: int
    start: int
    stop: int
    start_time: Time | None = None
    stop_time: Time | None = None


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
    pattern: int | None = None
    """An index into the summary's patterns; None where it fits none of them."""
    since: int = 0
    """Where the present run of that pattern began."""
    values: np.ndarray | None = None
    state: State | None = None
    """`changed` for as long as the pattern is not the one that held most of the window before `since`.

    None, with no pattern and no values, in a summary that was stored before there were patterns.
    """
    usual: int | None = None
    """The pattern that the verdict compared with."""
    since_time: Time | None = None
    channels: dict[str, Look] = field(default_factory=dict)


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
    normalize: bool = True
    channels: list[JointChannel] = field(default_factory=list)
    """In the order given, if there were several."""

    @property
    def lead(self) -> str | None:
        """Of several channels, the one whose samples the indices count: the first of the fastest that were used."""
        return next((each.name for each in self.channels if each.rate == self.rate and not each.left_out), None)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them. Times and channels appear only where the input had them."""
        return plain_fields(self)

    def save(self, path: str | Path) -> None:
        """Write it as JSON, for `load_summary`."""
        _reuse("saving").save_summary(self, path)

    def label(self, values: Any, **options: Any) -> Any:
        """Which of these patterns each stretch of another recording is, and what fits none."""
        return _reuse("labelling").label_recording(self, values, **options)

    def occurrences(self, values: Any, snippet: int = 0, **options: Any) -> Any:
        """Every place in `values` that matches a snippet."""
        return _reuse("occurrences").find_occurrences(self, values, snippet, **options)

    def profiles(self, values: Any, **options: Any) -> np.ndarray:
        """The MPdist from each snippet to each position of `values`."""
        return _reuse("profiles").snippet_profiles(self, values, **options)

    def plot(self, values: Any = None, **options: Any) -> Any:
        """A matplotlib figure. Given the series' `values`, it also shows them, coloured by regime."""
        return view("summary.plots").plot_summary(self, values, **options)

    def __str__(self) -> str:
        return view("summary.text").summary_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return view("report").summary_html(self)


def _reuse(module: str) -> Any:
    return import_module(f"streamsnip.snippets.reuse.{module}")


def plain_fields(item: object) -> dict[str, Any]:
    unused = {name for name, value in vars(item).items() if ("time" in name or name == "channels") and not _has(value)}
    return {name: _plain(value) for name, value in vars(item).items() if name not in unused}


def _has(value: Any) -> bool:
    return bool(value) if isinstance(value, list | dict) else value is not None


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()  # type: ignore[call-overload]
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if is_dataclass(value):
        return plain_fields(value)
    if type(value) is timedelta:  # as loaded from a file; only pandas' own kind has an ISO form
        value = import_module("pandas").Timedelta(value)
    return value.isoformat() if hasattr(value, "isoformat") else value
