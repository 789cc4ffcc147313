import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from streamsnip import mine_shapelets
from streamsnip.cli.main import main
from streamsnip.shapelets.saving import load_shapelets
from streamsnip.views.common.figures import figure_bytes
from streamsnip.views.shapelets.plots import PANEL_WIDTH
from streamsnip.views.shapelets.report import write_report
from streamsnip.views.shapelets.text import p_text
from tests.shapelets import naive
from tests.shapelets.cohorts import planted, write_rows

MARKUP = "<img src=x onerror=alert(1)>$a$"


@pytest.mark.parametrize(
    ("log10_p", "text"), [(0, "1"), (-1.301, "0.05"), (-4.5, "3.2e-5"), (-4.0001, "1.0e-4"), (-700.5, "3.2e-701")]
)
def test_p_is_spelt_however_small(log10_p, text):
    assert p_text(log10_p) == text


def test_the_plot_shows_the_values_the_distances_and_an_example_of_each_kind():
    series, labels = planted(20, 25)
    result = mine_shapelets(series, labels, 6)
    best = result.shapelets[0]
    own, distances, holder, other = result.plot(top=1).subfigs[0].axes
    assert own.lines[0].get_ydata().tolist() == best.values.tolist()
    assert [patch.get_data().values.sum() for patch in distances.patches] == pytest.approx([1, 0, 0, -1])
    assert distances.lines[0].get_xdata()[0] == pytest.approx((best.threshold / 6) ** 0.5)
    for axes, holds in ((holder, True), (other, False)):
        drawn = axes.lines[0].get_ydata()
        assert (naive.distance(best.values, drawn) <= best.threshold) == holds
        assert axes.lines[1].get_ydata().tolist() == best.values.tolist()
    assert holder.lines[0].get_ydata().tolist() != series[best.series].tolist()


def test_a_centred_shapelet_is_drawn_at_each_examples_own_level():
    series, labels = planted()
    result = mine_shapelets(series + 100 * np.arange(40)[:, None], labels, 6, distance="centred")
    for axes in result.plot(top=1).subfigs[0].axes[2:]:
        assert axes.lines[1].get_ydata().mean() == pytest.approx(axes.lines[0].get_ydata().mean(), abs=5)


def test_a_saved_result_is_drawn_alone_or_on_given_series(tmp_path):
    mine_shapelets(*planted(), 6).save(tmp_path / "found.json")
    saved = load_shapelets(tmp_path / "found.json")
    assert len(saved.plot(top=1).axes) == 1
    assert len(saved.plot(*planted(seed=3), top=1).axes) == 4
    write_report(tmp_path / "page.html", saved, top=1)
    assert "there are no examples" in (tmp_path / "page.html").read_text()


def test_nothing_significant_is_drawn_as_such(tmp_path):
    result = mine_shapelets(planted()[0], [0, 1] * 20, 6)
    assert result.plot().texts[0].get_text().startswith("No significant shapelet: the best p is")
    write_report(tmp_path / "page.html", result)
    assert "No significant shapelet" in (tmp_path / "page.html").read_text()


def test_names_stay_text_in_terminals_notebooks_and_pictures():
    series, labels = planted()
    result = mine_shapelets(
        series, np.where(labels, MARKUP, "\x1b[2J"), 6, names=[f"\x1b[2J{row}" for row in range(40)]
    )
    assert "\x1b" not in repr(result) + repr(result.apply(series))
    assert MARKUP in repr(result)
    assert "<img" not in result._repr_html_()
    assert figure_bytes(result.plot(top=1), "png").startswith(b"\x89PNG")


@pytest.mark.browser
def test_the_report_in_a_browser(page, tmp_path):
    series, labels = planted(20, 25)
    archive = write_rows(tmp_path / "stays.csv", series, np.where(labels, f"x{MARKUP}", "control"))
    report = tmp_path / "stays.html"
    outcome = CliRunner().invoke(main, ["mine", str(archive), "-l", "6", "--top", "1", "--report", str(report)])
    assert outcome.exit_code == 0, outcome.output
    page.goto(report.as_uri())
    best = mine_shapelets(series, labels, 6).shapelets[0]
    assert page.locator("h2").first.inner_text() == f"1. Commoner in class x{MARKUP}"
    assert page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth > 0)") == [True] * 4
    words = page.locator("section p").first.inner_text()
    assert f"within {(best.threshold / 6) ** 0.5:.3g} of it, in the signal’s own units" in words
    # 20.5 · 25.5 / 0.5², and Woolf's interval on those cells.
    high = 2091 * np.exp(stats.norm.ppf(0.975) * (1 / 20.5 + 1 / 25.5 + 4) ** 0.5)
    assert f"Odds ratio 2,091 (95% interval 39.7 to {high:,.0f})" in words
    assert not {"Marks", "Copies", "δ"} & set(page.locator("main").inner_text().split())


@pytest.mark.browser
@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("screen", 320), ("print", 688)])
def test_nothing_is_cut_off_on_a_phone_or_on_a4(page, tmp_path, media, width):
    if media == "print" and page.context.browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be told to lay out for print")
    series, labels = planted(40, 40)
    long_labels = np.where(labels, "died in hospital within thirty days", "discharged home or to a care facility")
    write_report(tmp_path / "page.html", mine_shapelets(series, long_labels, 6, holdout=0.3), top=2)
    page.set_viewport_size({"width": width, "height": 800})
    if media == "print":
        page.emulate_media(media=media)
    page.goto((tmp_path / "page.html").as_uri())
    boxes = page.locator("td, th, img, section p").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().right)"
    )
    assert max(boxes) <= width
    lines = """all => all.map(cell => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    })"""
    assert set(page.locator("td.p").evaluate_all(lines)) == {1}
    picture_points = page.locator("img").first.evaluate("image => image.width") / (72 * PANEL_WIDTH)
    assert 9.5 * picture_points >= (10 if width > 320 else 8.5)  # The pictures’ text, in pixels.
