"""Which stream a chunk belongs to, and numerics with no settings of their own."""

import numpy as np
import pytest

from tests.stream.harness import DEFAULTS, Harness, at, chunks, run, signal

VALUES = signal(30)
FEED = chunks(VALUES, source="lit-é", unit="mmHg", session="a")


@pytest.mark.parametrize(
    "spelt", [{"channel": " ABP "}, {"source": "lit-e\u0301\u00a0"}, {"unit": "mmHg "}, {"session": "a\n"}], ids=ascii
)
def test_padding_and_the_encoding_of_accents_do_not_make_another_stream(spelt):
    harness = run([message | spelt if number % 2 else message for number, message in enumerate(FEED)])
    assert harness.outputs == run(FEED).outputs


def test_a_pattern_of_names_picks_the_settings():
    harness = run(chunks(VALUES, channel="MDC_ECG_II"), channels={"mdc_ecg_*": {"length": "1s"}})
    assert len(harness.summaries[-1].snippets[0].values) == 25


def test_one_value_a_minute_needs_no_settings():
    rates = np.random.default_rng(0).normal(70, 1, 14 * 60).round()
    rates[12 * 60 :] += 70
    feed = chunks(rates, 1, 1 / 60, channel="HR")
    harness = Harness(base=DEFAULTS).feed(feed[:500]).tick(0, 170).restart().feed(feed[500:])
    assert not harness.events() + harness.dead_letters
    assert [summary.window.end for summary in harness.summaries] == [at(1200 * n) for n in range(1, 43)]
    last = harness.summaries[-1]
    assert last.window.start == at(2 * 3600)
    assert [pattern.level for pattern in last.patterns] == pytest.approx([70, 140], abs=1)


def test_invalid_values_become_missing_samples_of_their_own_channel():
    zeros, nulls = VALUES.copy(), VALUES.copy()
    zeros[100:150], nulls[100:150] = 0, np.nan
    harness = run(chunks(zeros, channel="SpO2") + chunks(zeros), channels={"spo2": {"invalid": [0, 127]}})
    assert harness.summaries == run(chunks(nulls, channel="SpO2") + chunks(zeros)).summaries


@pytest.mark.parametrize("numeric_first", [False, True])
def test_a_numeric_and_a_waveform_of_one_name_are_different_streams(numeric_first):
    waveform, numeric = chunks(signal(90), channel="RESP"), chunks(VALUES[:90], 1, 1, channel="RESP")
    pairs = zip(*((numeric, waveform) if numeric_first else (waveform, numeric)), strict=True)
    harness = run([message for pair in pairs for message in pair], base=DEFAULTS)
    assert {(summary.channel, summary.rate) for summary in harness.summaries} == {("RESP", 25), ("RESP (numeric)", 1)}
    # A numeric that came first gives the name up, and the chunk that overlaps it is lost.
    assert (harness.closings, harness.causes) == ((["new_rate"], ["late"]) if numeric_first else ([], []))
    assert [s for s in harness.summaries if s.rate == 25] == run(waveform[numeric_first:], base=DEFAULTS).summaries
