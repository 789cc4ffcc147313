import json
import sys
from datetime import UTC, date, datetime, time, timedelta

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb

from streamsnip.errors import InputError, StreamsnipError
from streamsnip_connectors.recordings import Hints, open_recording, read_signal
from streamsnip_connectors.recordings.formats import edf

VALUES = np.round(80 + 20 * np.sin(np.arange(1000) / 3), 1)
START = datetime(2896, 10, 10, 0, 31, 25, 894_000, UTC)


def with_hole(values, start, stop):
    values = values.copy()
    values[start:stop] = np.nan
    return values


@pytest.mark.parametrize(
    ("array", "channel"),
    [
        (VALUES, None),
        (VALUES[None], None),
        (np.stack([-VALUES, VALUES]), "2"),
        (np.stack([-VALUES, VALUES], axis=1), "2"),
        (np.stack([np.arange(1000) / 125, VALUES], axis=1), None),
        (np.rec.fromarrays([np.arange(1000), VALUES.astype(">f8")], names="index,ABP"), "abp"),
    ],
)
def test_numpy_arrays(tmp_path, array, channel):
    np.save(tmp_path / "r.npy", array)
    np.testing.assert_equal(read_signal(tmp_path / "r.npy", channel).values, VALUES)


def test_npz_names_its_channels_and_may_hold_the_rate(tmp_path):
    np.savez_compressed(tmp_path / "r.npz", abp=VALUES, ecg=np.zeros(1000, np.int16), fs=62.5)
    signal = read_signal(tmp_path / "r.npz", "ABP")
    np.testing.assert_equal(signal.values, VALUES)
    assert signal.channel.rate == 62.5


def test_pickled_objects_are_not_loaded(tmp_path):
    np.save(tmp_path / "r.npy", np.array([{}, 1], object))
    with pytest.raises(InputError, match="plain numbers"):
        open_recording(tmp_path / "r.npy")


@pytest.mark.parametrize("times_as", ["index", "text", "elapsed"])
def test_parquet_with_a_time_column_and_a_hole(tmp_path, times_as):
    times = pd.date_range(START, periods=1000, freq="8ms", unit="ms").tz_convert("Etc/GMT+5")
    index = {"index": times, "text": times.astype(str), "elapsed": times - times[0]}[times_as]
    frame = pd.DataFrame({"bed": "4", "ABP (mmHg)": VALUES}, index=index)
    frame.drop(frame.index[100:150]).to_parquet(tmp_path / "r.parquet", row_group_size=300)
    signal = read_signal(tmp_path / "r.parquet")
    np.testing.assert_equal(signal.values, with_hole(VALUES, 100, 150))
    assert (signal.channel.name, signal.channel.unit, signal.channel.rate) == ("ABP", "mmHg", 125)
    assert signal.start == (None if times_as == "elapsed" else START)


def test_signals_stacked_in_parquet_are_channels(tmp_path):
    frame = pd.DataFrame({"itemid": pd.array([220045, None, 220210] * 3, "Int64"), "value": VALUES[:9]})
    frame.to_parquet(tmp_path / "r.parquet")
    np.testing.assert_equal(read_signal(tmp_path / "r.parquet", "220210").values, VALUES[2:9:3])


@pytest.mark.parametrize("dates", [lambda times: times.date, lambda times: times.normalize()])
@pytest.mark.parametrize("clocks", [lambda times: times.time, lambda times: times.strftime("%H:%M:%S")])
def test_parquet_with_dates_and_times_of_day_apart(tmp_path, dates, clocks):
    times = pd.date_range("2024-03-04 23:50", periods=1000, freq="1s")
    pd.DataFrame({"date": dates(times), "time": clocks(times), "x": VALUES}).to_parquet(tmp_path / "r.parquet")
    signal = read_signal(tmp_path / "r.parquet")
    assert (signal.start, signal.channel.rate, len(signal.values)) == (times[0].tz_localize(UTC), 1, 1000)


def test_parquet_with_an_index_that_pandas_stores_as_a_range(tmp_path):
    pd.DataFrame({"x": VALUES}, pd.RangeIndex(40, 4040, 4, name="time_ms")).to_parquet(tmp_path / "r.parquet")
    assert read_signal(tmp_path / "r.parquet").channel.rate == 250


def test_parquet_nulls_are_missing(tmp_path):
    pd.DataFrame({"HR": pd.array([70, None, 68], "Int16")}).to_parquet(tmp_path / "r.parquet")
    np.testing.assert_equal(read_signal(tmp_path / "r.parquet").values, [70, np.nan, 68])


def write_edf(path, file_class=edfio.Edf, signal_class=edfio.EdfSignal):
    signals = [
        signal_class(VALUES, 100, label="ABP", physical_dimension="mmHg"),
        signal_class(VALUES[:10], 1, label="HR"),
    ]
    file_class(
        signals,
        recording=edfio.Recording(startdate=date(2024, 3, 4)),
        starttime=time(10, 0),
        annotations=[edfio.EdfAnnotation(0.5, None, "note")],
    ).write(path)
    return path


@pytest.mark.parametrize("classes", [(edfio.Edf, edfio.EdfSignal), (edfio.Bdf, edfio.BdfSignal)])
def test_edf_and_bdf_are_read_a_few_records_at_a_time(tmp_path, monkeypatch, classes):
    monkeypatch.setattr(edf, "_BYTES_A_READ", 700)
    signal = read_signal(write_edf(tmp_path / "no-extension", *classes), "abp", start="155", stop="9.5s")
    np.testing.assert_allclose(signal.values, VALUES[155:950], atol=1e-3)
    assert (signal.channel.unit, signal.start) == ("mmHg", datetime(2024, 3, 4, 10, 0, 1, 550_000, UTC))


def test_the_pauses_of_an_interrupted_edf_file_are_missing(tmp_path):
    content = write_edf(tmp_path / "r.edf").read_bytes()
    head = int(content[184:192])
    record = (len(content) - head) // 10
    header = content[:head].replace(b"EDF+C", b"EDF+D")
    kept = content[head : head + 3 * record] + content[head + 5 * record :]
    (tmp_path / "r.edf").write_bytes(header[:236] + b"8       " + header[244:] + kept)
    np.testing.assert_allclose(read_signal(tmp_path / "r.edf", "abp").values, with_hole(VALUES, 300, 500), atol=1e-3)


def with_header(path, edit):
    content = path.read_bytes()
    size = int(content[184:192])
    path.write_bytes(edit(content[:size]) + content[size:])
    return path


@pytest.mark.parametrize(
    "edit", [lambda head: head[:256] + head[256:].replace(b".", b","), lambda head: head.replace(b"  ", b"\0\0")]
)
def test_edf_headers_with_decimal_commas_or_nul_padding(tmp_path, edit):
    edfio.Edf([edfio.EdfSignal(VALUES / 7, 100, label="ECG", physical_dimension="mV")]).write(tmp_path / "r")
    signal = read_signal(with_header(tmp_path / "r", edit), "ecg")
    np.testing.assert_allclose(signal.values, VALUES / 7, atol=1e-3)
    assert signal.channel.unit == "mV"


@pytest.mark.parametrize("limit", [b"60      ", b"high    ", b"        "])
def test_counts_that_cannot_be_scaled_are_not_passed_off_in_a_unit(tmp_path, limit):
    path = with_header(write_edf(tmp_path / "r.edf"), lambda head: head[:592] + limit + head[600:])
    with pytest.raises(InputError, match="'ABP' cannot be scaled to mmHg"):
        read_signal(path, "ABP")
    np.testing.assert_allclose(read_signal(path, "HR").values, VALUES[:10], atol=1e-3)


def test_edf_records_that_last_no_time_are_named(tmp_path):
    with pytest.raises(InputError, match="last 0 s"):
        open_recording(with_header(write_edf(tmp_path / "r.edf"), lambda head: head[:244] + b"0       " + head[252:]))


def test_an_edf_pause_need_not_be_whole_samples(tmp_path):
    signals = [edfio.EdfSignal(VALUES[:625], 125)]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(0, None, "room for longer stamps")]).write(tmp_path / "r.edf")
    content = (tmp_path / "r.edf").read_bytes().replace(b"EDF+C", b"EDF+D")
    for second in range(1, 5):
        content = content.replace(b"+%d\x14\x14\0\0\0" % second, b"+%d.5\x14\x14\0" % second)
    (tmp_path / "r.edf").write_bytes(content)
    np.testing.assert_allclose(
        read_signal(tmp_path / "r.edf").values, np.insert(VALUES[:625], 125, [np.nan] * 62), atol=1e-3
    )


def write_wfdb(folder, name, unit="mV", scale=1):
    wfdb.wrsamp(name, 125, [unit], ["ECG"], VALUES[:, None] * scale, fmt=["16"], write_dir=str(folder))
    return folder / f"{name}.hea"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("ending", ["0", "0 10:00:00", "1000 2024-03-14 10:00:00"])
def test_a_wfdb_header_with_no_length_or_a_bad_date(tmp_path, ending):
    header = write_wfdb(tmp_path, "r")
    header.write_text("# a 1 2 0\n" + header.read_text().replace("125 1000", f"125 {ending}"))
    np.testing.assert_allclose(read_signal(header).values, VALUES, atol=1e-2)


def test_wfdb_segments_are_brought_to_one_unit(tmp_path):
    for name, unit, scale in [("a", "mV", 1), ("b", "uV", 1000), ("c", "V", 0.001), ("d", "mmHg", 1)]:
        write_wfdb(tmp_path, name, unit, scale)
    (tmp_path / "r_layout.hea").write_text("r_layout 1 125 0\n~ 0 1000/mV 16 0 0 0 0 ECG\n")
    (tmp_path / "r.hea").write_text("r/6 1 125 4010\nr_layout 0\na 1000\n~ 10\nb 1000\nc 1000\nd 1000\n")
    expected = np.concatenate([VALUES, [np.nan] * 10, VALUES, VALUES])
    np.testing.assert_allclose(
        read_signal(tmp_path / "r", start="500", stop="2500").values, expected[500:2500], atol=0.01
    )
    with pytest.raises(InputError, match="segment d has ECG in mmHg, not mV"):
        read_signal(tmp_path / "r")


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("r.edf", "edfio", "edf"),
        ("r.parquet", "pyarrow", "parquet"),
        ("r.h5", "h5py", "hdf5"),
        ("r.xlsx", "openpyxl", "excel"),
    ],
)
def test_an_absent_extra_is_named(tmp_path, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).write_bytes(b"")
    with pytest.raises(StreamsnipError, match=f'"{extra}" extra'):
        open_recording(tmp_path / name)


@pytest.mark.parametrize(
    "name", ["r.edf", "r.parquet", "r.npy", "r.npz", "r.hea", "r.jsonl", "r.xlsx", "r.dat", "r.mat", "r.h5", "r.acq"]
)
@pytest.mark.parametrize("content", [b"", b"\x01\0\xff" * 200])
def test_a_damaged_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        open_recording(tmp_path / name)


def chunk_line(second, source="bed-1", late=0.0, **fields):
    start = (START + timedelta(seconds=second + late)).isoformat()
    values = VALUES[100 * second :][:100].tolist()
    return json.dumps({"source": source, "channel": "ABP", "start": start, "rate": 100, "values": values, **fields})


def test_chunks_are_put_in_order_without_repeats(tmp_path):
    order = [0, 2, 1, 1, 3, 6, 7, 8, 9]
    lines = [chunk_line(second, late=0.03 * (second == 2)) for second in order] + ["", chunk_line(0, late=1e9)]
    (tmp_path / "r.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    signal = read_signal(tmp_path / "r.jsonl", start="150")
    np.testing.assert_equal(signal.values, with_hole(VALUES, 400, 600)[150:])
    assert signal.channel.start == START


def test_beds_and_sessions_are_never_one_channel(tmp_path):
    lines = [chunk_line(0, session="a"), chunk_line(1, session="b"), chunk_line(0, "bed-2")]
    (tmp_path / "r.jsonl").write_text("\n".join(lines))
    with open_recording(tmp_path / "r.jsonl") as recording:
        assert [channel.name for channel in recording.channels] == ["bed-1/ABP/a", "bed-1/ABP/b", "bed-2/ABP"]


def test_a_stream_that_goes_on_years_later_is_a_second_channel(tmp_path):
    (tmp_path / "r.jsonl").write_text("\n".join(chunk_line(second, late=1e8 * (second > 5)) for second in range(10)))
    np.testing.assert_equal(read_signal(tmp_path / "r.jsonl", "2").values, VALUES[600:])


def test_a_line_that_is_no_chunk_is_named(tmp_path):
    (tmp_path / "r.jsonl").write_text(chunk_line(0) + "\n" + chunk_line(1, rate=None))
    with pytest.raises(InputError, match=r"line 2: .*rate"):
        open_recording(tmp_path / "r.jsonl")


@pytest.mark.parametrize(
    ("start", "stop", "span"),
    [("2s", "500", slice(200, 500)), (None, "1h", slice(1000)), ("2896-10-10 00:31:26.894", None, slice(100, None))],
)
def test_spans(tmp_path, start, stop, span):
    (tmp_path / "r.jsonl").write_text("\n".join(map(chunk_line, range(10))))
    np.testing.assert_equal(read_signal(tmp_path / "r.jsonl", start=start, stop=stop).values, VALUES[span])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "1000"}, "past the end"),
        ({"start": "20", "stop": "10"}, "not after"),
        ({"start": "2s"}, "needs a rate"),
        ({"start": "1:30"}, "time of day or a duration"),
        ({"stop": "2024-01-01"}, "has no date"),
        ({"start": "-5"}, "--from: '-5' is not a duration"),
    ],
)
def test_spans_that_cannot_be(tmp_path, options, message):
    np.save(tmp_path / "r.npy", VALUES)
    with pytest.raises(InputError, match=message):
        read_signal(tmp_path / "r.npy", **options)


def test_a_rate_that_contradicts_the_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="at 100 Hz, not 125"):
        read_signal(write_edf(tmp_path / "r.edf"), "abp", hints=Hints(rate=125))
