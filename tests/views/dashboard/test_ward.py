import json
import re
from datetime import UTC, datetime, timedelta
from itertools import permutations

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from streamsnip.views.dashboard import ward as ward_module
from streamsnip.views.dashboard.scale import ticks
from streamsnip.views.dashboard.ward import Ward
from testbed.summaries import Clock, summaries_of, wave, waves
from tests.example_messages import START, event, summary


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ward(clock):
    return Ward(clock=clock)


def tiles(ward, **since):
    return json.loads(ward.changes(**since))["tiles"]


def tile_after(ward, messages):
    for message in messages:
        ward.add(message)
    (tile,) = tiles(ward)
    return tile


def height(snippet):
    """The share of the axis that the snippet's line spans."""
    return np.ptp(np.array(re.findall(r"-?\d+", snippet["path"]), int)[1::2]) / 1000


def test_a_reader_gets_only_what_changed(ward):
    ward.add(summary("bed-1"))
    seen = json.loads(ward.changes())
    ward.add(summary("bed-2"))
    assert [tile["source"] for tile in tiles(ward, edition=seen["edition"], since=seen["version"])] == ["bed-2"]
    assert len(tiles(ward, edition="from before a restart", since=99)) == 2


@pytest.mark.parametrize(("speed", "allowed"), [(1, 55), (60, 10.75), (0.25, 190)])
def test_a_replay_dated_2896_goes_stale_at_its_own_pace(ward, clock, speed, allowed):
    for minute in range(1, 6):
        clock.now += 60 / speed
        ward.add(summary(minute=minute))
    assert tiles(ward)[0]["staleAt"] - clock.now == pytest.approx(allowed)


@pytest.mark.parametrize(
    ("waits", "allowed"), [([0, 0, 20, 0, 0], 25), ([60, 60, 3000, 60, 60], 55)], ids=["bursts", "outage"]
)
def test_bursts_do_not_shorten_the_wait_and_an_outage_does_not_lengthen_it(ward, clock, waits, allowed):
    for minute, wait in enumerate(waits, 1):
        clock.now += wait
        ward.add(summary(minute=minute))
    assert tiles(ward)[0]["staleAt"] - clock.now == pytest.approx(allowed)


def test_a_live_stream_that_has_just_caught_up_gets_its_whole_interval(ward, clock):
    clock.now = (START + timedelta(minutes=5)).timestamp()
    for minute in range(1, 6):
        ward.add(summary(minute=minute))
    assert tiles(ward)[0]["staleAt"] - clock.now == 55


def test_age_counts_from_sending_and_never_from_the_future(ward, clock):
    ward.add(summary("old"), clock.now - 600)
    ward.add(summary("skewed"), clock.now + 600)
    assert [tile["staleAt"] - clock.now for tile in tiles(ward)] == [-545, 55]


SILENT = event(id="1", kind="silent")
CLOSED = event(id="2", kind="window_closed", reason="gap")
RESUMED = event(id="3", kind="resumed")


@pytest.mark.parametrize(
    ("sent", "interruption"),
    [
        ([summary(), SILENT], "silent"),
        ([summary(), SILENT, RESUMED], None),
        ([summary(), CLOSED, RESUMED], "window_closed"),
        ([summary(), CLOSED, summary(minute=9)], None),
        ([summary(minute=9), event(minute=9, kind="window_closed", reason="clock_jump"), summary()], None),
        ([summary(minute=9), summary(), event(minute=9, kind="window_closed", reason="clock_jump")], None),
        ([summary(minute=9), event(minute=9, kind="window_closed", reason="clock_jump")], "window_closed"),
        ([event(kind="unusable_settings")], "unusable_settings"),
    ],
)
def test_the_order_in_which_the_two_topics_are_read_does_not_matter(clock, sent, interruption):
    for order in permutations(range(len(sent))):
        if all(a < b for at, a in enumerate(order) for b in order[at + 1 :] if type(sent[a]) is type(sent[b])):
            ward = Ward(clock=clock)
            for index in order:
                ward.add(sent[index], clock.now - 9 + index)
            assert (tiles(ward)[0]["interruption"] or {}).get("kind") == interruption


def test_nothing_of_one_patient_shows_under_the_next(ward, clock):
    def add(message):
        clock.now += 1
        ward.add(message)
        shown = json.loads(ward.detail("bed-1", "ABP"))
        return (shown["summary"] or {}).get("session"), [each["id"] for each in shown["events"]]

    add(summary(session="a"))
    assert add(event(id="a1", kind="change", session="a")) == ("a", ["a1"])
    assert add(event(id="end", kind="window_closed", reason="new_session", session="a")) == (None, ["end"])
    assert add(summary(minute=2, session="b")) == ("b", [])


def test_a_noisy_flat_line_looks_flat_beside_a_rhythm_and_after_it_has_left_the_window(ward):
    summaries = summaries_of(waves(sine=120, quiet=480), window="2m")
    assert height(tile_after(ward, summaries[:3])["summary"]["snippets"][0]) > 0.8
    assert not tiles(ward)[0]["summary"]["latest"]["nearlyFlat"]
    shown = tile_after(ward, summaries[3:])["summary"]
    assert max(map(height, shown["snippets"])) < 0.08
    assert shown["latest"]["nearlyFlat"]


@pytest.mark.parametrize(("channel", "flat"), [("II", True), ("EEG C3", False)])
def test_with_no_history_the_unit_says_what_is_flat(ward, channel, flat):
    shown = tile_after(ward, summaries_of(wave("quiet", 40, noise=0.01), channel=channel, unit="mV"))["summary"]
    assert (max(map(height, shown["snippets"])) < 0.08) == flat
    assert shown["latest"]["nearlyFlat"] == flat


def test_a_halved_pressure_stays_marked_after_it_has_stopped_being_rare(ward):
    pressure = 95 + 20 * wave("sine", 400)
    pressure[-2500:] /= 2
    summaries = summaries_of(pressure, unit="mmHg")
    assert tile_after(ward, summaries[:5])["summary"]["latest"]["shift"] is None
    assert tile_after(ward, summaries[5:])["summary"]["latest"]["shift"] == "down"


@given(st.floats(-1e9, 1e9), st.floats(1e-2, 1e9), st.integers(4, 8))
@example(132.0, 0.01, 5)
def test_ticks_are_few_distinct_and_true(low, size, most):
    marks = ticks(low, low + size, most)
    assert 1 <= len({label for _, label in marks}) == len(marks) <= most
    assert all(float(label) == pytest.approx(value, abs=size / 100) for value, label in marks)


def broken_snippet(**fields):
    return {"snippets": [summary().snippets[0].model_dump() | fields], "latest": None}


@pytest.mark.parametrize(
    "fields",
    [
        {"rate": 0},
        {"decimation": 0},
        {"snippets": []},
        broken_snippet(values=[]),
        broken_snippet(values=[None] * 9, start=datetime(2000, 1, 1, tzinfo=UTC)),
        broken_snippet(values=[1e308, -1e308] * 9),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_message_that_contradicts_itself_is_counted_and_changes_nothing(ward, fields):
    before = tile_after(ward, [summary()])
    assert tile_after(ward, [summary(minute=2, **fields)]) == before
    assert ward.unreadable == 1


def test_streams_and_events_are_bounded(ward, clock, monkeypatch):
    monkeypatch.setattr(ward_module, "MOST_STREAMS", 10)
    for bed in range(25):
        ward.add(summary(f"bed-{bed}"))
    assert len(tiles(ward)) <= 10
    clock.now += 25 * 3600
    for count in range(100):
        ward.add(event("bed-24", id=str(count)))
    assert [tile["source"] for tile in tiles(ward)] == ["bed-24"]
    assert [each["id"] for each in json.loads(ward.detail("bed-24", "ABP"))["events"]][::29] == ["99", "70"]
