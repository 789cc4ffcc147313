"""Which separator and decimal mark a file uses, judged from its top."""

import re
from itertools import pairwise

from streamsnip.errors import InputError
from streamsnip_connectors.tables.heading import is_unit
from streamsnip_connectors.tables.numbers import (
    DECIMAL_ADVICE,
    decimal_mark_shown,
    is_missing,
    is_number,
    quoted,
    reads_either_way,
)
from streamsnip_connectors.tables.rows import ONE_COLUMN, SPACES, Row, is_comment
from streamsnip_connectors.tables.titles import names_units

_QUOTED = re.compile(r'"[^"]*"')
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_TWO_WHOLE_NUMBERS = re.compile(r"([+-]?\d+),(\d+)")
_CELLS_JUDGED = 5000
_ROWS_TO_TRUST = 20


def find_separator(lines: list[str], decimal: str | None, name: str) -> str:
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        return declared[1]
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t\n,;|")]
    texts = {number: _QUOTED.sub("x", line).strip() for number, line in numbered if not is_comment(line)}
    body = list(texts.values())[len(texts) // 2 :]

    def is_common(pattern: str) -> bool:
        """In most lines of the body or, where it is evenly split, in most of all lines."""
        lead = 2 * sum(bool(re.search(pattern, text)) for text in body) - len(body)
        return (lead or 2 * sum(bool(re.search(pattern, text)) for text in texts.values()) - len(texts)) > 0

    for separator, pattern in ((";", ";"), ("\t", "(?<!,)\t"), ("|", r"\|")):
        if is_common(pattern):
            return separator
    if is_common(r"\d +[-+\d]") and all(_is_value(word) for text in body for word in text.split()[:50]):
        return SPACES
    if any("," in text.rstrip(",") for text in body) and all(_is_value(text) or text.isalpha() for text in body):
        return _separator_if_commas_are_in_doubt(texts, decimal, name)
    if is_common(r"\d,\d+, [-+\d]|\d, [-+]?\d+,\d") and not is_common(r"\.") and decimal != ".":
        line = list(texts)[len(texts) // 2]
        raise InputError(
            f"{name}, line {line}: commas seem both to part cells and to mark decimals; "
            "put semicolons between the cells, or use --decimal point if every comma parts two"
        )
    if is_common(","):
        return ","
    if is_common(r"\s"):
        return SPACES
    # A column that is mostly empty leaves only the header and a few rows to show the separator.
    for separator in ";\t|":
        if any(separator in text and all(map(_is_value, text.split(separator)[:50])) for text in texts.values()):
            return separator
    return "\t" if sum("\t" in line for _, line in numbered) * 2 > len(numbered) else ONE_COLUMN


def find_decimal_mark(rows: list[Row], separator: str, name: str) -> str | None:
    """The mark that most cells prove, or None if they show none."""
    cells = [(row.line, cell) for row in rows for cell in row.cells if "," in cell or "." in cell][:_CELLS_JUDGED]
    shown = [mark for _, cell in cells if (mark := decimal_mark_shown(cell))]
    if shown:
        return max(".,", key=shown.count)
    values = [cell for row in rows for cell in row.cells[:1] if len(row.cells) == 1 and is_number(cell)]
    if (
        len(values) >= _ROWS_TO_TRUST
        and all("," in cell for cell in values)
        and min(values)[0] == "-" != max(values)[0]
    ):
        return ","  # a signal that crosses zero would have values below a thousand too
    for line, cell in cells:
        # Files with semicolons come from countries that write 1.234 for a thousand and more.
        if reads_either_way(cell) and ("," in cell or separator == ";"):
            raise InputError(
                f"{name}, line {line}: the mark in {quoted(cell)} could be a decimal one or group thousands; "
                + DECIMAL_ADVICE
            )
    return "." if any(reads_either_way(cell) for _, cell in cells) else None


def _is_value(text: str) -> bool:
    return is_missing(text) or is_number(text)


def _separator_if_commas_are_in_doubt(texts: dict[int, str], decimal: str | None, name: str) -> str:
    """Every line reads as one number, like `81,2`, but might be two."""
    lines = list(texts.values())
    first_value = next(index for index, text in enumerate(lines) if is_number(text))
    pairs = [_TWO_WHOLE_NUMBERS.fullmatch(text) for text in lines[first_value:]]
    firsts = [int(pair[1]) for pair in pairs if pair]
    rising = len(firsts) > 4 and all(earlier < later for earlier, later in pairwise(firsts))
    has_fractions = decimal != "." and any(len(pair[2]) > 1 and pair[2].startswith("0") for pair in pairs if pair)
    if first_value and not _is_value(above := lines[first_value - 1]):
        # Below other lines, `Unit,mV` may be the last of a device's details rather than a header.
        key, _, value = above.partition(",")
        may_be_detail = first_value > 1 and (
            has_fractions or (key and is_unit(value.strip()) and not is_unit(key)) or names_units(key)
        )
        if "," not in above or rising or not may_be_detail:
            return "," if "," in above else ONE_COLUMN
    if decimal == ",":
        return ONE_COLUMN
    if not all(pairs):
        return "," if all(text.count(",") > 1 for text in lines[first_value:]) else ONE_COLUMN
    if has_fractions:
        return ONE_COLUMN
    if decimal == "." or rising:
        return ","
    raise InputError(
        f"{name}, line {list(texts)[first_value]}: {quoted(lines[first_value])} could be one number with a decimal "
        "comma or two columns; use --decimal comma for one number, or --decimal point for two columns"
    )
