"""What to mine and how to read an archive: shared by the function, the command, jobs and saved results."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from streamsnip.basics.arguments import one_of, whole_number
from streamsnip.errors import InputError

Test = Literal["fisher", "chi2"]
Correction = Literal["tarone", "bonferroni", "westfall-young"]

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

    def __post_init__(self) -> None:
        if isinstance(self.alpha, bool) or not isinstance(self.alpha, Real) or not 0 < self.alpha < 1:
            raise InputError(f"alpha must be between 0 and 1, like 0.05, not {self.alpha!r}")
        plain = {
            "lengths": _lengths(self.lengths),
            "alpha": float(self.alpha),
            "test": one_of("test", self.test, get_args(Test)),
            "correction": one_of("correction", self.correction, get_args(Correction)),
            "stride": whole_number("stride", self.stride, 1),
            "permutations": whole_number("permutations", self.permutations, 1, MOST_PERMUTATIONS),
            "seed": whole_number("seed", self.seed, 0, 2**63 - 1),
            "first": None if self.first is None else whole_number("first", self.first, 1),
            "last": None if self.last is None else whole_number("last", self.last, 1),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.first and self.last:
            raise InputError("give first or last, not both")
        if self.correction == "westfall-young" and self.alpha * (self.permutations + 1) < 1:
            raise InputError(f"alpha {self.alpha:g} needs at least {1 / self.alpha:,.0f} permutations")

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


def _lengths(given: Any) -> tuple[int, ...]:
    lengths = set()
    for length in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        lengths.add(whole_number("a length", length, 1, LONGEST_SHAPELET))
        if len(lengths) > MOST_LENGTHS:
            raise InputError(f"at most {MOST_LENGTHS:,} lengths can be mined together")
    if not lengths:
        raise InputError("give at least one length")
    return tuple(sorted(lengths))
