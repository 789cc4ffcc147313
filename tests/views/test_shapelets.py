import numpy as np
import pytest
from click.testing import CliRunner

from streamsnip import mine_shapelets
from streamsnip.cli.main import main
from streamsnip.shapelets.saving import load_shapelets
from streamsnip.views.common.figures import figure_bytes
from streamsnip.views.shapelets.report import write_report
from streamsnip.views.shapelets.text import p_text
from tests.shapelets.cohorts import planted, write_rows

MARKUP = "<img src=x onerror=alert(1)>$a$"


@pytest.mark.parametrize(
    ("log10_p", "text"), [(0, "1"), (-1.301, "0.05"), (-4.5, "3.2e-5"), (-4.0001, "1.0e-4"), (-700.5, "3.2e-701")]
)
def test_p_is_spelt_however_small(log10_p, text):
    assert p_text(log10_p) == text


def test_the_plot_shows_the_shapelet_on_both_classes_and_its_threshold():
    result = mine_shapelets(*planted(20, 25), 6)
    *examples, ones, zeros = result.plot(top=1).subfigs[0].axes
    assert [axes.get_title("left")[:7] for axes in examples] == ["class 1"] * 2 + ["class 0"] * 2
    assert all(axes.lines[1].get_ydata().tolist() == result.shapelets[0].values.tolist() for axes in examples)
    bars = [[patch.get_data().values.sum() for patch in axes.patches] for axes in (ones, zeros)]
    assert bars == [[20, 0], [0, 25]]
    assert ones.lines[0].get_xdata()[0] ** 2 == pytest.approx(result.shapelets[0].threshold)


def test_a_saved_result_is_drawn_alone_or_on_given_series(tmp_path):
    mine_shapelets(*planted(), 6).save(tmp_path / "found.json")
    saved = load_shapelets(tmp_path / "found.json")
    assert len(saved.plot(top=1).axes) == 1
    assert len(saved.plot(*planted(seed=3), top=1).axes) == 6
    write_report(tmp_path / "page.html", saved, top=1)
    assert "there are no examples" in (tmp_path / "page.html").read_text()


def test_nothing_significant_is_drawn_as_such(tmp_path):
    result = mine_shapelets(planted()[0], [0, 1] * 20, 6)
    assert result.plot().texts[0].get_text().startswith("No significant shapelet: the best p is")
    write_report(tmp_path / "page.html", result)
    assert "No significant shapelet" in (tmp_path / "page.html").read_text()


def test_names_stay_text_in_terminals_notebooks_and_pictures():
    series, labels = planted()
    result = mine_shapelets(series, np.where(labels, MARKUP, "\x1b[2J"), 6, names=["\x1b[2J"] * 40)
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
    assert page.locator("h2").first.inner_text() == f"1. Marks class x{MARKUP}"
    assert page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth > 0)") == [True]
    table = page.locator("table").nth(2).locator("td").all_inner_texts()
    assert table == [f"x{MARKUP}", "20", "0", "control", "0", "25"]
