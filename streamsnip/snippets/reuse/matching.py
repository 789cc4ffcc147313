"""Which stretches of a recording are the same pattern as some saved examples, by the rule that tells patterns apart.

The examples are put before the recording, between gaps, so that they are measured exactly as its own stretches are. The
recording's own patterns are then found as usual. A run fits none of the examples if it fits its own pattern better by
the rule's margin, which is when a summary of both recordings together would give it a pattern of its own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamsnip.snippets.inputs.joint import JointSeries
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.run_kernel import best_runs
from streamsnip.snippets.patterns.finding import spans_by_owner
from streamsnip.snippets.patterns.fitting import Fit, Usual, fit_of
from streamsnip.snippets.patterns.measures import at_share
from streamsnip.snippets.patterns.picking import BRIEF, LASTING, OTHER, fit_none, paint
from streamsnip.snippets.patterns.rule import DOUBT, FLAT, LASTING_MARGIN, MARGIN, SHAPE
from streamsnip.snippets.patterns.stretches import Stretches
from streamsnip.snippets.results import Pattern, Span, Summary
from streamsnip.snippets.reuse.target import Example, Target, look_of
from streamsnip.snippets.search.runner import Runner

_GAP = 2  # in snippet lengths: more than any measure of a stretch looks around it
_LOOSER = 2 * MARGIN  # than its usual stretch, a noisy one may fit a pattern's example


def matching_spans(
    summary: Summary, examples: Sequence[Example], target: Target, runner: Runner
) -> dict[int, list[Span]]:
    """By the example's place, or OTHER. The first example has the benefit of the doubt, like a commonest pattern."""
    if not len(target.series.spans):
        return {}
    count, channels = len(examples), target.series.channels
    series = JointSeries([_after_examples(examples, target, channel) for channel in channels])
    stretches = [Stretches() for _ in channels]
    fit = fit_of(series, stretches, runner, [_usual(summary, channel) for channel in channels])
    rows = [row[count:] for row in fit.rows(range(count))]

    owners, fits = np.zeros(len(rows[0]), np.int64), rows[0].copy()
    for owner, row in enumerate(rows[1:], 1):
        taken = best_runs(fits + np.float32(LASTING_MARGIN) * (owners > 0), row, DOUBT, BRIEF, LASTING)
        owners[taken], fits[taken] = owner, row[taken]
    typical = np.array([_typical_misfit(summary, example) for example in examples], np.float32)
    owners[_unfitting(fit, np.min(rows, axis=0), typical[np.argmin(rows, axis=0)], count)] = OTHER

    before = len(series.native) - target.size
    spans = spans_by_owner(series, stretches[0], np.concatenate([np.full(count, count), owners]), -before)
    return {owner: own for owner, own in spans.items() if owner != count}


def _unfitting(fit: Fit, least: np.ndarray, typical: np.ndarray, count: int) -> np.ndarray:
    """Which of the stretches after the `count` examples fit none of them.

    `least` is each one's misfit to the nearest example, and `typical` what that example's own stretches had.
    """
    own = paint(fit)
    # Noise fits everything equally badly, so as between two summaries, the tighter of the two patterns counts.
    owners, fits = own.owners[count:], np.minimum(own.fits[count:], typical + np.float32(_LOOSER))
    unfitting = best_runs(least, fits, DOUBT, BRIEF, LASTING)
    # A lasting run swallows the brief returns of an example, so those are taken back from the patterns that are new.
    excess = least - DOUBT * fits
    new = [
        own.examples[each]
        for each in set(owners.tolist()) - {OTHER}
        if at_share(excess[owners == each], 0.5) > LASTING_MARGIN
    ]
    if new:
        unfitting &= ~best_runs(np.min(fit.rows(new), axis=0)[count:], least, DOUBT, BRIEF, LASTING)
    return unfitting | fit_none(least, fit.alone[count:])


def _typical_misfit(summary: Summary, example: Example) -> float:
    """In shape, of the stretches of the example's pattern. For a snippet, that is the pattern it lies in."""
    middle = example.start + summary.length // 2
    holders = [each for each in summary.patterns if any(start <= middle < stop for start, stop in each.spans)]
    pattern = example if isinstance(example, Pattern) else next(iter(holders), None)
    if pattern is None:
        return np.inf
    return (max([pattern.spread, *(look.spread for look in pattern.channels.values())]) / SHAPE) ** 2


def _after_examples(examples: Sequence[Example], target: Target, channel: Series) -> Series:
    gap = np.full(_GAP * target.settings.length, np.nan)
    parts = [part for example in examples for part in (target.resampled(example, channel), gap)]
    series = Series(np.concatenate([*parts, channel.native]), 0, target.settings)
    series.name, series.recorded, series.recorded_length = channel.name, channel.recorded, channel.recorded_length
    return series


def _usual(summary: Summary, channel: Series) -> Usual:
    looks: list[Any] = [look_of(example, channel.name) for example in summary.patterns or summary.snippets]
    if channel.slow:
        return Usual()
    commonest = next((look for look in looks if not look.flat), None)
    ranges = [look.range / FLAT if look.flat else look.range for look in looks if look.flat or look is commonest]
    return Usual(max(ranges) or None, getattr(commonest, "spread", None))
