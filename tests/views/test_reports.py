import numpy as np
import pytest

from streamsnip import compare_recordings, find_snippets
from streamsnip.views.comparison.report import write_comparison_report
from streamsnip.views.report import write_report
from streamsnip.views.signal_info import SignalInfo
from testbed.summaries import HOSTILE, RATE, waves

pytestmark = pytest.mark.browser

VALUES = waves(sine=120, saw=40)


def pictures_shown(page):
    return page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)")


def overflows(page):
    page.set_viewport_size({"width": 390, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_a_report_is_one_page_with_the_sentence_and_three_pictures(page, tmp_path):
    summary = find_snippets(VALUES, "4s", k=2, rate=RATE)
    write_report(tmp_path / "report.html", summary, VALUES, SignalInfo(HOSTILE, HOSTILE))
    page.goto((tmp_path / "report.html").as_uri())
    sentence = " ".join(page.inner_text(".lead").split())
    assert sentence.startswith(f"This 4 s snippet accounts for {summary.snippets[0].coverage:.0%} of the signal.")
    assert page.text_content("h1") == HOSTILE
    assert pictures_shown(page) == [True] * 3
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert not overflows(page)


def test_a_report_of_nothing_says_so(page, tmp_path):
    values = np.full(500, np.nan)
    write_report(tmp_path / "report.html", find_snippets(values, 100), values)
    page.goto((tmp_path / "report.html").as_uri())
    assert "No snippets" in page.inner_text(".warning")


def test_a_comparisons_report_names_what_is_shared(page, tmp_path):
    comparison = compare_recordings({HOSTILE: VALUES, "other": waves(seed=1, sine=80, spikes=80)}, 100, k=2)
    write_comparison_report(tmp_path / "report.html", comparison)
    page.goto((tmp_path / "report.html").as_uri())
    verdicts = ["shared by both", "unique to other", f"unique to {HOSTILE}"]
    assert page.locator("td.note").all_text_contents() == verdicts
    assert pictures_shown(page) == [True] * 2
    assert not overflows(page)


def test_a_notebooks_cell_leaves_the_rest_of_the_page_alone(page):
    summary = find_snippets(VALUES, 100, k=2)
    comparison = compare_recordings([VALUES, VALUES], 100, k=2)
    page.set_content("<table><tr><td id=theirs>x</table>" + summary._repr_html_() + comparison._repr_html_())
    assert "This 100-sample snippet" in page.inner_text("body")
    assert "2 shared, 0 unique" in page.inner_text("body")
    assert page.evaluate("getComputedStyle(theirs).textAlign") == "start"
    assert pictures_shown(page) == [True]
