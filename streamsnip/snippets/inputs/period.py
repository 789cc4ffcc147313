"""A snippet length from the signal itself: a few of its periods."""

import math
from collections.abc import Iterator

import numpy as np

PERIODS = 4
_LEAST_PROMINENCE = 0.1
_NEARLY = 0.7  # a period's multiples correlate about as well as it does
_SIZES = (128, 512, 2048, 8192, 32768)
_MOST_SAMPLES = 1 << 20  # looked at for each size
_SHORTEST, _APERIODIC, _FEWEST_SEGMENTS = 50, 200, 8


def choose_length(samples: np.ndarray) -> int:
    """Four periods, or 200 samples where nothing repeats; at least 50, but at most an eighth of the series."""
    peaks = [peak for size in _SIZES for peak in _autocorrelation_peaks(samples, size)]
    highest = max((prominence for _, prominence in peaks), default=0.0)
    length = _APERIODIC
    if highest >= _LEAST_PROMINENCE:
        length = PERIODS * min(lag for lag, prominence in peaks if prominence >= _NEARLY * highest)
    return max(min(max(length, _SHORTEST), len(samples) // _FEWEST_SEGMENTS), 5)


def _autocorrelation_peaks(samples: np.ndarray, size: int) -> Iterator[tuple[int, float]]:
    """Lags that suit stretches of `size`, with their rise over the lowest point before them.

    Each stretch is normalised by itself, so that neither drift nor an artefact drowns the rest.
    """
    stretches = samples[: len(samples) // size * size].reshape(-1, size)[:: 1 + len(samples) // _MOST_SAMPLES]
    stretches = stretches[np.ptp(stretches, axis=1) > 0]  # neither flat nor holding a gap
    if not len(stretches):
        return
    stretches = stretches - stretches.mean(axis=1, keepdims=True)
    stretches /= np.ptp(stretches, axis=1, keepdims=True)
    stretches /= np.linalg.norm(stretches, axis=1, keepdims=True)
    power = (np.abs(np.fft.rfft(stretches, 2 * size)) ** 2).mean(axis=0)
    lags = np.arange(size // 4 + 2)
    correlation = np.fft.irfft(power)[lags] / (1 - lags / size)
    prominence = correlation - np.minimum.accumulate(correlation)
    for lag in np.flatnonzero((correlation[1:-1] > correlation[:-2]) & (correlation[1:-1] >= correlation[2:])) + 1:
        beyond_chance = prominence[lag] > 8 / math.sqrt(stretches.size)
        if beyond_chance and (size == _SIZES[0] or lag > size // 16):
            yield int(lag), float(prominence[lag])
