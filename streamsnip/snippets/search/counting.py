"""Which snippets stand for patterns of their own, and so how many a signal needs.

The paper's `change_k` is the share by which the k-th snippet lowers the area. A steady rhythm shows some too, as
near-equal snippets take turns at being the nearest and each matches itself. The *lasting change* leaves out the
positions that overlap a snippet and averages each profile over several lengths first, so only a real regime counts.
"""

import math
from collections.abc import Sequence

import numpy as np

_POINTS_A_LENGTH = 16
_LASTING_LENGTHS = 8
_NEGLIGIBLE = 0.02  # of the distance between unrelated shapes; a clean signal's area is next to nothing to begin with

# Chosen on every second MixedBag series.
_SECOND_SNIPPET = 0.035
_FURTHER_SNIPPET = 0.15
# Set high, since a variation is shown as the same pattern. Chosen on MIT-BIH records 100 and 207.
_OWN_PATTERN = 0.08


def lasting_changes(
    profiles: Sequence[np.ndarray], starts: Sequence[int], positions: np.ndarray, length: int
) -> list[float]:
    """The lasting change that each snippet after the first brings."""
    stride = max(1, length // _POINTS_A_LENGTH)
    sampled, places = [profile[::stride] for profile in profiles], positions[::stride]
    reach = _LASTING_LENGTHS * length // stride // 2
    negligible = _NEGLIGIBLE * math.sqrt(length) * len(places)
    elsewhere, floor, changes = np.abs(places - starts[0]) >= length, sampled[0], []
    for profile, start in zip(sampled[1:], starts[1:], strict=True):
        elsewhere &= np.abs(places - start) >= length
        before, added = _moving_mean(floor[elsewhere], reach), _moving_mean(profile[elsewhere], reach)
        after = np.minimum(before, added).sum()
        changes.append(float((before.sum() - after) / max(after, negligible)))
        floor = np.minimum(floor, profile)
    return changes


def snippets_needed(changes: list[float], coverages: list[float]) -> int:
    """The paper's peak of `change_k`; but 1 where that is low, and more where a later change is large too."""
    if max(changes, default=0) < _SECOND_SNIPPET:
        return 1
    least = min(max(changes), _FURTHER_SNIPPET)
    return max(k for k, change in enumerate(changes, start=2) if change >= least)


def _moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    if not len(values):
        return values
    sums = np.cumsum(np.pad(values, reach, mode="symmetric"), dtype=np.float64)
    return (sums[2 * reach :] - sums[: -2 * reach]) / (2 * reach)
