"""What to mine and how to read an archive: shared by the function, the command, jobs and saved results."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from streamsnip.basics.arguments import one_of, whole_number
from streamsnip.errors import InputError

Test = Literal["fisher", "chi2"]
Correction = Literal["tarone", "bonferroni", "westfall-young"]
Distance = Literal["raw", "centred", "z-normalised"]

LONGEST_SHAPELET = 100_000
MOST_LENGTHS = 1_000
MOST_PERMUTATIONS = 100_000


@dataclass(frozen=True)
class Parameters:
    """The settings of one search. `positive` names class 1; `first` or `last` crops every series."""

    lengths: tuple[int, ...]
    alpha: float = 0.05
    test: Test = "fisher"
    correction: Correction = "tarone"
    stride: int = 1
    permutations: int = 1000
    seed: int = 0
    positive: str | None = None
    first: int | None = None
    last: int | None = None
    distance: Distance = "raw"
    holdout: float | None = None
    """The share of the subjects that is kept out of the search, to test its result on."""

    def __post_init__(self) -> None:
        plain = {
            "lengths": _lengths(self.lengths),
            "alpha": _share("alpha", self.alpha, 0.05),
            "test": one_of("test", self.test, get_args(Test)),
            "correction": one_of("correction", self.correction, get_args(Correction)),
            "stride": whole_number("stride", self.stride, 1),
            "permutations": whole_number("permutations", self.permutations, 1, MOST_PERMUTATIONS),
            "seed": whole_number("seed", self.seed, 0, 2**63 - 1),
            "first": None if self.first is None else whole_number("first", self.first, 1),
            "last": None if self.last is None else whole_number("last", self.last, 1),
            "distance": one_of("distance", self.distance, get_args(Distance)),
            "holdout": None if self.holdout is None else _share("holdout", self.holdout, 0.3),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.distance != "raw" and self.lengths[0] < 2:
            raise InputError(f"one point has no shape; with the {self.distance} distance, lengths start at 2")
        if self.first and self.last:
            raise InputError("give first or last, not both")
        if self.correction == "westfall-young" and self.alpha * (self.permutations + 1) < 1:
            raise InputError(f"alpha {self.alpha:g} needs at least {1 / self.alpha:,.0f} permutations")

    @property
    def shuffle_count(self) -> int:
        return self.permutations if self.correction == "westfall-young" else 0

    @property
    def crop(self) -> slice:
        return slice(-self.last, None) if self.last else slice(self.first)


@dataclass(frozen=True)
class Layout:
    """What an archive does not show by itself. A column is a name, or a position counted from 0.

    The archive readers interpret it. It is defined below them because it is part of a job's request.
    """

    label_column: str | None = None
    exclude: tuple[str, ...] = ()
    id_column: str | None = None
    time_column: str | None = None
    value_column: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    subject_column: str | None = None
    channel_column: str | None = None
    channels: tuple[str, ...] = ()
    """Those to read, or "all"."""
    strata: tuple[str, ...] = ()
    """The columns of confounders to hold fixed."""
    step: str | None = None
    """What to resample to: a duration, a rate, or a number where the times have no known unit."""
    labels_file: str | None = None
    """For a folder of recordings: the table of their labels, if it is not labels.csv in the folder."""

    def __post_init__(self) -> None:
        for name in ("exclude", "channels", "strata"):  # A string would pass for a list of its letters.
            given = getattr(self, name)
            object.__setattr__(self, name, tuple(map(str, [given] if isinstance(given, str | int) else given)))
        object.__setattr__(self, "step", None if self.step is None else str(self.step))


def _share(name: str, value: Any, example: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be between 0 and 1, like {example}, not {value!r}")
    return float(value)


def _lengths(given: Any) -> tuple[int, ...]:
    lengths = set()
    for length in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        lengths.add(whole_number("a length", length, 1, LONGEST_SHAPELET))
        if len(lengths) > MOST_LENGTHS:
            raise InputError(f"at most {MOST_LENGTHS:,} lengths can be mined together")
    if not lengths:
        raise InputError("give at least one length")
    return tuple(sorted(lengths))
