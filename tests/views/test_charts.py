"""The drawing code that the dashboard and the reports share, inlined as a report has it."""

import re
from itertools import pairwise

import pytest

from streamsnip.views.common.scripts import inline_script, inline_style

pytestmark = pytest.mark.browser

NAMES = "band, calendar, duration, elapsed, example, markRow, sampleCount, timeAxis, trace, valueTicks"
NOON = 1_800_014_400  # 2027-01-15 12:00 UTC


@pytest.fixture
def charts(page, tmp_path):
    script = f"{inline_script()}\nObject.assign(window, {{{NAMES}}});"
    path = tmp_path / "charts.html"
    path.write_text(
        f'<!doctype html><meta charset="utf-8"><style>{inline_style()}</style><script type="module">{script}</script>',
        encoding="utf-8",
    )
    page.goto(path.as_uri())
    return page


def draw(page, rows):
    page.evaluate(f"document.body.replaceChildren({rows})")


def test_ticks_are_round_and_read_well(charts):
    cases = {
        "valueTicks(58, 127, 5)": ["60", "80", "100", "120"],
        "valueTicks(-0.31, 0.35, 4)": ["−0.2", "0", "0.2"],
        "valueTicks(51, 149, 2)": ["60", "80", "100", "120", "140"],
        "valueTicks(0, 4.4e-7, 3)": ["0", "2e-7", "4e-7"],
        "elapsed.ticks(0, 4, 6)": ["0 s", "1 s", "2 s", "3 s", "4 s"],
        "elapsed.ticks(0, 1800, 3)": ["0 min", "10 min", "20 min", "30 min"],
        "elapsed.ticks(3725, 3726, 3)": ["1:02:05.0", "1:02:05.5", "1:02:06.0"],
        "sampleCount.ticks(0, 2500, 3)": ["0", "1,000", "2,000"],
        f"calendar(() => 19800).ticks({NOON}, {NOON + 7200}, 3)": ["18:00", "19:00"],
        f"calendar(() => 0).ticks({NOON}, {NOON + 86400}, 3)": ["12:00", "2027-01-16", "12:00"],
        f"calendar(() => 0).ticks({NOON}, {NOON + 1}, 3)": ["12:00:00.0", "12:00:00.5", "12:00:01.0"],
        f"calendar(() => 0).ticks({NOON}, {NOON + 365 * 86400}, 3)": ["2027-07", "2028-01"],
        # The clocks go back an hour at 13:00 UTC.
        f"calendar((t) => t < {NOON + 3600} ? 3600 : 0).ticks({NOON}, {NOON + 7200}, 3)": ["13:00", "13:00", "14:00"],
    }
    assert {case: charts.evaluate(f"{case}.map((tick) => tick.label)") for case in cases} == cases
    lengths = charts.evaluate("[0.25, 21, 59.7, 395.6, 3599.8, 18120, 200000].map(duration)")
    assert lengths == ["0.25 s", "21 s", "1 min", "6 min 36 s", "1 h", "5 h 2 min", "2 days 8 h"]


def test_a_thinned_trace_keeps_a_lone_peak_and_breaks_at_a_lone_missing_sample(charts):
    values = "Array.from({length: 100000}, (_, i) => i === 25001 ? 10 : i === 75001 ? null : 0)"
    draw(charts, f"trace({{lines: [{{start: 0, step: 1, values: {values}}}], span: [0, 10], columns: 100}})")
    runs = charts.get_attribute(".line", "d").split("M")[1:]
    before, after = ([float(number) for number in re.findall(r"[\d.]+", run.removesuffix("h0"))] for run in runs)
    assert len(before) + len(after) < 500
    assert [x for x, y in zip(before[::2], before[1::2], strict=True) if y == 0] == [250]
    assert after[0] == 750


def test_a_thin_stretch_or_gap_can_be_seen_and_clicked(charts):
    spans = "[[0, 9000, 'A'], [9000, 9004, 'B'], [9004, 18000, 'A']].map(([start, end, name]) => ({start, end, name}))"
    gaps = "[{start: 4500, end: 4501}]"
    draw(charts, f"band({{spans: {spans}, gaps: {gaps}, start: 0, end: 18000, onPick: (s) => window.picked = s}})")
    assert charts.locator(".gap").bounding_box()["width"] >= 3
    plot = charts.locator(".plot").bounding_box()
    for pixels, name in ((3, "B"), (30, "A")):
        charts.mouse.click(plot["x"] + plot["width"] / 2 + pixels, plot["y"] + 5)
        assert charts.evaluate("picked.name") == name


@pytest.mark.parametrize("width", [320, 700, 1400])
def test_time_labels_are_readable_and_neither_collide_nor_spill(charts, width):
    charts.set_viewport_size({"width": width, "height": 400})
    for seconds in (1.5, 90, 3600, 6 * 86400):
        draw(charts, f"timeAxis({{start: {NOON}, end: {NOON + seconds}, clock: calendar(() => 0)}})")
        boxes = [label.bounding_box() for label in charts.locator(".tick span:visible").all()]
        edges = [0, *(edge for box in boxes for edge in (box["x"], box["x"] + box["width"])), width]
        assert len(boxes) >= 2
        assert all(left < right for left, right in pairwise(edges))
        assert all(box["height"] >= 10 for box in boxes)
