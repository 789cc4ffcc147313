import numpy as np
import pytest

from streamsnip.stream.timeline.window_samples import WindowSamples


def slid():
    window = WindowSamples(25.0, None, None, 0)
    for values in np.random.default_rng(0).normal(size=(60, 25)):
        window.append(window.end, values)
        window.keep_last(500)
    return window


@pytest.mark.parametrize("stored", [True, False], ids=["as stored now", "as stored with no checksum"])
def test_a_window_that_has_slid_is_restored_and_goes_on_the_same(stored):
    window = slid()
    facts, tail = window.snapshot()
    if not stored:
        del facts["checksum"]

    restored = WindowSamples.restore(facts, tail, window.blocks)

    assert restored.snapshot() == window.snapshot()


def test_a_change_to_any_byte_of_a_block_is_noticed():
    window = slid()
    block = window.blocks[window.first_block]
    for at in range(len(block)):
        damaged = block[:at] + bytes([block[at] ^ 1]) + block[at + 1 :]
        with pytest.raises(ValueError, match="a block is damaged"):
            WindowSamples.restore(*window.snapshot(), window.blocks | {window.first_block: damaged})
