"""Signals, or patients, one below the other in a table are channels of their own."""

from datetime import timedelta

import numpy as np
import pytest

from streamsnip.errors import InputError
from streamsnip_connectors.recordings import Hints, read_signals
from tests.connectors.recordings.texts import START, VALUES, lines

HOUR = 1 / 3600


def stacked(header, template, names=("HR", "RR"), order="time", lag=0):
    """The first signal comes every hour, and the second every other hour, `lag` minutes later."""
    readings = [(60 * i, names[0], value, "bpm") for i, value in enumerate(VALUES)]
    readings += [(120 * i + lag, names[1], 18 + i % 3, "/min") for i in range(300)]
    if order == "time":
        readings.sort(key=lambda reading: reading[0])
    elif order == "none":
        np.random.default_rng(0).shuffle(readings)
    rows = [
        template.format(m=m, t=f"{START + timedelta(minutes=m):%Y-%m-%d %H:%M:%S}", name=name, v=v, unit=unit)
        for m, name, v, unit in readings
    ]
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize(("order", "lag"), [("time", 0), ("time", 5), ("signal", 0), ("none", 5)])
@pytest.mark.parametrize(
    ("header", "template", "names"),
    [
        ("time,Signal,value", "{t},{name},{v}", ("HR", "RR")),
        ("Minutes;Parameter;Result", "{m};{name};{v}", ("Heart rate", "Resp")),
        (
            "subject_id,stay_id,charttime,itemid,value,valuenum,valueuom",
            "1,2,{t},{name},x,{v},{unit}",
            ("220045", "220210"),
        ),
        ("patientid,datetime,variableid,value", "7,{t},{name},{v}", ("200", "300")),
        ("person_id,measurement_concept_id,measurement_datetime,value_as_number", "7,{name},{t},{v}", ("30", "31")),
        ("_time,_value,_field,_measurement", "{t},{v},{name},vitals", ("hr", "rr")),
        ("type,unit,startDate,value", "{name},{unit},{t},{v}", ("HeartRate", "RespiratoryRate")),
        ("time,name,value", "{t},{name},{v}", ("HR", "RR")),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_channel_is_one_of_the_stacked_signals(read, header, template, names, order, lag):
    text = stacked(header, template, names, order, lag)
    first, second = read(text, names[0].upper()), read(text, names[1])
    np.testing.assert_equal(first.values, VALUES)
    np.testing.assert_equal(second.values, 18 + np.arange(300) % 3)
    assert (first.channel.rate, second.channel.rate) == pytest.approx((HOUR, HOUR / 2))
    assert first.channel.unit == ("bpm" if "{unit}" in template else None)
    assert second.start == (START + timedelta(minutes=lag) if "{t}" in template else None)
    with pytest.raises(InputError, match="several channels; pick one with --channel"):
        read(text, rate=HOUR)


@pytest.mark.parametrize(("header", "lag"), [("Zeit,Messgröße,Wert", 0), ("time,what,value", 5), ("time,what,x", 5)])
def test_stacking_shows_whatever_the_titles(read, header, lag):
    np.testing.assert_equal(read(stacked(header, "{t},{name},{v}", lag=lag), "HR").values, VALUES)


def test_the_user_may_say_which_column_names_the_signals(read):
    text = stacked("time,k,x", "{t},{name},{v}", ("1", "2"), "signal")
    with pytest.raises(InputError, match=r"line 602: the time goes backwards.*--channel-column"):
        read(text, "x")
    np.testing.assert_equal(read(text, "1", channel_column="k").values, VALUES)
    phases = "time,code,value\n" + "".join(f"{i},{'ab'[i % 2]},{v}\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(phases, channel_column="none").values, VALUES)


@pytest.mark.parametrize("choice", [None, "ABP", "value"])
def test_a_column_may_name_the_one_signal(read, choice):
    np.testing.assert_equal(read(lines("{s:.3f},ABP,{v}", "time,signal,value"), choice).values, VALUES)


@pytest.mark.parametrize("header", ["time,quality,value", "time,stage,HR"])
def test_a_state_that_lasts_parts_nothing(read, header):
    text = header + "\n" + "".join(f"{i},{['good', 'poor'][i // 20 % 2]},{v}\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(text).values, VALUES)


def test_the_time_of_a_reading_outranks_that_of_its_entry(read):
    times = [(START + timedelta(hours=i // 2), timedelta(minutes=3 + i % 11)) for i in range(1200)]
    rows = [f"{time},{time + wait},{211 + i % 2},{VALUES[i // 2]}\n" for i, (time, wait) in enumerate(times)]
    assert read("CHARTTIME,STORETIME,ITEMID,VALUE\n" + "".join(rows), "212").start == START


@pytest.mark.parametrize("code", ["220045.0", "2.20045E+05", " 220045"])
def test_a_code_as_a_spreadsheet_spells_it(read, code):
    text = stacked("time,itemid,value", "{t},{name},{v}", (code, "220210")) + ",,\n,,\n"
    np.testing.assert_equal(read(text, "220045").values, VALUES)


@pytest.mark.parametrize("count", [2, 16, 64])
def test_numbered_channels_are_not_a_counter(read, count):
    rows = [f"{channel},{8 * i},{v + channel:.1f}\n" for i, v in enumerate(VALUES[:50]) for channel in range(count)]
    np.testing.assert_allclose(read("channel,time_ms,value\n" + "".join(rows), "1").values, VALUES[:50] + 1)


def test_two_patients_are_never_one_signal(read):
    text = "patient_id,time,HR\n" + "".join(f"{7 + i // 500},{i},{v}\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(text, "8/HR").values, VALUES[500:])
    text = "stay_id,time,item,value\n" + "".join(f"{7 + i // 500},{i},HR,{v}\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(text, "7/HR").values, VALUES[:500])


def test_a_sensor_with_several_columns(read):
    text = "t_ms,sensor,x,y\n" + "".join(f"{8 * i},acc,{v},0.5\n{8 * i},gyro,1.5,{-v}\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(text, "gyro/y").values, -VALUES)


def test_a_signal_that_cannot_be_read_spoils_no_other(read):
    text = stacked("min,item,value,unit", "{m},{name},{v},{unit}") + "120,RR,20,/min\n0,T,37,C\n60,T,99,F\n"
    text += "0,Rhythm,Sinus,\n"
    np.testing.assert_equal(read(text, "HR").values, VALUES)
    with pytest.raises(InputError, match="line 902: the time is that of the row before"):
        read(text, "RR")
    with pytest.raises(InputError, match="'T' in several units, 'C' and 'F'"):
        read(text, "T")
    with pytest.raises(InputError, match="'Rhythm' has values that are not numbers"):
        read(text, "Rhythm")


@pytest.mark.parametrize("time", ["{t}", "{m}"])
@pytest.mark.parametrize("start", [None, START + timedelta(days=9)])
def test_several_channels_cover_the_same_time(tmp_path, time, start):
    (tmp_path / "r.csv").write_text(stacked("time (min),item,value", time + ",{name},{v}", lag=180))
    fast, slow = read_signals(tmp_path / "r.csv", ["HR", "RR"], start="2h", hints=Hints(start=start))
    np.testing.assert_equal(fast.values, VALUES[5:])
    assert (slow.offset, len(slow.values)) == (1, 298)
    assert fast.start == slow.start
    assert not start or fast.start == start + timedelta(hours=5)
    with pytest.raises(InputError, match="differ in rate, so give --from and --to as durations"):
        read_signals(tmp_path / "r.csv", ["HR", "RR"], start="10")
