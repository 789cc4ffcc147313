"""How many snippets a signal needs, for `k="auto"`.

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
_LARGE_PATTERN = 0.1
_USEFUL, _GREAT = 0.06, 0.2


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
    """As many as there are large patterns, as far as those snippets bring a change; more only for a great change."""
    large = sum(coverage >= _LARGE_PATTERN for coverage in coverages)
    useful = [k for k, change in enumerate(changes, start=2) if change >= (_USEFUL if large > 1 else _GREAT)]
    return min(large, max(useful, default=2)) if large > 1 else max(useful, default=1)


def _moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    if not len(values):
        return values
    sums = np.cumsum(np.pad(values, reach, mode="symmetric"), dtype=np.float64)
    return (sums[2 * reach :] - sums[: -2 * reach]) / (2 * reach)
