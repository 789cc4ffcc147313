"""What a device writes above its samples: the rate, the start, and the names and units of the columns.

No maker's layout is known here. A detail is a key and a value, in a line of its own, a comment or JSON. What is stated
twice in two ways, or in a way that is in doubt, counts as not stated.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from streamsnip_connectors.tables.heading import is_unit
from streamsnip_connectors.tables.numbers import is_number
from streamsnip_connectors.tables.times import BadTimeError, has_clock, has_date, parse_times
from streamsnip_connectors.tables.titles import TIME_UNITS, bare, names_units

_LONGEST_DETAIL = 20_000
_NUMBER = r"(?P<number>\d{1,9}(?:\.\d+|,\d+(?=\s?[a-zµ]))?(?:e[-+]?\d{1,3})?)"
_THEN_NUMBER = rf"(?:[ _]?[(\[]?(?:in )?(?P<before>[a-zµ/]+)[)\]]?)??[\s\"'=:,;|]+{_NUMBER}\s?(?P<after>[a-zµ/]*)"
_RATE = re.compile(
    r"(?:(?:sample|sampling|measurement|acquisition)[ _-]?(?:rate|freq(?:uency)?)"
    r"|sampled at|samples per second|\b(?:fs|sfreq|srate)"
    r"|(?:abtast|mess)(?:rate|frequenz)|chantillonnage|muestreo|campionamento|amostragem"
    rf"|(?P<vague>^\W*(?:rate|frequency))){_THEN_NUMBER}"
)
_INTERVAL = re.compile(rf"(?:sampl(?:e|ing)[ _-]?(?:interval|period)|^\W*(?:interval|dt|time[ _]?step)){_THEN_NUMBER}")
_RATIO = re.compile(
    rf"(?<![\d.,]){_NUMBER}\s?(?:(?P<each>[a-zµ]+) ?(?:/|per) ?sample|samples ?(?:/|per) ?(?P<per>[a-z]+))"
)
_HERTZ = {
    "": 1.0,
    "hz": 1.0,
    "hertz": 1.0,
    "sps": 1.0,
    "samples": 1.0,
    "samples/s": 1.0,
    "samples/sec": 1.0,
    "khz": 1e3,
}
_KEY_AND_VALUE = re.compile(r'[#%\s"]*([^\W\d][^=:,;|\t"]*)"?(?:[=:]"[,;\t]|[=:,;|\t])\s*=?(.*)')
_JSON_MEMBER = re.compile(r'"([^"]+)": *(?:\[([^\[\]{}]*)\]|("[^"]*"))')
_ASSIGNMENT = re.compile(r'[ "]*[^\W\d][\w ]*=[ "]*[,;\t]')
_COUNTS = re.compile(r"(?:[\s,;]*\d+ samples)+[\s,;]*")
_START = re.compile(r"\w*(start|record|acqui|aufzeichn)\w*|\w*datetime|date|time|timestamp")
_NAMES = re.compile(r"(channel|column|signal|lead)(s|(title|name|label)s?)?|labels?|names|titles")


def is_detail(line: str) -> bool:
    """Whether the line is surely neither a header nor data."""
    if _COUNTS.fullmatch(line[:_LONGEST_DETAIL]):
        return True
    if not line.lstrip('#% "')[:1].isalpha() and not _RATIO.search(line[:80].lower()):
        return False
    return bool(_ASSIGNMENT.match(line) or _rates([line]) or _starts([line]))


def stated_rate(lines: Sequence[str]) -> float | None:
    rates = _rates(lines)
    return rates[0] if rates and 0 < max(rates) <= 1.001 * min(rates) < 1e12 else None


def stated_start(lines: Sequence[str], day_first: bool | None) -> int | None:
    """Microseconds since 1970. A date without a time of day is no start."""
    readings = set()
    for cell in _starts(lines):
        for order in (True, False) if day_first is None else (day_first,):
            with suppress(BadTimeError):
                readings.add(int(parse_times([cell], order).microseconds[0]))
    return readings.pop() if len(readings) == 1 else None


def stated_names(lines: Sequence[str], width: int) -> list[str] | None:
    lists = [cells for key, cells in _details(lines) if _NAMES.fullmatch(key) and not any(map(is_number, cells))]
    return _fitted(lists, width)


def stated_units(lines: Sequence[str], width: int) -> list[str] | None:
    """Above a single column, a last line like `Einheit,mV` states the unit in any language."""
    lists = [cells for key, cells in _details(lines) if names_units(key)]
    last = [cells for _, cells in _details([line for line in lines if line.strip()][-1:]) if all(map(is_unit, cells))]
    return _fitted(lists + last * (width == 1), width)


def _fitted(lists: list[list[str]], width: int) -> list[str] | None:
    """A list has an entry for every column, or for all but the first, which holds the times."""
    fitting = [cells for cells in lists if len(cells) in (width, width - 1)]
    return ["", *max(fitting, key=len)][-width:] if fitting else None


def _details(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    for line in lines:
        text = line[:_LONGEST_DETAIL].strip()
        pairs = [(key, many or one) for key, many, one in _JSON_MEMBER.findall(text)] if "{" in text else []
        if not pairs and (pair := _KEY_AND_VALUE.fullmatch(text)):
            pairs = [(pair[1], pair[2])]
        for key, value in pairs:
            separator = next((mark for mark in "\t;|" if mark in value), ",")
            if value := value.rstrip(separator + " "):
                cells = next(csv.reader([value], delimiter=separator, skipinitialspace=True))
                yield bare(key), [cell.strip() for cell in cells]


def _starts(lines: Iterable[str]) -> list[str]:
    cells = [cell for key, cells in _details(lines) if _START.fullmatch(key) for cell in cells[:3]]
    return [cell for cell in cells if has_date(cell) and has_clock(cell)]


def _rates(lines: Iterable[str]) -> list[float]:
    rates = []
    for text in (line[:_LONGEST_DETAIL].lower() for line in lines):
        for match in _RATE.finditer(text):
            unit = match["after"] or match["before"] or ""
            if unit in _HERTZ and (unit or not match["vague"]):
                # A row may go on with a rate for each of the other columns.
                others = re.fullmatch(r"(?:[\s,;|]+\d+(?:\.\d+)?(?: ?hz)?)*[\s,;|]*", text[match.end() :])
                numbers = [_number(match), *map(float, re.findall(r"\d[\d.]*", others[0]) if others else ())]
                rates += [number * _HERTZ[unit] for number in numbers]
        for match in _INTERVAL.finditer(text):
            if (seconds := TIME_UNITS.get(match["after"] or match["before"])) and _number(match):
                rates.append(1 / (_number(match) * seconds))
        for match in _RATIO.finditer(text):
            if (seconds := TIME_UNITS.get(match["each"] or match["per"])) and _number(match):
                rates.append((1 / _number(match) if match["each"] else _number(match)) / seconds)
    return [float(f"{rate:.12g}") for rate in rates]


def _number(match: re.Match[str]) -> float:
    """The comma in `1,000 Hz` groups thousands, and that in `512,414 Hz` or `0,005 s` does not."""
    text = match["number"]
    groups = match.re is _RATE and re.fullmatch(r"[1-9]\d?,\d{3}", text)
    return float(text.replace(",", "" if groups else "."))
