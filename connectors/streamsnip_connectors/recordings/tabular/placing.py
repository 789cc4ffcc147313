"""Where a table's rows fall among evenly spaced samples, by its time column and its sample counter."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.basics.runs import Runs
from streamsnip.basics.time_axis import Fault, Spacing, measure_counted, measure_spacing, roundest_rate
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.tabular.axes import Axis

Blocks = Callable[[], Iterable[Samples]]


@dataclass(frozen=True)
class Placing:
    runs: Runs
    rate: float | None = None
    seconds: float | None = None
    """The size of the time column's unit, as stated or as it follows from the rate."""


def place_rows(
    times: Blocks | None, counts: Samples | None, axis: Axis | None, origin: float, rate: float | None, fault: Fault
) -> Placing:
    """`times` count from `origin`. `rate` is what the user or the file says; it is returned if the times agree."""
    seconds = axis.seconds if axis else None
    told_step = 1 / (rate * seconds) if rate and seconds else None
    if times and any(np.isnan(block).any() for block in times()):
        filled = _filled_in(np.concatenate(list(times())), fault)
        times = lambda: [filled]  # noqa: E731

    spacing = None
    if times and counts is None:
        spacing = _by_times(times, told_step, unit_unknown=bool(rate and not seconds), fault=fault)
    elif times and counts is not None and seconds and (np.diff(counts) == 1).all():
        # A count that never skips or starts again may only number the rows, so even times know better.
        with suppress(InputError):
            even = measure_spacing(times, None, fault)
            spacing = measure_spacing(times, told_step, fault) if told_step else even
    if spacing is None:
        assert counts is not None
        stamps = np.concatenate(list(times())) if times and seconds else None
        spacing = measure_counted(counts, stamps, told_step, 1 / (seconds or 1), fault)

    if not seconds or not spacing.step:
        return Placing(spacing.runs, None, seconds or (1 / (rate * spacing.step) if rate and spacing.step else None))
    if spacing.step == told_step:
        return Placing(spacing.runs, rate, seconds)
    doubt = spacing.doubt + np.spacing(abs(origin)) / spacing.runs.rows[-1]
    measured = roundest_rate(spacing.step * seconds, doubt * seconds)
    if rate and spacing.in_bursts:  # such times cannot overrule a rate, and may be those of several signals
        raise fault(0, f"the rows come in bursts, at about {measured:g} Hz, not {rate:g} as stated")
    return Placing(spacing.runs, measured, seconds)


def _by_times(times: Blocks, told_step: float | None, unit_unknown: bool, fault: Fault) -> Spacing:
    try:
        return measure_spacing(times, told_step, fault)
    except InputError:
        if not unit_unknown:
            raise
    # The rows are said to be evenly spaced, so their mean step is the one that was meant.
    whole = np.concatenate(list(times()))
    mean_step = (float(whole[-1]) - float(whole[0])) / max(1, len(whole) - 1)
    return measure_spacing(lambda: [whole], mean_step if 0 < mean_step < np.inf else 1.0, fault)


def _filled_in(times: Samples, fault: Fault) -> Samples:
    """Where only some rows have a time, those between follow evenly. Time that is left over is a hole."""
    stamped = np.flatnonzero(np.isfinite(times))
    apart = np.diff(stamped)
    # A last row with no time, below rows that all have one, is more likely a total than a sample.
    if len(stamped) < 2 or max(stamped[0], len(times) - 1 - stamped[-1]) >= apart.max():
        unstamped = np.flatnonzero(~np.isfinite(times))
        late = unstamped[unstamped > stamped[-1]] if len(stamped) else unstamped
        raise fault(int(late[0] if len(late) else unstamped[0]), "the row has no time")
    steps = np.diff(times[stamped]) / apart
    usual = float(np.quantile(steps, 0.5, method="lower"))
    steps = np.append(np.where(steps > 1.1 * usual, usual, steps), usual)
    rows = np.arange(len(times))
    before = np.maximum(np.searchsorted(stamped, rows, side="right") - 1, 0)
    return times[stamped][before] + (rows - stamped[before]) * steps[before]
