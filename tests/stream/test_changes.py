import numpy as np
import pytest

from streamsnip.stream.analysis.changes import ChangeDetector
from tests.stream.harness import RATE, Harness, at, chunks, run, signal

STEADY = signal(180)[: 120 * RATE]
AT_60 = np.arange(len(STEADY)) >= 60 * RATE
CHANGED = {
    "shape": signal(180)[60 * RATE :],
    "level": STEADY + 15 * AT_60,
    "range": 80 + (STEADY - 80) * (1 + AT_60),
}


def changes(values, **settings):
    return run(chunks(values, unit="mmHg"), **settings).events("change")


def test_a_steady_signal_raises_nothing():
    assert not changes(STEADY) + changes(np.full(3000, 0.1)) + changes(np.zeros(3000))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("aspect", CHANGED)
def test_a_change_says_which_aspect_and_when_with_an_example_from_each_side(aspect, scale):
    values = CHANGED[aspect] * scale
    (event,) = changes(values)
    change = event.change
    assert (change.aspects, event.time, change.unit, change.rate) == ([aspect], at(60), "mmHg", RATE)
    assert at(54) <= change.before.start < at(60) <= change.after.start <= at(74)
    for example in (change.before, change.after):
        first = round((example.start - at(0)).total_seconds() * RATE)
        assert example.values == values[first : first + 50].tolist()
        assert (example.level, example.range) == (np.mean(example.values), np.ptp(example.values))


def test_a_flat_line_and_the_recovery_from_it_are_both_changes():
    values = STEADY.copy()
    values[60 * RATE : 72 * RATE] = 80
    assert [(e.time, e.change.aspects) for e in changes(values)] == [(at(t), ["shape", "range"]) for t in (60, 72)]


def test_a_brief_artefact_is_no_change():
    values = STEADY.copy()
    values[60 * RATE : 64 * RATE] = np.random.default_rng(0).normal(5000, 1000, 4 * RATE)
    assert not changes(values)


def test_missing_data_neither_raises_an_event_nor_blinds_the_detector():
    values = CHANGED["level"].copy()
    values[20 * RATE : 31 * RATE] = values[55 * RATE : 60 * RATE] = values[7::100] = np.nan
    assert [(event.time, event.change.aspects) for event in changes(values)] == [(at(60), ["level"])]


@pytest.mark.parametrize("second", range(59, 72, 2))
def test_a_restart_or_a_silence_around_a_change_alters_no_event(second):
    feed = chunks(CHANGED["shape"] + 15 * AT_60, unit="mmHg")
    expected = run(feed).events("change")
    assert Harness().feed(feed[:second]).restart().feed(feed[second:]).events("change") == expected != []
    assert Harness().feed(feed[:second]).tick(0, 100).feed(feed[second:]).events("change") == expected


def test_changes_can_be_turned_off_for_a_channel():
    assert not changes(CHANGED["level"], channels={"abp": {"changes": False}})


def test_a_fault_in_the_detector_costs_no_summary(monkeypatch):
    expected = run(chunks(STEADY)).summaries
    monkeypatch.setattr(ChangeDetector, "_judge", lambda self: 1 / 0)
    harness = run(chunks(STEADY))
    assert (harness.summaries, [event.kind for event in harness.events()]) == (expected, ["fault"])


def test_a_change_names_its_aspects_in_a_sentence():
    (event,) = changes(np.where(AT_60, 20.0, STEADY))
    assert event.detail == "the shape, level and range changed"


@pytest.mark.parametrize("late", np.arange(0, 2, 0.25))
@pytest.mark.parametrize("factor", [0.5, 0.1])
def test_one_fall_is_one_event_wherever_in_a_segment_it_comes(late, factor):
    values = np.where(np.arange(len(STEADY)) >= (60 + late) * RATE, factor * STEADY, STEADY)
    (event,) = changes(values)
    assert {"level", "range"} <= set(event.change.aspects)
    assert abs(event.time - at(60 + late)).total_seconds() <= 2


def test_a_larger_change_has_a_larger_size():
    sizes = [changes(STEADY + step * AT_60)[0].change.size for step in (15, 30, 45)]
    assert sizes == sorted(set(sizes))
    assert sizes[0] < 1 < sizes[1]


def test_an_event_names_the_patterns_as_the_summaries_do():
    harness = run(chunks(np.concatenate([CHANGED["shape"], STEADY[: 30 * RATE]])))
    assert [(e.change.before.pattern, e.change.after.pattern) for e in harness.events("change")] == [
        ("A", "B"),
        ("B", "A"),
    ]
    assert "".join(summary.latest.pattern for summary in harness.summaries) == "A" * 6 + "B" * 6 + "A" * 3


def test_noise_in_a_slow_channel_raises_nothing():
    noise = np.random.default_rng(0).normal(72, 2, 20 * 150).round()
    assert not run(chunks(noise, 10, 10)).events("change")
