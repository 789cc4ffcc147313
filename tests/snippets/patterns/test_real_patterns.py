"""Real recordings, against what their labels say."""

import numpy as np
import pytest

from streamsnip import find_snippets
from testbed.episodes import holder
from tests.snippets.signals import recorded


def summary_of(record):
    return find_snippets(recorded(f"mitdb/{record}", "MLII"), "4s", rate=360, decimation="auto")


def pattern_in(summary, start, stop):
    return max(summary.patterns, key=lambda each: np.diff(np.clip(each.spans, 360 * start, 360 * stop)).sum())


def test_the_flutter_and_the_rhythms_after_it_each_have_a_pattern():
    summary = summary_of(207)
    held = [pattern_in(summary, *span) for span in ((600, 1400), (1545, 1635), (1650, 1750), (1756, 1805))]
    assert len({pattern.start for pattern in held}) == 4
    assert held[1].coverage == pytest.approx(0.08, abs=0.015)


@pytest.mark.parametrize("record", [100, 112])
def test_a_steady_record_is_one_pattern(record):
    assert summary_of(record).patterns[0].coverage > 0.99


def test_automatic_settings_on_bigeminy_and_on_a_steady_record():
    assert 3.5 < find_snippets(recorded("mitdb/106", "MLII", 0, 300_000), "auto", decimation=3).length / 330 < 5
    assert len(find_snippets(recorded("mitdb/103", "MLII", 0, 200_000), 1440, "auto", decimation=3).snippets) == 1


@pytest.mark.parametrize("length", [120, 200, "auto"])
def test_walk_jog_and_run_are_three_patterns(length):
    summary = find_snippets(recorded("cases/walk-jog-run.txt"), length)
    assert len({holder(summary, span).start for span in ((400, 3500), (3800, 6800), (6900, 9600))}) == 3


def test_the_shapes_of_a_day_are_found_wherever_the_recording_starts():
    values = recorded("../cases/files/daily_shapes.txt")
    for first in (0, 15):
        shares = [pattern.coverage for pattern in find_snippets(values[first:], 24, 2).patterns]
        assert shares == pytest.approx([0.67, 0.33], abs=0.04)
