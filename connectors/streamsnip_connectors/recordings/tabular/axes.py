"""A table's columns as their first rows show them, and what the numbers in a time column mean."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip_connectors.tables.titles import TIME_UNITS, has_unknown_unit, time_unit

ROWS_TO_TRUST = 8

# In seconds. As fractions of a day, which is how a spreadsheet holds times, they would pass for rates like 1,440 Hz.
_STEPS_OF_A_TIME_OF_DAY = (1, 2, 5, 10, 15, 30, 60, 300)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100, counted from 1900


@dataclass(frozen=True)
class Axis:
    """The column that orders the rows. `seconds` is the size of its unit, where that is known."""

    place: int
    seconds: float | None
    dated: bool = False
    assumed: bool = False
    packed: bool = False
    """Its digits spell a clock time or a date, like 1305 or 20240304, so its steps say nothing of holes."""


@dataclass(frozen=True, eq=False)
class Column:
    """`name` is empty where it has none. `cells` are its first rows as text, and `top` as numbers if they are such."""

    place: int
    name: str
    unit: str | None
    kind: Literal["numbers", "stamps", "words"]
    cells: list[str]
    top: Samples
    ticks: Axis | None = None
    """Set where the column's type says that it holds times."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def steps_of(column: Column) -> Samples:
    return np.diff(column.top[np.isfinite(column.top)])


def unix_unit(value: float) -> float | None:
    """The seconds in one unit, if `value` can be a Unix time from 2001 to 2103."""
    fitting = (seconds for seconds in (1.0, 1e-3, 1e-6, 1e-9) if 1e9 <= value * seconds < 4.2e9)
    return None if _looks_like_digits_of_a_date(value) else next(fitting, None)


def axis_of(column: Column, rate: float | None = None) -> Axis:
    """`rate` is one that is stated elsewhere. It shows the unit of numbers that name none."""
    if column.ticks:
        return column.ticks
    rows = np.flatnonzero(np.isfinite(column.top))
    first = float(column.top[rows[0]]) if len(rows) else np.nan
    steps = steps_of(column) / np.diff(rows)
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else np.inf
    unit = time_unit(column.name, column.unit)
    if unix_unit(first) and unit in (None, unix_unit(first)):
        return Axis(column.place, unix_unit(first), dated=True)
    if unit:
        return Axis(column.place, unit)
    if _packs_clock_times(column.top) or _packs_dates(column.top):
        return Axis(column.place, None, assumed=True, packed=True)
    if rate and len(steps):
        for seconds in set(TIME_UNITS.values()):
            if min(abs(each * seconds * rate - 1) for each in (step, steps.mean())) < 0.03:
                return Axis(column.place, seconds)
    # Times in fractions are seconds by every convention. Whole numbers could be in any unit.
    in_days = _SPREADSHEET_DAYS[0] <= first < _SPREADSHEET_DAYS[1] and 1e-4 < step * 1000 % 1 < 1 - 1e-4
    in_days |= 0 <= first < 1 and bool(np.isclose(step * 86400, _STEPS_OF_A_TIME_OF_DAY, rtol=1e-3).any())
    in_seconds = step < 1 and not in_days and not has_unknown_unit(column.name, column.unit)
    return Axis(column.place, 1.0 if in_seconds else None, assumed=True)


def _packs_clock_times(top: Samples) -> bool:
    """Whether the values go from 1259 to 1300, or from 12.59 to 13.00, as if no minute were missing."""
    values = top[np.isfinite(top)]
    digits = values if (values % 1 == 0).all() else values * 100
    if len(digits) < ROWS_TO_TRUST or digits.min() < 0 or digits.max() > 2400:
        return False
    hours, minutes = np.divmod(np.rint(digits), 100)
    if not np.allclose(digits, np.rint(digits), rtol=0, atol=1e-6) or minutes.max() >= 60:
        return False
    steps, turns = np.diff(hours * 60 + minutes) % 1440, np.diff(hours) != 0
    if not turns.any() or turns.all():
        return False
    return bool(np.median(steps[turns]) == np.median(steps[~turns]))


def _packs_dates(top: Samples) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){0,3}\.0", str(value)) for value in top.tolist())


def _looks_like_digits_of_a_date(value: float) -> bool:
    """2024030410 is more likely ten o'clock on a day in March than a Unix time in 2034."""
    return bool(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d", f"{value:.0f}"))
