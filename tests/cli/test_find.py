import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from streamsnip import find_snippets
from streamsnip.cli.main import main
from streamsnip.cli.options import progress
from testbed.programs import output_of
from testbed.shared_data import data_path

PHASE = np.arange(3000) / 25
VALUES = np.where(PHASE < 80, np.sin(2 * np.pi * PHASE), PHASE % 1) + np.random.default_rng(0).normal(0, 0.05, 3000)


@pytest.fixture
def file(tmp_path):
    np.savetxt(tmp_path / "signal.txt", VALUES)
    return tmp_path / "signal.txt"


def find(*arguments, **options):
    return CliRunner().invoke(main, ["find", *map(str, arguments)], catch_exceptions=False, **options)


def test_json_is_the_library_s_summary_of_the_span(file):
    found = json.loads(find(file, "--rate", "25Hz", "--length", "4s", "-k", 2, "--from", "20s", "--json").stdout)
    expected = find_snippets(VALUES[500:], 100, 2, rate=25).to_dict()
    assert next(iter(found)) == "patterns"
    assert [pattern.pop("name") for pattern in found["patterns"]] == ["A", "B"]
    assert found == expected | {"channel": "1", "unit": None, "offset": 500}


def test_a_start_gives_times_to_json_text_and_a_part(file):
    arguments = (file, "--interval", "1h", "--start", "1995-01-01", "-l", 100, "--from", 600)
    found = json.loads(find(*arguments, "--json").stdout)
    assert found["patterns"][0]["span_times"][0][0] == "1995-01-26T00:00:00+00:00"
    assert found["latest"]["since_time"] == found["patterns"][1]["span_times"][0][0]
    assert "a part of the recording: 100 days of its 125 days, from 1995-01-26 00:00:00" in find(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "factor"),
    [([], 1), (["--rate", 360], 3), (["--rate", 360, "--decimate", 1], 1), (["--decimation", 2], 2)],
)
def test_decimation_is_the_daemons_where_the_rate_is_known(file, arguments, factor):
    assert json.loads(find(file, "-l", 600, "--json", *arguments).stdout)["decimation"] == factor


def test_standard_input(file):
    assert find("-", "-l", 100, "--json", input=file.read_text()).stdout == find(file, "-l", 100, "--json").stdout


def test_the_automatic_length_is_told_and_k_can_be_automatic(file):
    result = find(file, "-k", "Auto", "--json")
    summary = json.loads(result.stdout)
    assert f"length of {summary['length']} samples" in result.stderr
    assert len(summary["snippets"]) == 2


def test_text_report_plot_and_icon(file, tmp_path):
    report, plot, icon = (tmp_path / name for name in ("r.html", "p.svg", "i.png"))
    result = find(file, "-l", 100, "-k", 2, "--report", report, "--plot", plot, "--icon", icon)
    assert "accounts for 67%" in result.stdout
    assert "signal.txt" in report.read_text()
    assert "<svg" in plot.read_text()
    assert Image.open(icon).size == (256, 256)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-l", "4s"], "give --rate"),
        (["-l", "4.5"], "not a duration"),
        (["-k", "0"], "neither a whole number"),
        (["--rate", "nan"], "not a number above zero"),
        (["-c", "a", "-c", "b"], "has no channel 'a'"),
    ],
)
def test_what_cannot_work_is_told(file, arguments, message):
    result = find(file, *arguments)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_length_beyond_the_recording_gives_no_snippets_and_says_why(file):
    result = find(file, "-l", 5000, "--json")
    assert json.loads(result.stdout)["snippets"] == []
    assert "longer than the 3,000 read" in result.stderr
    as_text = find(file, "-l", 5000)
    assert "shorter than one" in as_text.stdout
    assert "longer than" not in as_text.stderr


def test_a_missing_file_is_named():
    assert "cannot read absent.csv: No such file" in find("absent.csv").stderr


def test_plain_text_needs_no_heavy_library(file):
    script = "import sys; from streamsnip.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    loaded = set(output_of(sys.executable, "-c", script, "find", file, "--length", "100").split())
    assert "numba" in loaded
    assert not loaded & {"pandas", "wfdb", "matplotlib", "kafka", "pydantic", "tqdm"}


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_shows_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.progress_bar("Working") as show:
        show(1, 4)
    assert ("Working  25%" in capsys.readouterr().err) == terminal


def test_the_four_rhythms_at_the_end_of_record_207():
    result = find(data_path("mitdb/207"), "-c", "mlii", "--from", 507_600, "-l", "4s", "-k", 4, "--json")
    seconds = [snippet["start"] / 360 for snippet in json.loads(result.stdout)["snippets"]]
    assert sorted(np.searchsorted([131, 229, 344], seconds)) == [0, 1, 2, 3]


def test_no_normalize_reaches_the_search(file):
    found = json.loads(find(file, "-l", 100, "--no-normalize", "--json").stdout)
    assert found["areas"] == find_snippets(VALUES, 100, normalize=False).areas != find_snippets(VALUES, 100).areas


def test_channels_at_different_rates_are_summarised_together(tmp_path):
    record, outputs = data_path("icu/mixedsignals"), ["--plot", tmp_path / "a.png", "--report", tmp_path / "a.html"]
    arguments = (record, "-c", "abp", "-c", "II", "-l", "4s", "--from", "10s", "--to", "70s")
    found = json.loads(find(*arguments, "--json", *outputs).stdout)
    assert (found["channel"], found["offset"], found["units"]) == ("II", 2499, {"ABP": "mmHg", "II": "mV"})
    assert [each["rate"] for each in found["channels"]] == pytest.approx([124.945, 249.89])
    commonest = found["patterns"][0]
    assert [len(look["values"]) for look in commonest["channels"].values()] == [1000, 500]
    assert commonest["set_apart_by"] == []
    assert commonest["channels"]["ABP"]["level"] == pytest.approx(110, abs=10)
    text = find(*arguments).stdout
    assert all(words in text for words in ("ABP and II together", "  ABP (mmHg)", "  II (mV)"))
