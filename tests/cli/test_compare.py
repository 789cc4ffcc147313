import json

import numpy as np
import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from testbed.summaries import waves


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, rate, channel, second in (("monday", 25, "ECG", "saw"), ("tuesday", 50, "II", "spikes")):
        values = waves(rate, sine=60, **{second: 60})
        (tmp_path / folder).mkdir()
        rows = np.column_stack([np.arange(len(values)) / rate, values, -values])
        np.savetxt(f"{folder}/bed.csv", rows, delimiter=",", header=f"time,{channel},ABP", comments="")
    np.savetxt("bare.txt", waves(sine=60))


def compare(arguments):
    return CliRunner().invoke(main, ["compare", *arguments.split()])


def test_files_of_different_rates_and_channel_names(tmp_path):
    result = compare("monday/bed.csv tuesday/bed.csv -c ecg -c ii -l 4s -k 2 --report both.html --plot both.svg")
    assert "1 shared, 2 unique" in result.stdout
    assert "[2] bed.csv, II: 2 min at 50 Hz." in result.stdout
    assert "only in [2]" in result.stdout
    assert "only in [2]" in (tmp_path / "both.html").read_text()
    assert "<svg" in (tmp_path / "both.svg").read_text()


def test_files_of_one_name_stay_apart():
    printed = json.loads(compare("monday/bed.csv tuesday/bed.csv monday/bed.csv -c abp -l 4s --json").stdout)
    assert printed["names"] == ["monday/bed.csv, ABP #1", "tuesday/bed.csv, ABP", "monday/bed.csv, ABP #3"]
    assert printed["distances"][0][2] < 1e-3 < printed["distances"][0][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bare.txt", "2 to 100 recordings"),
        ("bare.txt absent.txt", "absent.txt"),
        ("bare.txt bare.txt -l 4s", "give --rate"),
        ("bare.txt bare.txt bare.txt -c 1 -c 1", "once for each of the 3 files"),
        ("monday/bed.csv tuesday/bed.csv -c abp -l 100", "give the length as a duration"),
        ("bare.txt bare.txt --plot out.jpg", "must end in .png or .svg or .pdf"),
        ("bare.txt bare.txt --report absent/out.html", "no folder 'absent'"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = compare(arguments)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
