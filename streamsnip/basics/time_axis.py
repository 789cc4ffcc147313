"""The step and the holes of a time or index column."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples
from streamsnip.basics.runs import MAX_MISSING_SAMPLES, Runs
from streamsnip.errors import InputError

Fault = Callable[[int, str], InputError]
Steps = Iterator[tuple[int, Samples]]

_HOLE_STEPS = 1.5
_MOST_HOLES = 0.25
_MOST_LONG_HOLES = 0.002
_RATE_ADVICE = "give --rate if the rows are evenly spaced"


@dataclass(frozen=True)
class Spacing:
    """`step` is in the column's own unit, and is known to within `doubt`."""

    step: float
    doubt: float
    runs: Runs


@dataclass(frozen=True)
class _Survey:
    """A column's steps: the even ones in sum, and each one over a hole with the row that it leads to."""

    even_time: float
    even_count: int
    even_spread: float
    rows: NDArray[np.int64]
    gaps: Samples

    @property
    def count(self) -> int:
        return self.even_count + len(self.rows) + 1

    def is_uneven(self) -> bool:
        frequent = len(self.rows) > max(2, _MOST_HOLES * self.count)
        in_bursts = len(self.rows) > max(2, _MOST_LONG_HOLES * self.count) and self.gaps.sum() > 3 * self.even_time
        return bool(frequent or in_bursts)

    def lacks_nothing_at(self, step: float) -> bool:
        """Whether short steps make up for the long ones, as where rows are stamped in bursts."""
        lacking = (self.even_time + self.gaps.sum()) / step - self.count
        return bool(abs(lacking) < (self.gaps / step - 1).sum() / 2)


def measure_spacing(times: Callable[[], Iterable[Samples]], told_step: float | None, fault: Fault) -> Spacing:
    """`times` gives the column in blocks, as often as it is called. `fault` makes the error for a row.

    A time column says where the holes are, not where each sample is: jitter and rounding move no sample.
    """
    _, first_steps = next(_steps(times(), fault))
    rising = first_steps[first_steps > 0]
    usual = float(np.median(rising)) if len(rising) else 0.0
    # Only jitter or rounding makes a step short, and they make others long by as much.
    unevenness = usual - float(rising.min(initial=usual))
    longest = max(_HOLE_STEPS * usual, usual + 1.2 * unevenness)
    if told_step and 1.01 * usual < told_step < 2 * usual:
        longest = 2 * usual  # times rounded to little less than the step advance by one tick or by two

    survey = _survey(_checked(_steps(times(), fault), usual, told_step, fault), longest)
    if told_step is None and survey.is_uneven():
        raise fault(int(survey.rows[0]), "the times are uneven; give --rate, or resample the rows")
    if not survey.even_time or (told_step and usual < told_step and survey.lacks_nothing_at(told_step)):
        return Spacing(told_step or 0.0, 0.0, Runs.unbroken(survey.count))

    runs = len(survey.rows) + 1
    step, doubt = survey.even_time / survey.even_count, survey.even_spread * runs**0.5 / survey.even_count
    if told_step and abs(step - told_step) <= max(doubt, 0.03 * told_step, usual * runs / survey.even_count):
        step, doubt = told_step, 0.0
    tick = usual if usual > 2 * step else step  # what the column advances by where nothing is missing
    missing = np.cumsum(np.maximum(np.rint((survey.gaps - tick) / step), 0))
    if missing.max(initial=0) > MAX_MISSING_SAMPLES:
        row = int(survey.rows[np.argmax(survey.gaps)])
        raise fault(row, f"the time jumps by more than {MAX_MISSING_SAMPLES:,} samples in all")
    starts = np.concatenate([[0], survey.rows + missing.astype(np.int64)])
    return Spacing(step, doubt, Runs(np.concatenate([[0], survey.rows, [survey.count]]), starts))


def roundest_rate(step: float, doubt: float) -> float:
    """The rate for a step in seconds: the one with the fewest digits, as a rate or as a step, within the doubt."""
    for digits in range(1, 13):
        for rate in (float(f"{1 / step:.{digits}g}"), 1 / float(f"{step:.{digits}g}")):
            if abs(1 / rate - step) <= doubt + 1e-9 * step:
                return rate
    return 1 / step


def _steps(blocks: Iterable[Samples], fault: Fault) -> Steps:
    """The differences between rows, each block with the row that its first difference leads to."""
    row, last = 0, np.empty(0)
    for block in blocks:
        _refuse(~np.isfinite(block), row, "the row has no time", fault)
        yield row + 1 - len(last), np.diff(np.concatenate([last, block]))
        row, last = row + len(block), block[-1:]


def _checked(blocks: Steps, usual: float, told_step: float | None, fault: Fault) -> Steps:
    for row, steps in blocks:
        _refuse(steps < 0, row, "the time goes backwards; sort the rows, oldest first", fault)
        # Times rounded more coarsely than the step repeat. Only the user's rate can space such rows.
        if told_step is None or 0.99 * told_step <= usual <= 1.01 * told_step:
            advice = "remove repeated rows" + (f", or {_RATE_ADVICE}" if told_step is None else "")
            _refuse(steps == 0, row, f"the time is that of the row before; {advice}", fault)
        if told_step is None:
            _refuse(steps < usual / 4, row, f"the times are uneven; {_RATE_ADVICE}", fault)
        yield row, steps


def _survey(blocks: Steps, longest: float) -> _Survey:
    rows, gaps, even_time, even_count, shortest, widest = [], [], 0.0, 0, np.inf, 0.0
    for row, steps in blocks:
        holes = steps > longest * (1 + 1e-6)
        rows.append(row + np.flatnonzero(holes))
        gaps.append(steps[holes])
        even = steps[~holes]
        even_time, even_count = even_time + float(even.sum()), even_count + len(even)
        shortest, widest = min(shortest, even.min(initial=np.inf)), max(widest, even.max(initial=0))
    return _Survey(even_time, even_count, float(widest - shortest), np.concatenate(rows), np.concatenate(gaps))


def _refuse(wrong: np.ndarray, first_row: int, problem: str, fault: Fault) -> None:
    if wrong.any():
        raise fault(first_row + int(np.argmax(wrong)), problem)
