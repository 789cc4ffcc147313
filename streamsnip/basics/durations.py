"""Durations as people write them: `500ms`, `4s`, `1.5 min`, `1h30m`."""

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
    """A short spelling for people, to four significant digits."""
    for unit, size in (("d", 86400.0), ("h", 3600.0), ("min", 60.0)):
        if seconds >= 2 * size or seconds == size:
            return f"{seconds / size:.4g} {unit}"
    return f"{seconds:.4g} s"
