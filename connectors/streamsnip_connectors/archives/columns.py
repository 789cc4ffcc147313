"""The columns of text that say whose a row is, and of what: shared by every layout and format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.time_axis import Fault
from streamsnip.shapelets.cohorts.inputs import Integers, Mask, label_text
from streamsnip_connectors.archives.channels import ChannelChoice, folded
from streamsnip_connectors.archives.roles import ArchiveRoles
from streamsnip_connectors.tables.numbers import is_missing, is_number, parse_number, quoted
from streamsnip_connectors.tables.stacking import signal_column, signal_name

Texts = NDArray[np.str_]

_STRETCHES, _STRETCH = 20, 50


@dataclass(frozen=True)
class TextColumns:
    """`texts` has the cells of `roles.textual`, by place."""

    name: str
    roles: ArchiveRoles
    texts: Mapping[int, Texts]
    fault: Fault

    def facts(self, owners: Integers, ids: list[str] | None) -> dict[str, list[Any] | None]:
        """Each owner's label, name and strata. `owners` says whose each row is: a fact need stand in only one."""

        def fact(place: int, what: str, read: Callable[[str], str], needed: bool = True) -> list[str]:
            return _one_each(self.texts[place], owners, ids, what, read, needed, self.fault)

        roles = self.roles
        names = ids
        if roles.subject is not None:
            subjects = fact(roles.subject, "subject", read_name, needed=False)
            # A series with no subject stands alone, but its channels still belong together.
            names = [subject or (f"({ids[row]})" if ids and ids[row] else "") for row, subject in enumerate(subjects)]
        strata = [fact(place, "stratum", read_label) for place in roles.strata]
        return {
            "labels": None if roles.label is None else fact(roles.label, "label", read_label),
            "names": names if names and any(names) else None,
            "strata": list(zip(*strata, strict=True)) or None,
        }

    def channel_column(self, order: Integers, times: NDArray[Any] | None = None) -> int | None:
        """Its place, by its title or else by what it holds. `order` has each id's rows together, in order of time."""
        roles = self.roles
        if roles.channel is not None or not roles.spare or roles.id is None:
            return roles.channel
        starts = np.linspace(0, max(0, len(order) - _STRETCH), _STRETCHES).astype(np.int64)
        rows = order[np.unique(starts[:, None] + np.arange(min(_STRETCH, len(order))))]
        tops = {place: np.strings.strip(self.texts[place][rows]).tolist() for place in (roles.id, *roles.spare)}
        # What is the same all through each series, such as the ward, does not tell its rows apart.
        owners = tops[roles.id]
        places = [place for place in roles.spare if len(set(zip(owners, tops[place], strict=True))) > len(set(owners))]
        moments = list(map(str, owners if times is None else zip(owners, times[rows].tolist(), strict=True)))
        titles = ["id", "t" if roles.value is None else "value", *(roles.header[place] for place in places)]
        found = signal_column(titles, [moments, moments, *(tops[place] for place in places)], keys=[0], taken=[1])
        return None if found is None else places[found - 2]

    def channels(self, place: int | None, choice: ChannelChoice, rows: int) -> tuple[list[str], Integers, Mask]:
        """The channels' names, each row's channel, and which rows are taken."""
        if place is None:
            choice.check_found([], self.name)
            return [], np.zeros(rows, np.int64), np.ones(rows, bool)
        spellings, _, spelling_of_row = distinct(self.texts[place])
        keys = np.array(list(map(folded, spellings)))
        folded_names, firsts, channel_of_spelling = distinct(keys)
        channel_of_row = channel_of_spelling[spelling_of_row]
        if folded_names == [""]:
            return self.channels(None, choice, rows)
        if "" in folded_names:
            raise self.fault(int(np.argmax(channel_of_row == folded_names.index(""))), "the row has no channel")
        names = [signal_name(spellings[first]) for first in firsts]
        choice.check_found(names, self.name)
        return names, channel_of_row, np.array(choice.among(names, self.name))[channel_of_row]


def read_label(cell: str) -> str:
    """The empty string if it is missing. A lone minus is a class here, as in + and -."""
    if is_missing(cell) and cell != "-":
        return ""
    return label_text(parse_number(cell, "," if "," in cell else ".") if is_number(cell) else cell)


def read_name(cell: str) -> str:
    return "" if is_missing(cell) else cell


def distinct(cells: Texts) -> tuple[list[str], Integers, Integers]:
    """The texts in order of appearance, the first row of each, and each row's text. Runs are sorted, not rows."""
    runs = np.flatnonzero(np.concatenate(([True], cells[1:] != cells[:-1])))
    texts, first_runs, text_of_run = np.unique(np.strings.strip(cells[runs]), return_index=True, return_inverse=True)
    order = np.argsort(first_runs)
    text_of_row = np.repeat(np.argsort(order)[text_of_run], np.diff(runs, append=len(cells)))
    return texts[order].tolist(), runs[first_runs[order]], text_of_row


def _one_each(
    cells: Texts,
    owners: Integers,
    ids: list[str] | None,
    what: str,
    read: Callable[[str], str],
    needed: bool,
    fault: Fault,
) -> list[str]:
    spellings, _, spelling_of_row = distinct(cells)
    texts = np.array([*map(read, spellings), ""])
    kinds, _, kind_of_spelling = distinct(np.strings.lower(texts))
    kind_of_row = kind_of_spelling[spelling_of_row]
    filled = np.flatnonzero(kind_of_row != kinds.index(""))
    witness = np.full(owners.max() + 1, -1)
    witness[owners[filled[::-1]]] = filled[::-1]

    def series(owner: int) -> str:
        return f"series {quoted(ids[owner])}" if ids and ids[owner] else "the series"

    if needed and (witness < 0).any():
        owner = int(witness.argmin())
        raise fault(int(np.argmax(owners == owner)), f"{series(owner)} has no {what}")
    if (differs := kind_of_row[filled] != kind_of_row[witness[owners[filled]]]).any():
        row = int(filled[differs.argmax()])
        earlier = quoted(str(cells[witness[owners[row]]]))
        raise fault(row, f"{series(owners[row])} has the {what} {quoted(str(cells[row]))} after {earlier}")
    return list(texts[np.where(witness < 0, -1, spelling_of_row[witness])].tolist())
