import re
from datetime import timedelta
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from streamsnip.views.dashboard.server import serve_dashboard
from streamsnip.views.dashboard.ward import Ward
from testbed.summaries import HOSTILE, Clock, summaries_of, waves
from tests.example_messages import START, event, summary

pytestmark = pytest.mark.browser

TYPICAL = {
    "snippet": 0,
    "flat": False,
    "level": 88,
    "range": 40,
    "typicality": {"shape": 0.5, "level": 0.5, "range": 0.5},
}


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ward(clock):
    return Ward("ICU North", clock)


@pytest.fixture
def address(ward):
    with serve_dashboard(ward, port=0) as address:
        yield address


def typical(source="bed-1", **fields):
    return summary(source, **{"latest": TYPICAL} | fields)


def test_an_empty_ward_says_so_and_fills_as_summaries_come(page, ward, address):
    page.goto(address)
    expect(page.locator("#empty")).to_contain_text("No summaries yet")
    for source in ("bed-10", "bed-2"):
        ward.add(typical(source))
    expect(page.locator(".tile .source")).to_have_text(["bed-2", "bed-10"])
    expect(page.locator("#empty")).to_be_hidden()
    tile = page.locator(".tile").first
    expect(tile.locator(".coverage")).to_have_text(["75%", "25%"])
    expect(tile.locator(".times span")).to_have_text(["last 60 s", "2% missing", "to 2896-10-10 00:01:00"])
    expect(tile.locator(".unit")).to_have_text("mmHg")
    bar = tile.locator(".regimes path")
    assert bar.evaluate_all("(runs) => runs.map((run) => [run.getBBox().x, run.getBBox().width])") == [
        [0, 750],
        [750, 250],
    ]


def test_each_state_has_its_mark_and_can_be_picked_out(page, ward, address, clock):
    ward.add(typical("1"))
    ward.add(typical("2", latest=TYPICAL | {"typicality": {"shape": 0.5, "level": 0.002, "range": 0.5}}))
    ward.add(typical("3", latest=None))
    ward.add(summary("4"))
    ward.add(typical("5", latest=TYPICAL | {"range": 0.5}))
    ward.add(summary("6"), clock.now - 420)
    ward.add(typical("7"))
    ward.add(event("7"))
    ward.add(event("8", kind="unusable_settings"))
    page.goto(address)
    labels = [
        "Typical",
        "Unusual level",
        "Data missing",
        "Flat line",
        "Nearly flat",
        "Not live",
        "No signal",
        "Unusable settings",
    ]
    expect(page.locator(".tile .badge")).to_have_text(labels)
    expect(page.locator(".stale-mark:visible strong")).to_have_text(["Stale", "Stale", "No summary"])
    expect(page.locator(".stale-mark:visible").first).to_contain_text("7 min ago")
    expect(page.locator(".tile > header").nth(3)).to_have_css("background-color", "rgb(217, 38, 56)")
    expect(page.locator("#counts a")).to_have_text(["8 all", "1 typical", "2 unusual", "2 flat", "3 stale"])
    page.click("#counts [data-state=flat]")
    expect(page.locator(".tile:visible .source")).to_have_text(["4", "5"])
    page.fill("#filter", "5 abp, 1")
    page.reload()
    expect(page.locator(".tile:visible .source")).to_have_text(["5"])


def test_a_change_marks_a_tile_until_it_is_a_tenth_of_the_window_old(page, ward, address):
    example = {"start": START, "level": 0, "range": 2, "values": [0, 1, -1, 0]}
    ward.add(typical(minute=60))
    ward.add(
        event(kind="change", minute=58, change={"aspects": ["level"], "rate": 25, "before": example, "after": example})
    )
    page.goto(address)
    expect(page.locator(".tile .badge")).to_have_text("Changed")
    ward.add(typical(minute=66))
    expect(page.locator(".tile .badge")).to_have_text("Typical")


def test_a_tile_goes_stale_by_the_servers_clock_and_revives(page, ward, address, clock):
    ward.add(typical())
    page.goto(address)
    expect(page.locator(".tile")).to_have_attribute("data-state", "typical")
    clock.now += 60
    expect(page.locator(".tile")).to_have_attribute("data-state", "stale")
    ward.add(typical(minute=2))
    expect(page.locator(".tile")).to_have_attribute("data-state", "typical")


def test_a_fresh_summary_of_an_old_backlog_says_how_far_behind_it_is(page, ward, address, clock):
    clock.now = (START + timedelta(minutes=21)).timestamp()
    ward.add(typical())
    page.goto(address)
    expect(page.locator(".tile .warn")).to_have_text("20 min behind")


def test_it_says_when_it_is_cut_off_goes_stale_alone_and_reconnects(page, ward, clock):
    ward.add(typical("before"), clock.now - 20)
    page.clock.install()
    with serve_dashboard(ward, port=0) as address:
        page.goto(address)
        expect(page.locator(".tile")).to_have_attribute("data-state", "typical")
    expect(page.locator("#problem")).to_contain_text("Disconnected")
    page.clock.fast_forward(40_000)
    expect(page.locator(".tile")).to_have_attribute("data-state", "stale")

    restarted = Ward(clock=clock)
    restarted.add(typical("after"))
    with serve_dashboard(restarted, port=urlsplit(address).port):
        expect(page.locator(".tile .source")).to_have_text(["after"])
        expect(page.locator("#problem")).to_be_hidden()


def test_a_streams_own_view_has_axes_times_areas_and_events_and_stays_live(page, ward, address):
    example = {"start": START, "level": 0, "range": 2, "values": [0, 1, -1, 0]}
    change = {"aspects": ["shape"], "rate": 25, "before": example, "after": example}
    summaries = summaries_of(40 * waves(sine=120, saw=70) + 90, channel="ABP", unit="mmHg", k=2)
    ward.add(summaries[-2])
    page.goto(address)
    page.click(".tile")
    view = page.locator("#stream")
    expect(view.locator(".facts")).to_contain_text(re.compile(r"2896-10-10 00:00:00 to 00:02:\d\d"))
    expect(view.locator(".snippets .value-axis span")).to_have_text(["60", "80", "100", "120"])
    expect(view.locator(".timeline .tick-row")).to_contain_text("00:01:30")
    expect(view.locator(".areas circle")).to_have_count(2)
    ward.add(summaries[-1])
    ward.add(event(kind="change", minute=2, change=change))
    expect(view.locator(".facts")).to_contain_text(f"{summaries[-1].window.end:%H:%M:%S}")
    expect(view.locator(".events li")).to_contain_text(re.compile("Change in shape.*2896-10-10 00:02:00"))
    expect(view.locator(".events .trace")).to_have_count(2)
    expect(view.locator(".timeline .change")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".tile")).to_be_visible()


def test_a_summary_with_no_snippets_is_shown_as_that(page, ward, address):
    ward.add(summaries_of(np.where(np.arange(1000) % 50 < 20, np.nan, 1.0))[-1])
    page.goto(address)
    expect(page.locator(".tile")).to_contain_text("Too little data")
    page.click(".tile")
    expect(page.locator("#stream")).to_contain_text("Too much is missing")


def test_names_from_the_feed_stay_text(page, ward, address):
    name = f" {HOSTILE}#&source=x/..%00+"
    ward.title = name
    ward.add(typical(name, channel=name, unit=name, session=name))
    ward.add(event(name, name, kind="resumed", detail=name, session=name))
    page.goto(address)
    assert page.text_content(".tile .source") == page.text_content("#title") == name
    page.click(".tile")
    assert page.text_content("#stream .channel") == page.text_content(".events li p") == name
    expect(page.locator("main img")).to_have_count(0)


def test_100_streams_fit_a_wall_and_one_summary_redraws_one_tile(page, ward, address):
    for bed in range(100):
        ward.add(typical(f"bed-{bed}"))
    page.goto(address)
    expect(page.locator(".tile")).to_have_count(100)
    expect(page.locator(".tile").last).to_be_in_viewport(ratio=0.99)
    page.evaluate("document.querySelectorAll('.tile .body').forEach((body) => body.classList.add('old'))")
    ward.add(summary("bed-7", minute=2))
    expect(page.locator("[data-state=flat] .source")).to_have_text("bed-7")
    expect(page.locator(".body.old")).to_have_count(99)


def test_a_phone_shows_one_column_and_nothing_spills(page, ward, address):
    page.set_viewport_size({"width": 375, "height": 700})
    for bed in range(6):
        ward.add(typical(f"{'a long name ' * 15}{bed}"))
    page.goto(address)
    spills = "[document.body, ward, stream].some((box) => box.scrollWidth > box.clientWidth)"
    assert page.locator(".tile").first.bounding_box()["width"] > 330
    assert not page.evaluate(spills)
    page.click(".tile")
    page.wait_for_selector(".card")
    assert not page.evaluate(spills)


def test_signing_in_with_the_token(page, ward):
    ward.add(typical())
    with serve_dashboard(ward, port=0, token="a-token-for-these-tests") as address:
        page.goto(address)
        for attempt in ("a-wrong-token", "a-token-for-these-tests"):
            page.fill("[name=token]", attempt)
            with page.expect_navigation():
                page.click("button")
        expect(page.locator(".tile")).to_be_visible()
        assert page.url == address
