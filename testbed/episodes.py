"""Episodes of known length, written into a signal."""

from typing import NamedTuple

import numpy as np

EPISODES = ("exact asystole", "noisy asystole", "drifting asystole", "saturated", "halved", "step")


class Backdrop(NamedTuple):
    values: np.ndarray
    rate: float
    silence: float
    """What it reads when the heart has stopped."""
    seconds: float = 4
    """Of a snippet."""

    @property
    def length(self):
        return round(self.seconds * self.rate)

    def with_episode(self, episode, share):
        """The signal, and the episode's span."""
        values, count = self.values.copy(), round(share * len(self.values))
        start = round(0.31 * len(values)) + 7
        extent = np.median(np.ptp(values[: len(values) // self.length * self.length].reshape(-1, self.length), axis=1))
        noise = np.random.default_rng(0).normal(0, extent / 150, count)
        own = values[start : start + count]
        own[:] = {
            "exact asystole": self.silence,
            "noisy asystole": self.silence + noise,
            "drifting asystole": self.silence + noise + 0.15 * extent * np.sin(np.arange(count) * 4.8 / self.length),
            "saturated": np.median(values) + 4 * extent,
            "halved": own / 2,
            "step": own + 1.2 * extent,
        }[episode]
        return values, (start, start + count)


def noisy_trend():
    """Three days of a heart rate, one whole number a minute, in snippets of half an hour."""
    wander = 2 * np.sin(np.arange(4500) / 200)
    return Backdrop((72 + wander + np.random.default_rng(0).normal(0, 2, 4500)).round(), 1 / 60, 0, 1800)


def holder(summary, span):
    """The pattern that holds most of `span`, if its example's middle lies there too."""
    pattern = max(summary.patterns, key=lambda each: np.diff(np.clip(each.spans, *span)).sum())
    return pattern if span[0] <= pattern.start + summary.length // 2 < span[1] else None
