"""Several signals stacked in one column of values, with another column that says which each row is of."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from streamsnip_connectors.tables.numbers import decimal_mark_shown, is_missing, is_number, parse_number
from streamsnip_connectors.tables.times import is_time
from streamsnip_connectors.tables.titles import bare, names_signals, names_units, names_value

Cells = Sequence[str]

_ROWS_TO_TRUST = 8
_NAMES_JUDGED = 40


def signal_column(
    titles: Sequence[str], tops: Sequence[Cells], keys: Collection[int] = (), taken: Collection[int] = ()
) -> int | None:
    """The place of the column that names each row's signal, if there is one.

    `tops` has the first cells of every column, as text. `keys` are the columns that would tell the rows of one signal
    apart: the time, and an archive's id. `taken` are others that have a role already. The column that is found may
    name only one signal in these rows, and others further down.
    """
    free = [place for place in range(len(tops)) if place not in keys and place not in taken]
    has_values = any(map(names_value, titles))
    words = [place for place in free if _holds_words(tops[place]) and not names_value(titles[place])]
    # Whole numbers are as often samples as codes, so they count only beside a column with a title like `value`.
    codes = [place for place in free if has_values and _holds_codes(titles[place], tops[place])]
    vague = {"name"} | ({"type"} if any(map(names_units, titles)) else set()) if has_values else set()
    titled = [place for place in words + codes if names_signals(titles[place]) or bare(titles[place]) in vague]
    numbers = [tops[place] for place in free if place not in words]
    varied = [place for place in words + codes if len(_names(tops[place])) > 1]
    moments = list(zip(*(tops[place] for place in keys), strict=True))
    candidates = (
        [place for place in titled if place in varied]
        or [place for place in varied if _tells_apart(tops[place], moments)]
        or titled
        or [
            place
            for place in varied
            if place in words and _take_turns(tops[place]) and (has_values or _parts_values(tops[place], numbers))
        ]
        or [place for place in varied if has_values and names_units(titles[place])]
    )
    return min(candidates, key=lambda place: names_units(titles[place]), default=None)


def value_column(titles: Sequence[str], among: Collection[int]) -> int | None:
    """The column of readings. Where `value` stands beside `valuenum`, the first also holds words."""
    named = [place for place in among if names_value(titles[place])]
    numeric = [place for place in named if "num" in bare(titles[place])]
    return (numeric or named)[0] if len(numeric or named) == 1 else None


def signal_name(cell: str) -> str:
    """One spelling for a name or a code, which a spreadsheet may have made `220045.0` or `2.20045E+05`."""
    name = unicodedata.normalize("NFC", cell.strip())
    if is_number(name) and not (name.isascii() and name.isdecimal()):
        value = parse_number(name, decimal_mark_shown(name) or ".")
        return f"{value:.0f}" if value.is_integer() else name
    return "" if is_missing(name) else name


def _names(cells: Cells) -> set[str]:
    return {signal_name(cell).casefold() for cell in set(cells)} - {""}


def _holds_words(cells: Cells) -> bool:
    names = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)][:_NAMES_JUDGED]
    return 2 * sum(not (is_number(name) or is_time(name)) for name in names) > len(names)


def _holds_codes(title: str, cells: Cells) -> bool:
    names = _names(cells)
    whole = 2 * sum(name.isdecimal() for name in names) > len(names)
    return whole and not names_value(title) and (bare(title).endswith(("id", "code")) or 2 * len(names) <= len(cells))


def _recur(cells: Cells) -> bool:
    return len(cells) >= _ROWS_TO_TRUST and 3 * len(_names(cells)) <= len(cells) and not any(map(is_missing, cells))


def _tells_apart(cells: Cells, moments: Sequence[tuple[str, ...]]) -> bool:
    """Whether rows share their time, and only this column keeps them from being repeats."""
    shared = len(moments) - len(set(moments))
    return shared > 1 and _recur(cells) and len(set(zip(moments, cells, strict=True))) == len(cells)


def _take_turns(cells: Cells) -> bool:
    """A state or a flag of quality lasts for many rows. The names of signals change all the time."""
    return _recur(cells) and 3 * sum(before != after for before, after in pairwise(cells)) >= len(cells)


def _parts_values(cells: Cells, numbers: Sequence[Cells]) -> bool:
    """Whether there is one column of numbers, in which the two commonest names have ranges of their own."""
    if len(numbers) != 1:
        return False
    rows = [(name, cell) for name, cell in zip(cells, numbers[0], strict=True) if is_number(cell)]
    ranges = [
        [parse_number(cell, decimal_mark_shown(cell) or ".") for name, cell in rows if name == common]
        for common, _ in Counter(name for name, _ in rows).most_common(2)
    ]
    return len(ranges) == 2 and max(map(min, ranges)) > min(map(max, ranges))
