"""Holds a history to the truth of the stay that it tells."""

import pytest

from testbed.night import LEVELS

CENTURIES = 27_000_000_000


def closed(stay, reason, after=2):
    return [*stay.live(), (stay.end + after, stay.event("window_closed", reason=reason))]


def times(spans):
    return [(span.start.timestamp(), span.end.timestamp()) for span in spans]


def by_shape(signal):
    shapes = {level: shape for shape, level in LEVELS.items()}
    return {shapes[pattern.level]: pattern for pattern in signal.patterns}


def assert_true_to(signal, stay, start, end):
    assert (signal.start.timestamp(), signal.end.timestamp()) == (start, end)
    truth = {shape: spans for shape in LEVELS if (spans := stay.spans(shape, start, end))}
    assert {shape: times(pattern.spans) for shape, pattern in by_shape(signal).items()} == truth
    assert times(signal.other_spans) == stay.spans("other", start, end)
    missing = sum(last - first for first, last in stay.spans(None, start, end))
    assert signal.unanalysed == pytest.approx(missing / (end - start), abs=1e-8)
    for shape, pattern in by_shape(signal).items():
        assert pattern.coverage == pytest.approx(sum(b - a for a, b in truth[shape]) / (end - start - missing))
