import shutil
from datetime import UTC, datetime

import edfio
import numpy as np
import pytest
import wfdb

from streamsnip.errors import InputError
from streamsnip_connectors.recordings import open_recording, read_signal
from testbed.shared_data import data_path


def test_every_text_recording_holds_its_numbers():
    paths = [*data_path("mixedbag").iterdir(), *data_path("cases").iterdir()]
    assert len(paths) == 102
    for path in paths:
        np.testing.assert_equal(read_signal(path).values, np.array(path.read_text().replace(",", " ").split(), float))


def test_every_wfdb_record_reads_in_blocks_as_it_does_whole():
    headers = [path for path in data_path("").rglob("*.hea") if "layout" not in path.name]
    assert len(headers) > 15
    for header in headers:
        whole = wfdb.read_record(header, layout="expanded").signals.values
        with open_recording(header) as recording:
            for channel, expected in zip(recording.channels, whole, strict=True):
                blocks = recording.blocks(channel, 3, size=channel.length // 3 + 1)
                np.testing.assert_equal(np.concatenate(list(blocks)), expected[3:])


@pytest.mark.parametrize("name", ["short_psg.edf", "test_generator.edf", "test_generator.bdf"])
def test_edf_files_read_as_they_do_whole(name):
    path = data_path(f"edf/{name}")
    whole = (edfio.read_bdf if name.endswith("bdf") else edfio.read_edf)(path)
    with open_recording(path) as recording:
        for channel, signal in zip(recording.channels, whole.signals, strict=True):
            assert channel.rate == signal.sampling_frequency
            np.testing.assert_equal(recording.read(channel, 7), signal.data[7:])


@pytest.mark.parametrize("name", ["edf/SC4001EC-Hypnogram.edf", "icu/s00001/3975656_layout"])
def test_a_recording_with_no_signals_says_so(name):
    with pytest.raises(InputError, match="has no signals"):
        open_recording(data_path(name))


def test_mixed_and_fractional_rates():
    with open_recording(data_path("icu/mixedsignals")) as recording:
        assert [recording.channel(name).rate for name in ("ii", "abp", "resp")] == [249.89, 124.945, 62.4725]


def test_a_multi_segment_record_keeps_its_gaps_and_its_date():
    signal = read_signal(data_path("icu/s00001/s00001_first5h"), "v", stop="1m")
    assert signal.start == datetime(2896, 10, 10, 0, 31, 25, 894_000, UTC)
    assert np.flatnonzero(np.isfinite(signal.values))[0] == 3261


@pytest.mark.parametrize("name", ["icu/041s", "icu/041s/041s.hea", "icu/v131l.mat", "icu/03700181.dat"])
def test_a_record_opens_by_any_of_its_names(name):
    assert read_signal(data_path(name), "ABP", stop="100").channel.unit == "mmHg"


def test_a_header_without_its_signal_file_names_that_file(tmp_path):
    shutil.copy(data_path("mitdb/100.hea"), tmp_path)
    with pytest.raises(InputError, match=r"100\.dat"):
        read_signal(tmp_path / "100", "MLII")
