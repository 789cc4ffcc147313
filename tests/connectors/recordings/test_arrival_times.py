"""Times that say when rows arrived, were rounded, or stand on some rows only move no sample and open no false hole."""

from datetime import timedelta
from itertools import product

import numpy as np
import pytest

from streamsnip.errors import InputError
from tests.connectors.recordings.texts import START, VALUES, lines

SIGNAL = np.tile(VALUES, 5)
SAMPLES = np.arange(len(SIGNAL))
UNIX = START.timestamp()
COUNTED = ["%Sample Rate = 250 Hz\nSample Index,x,Timestamp\n", "package_num,x,arrived\n"]


def arrivals(rate, packet, seed=0):
    """Packets come late by a varying lag, and now and then several wait for one that is held up."""
    random = np.random.default_rng(seed)
    sent = (np.arange(len(SIGNAL) // packet + 1) + 1) * packet / rate
    lags = random.uniform(0, 0.4 * packet / rate, len(sent))
    lags[random.choice(len(sent) - 8, 2)] += 4 * packet / rate
    return np.maximum.accumulate(sent + lags)[SAMPLES // packet]


def table(header, *columns, kept=slice(None)):
    rows = zip(*(np.asarray(column)[kept].tolist() for column in columns), strict=True)
    return header + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("packet", [1, 2, 12, 50])
@pytest.mark.parametrize("lost", [range(0), range(1200, 1800)])
def test_a_stated_rate_spaces_rows_that_came_in_packets(read, packet, lost, seed):
    kept = ~np.isin(SAMPLES, lost)
    signal = read(table("timestamp,x\n", (UNIX + arrivals(250, packet, seed)).round(3), SIGNAL, kept=kept), rate=250)
    np.testing.assert_equal(signal.values[np.isfinite(signal.values)], SIGNAL[kept])
    assert np.isnan(signal.values).sum() == pytest.approx(len(lost), abs=bool(lost) * (1 + packet / 4))
    assert signal.channel.rate == 250


@pytest.mark.parametrize("hints", [{}, {"rate": 250}])
@pytest.mark.parametrize("lost", [[], [700], range(1200, 1700)], ids=len)
def test_a_late_row_that_the_next_catch_up_leaves_no_hole(read, hints, lost):
    lags = np.convolve(SAMPLES % 170 == 100, [6, 4.5, 3, 1.5])[: len(SAMPLES)]
    kept = ~np.isin(SAMPLES, lost)
    signal = read(table("time_ms,x\n", 4 * SAMPLES + lags, SIGNAL, kept=kept), **hints)
    np.testing.assert_equal(signal.values, np.where(kept, SIGNAL, np.nan))
    assert signal.channel.rate == 250


@pytest.mark.parametrize("rate", [250, 256, 360])
def test_single_lost_samples_show_through_jitter_and_rounding(read, rate):
    jitter = np.random.default_rng(0).uniform(-0.15, 0.15, len(SAMPLES)) * (rate == 250)
    kept = SAMPLES % 211 != 100
    signal = read(table("time_s,x\n", ((SAMPLES + jitter) / rate).round(4 if rate == 250 else 3), SIGNAL, kept=kept))
    np.testing.assert_equal(signal.values, np.where(kept, SIGNAL, np.nan))
    assert signal.channel.rate == rate


def test_a_rate_that_the_arrivals_cannot_have_is_refused(read):
    with pytest.raises(InputError, match="at about 250 Hz, not 500"):
        read(table("timestamp,x\n", (UNIX + arrivals(250, 12)).round(3), SIGNAL), rate=500)
    with pytest.raises(InputError, match="at about 300 Hz, not 100"):
        read(table("Sample rate: 100 Hz\ntime_s,x\n", SAMPLES // 3 / 100, SIGNAL))


@pytest.mark.parametrize(("header", "turn"), [*product(COUNTED, [16, 256, 65536]), ("", 16), ("", 256)])
@pytest.mark.parametrize("lost", [[], [5, *range(254, 259)], range(1000, 1700)])
def test_a_sample_counter_says_where_the_holes_are(read, header, turn, lost):
    kept = ~np.isin(SAMPLES, lost)
    times = np.rint(1000 * (UNIX + arrivals(250, 2))).astype(int) + 30 * (SAMPLES > 300)
    signal = read(table(header, SAMPLES % turn, SIGNAL, times, kept=kept))
    if turn == 16 and len(lost) > 16:  # the pause is known only as well as the times show it
        assert np.isnan(signal.values).sum() == pytest.approx(len(lost), abs=turn)
    else:
        np.testing.assert_equal(signal.values, np.where(kept, SIGNAL, np.nan))
    assert signal.channel.rate == pytest.approx(250, rel=0.005)


def test_even_times_show_holes_that_a_count_of_the_rows_does_not(read):
    kept = ~np.isin(SAMPLES, [7, 8, 900])
    text = table("Sample No.,time,x\n", np.cumsum(kept), (SAMPLES / 125).round(3), SIGNAL, kept=kept)
    np.testing.assert_equal(read(text).values, np.where(kept, SIGNAL, np.nan))


def test_a_sawtooth_is_a_signal(read):
    np.testing.assert_equal(read(table("", SAMPLES % 100)).values, SAMPLES % 100)
    np.testing.assert_equal(
        read(table("saw,x\n", SAMPLES % 100, SIGNAL), "saw", time_column="none").values, SAMPLES % 100
    )


@pytest.mark.parametrize(
    ("rate", "spelling", "first"),
    [(125, ".5g", 90), (125, ".2f", 0), (250, ".2f", 0), (360, ".2f", 7), (1024, ".3f", 0)],
)
@pytest.mark.parametrize("lost", [range(0), range(1500, 1700)])
def test_times_that_repeat_by_rounding_give_the_rate(read, rate, spelling, first, lost):
    kept = ~np.isin(SAMPLES, lost)
    signal = read(table("Time [s],x\n", [format(first + i / rate, spelling) for i in SAMPLES], SIGNAL, kept=kept))
    np.testing.assert_equal(signal.values[np.isfinite(signal.values)], SIGNAL[kept])
    assert len(signal.values) == pytest.approx(len(SIGNAL), abs=bool(lost))
    assert signal.channel.rate == pytest.approx(rate, rel=0.005)


@pytest.mark.parametrize("hints", [{}, {"rate": 100}])
@pytest.mark.parametrize("repeated", [[700], SAMPLES[::97], SAMPLES], ids=["one", "some", "all"])
def test_repeated_rows_are_not_taken_for_rounding(read, repeated, hints):
    rows = np.sort(np.concatenate([SAMPLES, repeated]))
    with pytest.raises(InputError, match="the time is that of the row before"):
        read(table("time,x\n", SAMPLES / 100, SIGNAL, kept=rows), **hints)


@pytest.mark.parametrize("stamped", [[0, 1, 2999], SAMPLES[::250], SAMPLES[3::5], np.delete(SAMPLES, 3)], ids=len)
@pytest.mark.parametrize("dated", [False, True])
def test_only_some_rows_need_a_time(read, stamped, dated):
    times = [f"{START + timedelta(seconds=i / 500):%Y-%m-%d %H:%M:%S.%f}" if dated else i / 500 for i in range(3000)]
    absent = np.isin(SAMPLES, range(40, 43)) & (len(stamped) < 100)
    signal = read(table("Time,x\n", np.where(np.isin(SAMPLES, stamped), times, ""), np.where(absent, "", SIGNAL)))
    np.testing.assert_equal(signal.values, np.where(absent, np.nan, SIGNAL))
    assert (signal.channel.rate, signal.start) == (500, START if dated else None)


def test_a_signal_with_few_times_may_begin_with_missing_samples(read):
    signal = read("Time,x\n0,\n0.002,\n" + ",\n" * 998 + lines(",{v}") + "3.2,1\n")
    np.testing.assert_equal(signal.values, [*[np.nan] * 1000, *VALUES, 1])


def test_the_user_may_say_which_column_holds_the_times(read):
    text = lines("{ms},{s},{v}", "time,device clock,x")
    assert read(text, time_column="Device Clock").channel.rate == read(text, time_column="2").channel.rate == 125
    np.testing.assert_equal(read("time,x\n5,1\n3,2\n9,3\n", "x", time_column="none").values, [1, 2, 3])
    with pytest.raises(InputError, match="no column 'when'; --time-column takes one of 'time', 'device clock', 'x'"):
        read(text, time_column="when")
