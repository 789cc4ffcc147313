"""Durations as people write them: `500ms`, `4s`, `1.5 min`, `1h30m`."""

import math
import re

from streamsnip.errors import InputError

_SPELLINGS = {
    0.001: "ms msec millisecond milliseconds",
    1.0: "s sec secs second seconds",
    60.0: "m min mins minute minutes",
    3600.0: "h hr hrs hour hours",
    86400.0: "d day days",
    604800.0: "w week weeks",
}
_UNITS = {name: seconds for seconds, names in _SPELLINGS.items() for name in names.split()}
_PART = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)\s*")


def parse_duration(text: str) -> float:
    """The seconds in `text`. A bare number is refused, since it could mean samples or any unit."""
    spelt = text.strip().lower()
    parts = _PART.findall(spelt)
    if not parts or _PART.sub("", spelt) or any(unit not in _UNITS for _, unit in parts):
        raise InputError(f"{text!r} is not a duration; write it with a unit, like 500ms, 4s, 5m, 1h30m or 2d")
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)


def format_duration(seconds: float) -> str:
    """As people say it, in two units at most: `0.25 s`, `21.3 s`, `6 min 36 s`, `4 h 57 min`, `3 days 2 h`."""
    if not 59.95 <= seconds < math.inf:
        return f"{seconds:.3g} s"
    if round(seconds) < 3600:
        return _in_two_units(round(seconds), 60, "min", "s")
    if round(seconds / 60) < 48 * 60:
        return _in_two_units(round(seconds / 60), 60, "h", "min")
    return _in_two_units(round(seconds / 3600), 24, "days", "h")


def _in_two_units(count: int, in_one: int, large: str, small: str) -> str:
    whole, rest = divmod(count, in_one)
    return f"{whole:,} {large} {rest} {small}" if rest else f"{whole:,} {large}"
