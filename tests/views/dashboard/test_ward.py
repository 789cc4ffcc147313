"""What the page is told."""

import json

import numpy as np
import pytest

from streamsnip.views.dashboard import ward as ward_module
from testbed.summaries import summaries_of, wave, waves
from tests.example_messages import event, patterned, summary


def signals(ward, **since):
    return json.loads(ward.changes(**since))["signals"]


def signal_after(ward, messages):
    for message in messages:
        ward.add(message)
    (signal,) = signals(ward)
    return signal


def height(signal):
    """The most of its axis that the newest signal can span."""
    return np.ptp(signal["latest"]["values"]) / signal["leastHeight"]


def test_a_reader_gets_only_what_changed(ward):
    ward.add(summary("bed-1"))
    seen = json.loads(ward.changes())
    ward.add(summary("bed-2"))
    assert [each["source"] for each in signals(ward, edition=seen["edition"], since=seen["version"])] == ["bed-2"]
    assert len(signals(ward, edition="from before a restart", since=99)) == 2


def test_age_counts_from_sending_and_never_from_the_future(ward, clock):
    ward.add(summary("old"), clock.now - 600)
    ward.add(summary("skewed"), clock.now + 600)
    assert [each["staleAt"] - clock.now for each in signals(ward)] == [-545, 55]


def test_shares_are_of_the_whole_window_as_the_band_is(ward):
    account = signal_after(ward, [patterned()])["account"]
    shares = [pattern["share"] for pattern in account["patterns"]]
    assert [*shares, account["other"]["share"], account["unanalysed"]] == ["70%", "20%", "5%", "5%"]


def test_a_thinned_example_keeps_its_length_and_its_peak(ward):
    values = [0.0] * 1000
    values[333] = 1.234
    latest = patterned().latest.model_dump() | {"values": values, "step": 2, "range": 1.234}
    shown = signal_after(ward, [patterned(latest=latest)])["latest"]
    assert len(shown["values"]) < 300
    assert (max(shown["values"]), shown["step"] * len(shown["values"])) == pytest.approx((1.234, 16))


def test_a_noisy_flat_line_looks_flat_after_the_rhythm_has_left_the_window(ward):
    summaries = summaries_of(waves(sine=120, quiet=480), window="2m")
    assert height(signal_after(ward, summaries[:3])) > 0.8
    assert height(signal_after(ward, summaries[3:])) < 0.08


@pytest.mark.parametrize(("channel", "flat"), [("II", True), ("EEG C3", False)])
def test_with_no_history_the_unit_sets_the_axis(ward, channel, flat):
    shown = signal_after(ward, summaries_of(wave("quiet", 40, noise=0.01), channel=channel, unit="mV"))
    assert (height(shown) < 0.08) == flat


@pytest.mark.parametrize(("rate", "size", "words"), [(125, 0, "Flat line"), (125, 0.1, "Nearly flat"), (1 / 60, 0, "")])
def test_only_a_waveform_that_is_exactly_flat_is_called_a_flat_line(ward, rate, size, words):
    latest = patterned().latest.model_dump() | {"range": size, "flat": not size}
    assert signal_after(ward, [patterned(rate=rate, latest=latest)])["latest"]["flat"] == words


def broken_pattern(**fields):
    return {"patterns": [patterned().patterns[0].model_dump() | fields]}


@pytest.mark.parametrize(
    "fields",
    [{"rate": 0}, {"rate": -1}, broken_pattern(step=0), broken_pattern(values=[1e308, -1e308] * 9)],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_message_that_cannot_be_drawn_is_counted_and_changes_nothing(ward, fields):
    before = signal_after(ward, [patterned()])
    assert signal_after(ward, [patterned(minute=2, **fields)]) == before
    assert ward.unreadable == 1


def test_streams_and_events_are_bounded(ward, clock, monkeypatch):
    monkeypatch.setattr(ward_module, "MOST_STREAMS", 10)
    for bed in range(25):
        ward.add(summary(f"bed-{bed}"))
    assert len(signals(ward)) <= 10
    clock.now += 25 * 3600
    for count in range(100):
        ward.add(event("bed-24", id=str(count)))
    assert [each["source"] for each in signals(ward)] == ["bed-24"]
    assert [each["id"] for each in json.loads(ward.bed("bed-24"))[0]["events"]][::29] == ["70", "99"]
