"""Makes a point mean the same time in every series.

A signal that is charted twice as often moves half as far from point to point. If one class is charted more often, that
alone gives significant shapelets.
"""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.durations import format_duration, parse_duration
from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import Floats
from streamsnip.shapelets.statistics.strata import rank_test
from streamsnip_connectors.archives.archive import Archive, Clocks
from streamsnip_connectors.tables.numbers import quoted

MOST_RESAMPLED = 100_000_000

_SAME_STEP = 0.1  # As a logarithm: steps within about 5% of each other are one.
_SAME_RATE = 0.01
_LEVEL = 0.01
_FINEST = 0.6  # Of a class's usual step. Any finer, and nearly every other point of that class is missing.
_MOST_CLASSES = 50
_NUMBER_OR_RATE = re.compile(r"([0-9]*\.?[0-9]+(?:e-?[0-9]+)?)\s*(hz)?")


def at_one_step(archive: Archive, step: str | None, name: str) -> Archive:
    """Resampled to `step`; or, without one, as it is, unless that would mislead."""
    clocks = archive.clocks
    if clocks is None:
        if step is not None:
            raise InputError(f"{name} gives no times or rates, so it cannot be resampled; leave out --step")
        return archive
    size = None if step is None else _parse_step(step, clocks.seconds, name)
    steps = [_steps_of(times) for times in clocks.times]
    channels = np.array(archive.channels or [""] * len(steps))
    labels = np.strings.lower(np.array(archive.labels or [""] * len(steps)))
    timed = np.array([len(own) > 0 for own in steps])
    for channel in np.unique(channels[timed]).tolist():
        rows = np.flatnonzero(timed & (channels == channel))
        place = f"{name}, channel {quoted(channel)}" if channel else name
        _check_steps([steps[row] for row in rows], labels[rows], clocks, size, place)
    if size is None:
        if isinstance(clocks.times[0], float) or not timed.any():  # A folder's rate is stated with its recordings.
            return archive
        usual = float(np.median(np.concatenate(steps)))
        return replace(archive, pace=_spelt(_rounded(usual, clocks), clocks, as_rate=False))
    counts = [_points(values, times, size) for values, times in zip(archive.series, clocks.times, strict=True)]
    if sum(counts) > MOST_RESAMPLED:
        raise InputError(
            f"{name}: a step of {step} makes more than {MOST_RESAMPLED:,} points; give a longer one, or check the "
            f"times of series {quoted(archive.names[np.argmax(counts)]) if archive.names else np.argmax(counts)}"
        )
    series = [_resampled(values, times, size) for values, times in zip(archive.series, clocks.times, strict=True)]
    return replace(
        archive, series=series, step=_spelt(size, clocks), clocks=Clocks([size] * len(series), clocks.seconds)
    )


def _check_steps(steps: list[Floats], labels: NDArray[np.str_], clocks: Clocks, size: float | None, place: str) -> None:
    classes = np.unique(labels).tolist()
    if len(classes) > _MOST_CLASSES:  # No labels, then: mining will say so.
        return
    usual = max(
        float(np.median(np.concatenate([steps[row] for row in np.flatnonzero(labels == one)]))) for one in classes
    )
    advice = f"Resample all series to a common step, such as --step {_spelt(_rounded(usual, clocks), clocks)}"
    typical = np.array([np.log(own).mean() for own in steps])
    if size is not None:
        if size < _FINEST * usual:
            raise InputError(f"{place}: the step is finer than the readings, so most points would be missing. {advice}")
    elif isinstance(clocks.times[0], float) and np.ptp(typical) > _SAME_RATE:
        fastest, slowest = (_spelt(math.exp(end), clocks) for end in (typical.min(), typical.max()))
        raise InputError(
            f"{place}: the recordings' steps run from {fastest} to {slowest}. "
            f"Resample all series to a common step, such as --step {slowest}"
        )
    else:
        levels = np.round((typical - np.sort(typical)[len(typical) // 2]) / _SAME_STEP)
        for label in classes[len(classes) == 2 :]:
            own = labels == label
            if rank_test(levels, own) <= _LEVEL / max(1, len(classes) - 1):
                its, others = (_spelt(_rounded(math.exp(typical[side].mean()), clocks), clocks) for side in (own, ~own))
                raise InputError(
                    f"{place}: class {quoted(label)} was charted about every {its}, and the rest every {others}. That "
                    f"alone would give significant shapelets. {advice}"
                )


def _steps_of(times: Floats | float) -> Floats:
    steps = np.array([times]) if isinstance(times, float) else np.diff(times)
    return steps[steps > 0]


def _points(values: NDArray[Any], times: Floats | float, size: float) -> float:
    return float(len(values) * times if isinstance(times, float) else times[-1] - times[0]) / size


def _resampled(values: NDArray[Any], times: Floats | float, size: float) -> NDArray[Any]:
    """The nearest reading within half a step. A mean or an interpolation would smooth one class more than the other."""
    places = np.arange(len(values)) * (times / size) if isinstance(times, float) else (times - times[0]) / size
    known = np.isfinite(values)
    values, places = values[known], places[known]
    points = np.floor(places + 0.5 + 1e-9).astype(np.int64)
    order = np.lexsort((np.abs(places - points).round(9), points))
    nearest = order[np.diff(points[order], prepend=-1) != 0]
    # A last reading that lies between two points would add a point that the coarser series lack.
    resampled = np.full(int(places.max(initial=-1) + 0.25 + 1), np.nan, values.dtype)
    nearest = nearest[points[nearest] < len(resampled)]
    resampled[points[nearest]] = values[nearest]
    return resampled


def _parse_step(step: str, seconds: float | None, name: str) -> float:
    """In the unit of the times."""
    plain = _NUMBER_OR_RATE.fullmatch(step.strip().lower())
    if seconds is None:
        if not plain or plain[2]:
            raise InputError(f"{name} does not say in what unit its times are; give --step as a number in that unit")
        size = float(plain[1])
    elif plain and plain[2]:
        size = 1 / (float(plain[1]) or math.nan) / seconds
    else:
        size = parse_duration(step) / seconds
    if not 0 < size < math.inf:
        raise InputError(f"--step must be above zero, not {step!r}")
    return size


def _rounded(size: float, clocks: Clocks) -> float:
    """The roundest step nearby: an hour, for readings that are 59 or 61 minutes apart."""
    seconds = size * (clocks.seconds or 0)
    unit = max((unit for unit in (1, 60, 3600, 86400) if unit <= 1.03 * seconds), default=clocks.seconds or 1)
    count = size * (clocks.seconds or 1) / unit
    return (
        size
        / count
        * next(near for digits in (1, 2, 3) if abs((near := float(f"{count:.{digits}g}")) / count - 1) < 0.03)
    )


def _spelt(size: float, clocks: Clocks, as_rate: bool = True) -> str:
    """As `--step` takes it."""
    if clocks.seconds is None:
        return f"{size:.10g}"
    seconds = size * clocks.seconds
    if seconds < 1 and as_rate:
        return f"{1 / seconds:.10g}Hz"
    text = format_duration(seconds).replace(" ", "").replace(",", "")
    return text if math.isclose(parse_duration(text), seconds) else f"{seconds:.10g}s"
