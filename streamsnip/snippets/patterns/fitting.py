"""How well the stretches of a series fit an example: in each channel, and in all together."""

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.shape_kernel import CELLS
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.rule import SHAPE, Traits, misfit_terms, misfits, shape_misfit, traits_of
from streamsnip.snippets.patterns.stretches import Stretches
from streamsnip.snippets.search.runner import Runner

THICK = 0.3  # the share of the window that the first example must fit well
_OWN_WEIGHT = 0.7  # a piece has more chances of a match in its surroundings than in one example
_ONE_OFF = 1.0  # the least misfit that an example is taken to have to itself
_RHYTHMIC = 1.5  # the most that a stretch with a recurring shape misfits its surroundings
_AMPLE_LENGTH = 80  # in fewer samples, even noise matches its surroundings well


class Usual(NamedTuple):
    """What an earlier summary knows of a channel, which a recording that is flat or noise throughout cannot show."""

    range: float | None = None
    spread: float | None = None


class ChannelFit:
    def __init__(self, stretches: Stretches, usual: Usual | None = None) -> None:
        self.stretches, own = stretches, shape_misfit(stretches.own)
        self.traits = traits = _traits(stretches, own, *(usual or Usual()))
        alone = np.maximum(_OWN_WEIGHT * traits.clarity * own * traits.weights, _ONE_OFF) * (1 - traits.shapeless)
        self.alone = alone.astype(np.float32)
        """An example is no evidence for itself: where it overlaps a stretch, it fits as well as the surroundings do."""

    def rows(self, examples: Sequence[int]) -> list[np.ndarray]:
        """The misfit of all stretches to each of these."""
        shapes = self.stretches.shapes(examples)
        return [misfits(self.traits, example, row) for example, row in zip(examples, shapes, strict=True)]

    def terms(self, example: int, others: np.ndarray) -> np.ndarray:
        """The misfit of some stretches to an example, with a row for each aspect."""
        [grains] = self.stretches.shapes([example])
        return misfit_terms(self.traits, np.full(len(others), example), others, grains[others])


class Fit:
    """The joint misfit, which is that of the channel that fits worst.

    So a difference in one channel counts in full however many others agree, and a copy of a channel changes nothing.
    """

    def __init__(self, channels: list[ChannelFit]) -> None:
        self.channels = channels
        self.alone = reduce(np.maximum, (each.alone for each in channels))
        self.irregularity = reduce(np.add, (each.stretches.mean_own for each in channels))
        """How unlike its surroundings each stretch is."""

    def rows(self, examples: Sequence[int]) -> list[np.ndarray]:
        """The misfit of all stretches to each of these."""
        rows = self.channels[0].rows(examples)
        for channel in self.channels[1:]:
            rows = list(map(np.maximum, rows, channel.rows(examples), strict=True))
        return rows


def fit_of(series: Series, stretches: Sequence[Stretches], runner: Runner, usuals: Sequence[Usual] = ()) -> Fit:
    """Brings each channel's `stretches` up to date. The series must have a span."""
    for channel, own in zip(series.channels, stretches, strict=True):
        own.update(channel, runner)
    return Fit([ChannelFit(own, usual) for own, usual in zip_longest(stretches, usuals)])


def _traits(stretches: Stretches, own: np.ndarray, usual: float | None, spread: float | None) -> Traits:
    # Going by the stretches with a rhythm, large artefacts cannot make a beating heart seem flat.
    limit = _RHYTHMIC * min(1, max(1, stretches.length) / _AMPLE_LENGTH)
    ranges = stretches.ranges if stretches.wander is None else np.full(len(own), stretches.wander)
    if usual is None:
        rhythmic = ranges[(own < limit) & (ranges > 0)]
        usual = at_share(rhythmic if len(rhythmic) >= max(CELLS, len(own) // 50) else ranges, 0.9)
        usual = max(usual, at_share(ranges, 0.7))  # In a noisy trend, only a drifting flat line has a rhythm.
    traits = traits_of(stretches.levels, ranges, stretches.periods, usual, stretches.resolution)
    if stretches.wander is not None:
        return traits._replace(shapeless=np.ones(len(own)))
    # A step in level rings through the outline. It is the border of two patterns, and no shape of its own.
    every = np.arange(len(own))
    sides = np.maximum(every - CELLS // 2, 0), np.minimum(every + CELLS // 2, len(own) - 1)
    steps = misfit_terms(traits, *sides, np.zeros(len(own), np.uint8))[1]
    shaped = own[traits.shapeless < 1]
    thick = at_share(shaped, THICK) if len(shaped) else 0
    clarity = limit / max(limit, thick if spread is None else min(thick, (spread / SHAPE) ** 2))
    return traits._replace(weights=np.clip(2 - steps, 0, 1), clarity=clarity)
