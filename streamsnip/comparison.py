"""How recordings differ, by their snippets (Imani et al. 2018, section IV.F)."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from streamsnip.basics.lazy_views import view
from streamsnip.errors import InputError
from streamsnip.snippets.patterns.families import patterns_of
from streamsnip.snippets.patterns.likeness import Example, alike, distances
from streamsnip.snippets.results import Summary

MOST_RECORDINGS = 100
MOST_SNIPPETS = 2000
_DURATION_SLACK = 0.02


@dataclass(frozen=True)
class ComparedPattern:
    """A pattern, and where it was found. Both fields are keyed by recording and leave out those that lack it."""

    snippets: dict[str, list[int]]
    """Indices into each recording's snippets."""
    coverage: dict[str, float]

    @property
    def unique_to(self) -> str | None:
        return next(iter(self.snippets)) if len(self.snippets) == 1 else None


@dataclass(frozen=True, eq=False)
class Comparison:
    summaries: dict[str, Summary]
    patterns: list[ComparedPattern]
    """The most widely shared first."""
    distances: np.ndarray
    """Between each two recordings, in the order of `names`: 0 for the same patterns in the same shares, about 1 for
    unrelated ones. It is the least mean MPdist at which one's coverage can be moved onto the other's snippets."""

    @property
    def names(self) -> list[str]:
        return list(self.summaries)

    def distance(self, a: str, b: str) -> float:
        return float(self.distances[self.names.index(a), self.names.index(b)])

    def to_dict(self) -> dict[str, Any]:
        return {
            "names": self.names,
            "distances": self.distances.tolist(),
            "patterns": [{**asdict(pattern), "unique_to": pattern.unique_to} for pattern in self.patterns],
            "summaries": {name: summary.to_dict() for name, summary in self.summaries.items()},
        }

    def plot(self) -> Any:
        """A matplotlib figure with a row for each recording and a column for each pattern."""
        return view("comparison.plots").plot_comparison(self)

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
    """Summarise each recording as `find_snippets` does, with the same arguments, and match the snippets.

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
    """Match the snippets of summaries that are already made. Their snippets must last equally long."""
    check_count(len(summaries))
    _check_comparable(summaries)
    owners = [(name, index) for name, summary in summaries.items() for index in range(len(summary.snippets))]
    examples = [
        Example.of(snippet.values, snippet.distance, summary.sub_length, summary.decimation)
        for summary in summaries.values()
        for snippet in summary.snippets
    ]
    table = distances(examples, examples)
    table = np.triu(table, 1) + np.triu(table, 1).T
    places = {name: [at for at, (owner, _) in enumerate(owners) if owner == name] for name in summaries}
    patterns = _match(summaries, places, table, alike(table, examples, examples))

    between = np.zeros((len(summaries), len(summaries)))
    for (row, a), (column, b) in combinations(enumerate(summaries), 2):
        shares = ([snippet.coverage for snippet in summaries[name].snippets] for name in (a, b))
        between[row, column] = between[column, row] = _earth_movers(table[np.ix_(places[a], places[b])], *shares)
    return Comparison(dict(summaries), patterns, between)


def check_count(recordings: int) -> None:
    if not 2 <= recordings <= MOST_RECORDINGS:
        raise InputError(f"a comparison takes 2 to {MOST_RECORDINGS} recordings, not {recordings:,}")


def _named(recordings: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    if hasattr(recordings, "columns") or isinstance(recordings, Mapping):
        return {str(name): values for name, values in recordings.items()}  # type: ignore[union-attr]
    return {str(place): values for place, values in enumerate(recordings, 1)}


def _rates(rate: Any, names: list[str]) -> dict[str, float | None]:
    if rate is None or isinstance(rate, Real):
        return dict.fromkeys(names, rate)  # type: ignore[arg-type]
    rates = _named(rate) if isinstance(rate, Mapping) else dict(zip(names, rate, strict=False))
    if set(rates) != set(names) or len(rate) != len(names):
        raise InputError(f"rate must be one number, or one for each of {', '.join(map(repr, names))}")
    return rates


def _check_comparable(summaries: Mapping[str, Summary]) -> None:
    for name, summary in summaries.items():
        if not summary.snippets:
            raise InputError(f"recording {name!r} has no {summary.length:,} samples in a row to take a snippet from")
    if (count := sum(len(summary.snippets) for summary in summaries.values())) > MOST_SNIPPETS:
        raise InputError(f"a comparison takes at most {MOST_SNIPPETS:,} snippets in all, not {count:,}: lower k")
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


def _match(
    summaries: Mapping[str, Summary], places: dict[str, list[int]], table: np.ndarray, same: np.ndarray
) -> list[ComparedPattern]:
    """Group the recordings' own patterns, the nearest first, while most pairs across two groups are alike."""
    from scipy.cluster.hierarchy import fcluster, linkage

    own = [(name, pattern) for name, summary in summaries.items() for pattern in patterns_of(summary.snippets)]
    rows = [[places[name][index] for index in pattern.members] for name, pattern in own]
    votes = ~same + table / 1000  # the distance only breaks ties
    weights = np.array([snippet.coverage + 1e-9 for summary in summaries.values() for snippet in summary.snippets])

    def unmatched(a: list[int], b: list[int]) -> float:
        """The share of one pattern's coverage whose snippet has no like in the other."""
        return float(np.average(votes[np.ix_(a, b)].min(axis=1), weights=weights[a]))

    pairs = [max(unmatched(a, b), unmatched(b, a)) for a, b in combinations(rows, 2)]
    groups: dict[int, ComparedPattern] = {}
    for label, (name, pattern) in zip(fcluster(linkage(pairs, "average"), 0.5, "distance"), own, strict=True):
        group = groups.setdefault(label, ComparedPattern({}, {}))
        group.snippets.setdefault(name, []).extend(pattern.members)
        group.coverage[name] = group.coverage.get(name, 0.0) + pattern.coverage
    return sorted(groups.values(), key=lambda group: (-len(group.coverage), -sum(group.coverage.values())))


def _earth_movers(cost: np.ndarray, supply: list[float], demand: list[float]) -> float:
    from scipy import sparse
    from scipy.optimize import linprog

    rows, columns = cost.shape
    totals = sparse.vstack(
        [sparse.kron(sparse.eye(rows), np.ones(columns)), sparse.kron(np.ones(rows), sparse.eye(columns))]
    )
    return max(0.0, float(linprog(cost.ravel(), A_eq=totals, b_eq=[*supply, *demand]).fun))
