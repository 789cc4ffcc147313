"""What a column's title says that it holds: the one vocabulary, for recordings and archives.

Every function takes a title as the file spells it, in any letter case, and with or without a unit in brackets.
"""

import re
from contextlib import suppress

from streamsnip.basics.durations import parse_duration
from streamsnip.errors import InputError

_SECONDS = {
    1e-9: "ns nsec nanos nanosec nanosecond",
    1e-6: "us µs μs usec µsec μsec micros microsec microsecond",
    1e-3: "ms msec millis millisec millisecond",
    1.0: "s sec second sekunden",
    60.0: "min minute minuten",
    3600.0: "h hrs hour stunden",
    86400.0: "d day",
}
TIME_UNITS = {name: seconds for seconds, names in _SECONDS.items() for name in names.split()}
TIME_UNITS |= {name + "s": seconds for name, seconds in TIME_UNITS.items() if len(name) > 2 and name[-1] != "s"}

_TIME = re.compile(
    r"(chart|date|event|obs)?time(s|stamps?|step|point|index)?|date|elapsed|epoch|unix|zeit|temps|tiempo"
)
_HINT_OF_TIME = re.compile(r"t|ts|step|\w*offset")
_QUALIFIERS = {"stamp", "utc", "in", "relative", "rel", "sample", "since", "start", "local", "chart", "point", "index"}
_QUALIFIERS |= {"col", "column", "axis", "vector", "base"}
_NAME_AND_UNIT = re.compile(r"(.*?\S)\s*[(\[]([^()\[\]]+)[)\]]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?<!milli)(?<!micro)(?<!nano)(?<!\b[mun])(?=[A-Z])")

# Matched against a title in lower case, without its unit, spaces and punctuation.
_ROW_NUMBER = re.compile(
    r"|index|idx|unnamed0|indexlevel\d+|rownames|(row|record)(index|idx|no|nr|num|number)|row(id)?|no|nr"
)
_SAMPLE_NUMBER = re.compile(
    r"(sample|frame|packet|package)(index|idx|id|no|nr|num|number|count|counter)|n?seq(uence)?(no|num|number)?|counter"
)
_SUBJECT = re.compile(r"(patient|subject|person|participant|stay|icustay|patientunitstay|hadm|admission|case)(id)?")
_VALUE = re.compile(r"\w*value(s|num|asnumber)?|val|reading|measurement|result")
_SIGNAL_NAME = re.compile(
    r"(signal|channel|lead|param(eter)?|var(iable)?|metric|measure(ment)?|sensor|series|track|item|vital(sign)?|field"
    r"|\w*concept|loinc)(name|label|type|id|code)?|code|\w*valname"
)
_UNIT = re.compile(r"(value)?(units?|uom|unitname)")


def split_unit(title: str) -> tuple[str, str | None]:
    """`ABP (mmHg)` as its name and unit."""
    match = _NAME_AND_UNIT.fullmatch(title)
    return (match[1], match[2].strip()) if match else (title, None)


def bare(title: str) -> str:
    """`Stay ID` and `stay_id` as `stayid`."""
    return re.sub(r"[\W_]", "", split_unit(title)[0].lower())


def names_time(title: str) -> bool:
    """Whether the column holds times, whatever its values are like: `charttime`, `Elapsed time (ms)`."""
    return may_name_time(title) and mentions_time(title)


def may_name_time(title: str) -> bool:
    """Whether the title is one that a time column has. That includes `t` and `min`, which a signal may have too."""
    if bare(title).startswith("time") and bare(title).removeprefix("time") in {*TIME_UNITS, "hr"}:
        return True
    telling = [word for word in _words(title) if word not in _QUALIFIERS]
    return bool(telling) and all(
        word in TIME_UNITS or _TIME.fullmatch(word) or _HINT_OF_TIME.fullmatch(word) for word in telling
    )


def mentions_time(title: str) -> bool:
    """Whether any word is one for time, as in `Phone timestamp`, but also in `Inspiratory time`."""
    return any(map(_TIME.fullmatch, _words(title)))


def time_unit(title: str, unit: str | None = None) -> float | None:
    """The seconds in one unit of a time column, if its title or `unit` names a known one."""
    unit = (unit or split_unit(title)[1] or "").lower()
    with suppress(InputError):
        return parse_duration(unit.strip("'")) or None  # a multiple, like 0.008 sec
    spellings = [re.sub(r"^in |[\W_]", "", unit), *reversed(_words(title)), bare(title).removeprefix("time")]
    if "hr" in spellings and mentions_time(title):  # on its own it is a heart rate
        return TIME_UNITS["h"]
    return next((TIME_UNITS[spelling] for spelling in spellings if spelling in TIME_UNITS), None)


def has_unknown_unit(title: str, unit: str | None = None) -> bool:
    """Whether a time column's title seems to state a unit, like `Time (ticks)`, that `time_unit` does not know."""
    last = "".join(_words(title)[-1:])
    trailing = mentions_time(title) and not (may_name_time(last) or last in _QUALIFIERS)
    return bool(unit or split_unit(title)[1] or trailing) and time_unit(title, unit) is None


def names_row_number(title: str) -> bool:
    """Whether the column numbers the file's rows, as those of pandas and R do. An empty title may."""
    return bool(_ROW_NUMBER.fullmatch(bare(title)))


def names_sample_number(title: str) -> bool:
    """Whether the column is a device's count of its samples."""
    return bool(_SAMPLE_NUMBER.fullmatch(bare(title.replace("#", "no"))))


def names_subject(title: str) -> bool:
    """Whether the column says whose reading a row is."""
    return bool(_SUBJECT.fullmatch(bare(title)))


def names_value(title: str) -> bool:
    """Whether the column holds readings without saying of what."""
    return bool(_VALUE.fullmatch(bare(title)))


def names_signals(title: str) -> bool:
    """Whether the column says of what each row is a reading."""
    return bool(_SIGNAL_NAME.fullmatch(bare(title)))


def names_units(title: str) -> bool:
    return bool(_UNIT.fullmatch(bare(title)))


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", _WORD_BREAK.sub(" ", split_unit(title)[0]).lower())
