"""The step and the holes of a time or index column."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples
from streamsnip.basics.arrivals import measure_arrivals, repeats_by_rounding
from streamsnip.basics.runs import MAX_MISSING_SAMPLES, Runs
from streamsnip.errors import InputError

Fault = Callable[[int, str], InputError]
Steps = Iterator[tuple[int, Samples]]

_HOLE_STEPS = 1.5
_CATCHING_UP = 0.8
_MOST_HOLES = 0.25
_MOST_LONG_HOLES = 0.002
_RATE_ADVICE = "give --rate if the rows are evenly spaced"


@dataclass(frozen=True)
class Spacing:
    """`step` is in the column's own unit, and is known to within `doubt`."""

    step: float
    doubt: float
    runs: Runs
    in_bursts: bool = False


@dataclass(frozen=True)
class _Survey:
    """A column's steps: the even ones in sum, and each one over a hole with the row that it leads to."""

    even_time: float
    even_count: int
    even_spread: float
    rows: NDArray[np.int64]
    hole_steps: Samples

    @property
    def count(self) -> int:
        return self.even_count + len(self.rows) + 1

    def with_holes(self, real: NDArray[np.bool_]) -> _Survey:
        late = self.hole_steps[~real]
        spread = float(late.max(initial=self.even_spread))
        return _Survey(
            self.even_time + late.sum(), self.even_count + len(late), spread, self.rows[real], self.hole_steps[real]
        )

    def is_uneven(self) -> bool:
        frequent = len(self.rows) > max(2, _MOST_HOLES * self.count)
        in_bursts = (
            len(self.rows) > max(2, _MOST_LONG_HOLES * self.count) and self.hole_steps.sum() > 3 * self.even_time
        )
        return bool(frequent or in_bursts)


def measure_spacing(times: Callable[[], Iterable[Samples]], told_step: float | None, fault: Fault) -> Spacing:
    """`times` gives the column in blocks, as often as it is called. `fault` makes the error for a row.

    A time column says where the holes are, not where each sample is: jitter and rounding move no sample.
    """
    _, first_steps = next(_steps(times(), fault))
    rising = first_steps[first_steps > 0]
    usual = float(np.median(rising)) if len(rising) else 0.0
    shortest = min(steps.min(initial=np.inf) for _, steps in _forward(_steps(times(), fault), fault))
    if shortest <= usual / 4 or (told_step and shortest <= told_step / 4 < first_steps.max() / 2):
        return _spacing_of_bursts(np.concatenate(list(times())), usual, told_step, fault)

    # Only jitter or rounding makes a step short, and they make others long by as much.
    unevenness = usual - float(rising.min(initial=usual))
    longest = max(_HOLE_STEPS * usual, usual + 1.2 * unevenness)
    if told_step and 1.01 * usual < told_step < 2 * usual:
        longest = 2 * usual  # times rounded to little less than the step advance by one tick or by two

    survey = _survey(_steps(times(), fault), longest)
    if told_step is None and survey.is_uneven():
        raise fault(int(survey.rows[0]), "the times are uneven; give --rate, or resample the rows")
    if len(survey.rows) and shortest < _CATCHING_UP * usual:
        # A row that was only stamped late is followed by short steps, and leaves no hole.
        whole = np.concatenate(list(times()))
        lasting = measure_arrivals(whole, np.ones(len(whole) - 1), None, longest=longest).missing > 0
        survey = survey.with_holes(lasting[survey.rows - 1])
    if not survey.even_time:
        return Spacing(told_step or 0.0, 0.0, Runs.unbroken(survey.count))

    runs = len(survey.rows) + 1
    step, doubt = survey.even_time / survey.even_count, survey.even_spread * runs**0.5 / survey.even_count
    if told_step and abs(step - told_step) <= max(doubt, 0.03 * told_step, usual * runs / survey.even_count):
        step, doubt = told_step, 0.0
    missing = np.maximum(np.rint(survey.hole_steps / step - 1), 0)
    return Spacing(step, doubt, _runs(survey.rows, missing, survey.count, fault))


def measure_counted(
    counts: Samples, times: Samples | None, told_step: float | None, second: float, fault: Fault
) -> Spacing:
    """The holes that a device's count of its samples shows. It may start again, as one byte does after 255.

    `times`, in which a second is `second`, give the step, and show the pauses that are too long for the counter.
    """
    _refuse(~np.isfinite(counts), 0, "the row has no sample number", fault)
    advances, turn = np.diff(counts), np.ptp(counts) + 1
    wraps = bool((advances < 0).any())
    advances = np.maximum(advances % turn, 1)
    missing, step, doubt = advances - 1, 0.0, 0.0
    if times is not None:
        _refuse(~np.isfinite(times), 0, "the row has no time", fault)
        step, doubt, paused = measure_arrivals(times, advances, told_step, least_hole=second)
        missing += np.where(wraps & (2 * paused > turn), np.rint(paused / turn) * turn, paused)
    return _spacing(step, doubt, missing, told_step, fault)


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


def _forward(blocks: Steps, fault: Fault) -> Steps:
    for row, steps in blocks:
        _refuse(steps < 0, row, "the time goes backwards; sort the rows, oldest first", fault)
        yield row, steps


def _spacing_of_bursts(times: Samples, usual: float, told_step: float | None, fault: Fault) -> Spacing:
    """Some rows are much closer than the step. Unless rounding explains it, only a stated rate can space them."""
    ((_, steps),) = _forward(_steps([times], fault), fault)
    repeated = "the time is that of the row before; remove repeated rows"
    if told_step:
        regular = np.pad(np.isclose(steps, told_step, rtol=0.01, atol=0), 1, constant_values=len(steps) > 1)
        _refuse((steps == 0) & regular[:-2] & regular[2:], 1, repeated, fault)
    elif not repeats_by_rounding(times):
        _refuse(steps == 0, 1, f"{repeated}, or {_RATE_ADVICE}", fault)
        _refuse(steps <= usual / 4, 1, f"the times are uneven; {_RATE_ADVICE}", fault)
    spacing = _spacing(*measure_arrivals(times, np.ones(len(steps)), told_step), told_step, fault)
    return replace(spacing, in_bursts=True)


def _spacing(step: float, doubt: float, missing: Samples, told_step: float | None, fault: Fault) -> Spacing:
    if told_step and (not step or abs(step - told_step) <= doubt + 0.03 * told_step):
        step, doubt = told_step, 0.0
    holes = np.flatnonzero(missing)
    return Spacing(max(step, 0.0), doubt, _runs(holes + 1, missing[holes], len(missing) + 1, fault))


def _runs(rows: NDArray[np.int64], missing: Samples, count: int, fault: Fault) -> Runs:
    """`count` rows, with `missing` samples lacking before each of `rows`."""
    if missing.sum() > MAX_MISSING_SAMPLES:
        raise fault(
            int(rows[np.argmax(missing)]), f"the time jumps by more than {MAX_MISSING_SAMPLES:,} samples in all"
        )
    starts = np.concatenate([[0], rows + np.cumsum(missing).astype(np.int64)])
    return Runs(np.concatenate([[0], rows, [count]]), starts)


def _survey(blocks: Steps, longest: float) -> _Survey:
    rows, hole_steps, even_time, even_count, shortest, widest = [], [], 0.0, 0, np.inf, 0.0
    for row, steps in blocks:
        holes = steps > longest * (1 + 1e-6)
        rows.append(row + np.flatnonzero(holes))
        hole_steps.append(steps[holes])
        even = steps[~holes]
        even_time, even_count = even_time + float(even.sum()), even_count + len(even)
        shortest, widest = min(shortest, even.min(initial=np.inf)), max(widest, even.max(initial=0))
    return _Survey(even_time, even_count, float(widest - shortest), np.concatenate(rows), np.concatenate(hole_steps))


def _refuse(wrong: np.ndarray, first_row: int, problem: str, fault: Fault) -> None:
    if wrong.any():
        raise fault(first_row + int(np.argmax(wrong)), problem)
