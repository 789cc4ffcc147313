from collections import defaultdict
from datetime import UTC, datetime
from itertools import islice

import numpy as np
import pytest
from scipy.signal import find_peaks

from streamsnip_connectors.simulation.beds import BEDS, simulated_seconds

START = datetime(2027, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def signal():
    seconds = defaultdict(dict)
    for second, chunks in enumerate(islice(simulated_seconds(START), 360)):
        for chunk in chunks:
            seconds[chunk.source, chunk.channel][second] = chunk.values
    return lambda bed, channel, start, stop: np.array(
        [value for second in range(start, stop) for value in seconds[f"bed-{bed}", channel].get(second, [])]
    )


def beat_intervals(ecg):
    return np.diff(find_peaks(ecg, height=0.7, distance=50)[0]) / 250


@pytest.mark.parametrize("bed", range(1, 7))
def test_every_bed_begins_with_normal_vital_signs(signal, bed):
    pressure = signal(bed, "ABP", 0, 60)
    assert 110 < pressure.max() < 140
    assert 60 < pressure.min() < 85
    assert 60 / beat_intervals(signal(bed, "ECG", 0, 60)).mean() == pytest.approx(BEDS[bed - 1].pulse, abs=2)


def test_the_episodes(signal):
    assert beat_intervals(signal(1, "ECG", 170, 290)).mean() < 0.4
    assert set(signal(2, "ABP", 140, 220)) == {0, 100}
    assert len(signal(3, "ECG", 160, 340)) == 0 < len(signal(3, "ECG", 340, 341))
    assert beat_intervals(signal(4, "ECG", 230, 350)).std() > 0.1
    assert signal(5, "ABP", 320, 350).mean() < 0.6 * signal(5, "ABP", 0, 60).mean()


def test_the_seed_decides_the_signals():
    first, again, other = (next(simulated_seconds(START, 1, seed)) for seed in (1, 1, 2))
    assert first == again != other
