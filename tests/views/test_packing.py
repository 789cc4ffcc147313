import zlib
from base64 import b64decode

import numpy as np
import pytest

from streamsnip.views.common.timing import Timing
from streamsnip.views.summary.account import Account, Excerpt, ShownPattern
from streamsnip.views.summary.page.packing import BLOCK, packed, packed_signal

NOISE = np.random.default_rng(0).normal(size=BLOCK)


def unpacked(block):
    planes = np.frombuffer(zlib.decompress(b64decode(block["codes"])), np.uint8).reshape(4, -1).astype(np.int64)
    folded = sum(plane << (8 * place) for place, plane in enumerate(planes))
    codes = np.cumsum(np.where(folded % 2, -(folded + 1) // 2, folded // 2))
    return np.where(codes, block["low"] + block["unit"] * (codes - 1), np.nan)


@pytest.mark.parametrize(
    ("values", "error"),
    [
        (np.round(200 * NOISE) / 200 - 5.12, 1e-9),
        (np.where(NOISE > 1, np.nan, NOISE), 1e-3),
        (np.append(NOISE, 1e6), 1e-3),
        (1e-9 * NOISE, 1e-12),
        (NOISE + 1e9, 1e-3),
        (np.append(np.zeros(BLOCK), NOISE[:9]), 1e-3),
        (np.array([-1e100, 1e100, 0]), 0),
        (np.full(9, 7.0), 0),
        (np.full(9, np.nan), 0),
    ],
    ids=["converter", "gaps", "outlier", "tiny", "offset", "mostly flat", "huge", "flat", "missing"],
)
def test_samples_come_back_finer_than_a_screen_can_show(values, error):
    np.testing.assert_allclose(unpacked(packed(values)), values, rtol=0, atol=error)


def test_a_page_too_small_for_all_keeps_changes_gaps_and_the_rare_pattern():
    values = np.tile(NOISE, 200)
    rare = (100 * BLOCK + 2000, 106 * BLOCK + 2000)
    patterns = [
        ShownPattern("A", Excerpt(50 * BLOCK + 2000, NOISE[:500]), [(0, rare[0]), (rare[1], len(values))], 0, 1),
        ShownPattern("B", Excerpt(rare[0], NOISE[:500]), [rare], 0, 1),
    ]
    gaps = [(150 * BLOCK + 2000, 150 * BLOCK + 2010)]
    account = Account("", None, Timing(125, None), 0, len(values), patterns, gaps=gaps, values=values)
    signal, left_out = packed_signal(account, 400_000)
    kept = {index for index, block in enumerate(signal["blocks"]) if block}
    assert {0, 50, *range(100, 107), 150, 199} <= kept
    assert len(kept) < 50
    assert len(str(signal)) < 402_000
    assert "includes the signal around every change" in left_out
    assert "around 0 of the 2 changes" in packed_signal(account, 0)[1]
    assert packed_signal(account, 10**7)[1] == ""
