"""A signal made small enough for one page. `signal.js` unpacks it.

There is an outline of all of it, and as many blocks of every sample as fit. Each block is packed by itself, so the
page opens without unpacking any and reads only those in view.
"""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from streamsnip.views.common.traces import envelope, longest_spans
from streamsnip.views.summary.account import Account

BLOCK = 4096
MOST_GAPS = 10_000
_OUTLINE_COLUMNS, _FEWEST_COLUMNS = 100_000, 2_000
_BUDGET_A_COLUMN = 10  # about twice what one takes, for when many channels share a page
_LEAST_OUTLINE_STEP = 16
_LEVELS = 4096
_MOST_LEVELS = 2**29  # so that a difference and its sign fit in 32 bits
_EXAMPLES_AROUND_A_CHANGE = 2

Json = dict[str, Any]


def packed(values: np.ndarray) -> Json:
    """Value `i` is `low + unit * (code[i] - 1)`, or missing where the code is 0.

    The codes' differences, with their signs folded in, are deflated, the least significant bytes of all first.
    """
    present = np.isfinite(values)
    ordered = np.sort(values[present]) if present.any() else np.zeros(1)
    unit = _unit_for(ordered)
    codes = np.zeros(len(values), np.int32)
    codes[present] = np.rint((values[present] - ordered[0]) / unit) + 1
    differences = np.diff(codes, prepend=np.int32(0))
    folded = ((differences << 1) ^ (differences >> 31)).astype("<i4")
    planes = folded.view(np.uint8).reshape(-1, 4).T.tobytes()
    return {"low": float(ordered[0]), "unit": unit, "codes": b64encode(zlib.compress(planes)).decode()}


def _unit_for(ordered: np.ndarray) -> float:
    """A converter's own step, which keeps its values exactly, or else 1/4096 of the range without outliers."""
    rises, tail, whole = np.diff(ordered), len(ordered) // 100, ordered[-1] - ordered[0]
    fine = max((ordered[-1 - tail] - ordered[tail] or whole) / _LEVELS, whole / _MOST_LEVELS)
    least = rises.min(where=rises > 0, initial=whole)
    if least > fine:
        steps = (ordered - ordered[0]) / least
        if np.abs(steps - steps.round()).max() < 0.01:
            return float(least)
    return float(fine) or 1.0


def packed_signal(account: Account, budget: int) -> tuple[Json, str]:
    """The account's values in about `budget` characters, and a sentence on what had to be left out, if anything."""
    values = account.values
    assert values is not None
    columns = min(_OUTLINE_COLUMNS, max(_FEWEST_COLUMNS, budget // _BUDGET_A_COLUMN))
    step = max(_LEAST_OUTLINE_STEP, 2 ** int(np.ceil(np.log2(len(values) / columns))))
    low, high = map(packed, envelope(values, np.append(np.arange(0, len(values), step), len(values))))
    budget -= len(low["codes"]) + len(high["codes"])

    blocks: list[Json | None] = [None] * -(-len(values) // BLOCK)
    for index in _blocks_by_need(account, len(blocks)):
        if blocks[index] is None:
            block = packed(values[index * BLOCK : (index + 1) * BLOCK])
            budget -= len(str(block))
            if budget < 0:
                break
            blocks[index] = block
    signal = {"outline": {"step": step, "low": low, "high": high}, "block": BLOCK, "blocks": blocks}
    return signal, _left_out(account, blocks, step)


def _blocks_by_need(account: Account, count: int) -> Iterator[int]:
    """The examples and the two ends; the changes, the lanes taking turns; then the rarest lanes whole."""
    examples = [(pattern.example.start, pattern.example.stop) for pattern in account.patterns]
    rarest_first = sorted(account.lanes, key=lambda lane: lane.share)
    longest_first = [longest_spans(account.gaps, MOST_GAPS), *(longest_spans(lane.spans) for lane in rarest_first)]
    in_turns = (span for turn in zip_longest(*longest_first) for span in turn if span)
    for span in chain(examples, [(account.start, account.stop)], in_turns):
        for place in span:
            yield from _blocks_around(account, place, count)
    for start, stop in chain(*longest_first[1:]):
        yield from _blocks_between(account, start, stop, count)


def _blocks_around(account: Account, place: float, count: int) -> range:
    reach = _EXAMPLES_AROUND_A_CHANGE * account.example_length
    return _blocks_between(account, place - reach, place + reach, count)


def _blocks_between(account: Account, start: float, stop: float, count: int) -> range:
    return range(max(0, int(start - account.start) // BLOCK), min(count, int(stop - account.start) // BLOCK + 1))


def _left_out(account: Account, blocks: list[Json | None], step: int) -> str:
    if all(blocks):
        return ""
    changes = [start for lane in account.lanes for start, _ in lane.spans if start > account.start]
    whole = sum(all(blocks[index] for index in _blocks_around(account, place, len(blocks))) for place in changes)
    which = "every change" if whole == len(changes) else f"{whole:,} of the {len(changes):,} changes"
    kept = account.timing.duration(BLOCK * sum(map(bool, blocks)))
    return (
        f"To stay small, this page holds every sample for {kept} only, which includes the signal around {which}. "
        f"Elsewhere it holds the lowest and highest value of each {account.timing.duration(step)}. "
        "A report made with --from and --to has more."
    )
