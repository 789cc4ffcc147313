"""The ward view, in real browsers."""

import re
from datetime import timedelta
from itertools import product
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from streamsnip.views.dashboard.server import serve_dashboard
from testbed.broker import free_port
from tests.example_messages import event, patterned, summary
from tests.views.dashboard.beds import FALLEN, RememberingWard, at, change, told

pytestmark = pytest.mark.browser

IS_CUT = """(name) => {
  const text = document.createRange();
  text.selectNodeContents(name);
  const [inner, outer] = [text, name.closest("header")].map((each) => each.getBoundingClientRect());
  return inner.right > outer.right || inner.bottom > outer.bottom + 1;
}"""


def beds(page):
    return page.locator(".tile .source")


def test_a_tile_is_a_bed_and_those_that_changed_come_first(page, ward, address):
    page.goto(address)
    expect(page.locator("#empty")).to_contain_text("No beds yet")
    for source in ("bed-10", "bed-2", "bed-3"):
        ward.add(told(source, "ABP"))
        ward.add(told(source, "ECG"))
    expect(beds(page)).to_have_text(["bed-2", "bed-3", "bed-10"])
    expect(page.locator("#empty")).to_be_hidden()
    page.locator(".tile").last.focus()
    ward.add(told("bed-10", "ECG", FALLEN))
    ward.add(change("bed-10", "ECG"))
    expect(beds(page)).to_have_text(["bed-10", "bed-2", "bed-3"])
    tile = page.locator(".tile").first
    expect(tile).to_be_focused()
    expect(tile.locator(".status")).to_have_text(["Unchanged", re.compile("Changed 1[56] min ago")])
    expect(tile.locator(".share")).to_have_text(["A100%", "A75%", "B25%"])
    expect(tile.locator(".lag")).to_have_text("Signal of 2896-10-10")
    expect(tile.locator(".mark")).to_have_count(1)
    widths = tile.locator(".band path").evaluate_all("(paths) => paths.map((path) => path.getBBox().width)")
    assert sorted(widths) == [250, 750, 1000]
    page.select_option("#order", "name")
    expect(beds(page)).to_have_text(["bed-2", "bed-3", "bed-10"])


def test_a_new_rhythm_stays_marked_and_in_its_colour_once_it_is_the_commonest(page, ward, address):
    ward.add(told(runs=FALLEN))
    page.goto(address)
    colour = page.locator(".newest .line").evaluate("(line) => getComputedStyle(line).stroke")
    ward.add(told(runs=(("A", 30, 45), ("B", 45, 90))))
    expect(page.locator(".share")).to_have_text(["B75%", "A25%"])
    expect(page.locator(".tile .badge")).to_have_text("Changed")
    expect(page.locator(".caption .chip")).to_have_text(["A", "B"])
    expect(page.locator(".newest .line")).to_have_css("stroke", colour)


def test_two_patterns_never_share_a_colour_however_far_their_names_have_run(page, ward, address):
    ward.add(told(runs=(("A", 0, 30), ("I", 30, 45), ("AG", 45, 60))))
    page.goto(address)
    expect(page.locator(".band path")).to_have_count(3)
    fills = page.locator(".band path").evaluate_all("(paths) => paths.map((path) => getComputedStyle(path).fill)")
    assert len(set(fills)) == 3


def test_each_state_has_its_words_and_can_be_picked_out(page, ward, address, clock):
    messages = [
        told("1"),
        told("2", runs=FALLEN),
        patterned("3"),
        told("4", latest=None),
        told("5"),
        event("5", minute=60),
    ]
    messages += [told("6"), event("6", kind="split"), event("7", kind="unusable_settings")]
    messages += [summary("8", latest=summary().latest.model_dump() | {"flat": False})]
    for message in messages:
        ward.add(message)
    ward.add(told("9"), clock.now - 420)
    page.goto(address + "#order=name")
    words = ["Unchanged", "Changed", "Flat line", "Too broken", "No signal", "Unreliable", "Not analysed", "Not judged"]
    expect(page.locator(".tile .badge")).to_have_text([*words, "Not updated"])
    expect(page.locator(".tile .status").last).to_have_text("Not updated for 7 min")
    counts = ["9 all", "1 flat", "1 changed", "1 unreliable", "3 not live", "2 not judged", "1 unchanged"]
    expect(page.locator("#counts a:visible")).to_have_text(counts)
    expect(page.locator("[data-state=unsound] .drawn")).to_have_css("filter", "grayscale(1)")
    expect(page.locator(".tile").nth(7).locator(".band path")).to_have_count(2)
    page.click("#counts [data-state=stale]")
    expect(beds(page)).to_have_text(["5", "7", "9"])


def test_an_empty_bed_comes_last_and_a_line_taken_out_does_not_mark_its_bed(page, ward, address):
    for source, channel in ("bed-1", "ABP"), ("bed-2", "ABP"), ("bed-2", "ECG"):
        ward.add(told(source, channel))
    for source, reason in ("bed-1", "discharged"), ("bed-2", "expired"):
        ward.add(event(source, minute=60, kind="window_closed", reason=reason))
    page.goto(address)
    expect(page.locator(".tile > header")).to_have_text(["bed-2Unchanged", "bed-1Discharged"])
    expect(page.locator(".tile").last.locator(".trace")).to_have_count(0)


def test_the_address_picks_beds_by_their_whole_names(page, ward, address):
    everyone = ["bed-1", "bed-1a", "bed-2", "bed-10", "bed-12", "bed-21", "bed-30"]
    for source in everyone:
        ward.add(told(source))
    ward.add(told("bed-2", "ECG"))
    for fragment, wanted in {
        "filter=bed-1,bed-2": ["bed-1", "bed-2"],
        "state=all": everyone,
        "filter=bed-3": [],
        "state=nonsense": everyone,
        "filter=BED-12 abp, ecg": ["bed-2", "bed-12"],
    }.items():
        page.goto(f"{address}#{fragment}")
        expect(beds(page)).to_have_text(wanted)
    page.fill("#filter", "21")
    expect(beds(page)).to_have_text(["bed-21"])
    page.reload()
    expect(beds(page)).to_have_text(["bed-21"])


@pytest.mark.parametrize(("width", "count"), [(1920, 100), (320, 2)])
def test_long_names_are_shown_whole(page, ward, address, width, count):
    page.set_viewport_size({"width": width, "height": 1080})
    for number in range(11, 11 + count):
        ward.add(told(f"Cardiothoracic ICU North bed {number}", runs=FALLEN))
    page.goto(address)
    expect(beds(page).nth(1)).to_have_text("Cardiothoracic ICU North bed 12")
    assert not beds(page).nth(1).evaluate(IS_CUT)


def test_a_silence_counts_from_the_last_sample_after_a_restart(page, ward, address, clock):
    clock.now = at(66).timestamp()
    ward.add(told(), clock.now - 360)
    ward.add(event(minute=60), clock.now - 60)
    page.goto(address)
    expect(page.locator(".status")).to_have_text("No signal for 6 min")


def test_a_tile_goes_stale_by_the_servers_clock_and_revives_saying_how_far_behind_it_is(page, ward, address, clock):
    clock.now = (at(60) + timedelta(seconds=5)).timestamp()
    ward.add(told())
    page.goto(address)
    expect(page.locator(".tile")).to_have_attribute("data-state", "unchanged")
    clock.now = at(81).timestamp()
    expect(page.locator(".tile")).to_have_attribute("data-state", "stale")
    ward.add(told(runs=(("A", 1, 61),)))
    expect(page.locator(".tile .lag")).to_have_text("20 min behind")


def test_it_says_when_it_is_cut_off_goes_stale_alone_and_reconnects(page, ward, clock):
    ward.add(told("before"))
    with serve_dashboard(ward, port=free_port()) as address:
        page.goto(address)
        expect(page.locator(".tile")).to_have_attribute("data-state", "unchanged")
    expect(page.locator("#problem")).to_contain_text("Disconnected")
    page.evaluate("() => { const now = Date.now; Date.now = () => now() + 60000; }")
    expect(page.locator(".tile")).to_have_attribute("data-state", "stale")

    restarted = RememberingWard(clock)
    restarted.add(told("after"))
    with serve_dashboard(restarted, port=urlsplit(address).port):
        expect(beds(page)).to_have_text(["after"])
        expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.parametrize("channels", [["ABP"], ["ABP", "ECG"]])
def test_100_signals_fit_a_wall_and_one_summary_redraws_one_tile(page, ward, address, channels):
    for bed, channel in product(range(100 // len(channels)), channels):
        ward.add(told(f"bed-{bed}", channel))
    page.goto(address)
    expect(page.locator(".signal")).to_have_count(100)
    expect(page.locator(".tile").last).to_be_in_viewport(ratio=0.99)
    page.evaluate("document.querySelectorAll('.signal').forEach((row) => row.classList.add('old'))")
    ward.add(told("bed-7", runs=FALLEN))
    expect(beds(page).first).to_have_text("bed-7")
    expect(page.locator(".signal.old")).to_have_count(100 - len(channels))


def test_of_many_signals_the_one_that_changed_is_drawn(page, ward, address):
    for channel in "abcdefg":
        ward.add(told(channel=channel))
    ward.add(told(channel="h", runs=FALLEN))
    page.goto(address)
    expect(page.locator(".signal .band")).to_have_count(8)
    expect(page.locator(".traced .channel")).to_have_text(["a", "b", "h"])


def test_a_wrong_token_says_so_and_the_right_one_opens_the_view_asked_for(page, ward):
    ward.add(told())
    with serve_dashboard(ward, port=0, token="a-token-for-these-tests") as address:
        page.goto(address + "#order=name")
        expect(page.locator("#refusal")).to_be_hidden()
        page.fill("[name=token]", "a-wrong-token")
        page.click("button")
        expect(page.locator("#refusal")).to_be_visible()
        page.fill("[name=token]", "a-token-for-these-tests")
        page.click("button")
        expect(page.locator(".tile")).to_be_visible()
        assert page.url == address + "#order=name"
