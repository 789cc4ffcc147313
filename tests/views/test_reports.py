import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from streamsnip import compare_recordings, find_snippets
from streamsnip.views import report
from streamsnip.views.comparison.report import write_comparison_report
from streamsnip.views.report import write_account_report, write_report
from streamsnip.views.signal_info import SignalInfo
from streamsnip.views.summary.from_summary import account_of
from testbed.summaries import HOSTILE, RATE, waves, with_spans

pytestmark = pytest.mark.browser

A4_PIXELS = 688
MARKUP = f"</script><!--{HOSTILE}"
# Two minutes of sine, 40 s of saw, a gap of 20 s, and a minute of sine.
VALUES = np.concatenate([waves(sine=120, saw=40), np.full(500, np.nan), waves(sine=60)])


@pytest.fixture(scope="module")
def summary():
    return with_spans(find_snippets(VALUES, "4s", k=2, rate=RATE), [(0, 3000), (4500, 6000)], [(3000, 4000)])


@pytest.fixture
def opened(page, tmp_path):
    def open_page(write, *arguments, **options):
        write(tmp_path / "report.html", *arguments, **options)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    return open_page


def part(page, name):
    return page.locator(f'[data-part="{name}"]').first


def shows(page, words):
    expect(part(page, "showing")).to_contain_text(f"Showing {words}")


def rows_of(table):
    return [row.split() for row in table.locator("tr:has(td)").all_inner_texts()]


def drawn_heights(page):
    """Of the close-up's points, as shares of its height."""
    paths = page.eval_on_selector_all(".close-up path.line", "paths => paths.map((path) => path.getAttribute('d'))")
    return 1 - np.array(re.findall(r"(-?[\d.]+) (-?\d+)", " ".join(paths)), float)[:, 1] / 1000


def assert_fits_phone_and_paper(page):
    cut_off = """[document.documentElement, ...document.querySelectorAll(".scroll")]
        .filter((element) => element.scrollWidth > element.clientWidth).length"""
    least_text = """Math.min(...[...document.querySelectorAll("main *")].filter((each) => each.checkVisibility())
        .map((each) => parseFloat(getComputedStyle(each).fontSize)))"""
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(cut_off) == 0
    assert page.evaluate(least_text) >= 10
    if page.context.browser.browser_type.name == "chromium":
        page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
        page.emulate_media(media="print")
        assert page.evaluate(cut_off) == 0


def test_a_report_is_one_page_that_leads_with_patterns(opened, summary, tmp_path):
    info = SignalInfo(MARKUP, MARKUP, datetime(2896, 1, 1, 23, 59, tzinfo=UTC), 500, 9000)
    page = opened(write_report, summary, VALUES, info)
    assert page.text_content("h1") == MARKUP
    assert page.inner_text(".lead") == (
        "Pattern A accounts for 75% of the time and B for 17%. Of the whole, 8% is missing."
    )
    assert "only a part of the recording: 4 min of its 6 min" in page.inner_text(".warning")
    assert page.locator(".patterns .example").count() == page.locator(".snippets .example").count() == 2
    assert not re.search("typical|normal", page.inner_text("main"), re.IGNORECASE)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert_fits_phone_and_paper(page)


def test_the_reader_steps_through_the_stretches_and_sees_each_change(opened, summary):
    page = opened(write_report, summary, VALUES)
    assert [" ".join(row) for row in rows_of(part(page, "rows"))] == [
        "Pattern A 0:00:00 0:02:00 2 min",
        "Pattern B 0:02:00 0:02:40 40 s",
        "Missing 0:02:40 0:03:00 20 s",
        "Pattern A 0:03:00 0:04:00 1 min",
    ]
    expect(part(page, "caption")).to_have_text("Pattern B for 40 s from 0:02:00, after pattern A")
    shows(page, "12 s from 0:01:54")
    assert np.corrcoef(drawn_heights(page)[:150], VALUES[2850:3000])[0, 1] > 0.9999
    part(page, "next").click()
    shows(page, "12 s from 0:02:34")
    expect(page.locator(".close-up .gap")).to_have_count(1)
    assert len(drawn_heights(page)) == 150
    part(page, "filter").select_option(label="Pattern A (2)")
    part(page, "close-up").press("n")
    expect(part(page, "caption")).to_contain_text("Pattern A for 1 min from 0:03:00")
    page.locator(".patterns button").nth(1).click()
    expect(part(page, "caption")).to_contain_text("Pattern B")


def test_it_zooms_from_the_whole_to_single_samples_and_moves(opened, summary):
    page = opened(write_report, summary, VALUES)
    part(page, "whole").click()
    shows(page, "4 min from 0:00:00")
    part(page, "close").click()
    shows(page, "4 s from 0:01:58")
    for _ in range(5):
        part(page, "close-up").press("+")
    shows(page, "0.4 s")

    def drag(plot, start, stop):
        plot.scroll_into_view_if_needed()
        box = plot.bounding_box()
        page.mouse.move(box["x"] + start * box["width"], box["y"] + 5)
        page.mouse.down()
        page.mouse.move(box["x"] + stop * box["width"], box["y"] + 5)
        page.mouse.up()

    drag(page.locator(".overview .plot").first, 0.252, 0.502)
    shows(page, "1 min from 0:01:00")
    drag(page.locator(".close-up .trace .plot"), 0.75, 0.25)
    shows(page, "1 min from 0:01:30")
    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    page.keyboard.up("Control")
    shows(page, "1 min 39 s")
    if page.context.browser.browser_type.name == "chromium":  # Firefox's driver sends two single clicks
        part(page, "close-up").dblclick()
        shows(page, "25 s")
    drag(page.locator(".overview .band .plot").first, 0.9, 0.9)
    expect(part(page, "caption")).to_contain_text("Pattern A for 1 min")


def test_a_brief_gap_in_hours_is_marked_listed_and_not_drawn_through(opened):
    values = np.tile(waves(sine=3600), 2)
    values[100_000:100_050] = np.nan
    page = opened(write_report, find_snippets(values, "8s", k=1, rate=RATE), values)
    assert page.locator(".overview .trace .gap").bounding_box()["width"] >= 3
    assert rows_of(page.locator("table.gaps")) == [["1:06:40", "1:06:42", "2", "s"]]
    page.locator("table.gaps button").click()
    shows(page, "18 s from 1:06:32")
    assert len(drawn_heights(page)) == pytest.approx(400, abs=5)


def test_a_page_that_cannot_hold_every_sample_says_where(opened, monkeypatch):
    monkeypatch.setattr(report, "DATA_BUDGET", 90_000)
    values = waves(sine=3000, saw=40)
    page = opened(write_report, find_snippets(values, "8s", k=1, rate=RATE), values)
    assert "around every change" in page.inner_text(".left-out")
    expect(page.locator(".close-up .envelope")).to_have_count(0)
    blocks = page.evaluate("JSON.parse(accounts.textContent)[0].signal.blocks.map(Boolean)")
    plot = page.locator(".overview .plot").first
    plot.click(position={"x": plot.bounding_box()["width"] * (blocks.index(False) + 0.5) * 4096 / len(values), "y": 9})
    expect(part(page, "showing")).to_contain_text("only the signal’s outline")
    expect(page.locator(".close-up .envelope")).to_have_count(1)


def test_a_flat_lines_noise_is_not_magnified_into_a_rhythm(opened):
    values = waves(sine=120, quiet=60)
    page = opened(write_report, find_snippets(values, "4s", rate=RATE), values)
    page.locator('[data-part="rows"] button').last.click()
    shows(page, "12 s from 0:02:48")
    assert np.ptp(drawn_heights(page)) < 0.15


def test_the_calendar_follows_summer_time(opened):
    values = waves(sine=80, saw=40)
    series = pd.Series(values, pd.date_range("2027-03-27", periods=len(values), freq="min", tz="Europe/Rome"))
    page = opened(write_report, with_spans(find_snippets(series, "100min", k=2), [(0, 2000)], [(2000, 3000)]), series)
    assert rows_of(part(page, "rows"))[0][2:6] == ["2027-03-27", "00:00", "2027-03-28", "10:20"]


def test_a_history_has_the_same_page_without_the_signal(opened, summary):
    info = SignalInfo("ECG", "mV", datetime(2027, 1, 4, 10, tzinfo=UTC))
    account = replace(account_of(summary, None, info), skipped_and_missing=None, events=[(4000, MARKUP)])
    page = opened(write_account_report, account, replace(account, title="ABP"), title="bed-1")
    assert page.locator("h2.signal").all_inner_texts() == ["ECG", "ABP"]
    assert "8% is not analysed" in page.locator(".lead").first.inner_text()
    part(page, "whole").click()
    expect(part(page, "showing")).to_contain_text("Only examples of the signal were kept")
    expect(part(page, "close-up").locator(".example")).to_have_count(2)
    page.locator(".overview .mark").first.click()
    assert part(page, "caption").text_content() == f"{MARKUP} at 10:02:40"
    assert_fits_phone_and_paper(page)


@pytest.mark.parametrize("values", [np.full(500, np.nan), np.arange(3.0), np.empty(0)], ids=["missing", "3", "empty"])
def test_a_report_of_nothing_says_so(opened, values):
    assert "No patterns" in opened(write_report, find_snippets(values, 100), values).inner_text(".warning")


def test_a_comparisons_report_says_which_are_alike_and_has_time_axes(opened):
    long = "Cardiothoracic_ICU_North_bed_{}_during_the_night_after_surgery.edf, ECG lead II"
    recordings = {MARKUP: waves(spikes=80), long.format(11): VALUES, long.format(12): waves(seed=1, sine=80)}
    page = opened(write_comparison_report, compare_recordings(recordings, "4s", k=2, rate=RATE))
    assert re.search(r"are alike: they have 8\d% of their time in common", page.inner_text(".lead"))
    assert page.locator(".verdict").all_text_contents() == ["shared by 2 of 3", "only in [1]", "only in [2]"]
    headings = page.locator(".shares th .remark").all_text_contents()
    assert ["11" in headings[1], "12" in headings[2]] == [True, True]
    assert re.search("2:00|2 min", page.locator(".lanes .time-axis").nth(1).inner_text())
    assert_fits_phone_and_paper(page)


def test_a_notebooks_cell_leaves_the_rest_of_the_page_alone(page, summary):
    comparison = compare_recordings([VALUES, VALUES], 100, k=2)
    page.set_content("<table><tr><td id=theirs>x</table>" + summary._repr_html_() + comparison._repr_html_())
    assert "Pattern A accounts for 75%" in page.inner_text("body")
    assert "2 shared, 0 unique" in page.inner_text("body")
    assert page.evaluate("getComputedStyle(theirs).textAlign") == "start"
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True]


def test_a_joint_report_shows_every_channel(opened):
    values = {MARKUP: waves(sine=120, saw=60), "ABP": 100 + 30 * waves(sine=180)}
    joint = find_snippets(values, "4s", k=2, rate=RATE)
    page = opened(write_report, joint, values, SignalInfo(units={"ABP": "mmHg"}))
    expect(page.locator(".patterns tr.channel .example")).to_have_count(4)
    expect(page.locator(".snippets tr.channel .example")).to_have_count(4)
    expect(page.locator(".patterns")).to_contain_text(f"differs from A in {MARKUP}")
    for view in ("overview", "close-up"):
        assert part(page, view).locator(".trace .unit").all_text_contents() == [MARKUP, "ABP (mmHg)"]
    assert_fits_phone_and_paper(page)
