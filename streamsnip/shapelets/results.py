"""What a search found. These classes are also the saved form and the wire form: pydantic reads them as they are.

Nothing here imports Numba, and pydantic is imported only by whoever reads a result.
"""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np

from streamsnip.basics.lazy_views import view
from streamsnip.shapelets.cohorts.cohort import Cohort
from streamsnip.shapelets.cohorts.inputs import LARGEST_VALUE, Floats, Mask
from streamsnip.shapelets.parameters import Parameters
from streamsnip.shapelets.statistics.odds import odds_interval, table_odds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from streamsnip.shapelets.applying import Matches


class _ListInJson:
    """Tells pydantic that a field is a list of numbers in JSON, and what to make of that list."""

    def __init__(self, build: Any, item: dict[str, Any], **lengths: int) -> None:
        self._build, self._listed = build, {"type": "list", "items_schema": item, **lengths}

    def __get_pydantic_core_schema__(self, _source: Any, _handler: Any) -> Any:
        from pydantic_core import core_schema

        to_list = core_schema.plain_serializer_function_ser_schema(list, return_schema=self._listed)
        return core_schema.no_info_after_validator_function(self._build, self._listed, serialization=to_list)


Values = Annotated[
    Floats, _ListInJson(np.array, {"type": "float", "ge": -LARGEST_VALUE, "le": LARGEST_VALUE}, min_length=1)
]
Table = Annotated[list[int], _ListInJson(list, {"type": "int", "ge": 0}, min_length=4, max_length=4)]


@dataclass(frozen=True)
class HeldOut:
    """One shapelet, at its own threshold, on subjects that took no part in finding it: the exact test, two-sided."""

    table: Table
    p_value: float
    log10_p: float
    adjusted_p: float
    """Bonferroni's, over the shapelets that were tested."""
    odds_ratio: float
    agrees: bool
    """Whether it marks the same class here."""
    odds_interval: tuple[float, float]
    """95%."""
    strata: int
    """How many strata, by length or the user's own, the test and the odds ratio are given. 1 is Fisher's test."""

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"odds_interval": list(self.odds_interval)}


@dataclass(frozen=True, slots=True, eq=False)
class Shapelet:
    """A candidate, at the threshold that gives its lowest p."""

    series: int
    """The index of the series that it comes from."""
    name: str | None
    """That series' id, where the archive has ids."""
    start: int
    """Its first point in that series, counted before any cropping."""
    values: Values
    threshold: float
    """A series holds the shapelet if its least squared distance is at most this."""
    table: Table
    """The subjects of class 1 within and beyond the threshold, then those of class 0."""
    p_value: float
    """Given strata, the larger of two tests' p. 0 where a float cannot hold it; see log10_p."""
    log10_p: float
    adjusted_p: float
    odds_ratio: float
    """The odds of holding it in class 1 over those in class 0; given strata, Mantel and Haenszel's."""
    marks: str
    """The class that holds it more often."""
    group: int
    """Shared by overlapping near-copies."""
    odds_interval: tuple[float, float] = (0.0, 0.0)
    """95%, with no allowance for the shapelet having been picked as one of the best."""
    channel: str | None = None
    held_out: HeldOut | None = None
    """Its test on the held-out subjects, if there were any and it leads its group."""

    def __post_init__(self) -> None:
        if not self.odds_interval[1]:  # Results saved without one had no strata.
            object.__setattr__(self, "odds_interval", odds_interval(*table_odds(self.table)))

    @property
    def length(self) -> int:
        return len(self.values)

    @property
    def tolerance(self) -> float:
        """The threshold as a root mean square difference: in the signal's units, or z-normalised in its deviations."""
        return math.sqrt(self.threshold / self.length)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SHAPELET_FIELDS} | {
            "values": self.values.tolist(),
            "odds_interval": list(self.odds_interval),
            "held_out": self.held_out and self.held_out.to_dict(),
        }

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
    subjects: int = 0
    held_out: int = 0
    """How many more subjects were kept out of the search."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "subjects", self.subjects or self.series)


class Mined(NamedTuple):
    """The cohort of a search, which of its subjects are of class 1, and which were held out."""

    cohort: Cohort
    ones: Mask
    held: Mask


@dataclass(frozen=True, repr=False)
class ShapeletResult:
    """The significant shapelets of one archive."""

    schema: Literal["streamsnip.shapelets/1", "streamsnip.shapelets/2"] = field(
        default="streamsnip.shapelets/1", kw_only=True
    )
    """2 if the shapelets cannot be applied without knowing the distance, their channels or the step."""
    parameters: Parameters
    classes: tuple[ClassSummary, ClassSummary]
    """Class 0, then class 1."""
    left_out: dict[int, int]
    """By length, how many subjects have no complete window that long."""
    candidates: int
    hypotheses: int
    testable: int
    delta: float
    """The corrected level: a shapelet is significant if its p is at most this."""
    best_p: float | None
    """The lowest p, after the test given strata if any candidate got that far; null if there was no hypothesis."""
    best_log10_p: float | None
    notes: list[str]
    """Reasons for caution."""
    shapelets: list[Shapelet]
    """Every significant candidate: by p, then length, series and start."""
    given: list[Literal["lengths", "strata"]] = field(default_factory=list)
    """What a second test held fixed."""
    confounded: int = 0
    """How many candidates passed the first test, but not that one."""
    channels: list[str] = field(default_factory=list)
    step: str | None = None
    """What the archive was resampled to."""

    @property
    def mined(self) -> Mined | None:
        """The series and their classes, for pictures. They are no field, so that they are never saved or sent."""
        return vars(self).get("mined")

    @property
    def held_out_series(self) -> list[int] | None:
        """The indices of the series that `holdout` kept out of the search. None in a saved result."""
        return self.mined and np.flatnonzero(self.mined.held[self.mined.cohort.subjects]).tolist()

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
        self,
        series: Any,
        labels: Any = None,
        *,
        shapelets: Sequence[Shapelet] | None = None,
        positive: Any = None,
        names: Any = None,
        strata: Any = None,
        channels: Any = None,
        step: str | None = None,
        threads: int | None = None,
    ) -> Matches:
        """Look for the leading shapelets, or for `shapelets`, in new series, which are cropped as the mined ones were.

        With `labels`, test them there too. `positive` names class 1 where these labels are spelt differently. The rest
        is as in `mine_shapelets`. `strata=False` tests shapelets that were mined given strata without any.
        """
        from streamsnip.shapelets.applying import apply_shapelets

        chosen = self.leading if shapelets is None else list(shapelets)
        details = {"names": names, "strata": strata, "channels": channels, "step": step}
        return apply_shapelets(self, chosen, series, labels, positive, threads, **details)

    def to_dict(self, shapelets: Sequence[Shapelet] | None = None) -> dict[str, Any]:
        """Ready for JSON, with all the shapelets or with these."""
        plain = {member.name: getattr(self, member.name) for member in dataclasses.fields(self)}
        return plain | {
            "parameters": dataclasses.asdict(self.parameters) | {"lengths": list(self.parameters.lengths)},
            "classes": [dataclasses.asdict(summary) for summary in self.classes],
            "left_out": {str(length): count for length, count in self.left_out.items()},
            "shapelets": [shapelet.to_dict() for shapelet in (self.shapelets if shapelets is None else shapelets)],
        }

    def save(self, path: str | Path) -> None:
        """Write all of the result as .json, which `load_shapelets` reads, or its shapelets as .csv."""
        from streamsnip.shapelets.saving import save_result

        save_result(self, Path(path))

    def plot(
        self, series: Any = None, labels: Any = None, *, top: int = 4, names: Any = None, channels: Any = None
    ) -> Figure:
        """Draw the `top` leading shapelets on the mined series, or on these."""
        figure: Figure = view("shapelets.plots").plot_result(self, top, series, labels, names, channels)
        return figure

    def __repr__(self) -> str:
        return str(view("shapelets.text").result_text(self))

    def _repr_html_(self) -> str:
        return str(view("shapelets.report").result_html(self))


def to_log10(log_p: float) -> float:
    return log_p / math.log(10)
