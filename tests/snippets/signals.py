"""Series that the tests share."""

import numpy as np
from hypothesis import strategies as st

from streamsnip_connectors.recordings.opening import open_recording
from testbed.shared_data import data_path


def sine_then_sawtooth(noise=0.05):
    clean = np.concatenate([np.sin(np.arange(700) * 2 * np.pi / 25), np.arange(300) % 25 / 12.5 - 1])
    return clean + np.random.default_rng(0).normal(0, noise, 1000)


def recorded(name, channel=None, start=0, stop=None):
    with open_recording(data_path(name)) as recording:
        return recording.read(recording.channel(channel), start, stop)


@st.composite
def troubled_series(draw, length, most_segments):
    """A noisy wave with gaps, flat lines, spikes and steps, often on the edge of a segment."""
    size = draw(st.integers(length, most_segments * length))
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    values = np.sin(np.arange(size) * draw(st.floats(0.1, 1))) + random.normal(0, 0.3, size)
    edges = st.builds(lambda edge, by: max(0, edge * length + by), st.integers(0, size // length), st.integers(-3, 1))
    for _ in range(draw(st.integers(0, 6))):
        start = draw(st.integers(0, size - 1) | edges)
        part = slice(start, start + draw(st.integers(1, 3) | st.integers(1, 3 * length)))
        match draw(st.sampled_from(["gap", "gap", "flat", "artefact", "step"])):
            case "gap":
                values[part] = draw(st.sampled_from([np.nan, np.inf, -np.inf]))
            case "flat":
                values[part] = 0.1
            case "artefact":
                values[part] *= 1000
            case "step":
                values[start:] += 50
    return values
