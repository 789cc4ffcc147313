"""How recordings differ, by their patterns (after Imani et al. 2018, section IV.F)."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from streamsnip.basics.lazy_views import view
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.frames import columns_of
from streamsnip.snippets.patterns.likeness import unlikeness
from streamsnip.snippets.results import Pattern, Summary

MOST_RECORDINGS = 100
ALIKE_WITHIN = 0.5
_DURATION_SLACK = 0.02


@dataclass(frozen=True)
class ComparedPattern:
    """A pattern, and where it was found. The fields are keyed by recording and leave out those that lack it."""

    patterns: dict[str, list[int]]
    """Indices into each recording's own patterns, the commonest first."""
    snippets: dict[str, list[int]]
    """Indices of the recording's snippets that lie in it. There may be none."""
    coverage: dict[str, float]
    """Its share of the recording's analysed time."""

    @property
    def unique_to(self) -> str | None:
        return next(iter(self.coverage)) if len(self.coverage) == 1 else None


@dataclass(frozen=True, eq=False)
class Comparison:
    summaries: dict[str, Summary]
    patterns: list[ComparedPattern]
    """The most widely shared first."""
    distances: np.ndarray
    """Between each two recordings, in the order of `names`: the share of their time that they do not have in
    common. It is 0 for the same patterns in the same shares, and 1 where they share no pattern."""

    @property
    def names(self) -> list[str]:
        return list(self.summaries)

    def distance(self, a: str, b: str) -> float:
        return float(self.distances[self.names.index(a), self.names.index(b)])

    @property
    def alike(self) -> list[list[str]]:
        """The groups in which every two recordings have at least half of their time in common."""
        from scipy.cluster.hierarchy import fcluster, linkage

        pairs = self.distances[np.triu_indices(len(self.names), 1)]
        groups: dict[int, list[str]] = {}
        for label, name in zip(fcluster(linkage(pairs, "complete"), ALIKE_WITHIN, "distance"), self.names, strict=True):
            groups.setdefault(label, []).append(name)
        return [group for group in groups.values() if len(group) > 1]

    def to_dict(self) -> dict[str, Any]:
        return {
            "names": self.names,
            "distances": self.distances.tolist(),
            "alike": self.alike,
            "patterns": [{**asdict(pattern), "unique_to": pattern.unique_to} for pattern in self.patterns],
            "summaries": {name: summary.to_dict() for name, summary in self.summaries.items()},
        }

    def plot(self, ax: Any = None) -> Any:
        """A matplotlib figure of each recording's patterns. Given `ax`, only their time in common is drawn."""
        plots = view("comparison.plots")
        return plots.plot_comparison(self) if ax is None else plots.draw_in_common(ax, self)

    def __str__(self) -> str:
        return view("comparison.text").comparison_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return view("comparison.report").comparison_html(self)


def compare_recordings(
    recordings: Mapping[str, Any] | Iterable[Any],
    length: int | str,
    k: int | str = 3,
    sub_length: int | str | None = None,
    search: str = "auto",
    *,
    rate: float | Mapping[str, float | None] | Iterable[float | None] | None = None,
    **options: Any,
) -> Comparison:
    """Summarise each recording as `find_snippets` does, with the same arguments, and match the patterns.

    Recordings in a list are named "1", "2" and so on. `rate` is one for all, or one for each. Where rates differ,
    give `length` as a duration. With `length="auto"`, the first recording's length serves for all.
    """
    from streamsnip.snippets.batch import find_snippets

    named = _named(recordings)
    check_count(len(named))
    rates = _rates(rate, list(named))
    if isinstance(length, Real):
        _check_durations(
            {name: float(length) / each for name, each in rates.items() if isinstance(each, Real) and each > 0}
        )
    summaries: dict[str, Summary] = {}
    for name, values in named.items():
        try:
            summary = find_snippets(values, length, k, sub_length, search, rate=rates[name], **options)
        except InputError as error:
            raise InputError(f"recording {name!r}: {error}") from error
        if length == "auto":
            length = f"{summary.length / summary.rate:.12f}s" if summary.rate else summary.length
        summaries[name] = summary
    return compare_summaries(summaries)


def compare_summaries(summaries: Mapping[str, Summary]) -> Comparison:
    """Match the patterns of summaries that are already made. Their examples must last equally long."""
    check_count(len(summaries))
    _check_comparable(summaries)
    patterns = _match(summaries)
    # The distances follow from the shares alone, so the two cannot disagree. `other` is not known to be like or unlike.
    shares = np.array([[pattern.coverage.get(name, 0.0) for pattern in patterns] for name in summaries])
    shares /= shares.sum(axis=1, keepdims=True)
    in_common = np.array([np.minimum(own, shares).sum(axis=1) for own in shares])
    return Comparison(dict(summaries), patterns, 1 - in_common.round(12))


def check_count(recordings: int) -> None:
    if not 2 <= recordings <= MOST_RECORDINGS:
        raise InputError(f"a comparison takes 2 to {MOST_RECORDINGS} recordings, not {recordings:,}")


def _named(recordings: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    named = columns_of(recordings)
    return {str(place): values for place, values in enumerate(recordings, 1)} if named is None else named


def _rates(rate: Any, names: list[str]) -> dict[str, float | None]:
    if rate is None or isinstance(rate, Real):
        return dict.fromkeys(names, rate)  # type: ignore[arg-type]
    rates = _named(rate) if isinstance(rate, Mapping) else dict(zip(names, rate, strict=False))
    if set(rates) != set(names) or len(rate) != len(names):
        raise InputError(f"rate must be one number, or one for each of {', '.join(map(repr, names))}")
    return rates


def _check_comparable(summaries: Mapping[str, Summary]) -> None:
    for name, summary in summaries.items():
        if summary.channels:
            raise InputError(f"recording {name!r} has several channels, and recordings are compared by one")
        if not summary.patterns:
            raise InputError(f"recording {name!r} has no {summary.length:,} samples in a row to take an example from")
    _check_durations({name: each.length / each.rate for name, each in summaries.items() if each.rate}, summaries)
    if not all(each.rate for each in summaries.values()) and len({each.length for each in summaries.values()}) > 1:
        raise InputError("the snippets differ in their numbers of samples, so every recording needs its rate")


def _check_durations(seconds: dict[str, float], summaries: Mapping[str, Summary] | None = None) -> None:
    if not seconds:
        return
    short, long = min(seconds, key=seconds.__getitem__), max(seconds, key=seconds.__getitem__)
    # A duration is rounded to whole samples, which shows at slow rates.
    rounding = max((each.decimation / each.rate for each in (summaries or {}).values() if each.rate), default=0.0)
    if not math.isclose(seconds[short], seconds[long], rel_tol=_DURATION_SLACK, abs_tol=rounding):
        raise InputError(
            f"snippets would last {seconds[short]:.4g} s in {short!r} but {seconds[long]:.4g} s in {long!r}; "
            "where rates differ, give the length as a duration, like 4s"
        )


def _match(summaries: Mapping[str, Summary]) -> list[ComparedPattern]:
    # Sorted, so that ties do not depend on the order of the recordings.
    own = [(name, index) for name in sorted(summaries) for index in range(len(summaries[name].patterns))]
    examples = [summaries[name].patterns[index] for name, index in own]
    labels = _grouped(unlikeness(examples, examples), np.array([pattern.coverage for pattern in examples]))
    groups = {label: ComparedPattern({}, {}, {}) for label in labels}
    joined = {key: groups[label] for key, label in zip(own, labels, strict=True)}
    for name, summary in summaries.items():
        for index, pattern in enumerate(summary.patterns):
            group = joined[name, index]
            group.patterns.setdefault(name, []).append(index)
            group.snippets.setdefault(name, []).extend(_snippets_in(pattern, summary))
            group.coverage[name] = group.coverage.get(name, 0.0) + pattern.coverage
    return sorted(groups.values(), key=lambda group: (-len(group.coverage), -sum(group.coverage.values())))


def _grouped(table: np.ndarray, shares: np.ndarray) -> list[int]:
    """A label for each row. The two nearest groups merge for as long as they are, on average, the same pattern.

    The average is by share, so that a rare pattern can neither tie two common ones together nor keep them apart.
    """
    table, weights, labels = (table + table.T) / 2, shares + 1e-12, np.arange(len(table))
    np.fill_diagonal(table, np.inf)
    while True:
        kept, merged = np.unravel_index(np.argmin(table), table.shape)
        if not table[kept, merged] <= 1:
            return labels.tolist()
        table[kept] = table[:, kept] = np.average(table[[kept, merged]], axis=0, weights=weights[[kept, merged]])
        table[merged] = table[:, merged] = np.inf
        weights[kept] += weights[merged]
        labels[labels == merged] = kept


def _snippets_in(pattern: Pattern, summary: Summary) -> list[int]:
    middles = [snippet.start + summary.length // 2 for snippet in summary.snippets]
    return [index for index, at in enumerate(middles) if any(start <= at < stop for start, stop in pattern.spans)]
