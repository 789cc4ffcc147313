"""`find --save`, and the commands that use what it saves."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from streamsnip import load_summary
from streamsnip.cli.main import main
from tests.snippets.reuse.test_labelling import made_of

LATER = made_of("spikes", "flat", "sine", rate=100)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if status == 0 else result.stderr


def write(name, rate, columns):
    size = len(next(iter(columns.values())))
    times = pd.date_range("2027-01-02", periods=size, freq=f"{1000 // rate}ms", tz="UTC", name="time")
    pd.DataFrame(columns, times).to_csv(name, date_format="%Y-%m-%dT%H:%M:%S.%fZ")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("first.csv", 50, {"II (mV)": made_of("sine", "sine", "spikes", seed=0), "P (kPa)": made_of(*["saw"] * 3)})
    write("later.csv", 100, {"P (kPa)": made_of("saw", "saw", "flat", rate=100), "II (uV)": 1000 * LATER})
    run("find", "first.csv", "-c", "ii", "-l", "4s", "-k", 2, "--save", "saved.json")


def test_label_finds_the_channel_converts_its_unit_and_writes_spans_and_a_figure():
    text = run("label", "saved.json", "later.csv", "--from", "10s", "--spans", "spans.csv", "--plot", "labels.png")
    assert "fits the saved patterns (A and B)" in text
    spans = pd.read_csv("spans.csv")
    assert spans.pattern.tolist() == ["B", "none", "A"]
    assert spans.start_seconds.tolist() == pytest.approx([10, 40, 80], abs=2)
    assert (spans.start[0], spans.start_time[0]) == (1000, "2027-01-02T00:00:10+00:00")
    assert Image.open("labels.png").width == 1500


def test_json_is_the_librarys_labelling_with_times():
    printed = json.loads(run("label", "saved.json", "later.csv", "--json"))
    assert [each.pop("span_times") for each in printed["patterns"]][1][0][0] == "2027-01-02T00:00:00+00:00"
    assert load_summary("saved.json").label(LATER, rate=100).to_dict().items() <= printed.items()


def test_what_find_prints_as_json_is_as_good_as_what_it_saves(tmp_path):
    (tmp_path / "printed.json").write_text(run("find", "first.csv", "-c", "ii", "-l", "4s", "-k", 2, "--json"))
    assert load_summary("printed.json") == load_summary("saved.json")


def test_a_file_with_no_rate_and_no_name_is_taken_as_it_comes():
    np.savetxt("plain.txt", made_of("spikes"))
    assert "100% of the time fits the saved patterns (B)." in run("label", "saved.json", "plain.txt")


def test_a_joint_summary_reads_all_its_channels():
    run("find", "first.csv", "-c", "II", "-c", "P", "-l", "4s", "--save", "joint.json")
    printed = json.loads(run("label", "joint.json", "later.csv", "--json", "--plot", "joint.svg"))
    assert [printed["patterns"][1]["coverage"], printed["other"]] == pytest.approx([1 / 3, 2 / 3], abs=0.03)
    assert "give --channel 2 times" in run("label", "joint.json", "later.csv", "-c", "II", status=2)


def test_another_unit_is_refused_unless_allowed():
    assert "is in 'mV', but 'P' is in 'kPa'" in run("label", "saved.json", "later.csv", "-c", "P", status=1)
    assert "Nothing fits" in run("label", "saved.json", "later.csv", "-c", "P", "--any-unit")


def test_occurrences_count_snippets_as_find_prints_them():
    assert "Snippet 2 occurs 1 time" in run("occurrences", "saved.json", "later.csv", "--snippet", 2)
    [found] = json.loads(run("occurrences", "saved.json", "later.csv", "--snippet", 2, "--json"))["occurrences"]
    assert (found["start_time"], found["stop"]) == ("2027-01-02T00:00:00+00:00", pytest.approx(4000, abs=200))
    assert "does not occur" in run("occurrences", "saved.json", "later.csv", "--max-distance", 0)
    assert "no snippet 3" in run("occurrences", "saved.json", "later.csv", "--snippet", 3, status=1)


def test_profiles_are_written_a_column_a_snippet():
    expected = load_summary("saved.json").profiles(LATER, rate=100).T
    run("profiles", "saved.json", "later.csv", "-o", "profiles.npy", "--plot", "profiles.pdf")
    run("profiles", "saved.json", "later.csv", "-o", "profiles.csv")
    np.testing.assert_allclose(np.load("profiles.npy"), expected, atol=1e-3)
    np.testing.assert_allclose(pd.read_csv("profiles.csv", index_col="start"), expected, atol=1e-3)
    assert "give --output" in run("profiles", "saved.json", "later.csv", status=2)
    assert "no stretch as long" in run("profiles", "saved.json", "later.csv", "--to", "1s", "-o", "p.csv", status=1)
