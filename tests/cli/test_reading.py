"""The options of every command that reads recordings, and the line that says what was read."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip_connectors.recordings import Recording

VALUES = np.sin(np.arange(480) * np.pi / 12).round(3)


@pytest.fixture
def find(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("load.csv", np.where(np.arange(480) // 24 == 5, np.nan, VALUES), "%g", header="Load (MW)", comments="")
    return lambda *options: CliRunner().invoke(main, ["find", "load.csv", "-l", "24", "-k", "1", "--json", *options])


def test_a_run_says_what_it_read_beside_its_json(find):
    result = find()
    assert "Read load.csv, channel 'Load': 480 samples, no rate, in MW, 24 missing (5.0%).\n" in result.stderr
    assert json.loads(result.stdout)["unit"] == "MW"


@pytest.mark.parametrize("pace", [["--interval", "1h"], ["--rate", "60 min"]])
def test_a_start_and_an_interval_give_a_calendar(find, pace):
    result = find(*pace, "--start", "1995-01-01 01:00+01:00", "--from", "1995-01-11")
    assert (
        "240 samples, one every 1 h, lasting 10 days, in MW, none missing, from 1995-01-11 00:00:00 UTC"
        in result.stderr
    )
    assert json.loads(result.stdout)["snippets"][0]["time"].startswith("1995-01-")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "10:00"], "--start: '10:00' is not a date"),
        (["--start", "03/04/2024"], "--date-order"),
        (["--start", "9999-12-31", "--interval", "1d"], "after the year 9999"),
        (["--interval", "60"], "'60' is not a duration"),
        (["--interval", "0s"], "above zero"),
        (["--interval", "1h", "--rate", "2"], "not both"),
    ],
)
def test_what_cannot_be_a_start_or_an_interval(find, options, message):
    result = find(*options)
    assert result.exit_code
    assert message in result.stderr


def test_running_out_of_memory_is_a_message(find, monkeypatch):
    monkeypatch.setattr(Recording, "read", lambda *_: np.empty(1 << 58))
    assert "Error: there is not enough memory" in find().stderr
