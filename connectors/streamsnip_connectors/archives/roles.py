"""Which column of an archive is the label, the id, the time or a value. Where names do not say, the user must."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from streamsnip.errors import InputError
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.stacking import value_column
from streamsnip_connectors.tables.titles import (
    bare,
    may_name_time,
    names_row_number,
    names_signals,
    names_value,
    split_unit,
    time_unit,
)

_LABEL = re.compile(r"(class)?labels?|class(val(ue)?)?|target|y|outcome|group|died|(inhospital)?(death|mortality)")
_ID = re.compile(r".*id|patient|subject|participant|stay|record|series|instance|name")
_PERSON = re.compile(r"(patient|subject|person|participant)(id)?")


def _names_channels(title: str) -> bool:
    """In a recording `series` names signals, but an archive is made of series."""
    return names_signals(title) and not bare(title).startswith("series")


_IS_TITLE_OF: dict[str, Callable[[str], Any]] = {
    "label": lambda title: _LABEL.fullmatch(bare(title)),
    "id": lambda title: _ID.fullmatch(bare(title)) and not _names_channels(title),
    "subject": lambda title: _PERSON.fullmatch(bare(title)),
    "channel": _names_channels,
    "time": may_name_time,
    "value": names_value,
    "row number": names_row_number,
}
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})(\D*)")
_COLUMNS_LISTED = 12
_MOST_SPARE = 12
_NO_COLUMN = "none"


@dataclass(frozen=True)
class ArchiveRoles:
    """In a long table `value` is set and a row is one reading. In a wide one a row is a series, without `skipped`."""

    header: Sequence[str]
    label: int | None = None
    id: int | None = None
    subject: int | None = None
    channel: int | None = None
    time: int | None = None
    value: int | None = None
    strata: tuple[int, ...] = ()
    spare: tuple[int, ...] = ()
    """Columns with no role. What they hold may still show one of them to name channels."""
    skipped: frozenset[int] = frozenset()
    numbered: bool = False
    """Whether the other columns are plainly the points of a series."""

    @property
    def textual(self) -> list[int]:
        places = (self.label, self.id, self.subject, self.channel, *self.strata, *self.spare)
        return list(dict.fromkeys(place for place in places if place is not None))

    @property
    def time_unit(self) -> float | None:
        return time_unit(self.header[self.time]) if self.time is not None and self.time < len(self.header) else None

    def describe(self, channel: int | None) -> str:
        """Which column has which role."""
        roles = [("id", self.id), ("subject", self.subject), ("time", self.time), ("channel", channel)]
        roles += [("value", self.value), ("label", self.label), *(("strata", place) for place in self.strata)]
        described = (f"{role}: {_title(self.header, place)}" for role, place in roles if place is not None)
        return "; ".join(described) or "no labels"


def _title(header: Sequence[str], place: int) -> str:
    return quoted(header[place]) if -len(header) <= place < len(header) else f"column {place}"


class _Columns:
    def __init__(self, name: str, header: Sequence[str] | None, width: int) -> None:
        self.name, self.header, self.width = name, list(header or []), width
        self.free = list(range(len(self.header)))
        self.taken: set[int] = set()

    def take(self, place: int) -> int:
        if place in self.taken:
            raise InputError(f"{self.name}: column {self.title(place)} is given two roles")
        self.taken.add(place)
        self.free = [other for other in self.free if other != place]
        return place

    def given(self, column: str | None) -> int | None:
        """A name wins over a position."""
        if column is None:
            return None
        wanted = column.strip().casefold()
        for place, title in enumerate(self.header):
            if wanted in (title.casefold(), split_unit(title)[0].casefold()):
                return self.take(place)
        if wanted == _NO_COLUMN:
            return None
        if re.fullmatch(r"-?[0-9]{1,9}", wanted) and -self.width <= int(wanted) < self.width:
            return self.take(int(wanted))
        known = f"its columns are {self.listed(range(len(self.header)))}" if self.header else "it has no header"
        raise InputError(
            f"{self.name} has no column {quoted(column)}: {known}; positions run from 0 to {self.width - 1:,}"
        )

    def named(self, role: str) -> list[int]:
        return [place for place in self.free if _IS_TITLE_OF[role](self.header[place])]

    def only(self, role: str) -> int | None:
        """The one column named like `role`, if there is any."""
        places = self.named(role)
        if len(places) > 1:
            raise self.unclear(role, places)
        return self.take(places[0]) if places else None

    def unnumbered(self) -> list[int]:
        """The free columns whose names have no digit, if most others have one, like t0, t1, t2."""
        plain = [place for place in self.free if not re.search(r"\d", self.header[place])]
        return plain if 2 * len(plain) < len(self.free) else []

    def unclear(self, role: str, places: Sequence[int]) -> InputError:
        among = f" among {self.listed(places)}" if places else ""
        return InputError(f"{self.name}: cannot tell which column is the {role}{among}; name it with --{role}-column")

    def stray(self, place: int) -> InputError:
        return InputError(
            f"{self.name}: column {self.title(place)} is not numbered like the series' points; leave it out with "
            f"--exclude {self.title(place)}, or hold it fixed with --strata {self.title(place)}"
        )

    def title(self, place: int) -> str:
        return quoted(self.header[place]) if place < len(self.header) else str(place)

    def listed(self, places: Sequence[int]) -> str:
        return ", ".join(map(self.title, places[:_COLUMNS_LISTED])) + (", …" * (len(places) > _COLUMNS_LISTED))


def find_roles(
    name: str, header: Sequence[str] | None, numeric: Sequence[bool], layout: Layout, labelled: bool
) -> ArchiveRoles:
    """`numeric` says for each column whether it holds numbers. A negative position counts from the end of each row."""
    columns = _Columns(name, header, len(numeric))
    roles = _given(columns, layout)
    if layout.channel_column is None:  # `measurement` may hold the readings, or say what they are of.
        titled = [
            place for place in columns.named("channel") if not (numeric[place] and place in columns.named("value"))
        ]
        roles = replace(roles, channel=columns.take(titled[0]) if titled else None)
    numbered = sum(bool(re.search(r"\d", columns.header[place])) for place in columns.free)
    has_ids = roles.id is not None or columns.named("id")
    named_as_long = columns.named("time") or (columns.named("value") and has_ids)
    is_long = named_as_long and numbered < 2 and columns.width <= len(columns.header)
    if is_long or roles.time is not None or roles.value is not None:
        roles = _long(columns, roles, layout, labelled)
    else:
        roles = _wide(columns, numeric, roles, layout, labelled)
    spare = roles.spare[:_MOST_SPARE] if layout.channel_column is None and roles.channel is None else ()
    return replace(roles, label=roles.label if labelled else None, spare=spare)


def find_list_roles(
    name: str, header: Sequence[str] | None, width: int, files: int, layout: Layout, labelled: bool
) -> ArchiveRoles:
    """For a table that lists recordings. `files` is the column that most looks like their names."""
    columns = _Columns(name, header, width)
    roles = _given(columns, replace(layout, time_column=None))  # That one is the recordings'.
    identity = columns.take(files) if roles.id is None else roles.id
    label, subject = roles.label, _subject(columns, roles, layout)
    if label is None and labelled:
        others = [place for place in range(width) if place not in columns.taken]
        if len(others) != 1:
            raise columns.unclear("label", others)
        label = others[0]
    return replace(roles, id=identity, subject=subject, label=label if labelled else None)


def _given(columns: _Columns, layout: Layout) -> ArchiveRoles:
    """The roles that the user gave, and the label if its title gives it away."""
    for column in layout.exclude:
        columns.given(column)
    named = (layout.label_column, layout.id_column, layout.subject_column, layout.channel_column)
    label, *others = map(columns.given, (*named, layout.time_column, layout.value_column))
    strata = tuple(place for place in map(columns.given, layout.strata) if place is not None)
    return ArchiveRoles(columns.header, columns.only("label") if label is None else label, *others, strata=strata)  # type: ignore[arg-type,misc]


def _subject(columns: _Columns, roles: ArchiveRoles, layout: Layout) -> int | None:
    return columns.only("subject") if layout.subject_column is None else roles.subject


def _long(columns: _Columns, roles: ArchiveRoles, layout: Layout, labelled: bool) -> ArchiveRoles:
    for place in columns.named("row number"):
        columns.take(place)
    identity, value = roles.id, roles.value
    stays = [place for place in columns.named("id") if place not in columns.named("subject")]
    if identity is None:  # Beside a patient's id, another is the series'.
        identity = columns.take(stays[0]) if len(stays) == 1 else columns.only("id")
    identity = roles.subject if identity is None else identity
    subject = _subject(columns, roles, layout)
    time = columns.only("time") if layout.time_column is None else roles.time
    if value is None:
        best = value_column(columns.header, columns.free)
        value = columns.only("value") if best is None else columns.take(best)
    found = {"id": identity, "value": value, "label": roles.label if labelled else 0}
    unknown = [role for role, place in found.items() if place is None]
    if unknown and (len(unknown) > 1 or len(columns.free) != 1):
        raise columns.unclear(unknown[0], columns.free)
    if unknown:
        found[unknown[0]] = columns.take(columns.free[0])
    places = (found["label"], found["id"], subject, roles.channel, time, found["value"])
    strata = tuple(place % columns.width for place in roles.strata)
    from_start = [None if place is None else place % columns.width for place in places]
    return ArchiveRoles(columns.header, *from_start, strata=strata, spare=tuple(columns.free))  # type: ignore[arg-type,misc]


def _wide(
    columns: _Columns, numeric: Sequence[bool], roles: ArchiveRoles, layout: Layout, labelled: bool
) -> ArchiveRoles:
    if 0 in columns.named("row number"):
        columns.take(0)
    subject = _subject(columns, roles, layout)
    ids = [columns.take(place) for place in columns.named("id")]
    identity, label = next(iter(ids), None) if layout.id_column is None else roles.id, roles.label
    if identity is None:
        identity, subject = subject, None
    if label is None and labelled:
        first_free = next(place for place in range(columns.width + 1) if place not in columns.taken)
        odd = columns.unnumbered()
        if len(odd) > 1:
            raise columns.unclear("label", odd)
        label = columns.take(odd[0] if odd else first_free)
    spare = []
    for place in columns.unnumbered():
        if not numeric[place]:  # Remarks, say.
            spare.append(columns.take(place))
        elif columns.header[place]:
            raise columns.stray(place)
    _check_numbering(columns)
    numbered = sum(bool(re.search(r"\d", columns.header[place])) for place in columns.free) > 1
    return replace(
        roles,
        label=label,
        id=identity,
        subject=subject,
        spare=tuple(spare),
        skipped=frozenset(columns.taken),
        numbered=numbered or columns.width > len(columns.header),
    )


def _check_numbering(columns: _Columns) -> None:
    """Titles like hr1, hr2, rr1 show a second signal, and h1, h10, h2 columns that were sorted as text."""
    parts = {place: _NUMBERED.fullmatch(columns.header[place].lower()) for place in columns.free}
    titles = {place: match for place, match in parts.items() if match}
    stems = {place: re.sub(r"[\W_]", "", title[1] + title[3]) for place, title in titles.items()}
    usual = Counter(stems.values()).most_common(1)
    for place, stem in stems.items():
        if stem != usual[0][0]:
            raise columns.stray(place)
    for earlier, later in pairwise(titles):
        counts_down = titles[earlier][1].endswith("-")  # As in t-2, t-1, t0.
        if int(titles[later][2]) <= int(titles[earlier][2]) and not counts_down:
            raise InputError(
                f"{columns.name}: column {columns.title(earlier)} stands before {columns.title(later)}; put the "
                "columns in order of time, and number them upwards"
            )
