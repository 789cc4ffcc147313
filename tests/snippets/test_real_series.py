"""Real recordings: agreement with STUMPY, the screen's accuracy, and what a clinician would expect."""

import numpy as np
import pytest

from streamsnip import SnippetWindow, find_snippets
from tests.snippets.signals import recorded


@pytest.mark.parametrize(
    ("name", "channel", "span", "length"),
    [
        ("cases/walk-jog-run.txt", None, (2500, 7530), 160),
        ("cases/italianpowerdemand.csv", None, (2000, 6000), 200),
        ("icu/03700181", "ABP", (0, 3010), 125),
    ],
)
@pytest.mark.filterwarnings("ignore:All-NaN slice")  # STUMPY pads the series
@pytest.mark.parametrize("normalize", [True, False])
def test_agrees_with_stumpy(name, channel, span, length, normalize):
    values = recorded(name, channel, *span)
    import stumpy

    _, indices, _, fractions, areas, _ = stumpy.snippets(values, length, 3, percentage=0.5, normalize=normalize)
    summary = find_snippets(values, length, 3, normalize=normalize)
    assert [snippet.start for snippet in summary.snippets] == indices.tolist()
    assert [snippet.coverage for snippet in summary.snippets] == pytest.approx(fractions, abs=1e-9)
    assert summary.areas == pytest.approx(areas, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "channel", "length"),
    [("icu/03700181", "ABP", 250), *(("cases/italianpowerdemand.csv", None, day) for day in (24, 48))],
)
def test_the_screened_area_is_within_a_percent_of_the_exhaustive(name, channel, length):
    values = recorded(name, channel)
    screened, exhaustive = (find_snippets(values, length, 4, search=search) for search in ("auto", "exhaustive"))
    assert screened.search == "screened"
    assert screened.areas == pytest.approx(exhaustive.areas, rel=0.01)


def test_the_screen_keeps_a_candidate_that_a_coarser_table_would_underrate():
    """The segments are those of the exhaustive search, which takes too long to repeat here."""
    summary = find_snippets(recorded("icu/s00001/3975656_0006", "V", 0, 450_000), 500, 6)
    assert [snippet.start // 500 for snippet in summary.snippets] == [227, 795, 873, 669, 333, 398]


def test_sinus_rhythm_that_ends_in_a_flat_line_is_atypical():
    values = recorded("mitdb/100", "MLII", 0, 600 * 360)
    assert find_snippets(values, 1440, decimation=3).latest.typicality.shape > 0.1
    values[-12 * 360 :] = values[-12 * 360]
    latest = find_snippets(values, 1440, decimation=3).latest
    assert latest.flat
    assert latest.range == 0
    assert max(latest.typicality.shape, latest.typicality.range) < 0.025


def test_a_halved_pressure_is_atypical_in_level_and_range():
    values = recorded("icu/03700181", "ABP")
    usual = find_snippets(values, 500).latest
    values[-12 * 125 :] /= 2
    latest = find_snippets(values, 500).latest
    assert (latest.level, latest.range) == pytest.approx((usual.level / 2, usual.range / 2))
    assert latest.typicality.level < 0.02 < usual.typicality.level
    assert latest.typicality.range < usual.typicality.range / 10


@pytest.mark.parametrize("decimation", [1, 3])
def test_the_four_rhythms_of_record_207_are_four_patterns(decimation):
    summary = find_snippets(recorded("mitdb/207", "MLII", 507_600), 1440, 4, decimation=decimation)
    centres = [(snippet.start + 720) / 360 for snippet in summary.snippets]
    assert sorted(np.searchsorted([131, 229, 344], centres)) == [0, 1, 2, 3]
    assert [snippet.variation_of for snippet in summary.snippets] == [None] * 4


@pytest.mark.parametrize("channel", ["MLII", "V5"])
def test_the_sinus_rhythm_of_record_100_is_one_pattern(channel):
    summary = find_snippets(recorded("mitdb/100", channel), 1440, 4, decimation=3)
    assert [snippet.variation_of is None for snippet in summary.snippets] == [True, False, False, False]


def test_record_100_is_one_pattern_all_along_as_a_stream():
    values, window = recorded("mitdb/100", "MLII", 0, 720 * 360), SnippetWindow(3600 * 360, 1440, decimation=3)
    for part in np.split(values, 24):
        window.update(part)
        assert [snippet.variation_of is None for snippet in window.summary().snippets] == [True, False, False]


def test_auto_settings_find_three_gaits_and_the_daily_period():
    summary = find_snippets(recorded("cases/walk-jog-run.txt"), 160, "auto")
    assert sorted(np.searchsorted([3800, 6800], [snippet.start for snippet in summary.snippets])) == [0, 1, 2]
    assert find_snippets(recorded("cases/italianpowerdemand.csv"), "auto").length == 4 * 24
