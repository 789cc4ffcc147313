"""What a device writes above its samples is neither header nor samples, and gives the rate, start, names and units."""

from datetime import timedelta

import numpy as np
import pytest

from streamsnip.errors import InputError
from tests.connectors.recordings.texts import START, VALUES, lines

UNIX = f"{START.timestamp():.2f}"
ECG = np.round(60 * np.sin(np.arange(600) / 3) + 0.013, 3)


@pytest.mark.parametrize(
    "body", [lines("{v}"), lines("{v}", "ABP"), lines("{i},{v}", "Sample,ABP"), lines("{i}\t{v}\t")]
)
@pytest.mark.parametrize(
    ("detail", "rate"),
    [
        ("Sample Rate,512 hertz", 512),
        ('Sample Rate,"511,844 hertz"', 511.844),
        ("Fréquence d'échantillonnage,511,5\u00a0hertz", 511.5),
        ("Messrate;128 Hertz", 128),
        ("%Sample Rate = 250.0 Hz", 250),
        ("# Sampling Rate (Hz):= 1000.00", 1000),
        ("sampling_frequency: 1,000 Hz", 1000),
        ("SampleRate\t2 kHz", 2000),
        ("fs=360", 360),
        ("Sample rate,100,100", 100),
        ("Recorded in theatre 2, sampled at 62.5 Hz", 62.5),
        ('# {"dev": {"gain": 4, "sampling rate": 100}}', 100),
        ("Interval=\t4 ms", 250),
        ("Sampling interval [s];0,005", None),
        ("Sampling interval: 0,005 s", 200),
        ("2 msec/sample", 500),
        ("200 samples/sec", 200),
        ("Notch filter,50 Hz", None),
        ("Heart rate: 72", None),
        ("Number of samples: 600", None),
        ("Sample rate: 500 Hz\nExport sample rate: 125 Hz", None),
        ("Sample rate: 4 per turn", None),
    ],
)
def test_a_stated_rate(read, body, detail, rate):
    signal = read(f"Monitor export\n{detail}\n\n{body}")
    np.testing.assert_equal(signal.values, VALUES)
    assert signal.channel.rate == (rate and pytest.approx(rate))


@pytest.mark.parametrize("spelling", ["{:.3f}", "{:g}", '"{:.3f}"'])
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "details", ["Lead,Lead I\nUnit,µV\n\n", "Unit,µV\nLead,Lead I\n", "Ableitung,Eins\nEinheit,µV\n", "Unit: µV\n"]
)
def test_details_in_two_cells_above_one_column(read, details, mark, spelling):
    body = "".join(spelling.format(value).replace(".", mark) + "\n" for value in ECG)
    signal = read(f"Name,A Wearer\nRecorded Date,2024-03-15 00:59:58 +0100\nSample Rate,512 hertz\n\n{details}{body}")
    np.testing.assert_equal(signal.values, ECG)
    assert (signal.channel.rate, signal.channel.unit, signal.start) == (512, "µV", START)


@pytest.mark.parametrize("row", ['"{v}"', "{v},"])
def test_such_details_after_a_spreadsheet_has_saved_them(read, row):
    signal = read('"Sample Rate","512 hertz"\n"Lead","II"\n"Unit","mV"\n' + lines(row))
    np.testing.assert_equal(signal.values, VALUES)
    assert read("Lead,II,\nUnit,mV,\n" + lines("{v},")).channel.unit == "mV"
    assert (signal.channel.name, signal.channel.unit, signal.channel.rate) == ("II", "mV", 512)


@pytest.mark.parametrize(
    "text",
    [
        "Interval=\t0.008 s\nChannelTitle=\tBP\tFlow\nUnitName=\tmmHg\tL/s\nTopValue=\t200\t2\n"
        + lines("{s}\t{v}\t0.5"),
        "ChannelTitle=\tBP\tFlow\nUnitName=\tmmHg\tL/s\nRange=\t10 V\t2 V\n" + lines("{s}\t{v}\t0.5\t"),
        "ChannelTitle=\tBP\tFlow\nUnitName=\tmmHg\tL/s\n" + lines("{s}\t{v}\t0.5").replace("5\n", "5\t#* cuff on\n", 1),
        "Interval=\t0,008 s\nChannelTitle=\tBP\nUnitName=\tmmHg\n" + lines("{s}\t{v}").replace(".", ","),
        '# {"a": {"label": ["x"], "column": ["nSeq", "I1", "BP"], "units": ["", "", "mmHg"], "fs": 125}}\n# End\n'
        + "".join(f"{i % 16}\t0\t{v}\t\n" for i, v in enumerate(VALUES)),
        "ChannelTitle=\tBP\tFlow\nUnitName=\tmmHg\tL/s\n" + lines("{s}\t{v}\t"),
        '"ChannelTitle=","BP","Flow"\n"UnitName=","mmHg","L/s"\n' + lines('"{s}","{v}","0.5"'),
        "Channel,BP,Flow\nUnit,mmHg,L/s\nSample rate,125,125\n" + lines("{s},{v},0.5"),
        "run.acq\n8 msec/sample\n2 channels\nsec\tBP (mmHg)\tCH2\t\n\t600\t300\t\n" + lines("{s}\t{v}\t0.5\t"),
        "milliSec,BP (mmHg),CH2\n,600 samples,600 samples\n" + lines("{ms},{v},0.5"),
    ],
    ids=lambda text: repr(text[:40]),
)
def test_names_and_units_among_the_details(read, text):
    signal = read(text, "bp")
    np.testing.assert_equal(signal.values, VALUES)
    assert (signal.channel.rate, signal.channel.unit) == (125, "mmHg")


@pytest.mark.parametrize("start", [UNIX, f"{START.timestamp() * 1000:.0f}", f"{START:%Y-%m-%d %H:%M:%S}"])
@pytest.mark.parametrize("columns", [1, 3])
def test_first_rows_that_are_a_start_and_a_rate(read, start, columns):
    signal = read("".join(", ".join([str(cell)] * columns) + "\n" for cell in (start, "32.000000", *VALUES)), "1")
    np.testing.assert_equal(signal.values, VALUES)
    assert (signal.start, signal.channel.rate) == (START, 32)


@pytest.mark.parametrize(("above", "line"), [(f"{UNIX}\n81\n", 2), ("500\n", 1), ("CH1\n600\n", 2), ("250\n4096\n", 2)])
def test_a_first_row_in_doubt_is_settled_by_the_data_row(read, above, line):
    with pytest.raises(InputError, match=f"line {line}: .* rather than a sample; give --data-row {line + 1} "):
        read(above + lines("{v}"))
    np.testing.assert_equal(read(above + lines("{v}"), data_row=line + 1).values, VALUES)
    np.testing.assert_equal(read(above + lines("{v}"), data_row=line).values[1:], VALUES)


def test_a_count_of_the_samples_is_noticed_within_the_signals_range(read):
    with pytest.raises(InputError, match="line 2: '600' could be a rate or a count"):
        read("CH1\n600\n" + "".join(f"{8 * value:.0f}\n" for value in VALUES))


def test_a_stated_start_is_not_added_to_times_that_begin_elsewhere(read):
    rows = "".join(f"{86398 + i / 125:.3f},{v}\n" for i, v in enumerate(VALUES))
    assert read(f"Start time,{START}\ntime_s,x\n{rows}").start is None
    assert read(f"Start time,{START}\n" + lines("{s},{v}", "time_s,x")).start == START


def test_remarks_above_a_table_with_no_header(read):
    text = "%Sample Rate = 125.0 Hz\n%Last Column = Timestamp\n%Other Columns = EEG\n" + lines("{i}, {v}")
    np.testing.assert_equal(read(text).values, VALUES)


def test_details_that_pass_for_rows_are_refused_with_the_option(read):
    with pytest.raises(InputError, match=r"line 1: 'Subject' is not a number; .* --data-row"):
        read("Subject,12\nAge,60\n" + lines("{s},{v}"))


def test_a_signal_may_have_a_name_like_a_times_or_a_counters(read):
    text = "date,min,NO,value\n" + "".join(f"{START + timedelta(days=i)},{v},{v:.0f},1\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(text, "min").values, VALUES)
    np.testing.assert_equal(read(text, "NO").values, VALUES.round())


def test_the_user_may_say_where_the_table_begins(read):
    remarks = "".join(f'{n},{n},"odd\n' for n in range(500))
    text = remarks + "t;ABP\ns;mmHg\n1;2\n" + lines("{s};{v}")
    signal = read(text, header_row=501, data_row=504)
    np.testing.assert_equal(signal.values, VALUES)
    assert (signal.channel.name, signal.channel.unit, signal.channel.rate) == ("ABP", "mmHg", 125)
    np.testing.assert_equal(read(remarks + lines("{s};{v}"), data_row=501).values, VALUES)
    assert read(lines("{v},{v}", "10,20"), "20", header_row=1).channel.length == len(VALUES)
    assert read(lines("{v}", "Export"), header_row=0).channel.name == "1"
    with pytest.raises(InputError, match="no names on line 900"):
        read(lines("{v}"), header_row=900)


def test_a_rate_that_contradicts_the_stated_one_is_refused(read):
    with pytest.raises(InputError, match="at 250 Hz, not 125"):
        read("Sample rate: 250 Hz\n" + lines("{v}"), rate=125)


def test_the_times_of_a_thinned_export_outrank_the_devices_rate(read):
    assert read("Sample rate: 500 Hz\n" + lines("{s},{v}", "time,ABP")).channel.rate == 125


@pytest.mark.parametrize(
    ("title", "rate"),
    [
        ("milliSec", 2000),
        ("Time (msecs)", 2000),
        ("time_usec", 2e6),
        ("Time [min.]", 1 / 30),
        ("time_hr", 1 / 1800),
        ("time (4 ms)", 500),
    ]
    + [(unknown, None) for unknown in ("Time (ticks)", "time_jiffies", "t [a.u.]")],
)
def test_a_unit_of_time_is_known_or_gives_no_rate(read, title, rate):
    assert read(lines("{s},{v}", f"{title},ABP", rate=2)).channel.rate == (rate and pytest.approx(rate))
