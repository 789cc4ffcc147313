from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread

from streamsnip import SnippetWindow, find_snippets
from streamsnip.errors import InputError
from streamsnip.views.common.figures import figure_bytes, save_figure
from streamsnip.views.common.palette import colour
from streamsnip.views.signal_info import SignalInfo
from streamsnip.views.summary.icon import write_icon
from testbed.summaries import HOSTILE, RATE, START, waves, with_spans

VALUES = waves(sine=120, saw=40)


@pytest.fixture(scope="module")
def summary():
    return with_spans(find_snippets(VALUES, "4s", k=2, rate=RATE), [(0, 3000)], [(3000, 4000)])


def drawn_series(figure):
    """Each run of the series: its colour and its points."""
    lines = figure.axes[0].collections[0]
    return [
        (to_hex(shade).upper(), path.vertices)
        for shade, path in zip(lines.get_colors(), lines.get_paths(), strict=True)
    ]


def test_the_series_changes_colour_at_the_boundary(summary):
    (first, sine), (second, saw) = drawn_series(summary.plot(VALUES))
    assert (first, second) == (colour(0), colour(1))
    assert (sine[0, 0], saw[0, 0], saw[-1, 0]) == pytest.approx((0, 120, 160), abs=1.5)


def test_patterns_come_before_snippets_and_share_one_axis():
    figure = find_snippets(np.concatenate([waves(sine=90), 0.1 * waves(saw=30)]), 100, k=2).plot()
    examples = {axes.get_title("left"): axes.get_ylim() for axes in figure.axes if "·" in axes.get_title("left")}
    assert [title[:9] for title in examples] == ["Pattern A", "Pattern B", "Snippet 1", "Snippet 2"]
    assert len(set(list(examples.values())[:2])) == 1


@pytest.mark.parametrize("values", [VALUES, None], ids=["signal", "lanes"])
def test_it_draws_on_the_users_own_axes(summary, values):
    figure = Figure()
    mine, other = figure.subplots(2)
    assert summary.plot(values, ax=mine, info=SignalInfo(unit=HOSTILE)) is mine
    assert mine.get_xlim() == (0, 160)
    keys = mine.get_yticklabels() if values is None else mine.get_legend().get_texts()
    assert [key.get_text().split() for key in keys] == [["A", "75%"], ["B", "25%"]]
    assert figure.axes == [mine, other]
    assert not other.has_data()
    assert figure_bytes(figure, "png").startswith(b"\x89PNG")


def test_a_long_series_is_drawn_with_few_points_and_keeps_its_peak():
    values = np.tile(VALUES, 60)
    values[123_457] = 2.5
    points = np.concatenate([run for _, run in drawn_series(find_snippets(values, 100, k=2).plot(values))])
    assert len(points) < 4000
    assert points[:, 1].max() == 2.5


def test_one_artefact_does_not_squash_the_series():
    values = VALUES.copy()
    values[2000] = 1e6
    assert find_snippets(values, 100, k=2).plot(values).axes[0].get_ylim()[1] < 5


def test_a_window_is_drawn_from_its_own_samples_or_from_all():
    window = SnippetWindow(2000, 100, k=2)
    window.update(VALUES)
    for values in (VALUES, VALUES[2000:]):
        points = np.concatenate([run for _, run in drawn_series(window.summary().plot(values))])
        assert (tuple(points[0]), tuple(points[-1])) == ((2000, VALUES[2000]), (3999, VALUES[3999]))
    with pytest.raises(InputError, match="2,000 to 4,000, but there are 3,000"):
        window.summary().plot(VALUES[:3000])


def test_holes_in_a_time_index_are_drawn_as_gaps():
    series = pd.Series(VALUES, pd.date_range("2027-01-01", periods=len(VALUES), freq="40ms"))
    series = series.drop(series.index[1000:2000])
    points = np.concatenate([run for _, run in drawn_series(find_snippets(series, "4s", k=2).plot(series))])
    assert np.isnan(points[:, 1]).mean() == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("values", "k"),
    [
        (np.ones(400), 3),
        (np.full(400, np.nan), 3),
        (np.repeat([0, 1, 0, 0] * 50, 5), 3),
        (VALUES + 1e8, 1),
        (VALUES, 12),
        (VALUES[:50], 3),
        (VALUES[:0], 3),
    ],
    ids=["flat", "missing", "no area left", "offset", "many", "short", "empty"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_odd_summaries_are_drawn_without_a_warning(values, k, tmp_path):
    summary = find_snippets(values, 100, k=k, rate=RATE)
    assert figure_bytes(summary.plot(values, info=SignalInfo(HOSTILE, HOSTILE, START)), "png").startswith(b"\x89PNG")
    write_icon(tmp_path / "icon.png", summary)
    assert imread(tmp_path / "icon.png").shape[:2] == (256, 256)


def test_the_files_name_gives_the_format(summary, tmp_path):
    figure = summary.plot(info=SignalInfo(f"--> {HOSTILE}"))
    save_figure(figure, tmp_path / "plot.SVG")
    assert ElementTree.parse(tmp_path / "plot.SVG").getroot().tag.endswith("svg")
    with pytest.raises(InputError, match=r"must end in \.png"):
        save_figure(figure, tmp_path / "plot.txt")
    with pytest.raises(InputError, match="cannot write"):
        save_figure(figure, tmp_path / "absent" / "plot.png")


def test_the_icon_shows_two_patterns_and_their_shares(summary, tmp_path):
    write_icon(tmp_path / "icon.png", summary)
    pixels = imread(tmp_path / "icon.png")[..., :3]
    first, second = (np.abs(pixels - to_rgb(colour(index))).max(axis=2) < 0.1 for index in range(2))
    assert first[:110].any()
    assert second[115:215].any()
    assert first[232].sum() / (first | second)[232].sum() == pytest.approx(0.75, abs=0.02)
