"""Packed files, workbooks, MATLAB and HDF5."""

import bz2
import gzip
import lzma
import zipfile
from datetime import time, timedelta

import h5py
import numpy as np
import openpyxl
import pytest
import scipy.io
import wfdb

from streamsnip.errors import InputError
from streamsnip_connectors.recordings import Hints, open_recording, packed, read_signal
from tests.connectors.recordings.texts import START, VALUES, lines

TEXT = lines("{s},{v}", "time,ABP").encode()


def assert_is_the_signal(signal, rate=125):
    np.testing.assert_equal(signal.values, VALUES)
    assert signal.channel.rate == rate


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_a_compressed_file(tmp_path, monkeypatch, library):
    path = tmp_path / "r.csv.z"
    path.write_bytes(library.compress(TEXT))
    assert_is_the_signal(read_signal(path))
    path.write_bytes(library.compress(TEXT)[:-200])
    with pytest.raises(InputError, match=r"r\.csv\.z"):
        read_signal(path)
    path.write_bytes(library.compress(TEXT))
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_signal(path)


def test_a_zip_archive(tmp_path):
    assert_is_the_signal(read_signal(write_zip(tmp_path / "r.zip", {"../a/abp.csv": TEXT, "__MACOSX/._abp.csv": "x"})))
    several = write_zip(tmp_path / "r.zip", {"day/ABP.csv": TEXT, "info.txt": "words"})
    with pytest.raises(InputError, match=r"pick one with --part: 'day/ABP\.csv', 'info\.txt'"):
        read_signal(several)
    assert_is_the_signal(read_signal(several, hints=Hints(part="abp")))


def test_a_zipped_wfdb_record(tmp_path):
    wfdb.wrsamp("r", 125, ["mV"], ["ECG"], VALUES[:, None], fmt=["16"], write_dir=str(tmp_path))
    path = write_zip(tmp_path / "r.zip", {file.name: file.read_bytes() for file in tmp_path.iterdir()})
    np.testing.assert_allclose(read_signal(path).values, VALUES, atol=0.01)


def write_book(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "times",
    [lambda t: [t], lambda t: [t.date(), t.time()], lambda t: [t.time()], lambda t: [t - START.replace(tzinfo=None)]],
)
def test_a_workbooks_sheet_is_read_as_its_text(tmp_path, times):
    rows = [[*times(START.replace(tzinfo=None) + timedelta(seconds=i)), v] for i, v in enumerate(VALUES)]
    header = ["Date", "Time", "ABP (mmHg)"][-len(rows[0]) :]
    signal = read_signal(write_book(tmp_path / "r.xlsx", Data=[["Ward 4, bed 2"], [], header, *rows]))
    assert_is_the_signal(signal, rate=1)
    assert signal.start == (None if isinstance(rows[0][0], time | timedelta) else START)


def test_a_workbook_with_several_tables_and_an_empty_cell(tmp_path):
    path = write_book(tmp_path / "r.xlsx", A=[[v] for v in VALUES], B=[["x"], [1.234], [None], *[[2.345]] * 20])
    with pytest.raises(InputError, match="pick one with --part: 'A', 'B'"):
        read_signal(path)
    assert_is_the_signal(read_signal(path, hints=Hints(part="a")), rate=None)
    with pytest.raises(InputError, match="line 3: the row is empty"):
        read_signal(path, hints=Hints(part="B"))


def test_a_damaged_workbook_is_named(tmp_path):
    content = write_book(tmp_path / "r.xlsx", A=[[v] for v in VALUES]).read_bytes()
    sheet = content.index(b"sheet2.xml") + 20
    (tmp_path / "r.xlsx").write_bytes(content[:sheet] + b"\xff" * 50 + content[sheet + 50 :])
    with pytest.raises(InputError, match="not a readable Excel workbook"):
        read_signal(tmp_path / "r.xlsx")


@pytest.mark.parametrize(
    ("variables", "channel"),
    [
        ({"ABP": VALUES, "Fs": 125, "note": "text"}, None),
        ({"t": np.arange(600)[:, None] / 125, "ABP": VALUES[:, None]}, None),
        ({"data": np.stack([-VALUES, VALUES]), "srate": 125.0}, "data 2"),
        ({"record": {"ABP": VALUES, "fs": 125, "peaks": np.array([5, 24, 42])}}, "abp"),
        ({"a": {"x": -VALUES[:50], "fs": 1}, "b": {"x": VALUES, "fs": 125}}, "b/x"),
    ],
)
def test_matlab_files(tmp_path, variables, channel):
    scipy.io.savemat(tmp_path / "r.mat", variables, do_compression=True)
    assert_is_the_signal(read_signal(tmp_path / "r.mat", channel))


def test_one_rate_is_not_given_to_arrays_of_other_lengths(tmp_path):
    np.savez(tmp_path / "r.npz", abp=VALUES, hr=VALUES[:5], fs=125)
    with open_recording(tmp_path / "r.npz") as recording:
        assert [(channel.name, channel.rate) for channel in recording.channels] == [("abp", 125), ("hr", None)]


def test_hdf5_datasets_take_their_rates_and_units_from_attributes(tmp_path):
    with h5py.File(tmp_path / "r.h5", "w") as file:
        file.create_dataset("waves/ABP", data=VALUES[:, None], compression="gzip").attrs["units"] = np.bytes_("mmHg")
        file["waves"].attrs["sample_rate"] = 125
        file.create_dataset("waves/II", data=np.arange(1200) % 7).attrs.update(fs=250, unit="mV", gain=0.005)
        file["trend"] = np.rec.fromarrays([np.arange(600) * 500, VALUES], names="time_ms,HR")
        file["image"], file["patient"] = np.zeros((3, 3, 3)), "someone"
    with open_recording(tmp_path / "r.h5") as recording:
        found = {channel.name: (channel.rate, channel.unit) for channel in recording.channels}
    assert found == {"HR": (2, None), "waves/ABP": (125, "mmHg"), "waves/II": (250, None)}
    np.testing.assert_equal(read_signal(tmp_path / "r.h5", "abp", start="1s").values, VALUES[125:])


def test_matlab_files_of_version_7_3(tmp_path):
    with h5py.File(tmp_path / "r.mat", "w", userblock_size=512) as file:
        file["ABP"], file["fs"] = VALUES[None], [[125.0]]
        file.create_dataset("note", data=np.arange(65, 70, dtype="u2")).attrs["MATLAB_class"] = np.bytes_("char")
    with (tmp_path / "r.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_is_the_signal(read_signal(tmp_path / "r.mat"))


def test_too_long_an_array_is_refused_unread_and_a_span_of_it_is_read(tmp_path):
    np.lib.format.open_memmap(tmp_path / "r.npy", "w+", np.int8, (600_000_000,))[-600:] = VALUES
    with pytest.raises(InputError, match="600,000,000 samples are more than the 500,000,000"):
        read_signal(tmp_path / "r.npy")
    np.testing.assert_equal(read_signal(tmp_path / "r.npy", start="599999400").values, VALUES.astype(np.int8))


def test_an_unknown_binary_file_is_not_called_a_spreadsheet(tmp_path):
    (tmp_path / "r.acq").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=r"r\.acq is a binary file .* export it as CSV, EDF"):
        read_signal(tmp_path / "r.acq")
