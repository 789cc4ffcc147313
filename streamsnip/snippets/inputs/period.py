"""A snippet length from the signal itself: a few of its periods."""

import math
from collections.abc import Iterator

import numpy as np

PERIODS = 4
_LEAST_PROMINENCE = 0.1
_CLEAR = 0.55
_NEARLY = 0.7  # a period's multiples correlate about as well as it does
_SIZES = (128, 512, 2048, 8192, 32768)
_MOST_SAMPLES = 1 << 20  # looked at for each size
_SHORTEST, _APERIODIC, _FEWEST_SEGMENTS = 50, 200, 8


def choose_length(samples: np.ndarray) -> int:
    """Four periods, or 200 samples where nothing repeats; at least 50, but at most an eighth of the series."""
    period, clearness = _period(samples)
    if period and clearness < _CLEAR:
        # Narrow, unevenly spaced beats correlate less with each other than with their own later waves. Their bursts
        # of activity do not, unless every second beat is unlike the first, which is no longer period.
        between_bursts, theirs = _period(_activity(samples, period))
        if theirs > clearness and 1.3 < between_bursts / period < 8 and abs(between_bursts / period - 2) > 0.06:
            period = between_bursts
    length = PERIODS * period or _APERIODIC
    return max(min(max(length, _SHORTEST), len(samples) // _FEWEST_SEGMENTS), 5)


def _period(samples: np.ndarray) -> tuple[int, float]:
    """The shortest lag that stands out about as much as any, or 0; and the most by which one stands out."""
    peaks = [peak for size in _SIZES for peak in _autocorrelation_peaks(samples, size)]
    highest = max((prominence for _, prominence in peaks), default=0.0)
    if highest < _LEAST_PROMINENCE:
        return 0, highest
    return min(lag for lag, prominence in peaks if prominence >= _NEARLY * highest), highest


def _activity(samples: np.ndarray, period: int) -> np.ndarray:
    """The size of the signal's slope, smoothed over a third of `period`. It is 0 in a gap."""
    first = samples[: 2 * _MOST_SAMPLES]
    apart, width = max(1, period // 16), max(1, period // 3)
    sums = np.cumsum(np.nan_to_num(first[apart:] - first[:-apart]) ** 2)
    return np.sqrt(sums[width:] - sums[:-width])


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
