"""Saved messages as a recording, which must hold what the daemon would make of them."""

import json

import numpy as np
import pytest

from streamsnip_connectors.recordings import open_recording, read_signal
from tests.stream.harness import chunks, run, signal


def saved(path, messages):
    path.write_text("\n".join(map(json.dumps, messages)))
    return path


@pytest.mark.parametrize("seed", range(3))
def test_jitter_invents_no_missing_samples(tmp_path, seed):
    values, random = signal(240), np.random.default_rng(seed)
    feed = chunks(values, clock=lambda seconds: seconds + random.uniform(-0.2, 0.2))
    assert len(feed) == 240
    np.testing.assert_array_equal(read_signal(saved(tmp_path / "r.jsonl", feed)).values, values)
    assert run(feed, window="4m", every="2m").summaries[-1].window.missing == 0


def test_chunks_in_any_order_are_sorted(tmp_path):
    values = signal(100)
    np.testing.assert_array_equal(read_signal(saved(tmp_path / "r.jsonl", chunks(values)[::-1])).values, values)


def test_a_clock_that_is_set_back_gives_two_channels_and_no_mixture(tmp_path):
    before, after = signal(100), signal(100, seed=1)
    with open_recording(saved(tmp_path / "r.jsonl", chunks(before) + chunks(after, start=40.4))) as recording:
        np.testing.assert_array_equal([recording.read(channel) for channel in recording.channels], [before, after])
