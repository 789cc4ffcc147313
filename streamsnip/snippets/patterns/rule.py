"""The one rule that says whether two stretches are the same pattern.

A stretch's *misfit* to an example adds up their squared differences in shape, pulse, level and range, each in its own
tolerance. The stretch is of another pattern if it fits an example of its own kind better by a margin.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsnip.jit.compiling import kernel, lean_kernel, step
from streamsnip.snippets.kernels.shape_kernel import GRAIN

SHAPE = 0.28
_PULSE = math.log(1.2)  # periods this far apart are alike, and twice as far is one tolerance
_RANGE = math.log(2)
_LEVEL = 0.6  # of the larger range
_FLAT_LEVEL = 1.2  # of the usual range: a baseline with nothing on it drifts freely
_MOST_FOR_PULSE, _MOST_FOR_SIZE = 3.0, 6.0
# Pieces that hold two beats differ when the pulse is beyond the tempos tried, though the beats are the same.
_OFF_TEMPO, _OFF_TEMPO_WEIGHT = (math.log(1.115), math.log(1.34)), 0.6
_LAST_DIGIT, _FLICKER = 0.03, 6  # of the level, and in steps
FLAT = 1 / 8
"""Of the usual range. Below it all shapes and ranges are alike; up to twice it they count for less."""

MARGIN = 1.0
LASTING_MARGIN = 0.4
"""A difference that lasts for many snippet lengths need be only this large."""
DOUBT = 1.08
"""The worse both examples fit, the more of the difference is chance."""


class Traits(NamedTuple):
    """What the rule needs of some stretches, besides their distances in shape."""

    levels: np.ndarray
    ranges: np.ndarray
    log_ranges: np.ndarray
    periods: np.ndarray
    """As logarithms of pieces; NaN where there is no clear pulse."""
    flatness: np.ndarray
    """From 0 to 1."""
    shapeless: np.ndarray
    """Likewise: for being flat, or for spanning only a few steps of the resolution."""
    usual_ranges: np.ndarray
    """Of the signal around each."""
    weights: np.ndarray
    """How much each one's shape and range count."""
    clarity: float = 1.0
    """Under 1 in a signal with no recurring shape, where much of a difference in shape or range is chance."""


def traits_of(
    levels: np.ndarray,
    ranges: np.ndarray,
    periods: np.ndarray,
    usual_ranges: np.ndarray | float,
    resolution: np.ndarray | float,
) -> Traits:
    """`resolution` is the least step between two samples."""
    usual = np.maximum(usual_ranges, 1e-12 * np.abs(levels) + 1e-300)  # Rounding errors are no signal.
    ranges = np.maximum(ranges, FLAT * usual)
    flatness = np.clip(1 - np.log2(ranges / (FLAT * usual)), 0, 1)
    # Nor is the flicker of a reading's last digit, as of an SpO2 between 96 and 98.
    flicker = np.where(resolution < _LAST_DIGIT * np.abs(levels), _FLICKER * resolution, 0)
    shapeless = np.maximum(flatness, np.clip(2 - 2 * ranges / np.maximum(flicker, ranges), 0, 1))
    ranges = np.maximum(ranges, flicker)
    return Traits(levels, ranges, np.log(ranges), periods, flatness, shapeless, usual, np.ones(len(levels)))


def resolution_of(values: np.ndarray) -> float:
    """The least step between two samples."""
    return _least_step(np.ascontiguousarray(values, np.float64))


@lean_kernel
def _least_step(values: np.ndarray) -> float:
    # Positive floats order as their bits do, and a minimum of integers can be vectorised. NaN is above infinity.
    later, one = values[1:], np.uint64(1)
    least = np.float64(np.inf).view(np.uint64) - one
    for at in range(len(later)):
        least = min(least, np.float64(abs(later[at] - values[at])).view(np.uint64) - one)  # 0 wraps around
    return np.uint64(least + one).view(np.float64)


def in_margins(misfit: np.ndarray, own_fit: np.ndarray) -> np.ndarray:
    """A misfit on the scale on which 1 is the most that one pattern allows."""
    return np.sqrt(misfit / (MARGIN + DOUBT * own_fit))


def shape_misfit(grains: np.ndarray) -> np.ndarray:
    return (grains * (GRAIN / SHAPE)) ** 2


@step
def _at(traits: Traits, index: int) -> Traits:
    """The traits of one stretch, as numbers."""
    levels, ranges, log_ranges, periods, flatness, shapeless, usual_ranges, weights, clarity = traits
    own = levels[index], ranges[index], log_ranges[index], periods[index], flatness[index], shapeless[index]
    return Traits(*own, usual_ranges[index], weights[index], clarity)


@step
def _terms(example: Any, other: Any, grains: float) -> tuple[float, float, float]:
    flat, shape = min(example.flatness, other.flatness), (grains * (GRAIN / SHAPE)) ** 2
    apart = abs(example.periods - other.periods)
    # No branches, so that a loop over the stretches is vectorised.
    off_tempo = (apart > _OFF_TEMPO[0]) & (apart < _OFF_TEMPO[1]) & (min(example.periods, other.periods) < 0)
    shape *= _OFF_TEMPO_WEIGHT if off_tempo else 1.0
    shape += min((apart / _PULSE - 1) ** 2, _MOST_FOR_PULSE) if apart > _PULSE else 0.0
    reach = _LEVEL * max(example.ranges, other.ranges)
    reach = max(reach, _FLAT_LEVEL * flat * max(example.usual_ranges, other.usual_ranges))
    level = (example.levels - other.levels) / reach
    extent = (example.log_ranges - other.log_ranges) * (1 / _RANGE)
    weight = (1 - min(example.shapeless, other.shapeless)) * other.weights
    size = min(extent**2 * other.clarity, _MOST_FOR_SIZE)
    return shape * other.clarity * weight, min(level**2, _MOST_FOR_SIZE), size * weight


def misfits(traits: Traits, example: int, grains: np.ndarray) -> np.ndarray:
    """Of all the stretches to one of them, from which they are `grains` in shape."""
    out = np.empty(len(grains), np.float32)
    _fill_misfits(traits, example, grains, out)
    return out


@lean_kernel
def _fill_misfits(traits: Traits, example: int, grains: np.ndarray, out: np.ndarray) -> None:
    own = _at(traits, example)
    for other in range(len(grains)):
        shape, level, extent = _terms(own, _at(traits, other), grains[other])
        out[other] = shape + level + extent


@kernel
def misfit_terms(traits: Traits, examples: np.ndarray, others: np.ndarray, grains: np.ndarray) -> np.ndarray:
    """For pairs of stretches, a row each of the misfit in shape (with pulse), level and range."""
    out = np.empty((3, len(others)))
    for pair in range(len(others)):
        terms = _terms(_at(traits, examples[pair]), _at(traits, others[pair]), grains[pair])
        out[0, pair], out[1, pair], out[2, pair] = terms
    return out
