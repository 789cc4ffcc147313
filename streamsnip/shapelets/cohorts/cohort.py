"""Whose each series is. The subject is what is counted: a patient's five series are one piece of evidence, not five."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.frames import check_pairing
from streamsnip.shapelets.cohorts.inputs import Floats, Integers, Mask, as_series, label_text


@dataclass(frozen=True, eq=False)
class Cohort:
    series: list[Floats]
    """Whole. Only `crop` of each is searched."""
    crop: slice
    names: list[str | None]
    channels: list[str | None]
    subjects: Integers
    """Each series' subject, numbered in the order of their first series."""
    strata: Integers | None
    """Each subject's stratum, if the user gave any."""

    @cached_property
    def cropped(self) -> list[Floats]:
        return [values[self.crop] for values in self.series]

    @property
    def size(self) -> int:
        """How many subjects there are."""
        return int(self.subjects.max()) + 1

    def classes_of_subjects(self, ones: Mask) -> Mask:
        """From which series are of class 1 to which subjects are."""
        advice = (
            "Series that share a name are one subject, with one label. To compare each subject with itself, give the "
            "subjects as strata instead (--strata COLUMN, or strata= in Python)"
        )
        return _of_subjects(ones, self.subjects, self.names, f"both classes. {advice}")

    def rows(self, channel: str | None, among: Mask | None = None) -> Integers:
        """The series of a channel, and of those subjects, with each subject's together."""
        rows = [row for row, own in enumerate(self.channels) if own == channel]
        rows = [row for row in rows if among is None or among[self.subjects[row]]]
        if len(self.series) > self.size:
            rows.sort(key=lambda row: (self.subjects[row], self._contents[row]))
        return np.array(rows, np.int64)

    @cached_property
    def ranks(self) -> Integers:
        """Each subject's place in an order that does not depend on the order of the rows."""
        contents: list[list[tuple[str, bytes]]] = [[] for _ in range(self.size)]
        for subject, channel, content in zip(self.subjects.tolist(), self.channels, self._contents, strict=True):
            contents[subject].append((channel or "", content))
        return np.argsort(sorted(range(self.size), key=lambda subject: sorted(contents[subject])))

    @cached_property
    def _contents(self) -> list[bytes]:
        # Adding 0 turns -0 into 0.
        return [np.where(np.isnan(values), np.inf, values + 0.0).astype(">f8").tobytes() for values in self.cropped]

    def hold_out(self, ones: Mask, share: float, seed: int) -> Mask:
        """Picks that share of each class's subjects at random, evenly over the strata."""
        random = np.random.default_rng(seed)
        draws, offset = random.random(self.size)[self.ranks], random.random()
        in_order = np.lexsort((draws, np.zeros(self.size) if self.strata is None else self.strata))
        held = np.zeros(self.size, bool)
        for members in (in_order[ones[in_order]], in_order[~ones[in_order]]):
            count = round(share * len(members))
            if not 0 < count < len(members):
                raise InputError(f"a class has too few subjects ({len(members):,}) to hold out {share:.0%} of them")
            held[members[((np.arange(count) + offset) * len(members) / count).astype(np.int64)]] = True
        return held


def as_cohort(series: Any, crop: slice, names: Any = None, strata: Any = None, channels: Any = None) -> Cohort:
    """`names`, `strata` and `channels` have an entry for each series. A series with no name is a subject by itself."""
    whole = as_series(series)
    given = {"names": names, "strata": strata, "channels": channels}
    columns = {title: _column(title, column, len(whole)) for title, column in given.items() if column is not None}
    for title in columns:
        check_pairing(series, given[title], title)
    nothing = [None] * len(whole)
    named = [_name(name) for name in columns.get("names", nothing)]
    numbers: dict[str | int, int] = {}
    subjects = np.array([numbers.setdefault(name or row, len(numbers)) for row, name in enumerate(named)])

    spelt = [_name(channel) for channel in columns.get("channels", nothing)]
    if channels is not None and None in spelt:
        raise InputError(f"series {spelt.index(None)} has no channel")
    if len(set(spelt)) > 1 and None in named:
        raise InputError(f"series {named.index(None)} has no name; with several channels, names say whose each is")
    numbered = None if strata is None else _numbered(columns["strata"])
    by_subject = None if numbered is None else _of_subjects(numbered, subjects, named, "two strata")
    return Cohort(whole, crop, named, spelt, subjects, by_subject)


def _column(title: str, given: Any, count: int) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping):
        raise InputError(f"{title} must be a list with an entry for each series, not {str(given)[:40]!r}")
    entries = list(given.to_numpy() if hasattr(given, "columns") else given)  # type: ignore[attr-defined]
    if len(entries) != count:
        raise InputError(f"there are {count:,} series but {len(entries):,} {title}")
    return entries


def _name(given: Any) -> str | None:
    """One spelling for 7 and 7.0, as a data frame may make it. Unlike a label, 007 is not 7."""
    missing = given is None or (isinstance(given, float | np.floating) and math.isnan(given)) or str(given) == "<NA>"
    text = "" if missing else unicodedata.normalize("NFC", " ".join(str(given).split()))
    return (text.removesuffix(".0") if text.removesuffix(".0").isdecimal() else text) or None


def _numbered(strata: list[Any]) -> Integers:
    """An entry may be a row of several confounders. They are spelt as loosely as labels."""
    rows = (entry if isinstance(entry, tuple | list | np.ndarray) else [entry] for entry in strata)
    keys = [tuple(label_text(part).casefold() for part in row) for row in rows]
    for row, key in enumerate(keys):
        if "" in key:
            raise InputError(f"series {row} has no stratum; to keep such series, give them one, such as 'unknown'")
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([numbers[key] for key in keys])


def _of_subjects(values: NDArray[Any], subjects: Integers, names: list[str | None], conflict: str) -> NDArray[Any]:
    own = values[np.unique(subjects, return_index=True)[1]]
    if (differs := own[subjects] != values).any():
        raise InputError(f"the series named {str(names[differs.argmax()])[:40]!r} are in {conflict}")
    return own
