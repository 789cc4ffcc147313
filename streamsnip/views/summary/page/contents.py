"""An account as the page's scripts read it. Places are in samples, as in the account."""

from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

import numpy as np

from streamsnip.views.common.traces import Span, example_axes, longest_spans, signal_axis
from streamsnip.views.summary.account import Account, Excerpt, Share
from streamsnip.views.summary.page.packing import MOST_GAPS, Json, packed

SCRIPTS = [Path(__file__).with_name(f"{name}.js") for name in ("signal", "timeline", "gestures", "explorer", "page")]


def account_data(account: Account, snippets: Sequence[Share] = ()) -> Json:
    """All but the signal itself, which `packing` gives."""
    examples = [pattern.example.values for pattern in account.patterns]
    flat = [pattern.flat for pattern in account.patterns]
    return {
        "unit": account.label,
        "channels": [account_data(each, each.snippets) for each in account.channels],
        "start": account.start,
        "stop": account.stop,
        "length": account.example_length,
        "clock": _clock(account),
        "axis": None if account.values is None else signal_axis(account.values, examples, flat),
        "lanes": _lanes(account.lanes),
        "snippets": _lanes(snippets),
        "gaps": _plain_spans(longest_spans(account.gaps, MOST_GAPS)),
        "events": sorted([float(place), text] for place, text in account.events),
        "excerpts": [_excerpt(excerpt) for excerpt in account.excerpts],
    }


def _lanes(parts: Sequence[Share]) -> list[Json]:
    lanes: list[Json] = [
        {"name": part.name, "colour": part.colour, "percent": part.percent, "spans": _plain_spans(part.spans)}
        for part in parts
    ]
    patterns = [part.pattern for part in parts if part.pattern]
    axes = example_axes([each.example.values for each in patterns], [each.flat for each in patterns])
    for lane, pattern, axis in zip(lanes, patterns, axes, strict=False):
        lane["example"] = {**_excerpt(pattern.example), "axis": axis, "flat": bool(pattern.flat)}
    return lanes


def _plain_spans(spans: Sequence[Span]) -> list[list[float]]:
    return np.round(sorted(spans), 2).tolist()


def _excerpt(excerpt: Excerpt) -> Json:
    values = packed(np.asarray(excerpt.values, float))
    return {"start": float(excerpt.start), "stop": float(excerpt.stop), "step": float(excerpt.step), "values": values}


def _clock(account: Account) -> Json:
    """Sample `i` is at `origin + i * step`: in Unix seconds, in seconds from the recording's start, or in samples."""
    timing = account.timing
    if not timing.rate:
        return {"kind": "samples", "origin": timing.first_sample, "step": 1}
    if timing.start is None:
        return {"kind": "elapsed", "origin": timing.first_sample / timing.rate, "step": 1 / timing.rate}
    return {
        "kind": "calendar",
        "origin": (timing.start if timing.start.tzinfo else timing.start.replace(tzinfo=UTC)).timestamp(),
        "step": 1 / timing.rate,
        "offsets": timing.zone_offsets(account.start, account.stop),
        "telling": [account.telling_part.start, account.telling_part.stop],
    }
