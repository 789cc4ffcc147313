"""A bed's own view, in real browsers."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from streamsnip.errors import StreamsnipError
from streamsnip.views.dashboard.server import serve_dashboard
from testbed.broker.helpers import eventually
from testbed.summaries import HOSTILE, messages_of, summaries_of, waves
from tests.example_messages import event, summary
from tests.views.dashboard.beds import FALLEN, at, change, told

pytestmark = pytest.mark.browser

BED = "#source=bed-1"
SPILLS = """[...document.querySelectorAll("body, #ward, #bed, .tile, .card, dialog")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id || box.className || box.tagName)"""
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("body *")]
  .filter((each) => each.checkVisibility() && [...each.childNodes].some((node) => node.data?.trim()))
  .map((each) => parseFloat(getComputedStyle(each).fontSize)))"""
COUNT_REQUESTS = """window.unanswered = 0;
for (const [owner, name] of [[window, "fetch"], [Response.prototype, "json"]]) {
  const real = owner[name];
  owner[name] = function (...given) {
    window.unanswered += 1;
    return real.apply(this, given).finally(() => (window.unanswered -= 1));
  };
}"""


@pytest.fixture(scope="module", autouse=True)
def _counted(tab):
    page, _ = tab
    page.add_init_script(COUNT_REQUESTS)


def settled(page):
    """The view is drawn again as its detail and its past arrive, and a click that straddles a redrawing is lost."""
    eventually(lambda: page.evaluate("!document.getElementById('bed').hidden && window.unanswered === 0"))
    return page


def click_band(page, channel, part):
    plot = settled(page).locator(f"[data-channel={channel}] .band .plot")
    plot.click(position={"x": part * plot.bounding_box()["width"], "y": 8})


def test_a_change_in_two_signals_lines_up_though_one_began_later(page, ward, address):
    for message in (
        told(runs=FALLEN),
        change(),
        told(channel="ECG", runs=(("A", 30, 45), FALLEN[1])),
        change(channel="ECG"),
    ):
        ward.add(message)
    page.goto(address + BED)
    expect(page.locator(".lane .mark")).to_have_count(2)
    places = page.evaluate(
        """[...document.querySelectorAll(".lane")].map((lane) => {
          const [plot, mark, name] = [".band .plot", ".mark", ".name:last-of-type"]
            .map((part) => lane.querySelector(part).getBoundingClientRect());
          return [plot.x, (mark.x + mark.width / 2 - plot.x) / plot.width, (name.x - plot.x) / plot.width];
        })"""
    )
    assert places[0] == pytest.approx(places[1], abs=0.002)
    assert places[0][1:] == pytest.approx([0.75, 0.75], abs=0.002)
    expect(page.locator("#lanes .time-axis")).to_have_count(1)
    now = page.locator("#now .card").first
    expect(now.locator("figcaption")).to_have_text(["mmHgUsual beforeA", "mmHgLatestB"])
    expect(now.locator(".measures b")).to_have_text(["100", "40", "50.0", "20.0"])


def test_a_stretch_and_a_change_open_large_with_before_after_and_axes(page, ward, address):
    ward.add(told(runs=(("A", 0, 30), ("B", 30, 45), ("A", 50, 60))))
    ward.add(change(minute=30))
    page.goto(address + BED)
    settled(page).click(".lane .mark")
    close_up = page.locator("#close-up")
    expect(close_up.locator("h2")).to_have_text("ABP: Change in level and range")
    expect(close_up.locator("figcaption")).to_have_text(["mmHgBeforeA", "mmHgAfterB"])
    expect(close_up.locator(".trace .tick")).to_have_text(2 * ["40", "60", "80", "100", "120"])
    expect(close_up.locator(".time-axis .tick span:visible").last).to_have_text("4 s")
    assert close_up.locator(".trace").first.bounding_box()["height"] > 300
    page.keyboard.press("Escape")
    expect(close_up).to_be_hidden()

    click_band(page, "ABP", 0.6)
    expect(close_up.locator("h2")).to_have_text("ABP: Pattern B")
    expect(close_up.locator("figcaption")).to_have_text(["mmHgBeforeA30 min", "mmHgThis stretchB15 min", "After5 min"])
    page.keyboard.press("ArrowRight")
    expect(close_up.locator("h2")).to_have_text("ABP: Gap")
    expect(close_up.locator(".note").last).to_contain_text("the same pattern, as recorded at")


def test_closing_a_close_up_gives_the_keyboard_back_unless_the_reader_has_moved_on(page, ward, address):
    ward.add(told(runs=FALLEN))
    page.goto(address + BED)
    opener = page.locator("[data-key='pattern ABP A']")
    settled(page)
    opener.press("Enter")
    expect(page.locator("#close-up")).to_be_visible()
    ward.add(told(runs=(("A", 0, 30), ("B", 30, 60))))
    expect(opener).to_contain_text("50%")
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()

    settled(page)
    opener.press("Enter")
    expect(page.locator("#close-up")).to_be_visible()
    # In one go, so that the move surely comes before the dialog's close event.
    focused = page.evaluate(
        """new Promise((resolve) => {
          const dialog = document.getElementById("close-up");
          dialog.addEventListener("close", () => resolve(document.activeElement.dataset.key));
          dialog.close();
          document.querySelector("[data-key='pattern ABP B']").focus();
        })"""
    )
    assert focused == "pattern ABP B"


def test_a_stretch_shows_its_own_samples_where_a_change_kept_some(page, ward, address):
    ward.add(told(runs=(("A", 0, 10), ("B", 10, 20), ("A", 20, 45), ("B", 45, 60))))
    ward.add(change(minute=45))
    page.goto(address + BED)
    expect(page.locator("button.event")).to_be_visible()
    click_band(page, "ABP", 0.9)
    expect(page.locator(".subject .note")).to_have_text("recorded at 2896-10-10 00:45:00")


def test_it_looks_back_through_24_hours_and_marks_what_came_before_the_time_shown(page, ward, address, clock):
    for hour in range(26):
        clock.now = at(60 * hour + 60).timestamp()
        runs = (("A", 180, 225), ("B", 225, 240)) if hour == 3 else (("A", 60 * hour, 60 * hour + 60),)
        if hour == 3:
            ward.add(change(minute=225), at(226).timestamp())
        ward.add(told(runs=runs))
    page.goto(address + BED)
    expect(page.locator("#events h4")).to_have_text("Before the time shown")
    expect(page.locator("#events .earlier li")).to_have_count(1)
    expect(page.locator(".patterns .coverage")).to_have_text(["100%"])
    page.click("#lookback button:text-is('24 h')")
    expect(page.locator(".extent")).to_contain_text(": 24 h.")
    expect(page.locator(".patterns .coverage")).to_have_text(["99%", "1%"])
    expect(page.locator("#events .recent li")).to_have_count(1)
    expect(page.locator("#events h4")).to_have_count(0)
    click_band(page, "ABP", (232 - 120) / 1440)
    expect(page.locator("#close-up-time")).to_contain_text("03:45:00 to 04:00:00")


def test_without_the_history_it_shows_the_window_and_says_so(page, ward, address):
    def unreachable(*_, **__):
        raise StreamsnipError("Kafka is away")

    ward.add(told(runs=FALLEN))
    ward.history = unreachable
    page.goto(address + BED + "&hours=12")
    expect(page.locator("#past-note")).to_contain_text("cannot be loaded")
    expect(page.locator(".patterns .coverage")).to_have_text(["75%", "25%"])
    expect(page.locator("#timeline")).not_to_contain_text("all there is")
    ward.history = ward.kept.history
    expect(page.locator("#timeline")).to_contain_text("all there is")
    ward.history = unreachable
    ward.add(told(runs=(("A", 30, 45), ("B", 45, 90))))
    expect(page.locator(".patterns .chip")).to_have_text(["B", "A"])


def test_nothing_of_one_patient_stays_under_the_next(page, ward, address, clock):
    ward.add(told(runs=FALLEN, session="a"))
    ward.add(change(session="a"))
    page.goto(address + BED + "&hours=24")
    settled(page).click(".lane .mark")
    clock.now += 1
    ward.add(event(minute=60, kind="window_closed", reason="new_session", session="a"))
    expect(page.locator("#bed-badge")).to_have_text("New patient")
    expect(page.locator("#close-up")).to_be_hidden()
    expect(page.locator("#bed .trace")).to_have_count(0)
    clock.now += 1
    window = {"start": at(61), "end": at(70), "opened": at(61), "missing": 0}
    ward.add(told(runs=(("A", 61, 70),), session="b", window=window))
    expect(page.locator(".extent")).to_contain_text("9 min, which is all there is")
    expect(page.locator("#events li")).to_have_count(0)


def test_a_bed_in_two_partitions_does_not_look_sound(page, ward, address):
    ward.add(told())
    ward.add(event(minute=60, kind="split", detail="Partitions 1 and 2."))
    page.goto(address + BED)
    expect(page.locator("#bed-badge")).to_have_text("Unreliable")
    expect(page.locator(".why")).to_contain_text(re.compile("cannot be trusted.*Partitions 1 and 2"))
    expect(page.locator("#lanes")).to_have_css("filter", "grayscale(1)")
    expect(page.locator("#now")).not_to_contain_text(re.compile("Unchanged|Latest"))


def test_back_after_escape_does_not_reopen_the_bed(page, ward, address):
    ward.add(told())
    page.goto(address + "#order=name")
    page.click("#counts [data-state=unchanged]")
    page.click(".tile")
    page.click("#lookback button:text-is('4 h')")
    expect(page).to_have_url(re.compile("hours=4"))
    page.keyboard.press("Escape")
    expect(page.locator(".tile")).to_be_focused()
    page.evaluate("history.back()")
    expect(page).to_have_url(address + "#order=name")


def test_a_tile_opened_while_disconnected_shows_what_was_last_known(page, ward):
    ward.add(told(runs=FALLEN))
    with serve_dashboard(ward, port=0) as address:
        page.goto(address)
        expect(page.locator(".tile")).to_be_visible()
    expect(page.locator("#problem")).to_contain_text("Disconnected")
    page.click(".tile")
    expect(page.locator("#now .line")).to_have_count(2)
    expect(page.locator("#lanes .name")).to_have_text(["A", "B"])


@pytest.mark.parametrize("width", [320, 390])
def test_on_a_phone_nothing_spills_and_a_summary_moves_neither_scroll_nor_focus(page, ward, address, width):
    page.set_viewport_size({"width": width, "height": 700})
    name = "a_long_name_" * 15
    for message in (told(name, runs=FALLEN), change(name), told(name, name, unit="mL/kg/min"), event(name, name, 60)):
        ward.add(message)
    page.goto(address)
    for shown, step in (".tile", ".tile"), (".snippets figure", "button.event"), ("#close-up figure", "#close"):
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate(SPILLS) == []
        assert page.evaluate(SMALLEST_TEXT) >= 10
        page.click(step)
        settled(page)

    pattern = page.locator("[data-key='pattern ABP B']")
    pattern.focus()
    scroll = page.evaluate("bed.scrollTop")
    ward.add(told(name, runs=(("A", 0, 30), ("B", 30, 60))))
    expect(pattern).to_contain_text("50%")
    expect(pattern).to_be_focused()
    assert page.evaluate("bed.scrollTop") == scroll > 0


def test_on_paper_the_whole_view_is_dark_on_white_and_dated(page, ward, address, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be told to lay a page out for print")
    ward.add(told(runs=FALLEN))
    page.set_viewport_size({"width": 718, "height": 400})
    page.goto(address + BED)
    page.emulate_media(media="print")
    expect(page.locator("#date")).to_be_visible()
    expect(page.locator(".snippets figure")).to_have_count(2)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert page.evaluate(SPILLS) == []
    assert page.evaluate("bed.scrollHeight - bed.clientHeight") <= 1


def test_real_summaries_lead_with_patterns_beside_snippets_in_a_nurses_words(page, ward, address):
    for message in messages_of(40 * waves(sine=120, spikes=70) + 90, channel="ABP", unit="mmHg", k=2):
        ward.add(message)
    page.goto(address + BED)
    expect(page.locator(".snippets figure")).to_have_count(2)
    expect(page.locator(".patterns .chip")).to_have_text(["A", "B"])
    expect(page.locator("#bed-badge")).to_have_text("Changed")
    assert not re.search("typical|normal|profile|area|gain|distance|chunk", page.inner_text("body"), re.IGNORECASE)


def test_an_older_daemons_summary_and_one_with_nothing_in_it_are_shown_as_that(page, ward, address):
    ward.add(summary())
    ward.add(summaries_of(np.where(np.arange(1000) % 50 < 20, np.nan, 1.0))[-1])
    page.goto(address + BED)
    expect(page.locator("#now .absent")).to_have_text([re.compile("older version"), re.compile("Too little")])
    expect(page.locator("[data-channel=ABP] .name")).to_have_text(["1", "2"])


def test_names_from_the_feed_stay_text(page, ward, address):
    name = f" {HOSTILE}#&source=x/..%00+"
    ward.title = name
    ward.add(told(name, name, FALLEN, unit=name, session=name))
    ward.add(event(name, name, 60, kind="fault", detail=name, session=name))
    page.goto(address)
    assert page.get_attribute(".tile h2", "title") == page.text_content("#title") == name
    page.click(".tile")
    assert page.text_content("#events li p").endswith(name)
    assert page.text_content("#bed-name") == page.text_content("#now .channel") == name
    settled(page).click(".lane .gutter button")
    expect(page.locator("#close-up figure")).to_have_count(2)
    expect(page.locator("main img, dialog img")).to_have_count(0)
