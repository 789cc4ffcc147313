"""What a search found. Nothing here imports Numba."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamsnip.basics.lazy_views import view
from streamsnip.shapelets.cohorts.inputs import Classes, Floats
from streamsnip.shapelets.parameters import Parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from streamsnip.shapelets.applying import Matches

SCHEMA = "streamsnip.shapelets/1"


@dataclass(frozen=True, slots=True, eq=False)
class Shapelet:
    """A candidate at the threshold that gives its lowest p. `ShapeletDocument` describes the fields."""

    series: int
    name: str | None
    start: int
    values: Floats
    threshold: float
    table: list[int]
    p_value: float
    log10_p: float
    adjusted_p: float
    odds_ratio: float
    marks: str
    group: int

    @property
    def length(self) -> int:
        return len(self.values)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SHAPELET_FIELDS} | {"values": self.values.tolist()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shapelet) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.series, self.start, self.length))


_SHAPELET_FIELDS = [member.name for member in dataclasses.fields(Shapelet)]


@dataclass(frozen=True)
class ClassSummary:
    """One class, and the lengths of its series after cropping."""

    label: str
    series: int
    shortest: int
    median: float
    longest: int


@dataclass(frozen=True, repr=False)
class ShapeletResult:
    """`shapelets` holds every significant candidate, best first. `ResultDocument` describes the fields."""

    parameters: Parameters
    classes: tuple[ClassSummary, ClassSummary]
    left_out: dict[int, int]
    candidates: int
    hypotheses: int
    testable: int
    delta: float
    best_p: float | None
    best_log10_p: float | None
    notes: list[str]
    shapelets: list[Shapelet]
    mined: tuple[list[Floats], Classes] | None = field(default=None, compare=False)
    """The series and their classes, for pictures. They are not saved."""

    @cached_property
    def groups(self) -> list[list[Shapelet]]:
        """The shapelets, with overlapping near-copies together."""
        groups: dict[int, list[Shapelet]] = {}
        for shapelet in self.shapelets:
            groups.setdefault(shapelet.group, []).append(shapelet)
        return list(groups.values())

    @property
    def leading(self) -> list[Shapelet]:
        """The best shapelet of each group."""
        return [group[0] for group in self.groups]

    def apply(
        self, series: Any, labels: Any = None, *, shapelets: Sequence[Shapelet] | None = None, positive: Any = None
    ) -> "Matches":
        """Look for the leading shapelets, or for `shapelets`, in new series, which are cropped as the mined ones were.

        With `labels`, test them there too. `positive` names class 1 where these labels are spelt differently.
        """
        from streamsnip.shapelets.applying import apply_shapelets

        return apply_shapelets(self, self.leading if shapelets is None else list(shapelets), series, labels, positive)

    def to_dict(self, shapelets: Sequence[Shapelet] | None = None) -> dict[str, Any]:
        """Ready for JSON, with all the shapelets or with these."""
        plain = {member.name: getattr(self, member.name) for member in dataclasses.fields(self)}
        del plain["mined"]
        return {
            "schema": SCHEMA,
            **plain,
            "parameters": dataclasses.asdict(self.parameters) | {"lengths": list(self.parameters.lengths)},
            "classes": [dataclasses.asdict(summary) for summary in self.classes],
            "left_out": {str(length): count for length, count in self.left_out.items()},
            "shapelets": [shapelet.to_dict() for shapelet in (self.shapelets if shapelets is None else shapelets)],
        }

    def save(self, path: str | Path) -> None:
        """Write all of the result as .json, which `load_shapelets` reads, or its shapelets as .csv."""
        from streamsnip.shapelets.saving import save_result

        save_result(self, Path(path))

    def plot(self, series: Any = None, labels: Any = None, *, top: int = 4) -> "Figure":
        """Draw the `top` leading shapelets on the mined series, or on these."""
        figure: Figure = view("shapelets.plots").plot_result(self, series, labels, top)
        return figure

    def __repr__(self) -> str:
        return str(view("shapelets.text").result_text(self))

    def _repr_html_(self) -> str:
        return str(view("shapelets.report").result_html(self))


def odds_ratio(a: int, b: int, d: int, c: int) -> float:
    """With Haldane's half added to each cell if one is 0, which keeps the ratio finite."""
    half = 0.0 if a and b and c and d else 0.5
    return (a + half) * (c + half) / ((b + half) * (d + half))


def to_log10(log_p: float) -> float:
    return log_p / math.log(10)
