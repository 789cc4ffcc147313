"""The samples and the clock of a FHIR SampledData."""

from typing import NamedTuple

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.stream.records import Cause, Rejected
from streamsnip_connectors.feeds.fhir.resources import SampledData
from streamsnip_connectors.feeds.parts import UCUM_SECONDS, rate_from, scaled

_UNMEASURED = frozenset("ELUelu")  # Error, and below or above the limit of detection.
_LONGEST_LEAD = 1e9


class Waveform(NamedTuple):
    lead: float
    """Seconds from the Observation's time to the first sample."""
    rate: float
    values: Samples
    """A column for each dimension."""
    rate_inferred: bool = False


def read_waveform(sampled: SampledData, fast_rate: float | None, any_rate: float | None, room: int) -> Waveform:
    """The configured rates are for `offsets`, which state none. Holes may spread the data over `room` samples."""
    points = _numbers(sampled.data or "", "data")
    if len(points) % sampled.dimensions:
        raise Rejected(Cause.INVALID, f"data: {len(points):,} points do not fill {sampled.dimensions} dimensions")
    if sampled.origin.value is None:
        raise Rejected(Cause.INVALID, "origin.value: is needed to give the data its level")
    values = scaled(points, sampled.factor, sampled.origin.value, "data").reshape(-1, sampled.dimensions)
    if sum(clock is not None for clock in (sampled.period, sampled.interval, sampled.offsets)) != 1:
        raise Rejected(Cause.INVALID, "SampledData needs exactly one of period (R4), interval and offsets (R5)")
    unit = UCUM_SECONDS.get("ms" if sampled.period else sampled.interval_unit or "")
    if unit is None:
        raise Rejected(Cause.INVALID, f"intervalUnit: must be one of {', '.join(UCUM_SECONDS)}")
    if step := sampled.period or sampled.interval:
        return Waveform(0.0, rate_from(step * unit), values)
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = _numbers(sampled.offsets or "", "offsets") * unit
        # An interval that is set for numerics says nothing of a waveform.
        fits = any_rate and np.diff(offsets).min(initial=np.inf) * any_rate > 0.5
    return _spread(values, offsets, fast_rate or (any_rate if fits else None), room)


def _spread(values: Samples, offsets: Samples, rate: float | None, room: int) -> Waveform:
    """Put samples with offsets of their own on a regular grid, with holes as missing data."""
    if len(offsets) != len(values):
        raise Rejected(Cause.INVALID, f"offsets: there are {len(offsets):,} for {len(values):,} time points")
    if not ((np.abs(offsets) < _LONGEST_LEAD).all() and (np.diff(offsets) > 0).all()):
        raise Rejected(Cause.INVALID, "offsets: must be numbers that rise, within 30 years")
    elapsed = offsets - offsets[0]
    uneven = Rejected(Cause.INVALID, "offsets: they show no one rate; set the channel's rate or interval in feed.fhir")
    inferred = rate is None
    if rate is None:
        if len(offsets) == 1:
            raise uneven
        rate = rate_from(float(np.diff(offsets).min()))
        if np.abs(elapsed * rate - np.rint(elapsed * rate)).max() > 1e-3:
            raise uneven
    slots = np.rint(elapsed * rate).astype(np.int64)
    if (np.diff(slots) == 0).any():
        raise Rejected(Cause.INVALID, f"offsets: two of them fall on one sample at the configured {rate:g} Hz")
    if (slots[-1] + 1) * values.shape[1] > room:
        raise Rejected(Cause.TOO_LARGE, "offsets: their holes would make too many missing samples")
    grid = np.full((slots[-1] + 1, values.shape[1]), np.nan)
    grid[slots] = values
    return Waveform(float(offsets[0]), rate, grid, inferred)


def _numbers(text: str, place: str) -> Samples:
    words = text.split()
    marks = 0
    if not _UNMEASURED.isdisjoint(words):
        marks = sum(word in _UNMEASURED for word in words)
        words = ["nan" if word in _UNMEASURED else word for word in words]
    try:
        numbers = np.array(words, np.float64)
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) == 0 or len(numbers) - np.count_nonzero(np.isfinite(numbers)) != marks:
        raise Rejected(Cause.INVALID, f"{place}: must be decimals, E, L or U, separated by spaces")
    return numbers
