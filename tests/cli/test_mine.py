"""`streamsnip mine` on this machine, and `streamsnip apply`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from streamsnip import mine_shapelets
from streamsnip.cli.main import main
from tests.shapelets.cohorts import planted, write_rows


@pytest.fixture(autouse=True)
def archives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "train.csv", *planted())
    write_rows(tmp_path / "test.csv", *planted(15, 25, seed=9))


def run(line, status=0):
    outcome = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--length 4-6", {"lengths": [4, 5, 6]}),
        ("-l 6,3 -l 8 --stride 2 --last 20", {"lengths": [3, 6, 8], "stride": 2, "last": 20}),
        ("-l 6 --test CHI2 --alpha 0.01 --positive 0", {"lengths": 6, "test": "chi2", "alpha": 0.01, "positive": 0}),
        ("-l 6 --distance Z-Normalized --holdout", {"lengths": 6, "distance": "z-normalised", "holdout": 0.3}),
        ("-l 6 --holdout 25% --seed 2", {"lengths": 6, "holdout": 0.25, "seed": 2}),
        ("-l 6 --correction westfall-young --seed 3", {"lengths": 6, "correction": "westfall-young", "seed": 3}),
    ],
)
def test_json_is_the_functions_result(options, arguments):
    printed = json.loads(run(f"mine train.csv --json {options}").stdout)
    assert printed == mine_shapelets(*planted(), **arguments).to_dict()


def test_the_printed_result_leads_with_one_of_each_group():
    result, lines = mine_shapelets(*planted(), 6), run("mine train.csv -l 6 --top 2").stdout.splitlines()
    assert lines[0].startswith(f"{len(result.shapelets)} significant shapelets, in {len(result.groups)} groups")
    assert f"{result.shapelets[0].series} at {result.shapelets[0].start}" in lines[-3]
    assert "20/20" in lines[-3]
    assert lines[-1].startswith(f"… and {len(result.groups) - 2} more group")


def test_nothing_significant_is_said_with_delta_and_the_best_p(tmp_path):
    series, _ = planted()
    result = mine_shapelets(series, [0, 1] * 20, 6)
    write_rows(tmp_path / "null.csv", series, [0, 1] * 20)
    best, delta = run("mine null.csv -l 6 -o none.json").stdout.splitlines()[0].split("best p is ")[1].split(", and")
    assert float(best) == pytest.approx(result.best_p, rel=0.05)
    assert float(delta.split("had to reach ")[1][:-1]) == pytest.approx(result.delta, rel=0.05)
    assert "holds no shapelets" in run("apply none.json test.csv", 1).stderr


def test_chi2_on_an_unbalanced_cohort_is_flagged_beside_json_too(tmp_path):
    write_rows(tmp_path / "skewed.csv", *planted(5, 45))
    assert "χ² is known to fail" in run("mine skewed.csv -l 6 --test chi2").stdout
    assert "χ² is known to fail" in run("mine skewed.csv -l 6 --test chi2 --json").stderr


def test_a_study_of_stacked_channels_from_mining_to_new_patients(tmp_path):
    for name, seed in (("train", 0), ("test", 1)):
        (series, labels), rows = planted(seed=seed, decimals=1), ["stay,Time (min),parameter,value,died,site"]
        for stay, point in np.ndindex(series.shape):
            for minute in range(60 * point, 60 * point + 60, 30 if labels[stay] else 60):
                rows += [f"{stay},{minute},HR,{series[stay, point]},{labels[stay]},{stay % 2}"]
                rows += [f"{stay},{minute},RR,{(stay + point) % 5},{labels[stay]},{stay % 2}"]
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
    assert "--channel all" in run("mine train.csv -l 6", 1).stderr
    assert "--step 1h" in run("mine train.csv -l 6 -c all", 1).stderr
    mined = run("mine train.csv -l 6 -c all --step 1h --strata site -o found.json")
    assert "80 series of 40 subjects, channels 'HR', 'RR', resampled to 1h, 2,400 points, none missing." in mined.stderr
    assert "the exact test given the strata" in mined.stdout
    assert "--no-strata" in run("apply found.json test.csv", 1).stderr
    assert "at a step of 1h" in run("apply found.json test.csv --no-strata --step 2h", 1).stderr
    best = json.loads(run("apply found.json test.csv --strata site --json").stdout)
    assert (best["shapelets"][0]["channel"], best["held_out"][0]["strata"]) == ("HR", 2)
    assert best["held_out"][0]["table"] == [20, 0, 0, 20]


def test_saved_shapelets_are_applied(tmp_path):
    run("mine train.csv -l 6 -o found.json -o found.csv")
    expected = mine_shapelets(*planted(), 6).apply(*planted(15, 25, seed=9))
    assert len(pd.read_csv("found.csv")) == len(json.loads((tmp_path / "found.json").read_text())["shapelets"])
    assert "15/15" in run("apply found.json test.csv --distances features.csv --matches places.csv").stdout
    assert pd.read_csv("features.csv").filter(like="shapelet").to_numpy() == pytest.approx(expected.distances)
    assert pd.read_csv("places.csv").start.tolist() == expected.starts[expected.within].tolist()
    printed = json.loads(run("apply found.json test.csv --json --top 1").stdout)
    assert [test["table"] for test in printed["held_out"]] == [expected.held_out[0].table]

    pd.DataFrame(planted(15, 25, seed=9)[0]).to_csv("bare.csv", index=False, header=False)
    assert "--unlabelled" in run("apply found.json bare.csv", 1).stderr
    assert json.loads(run("apply found.json bare.csv --unlabelled --json").stdout)["starts"] == expected.starts.tolist()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("mine", 2, "name an ARCHIVE"),
        ("mine train.csv", 2, "--length 15"),
        ("mine train.csv -l 6-4", 2, "rising range"),
        ("mine train.csv -l 4s", 2, "not a number of points"),
        ("mine train.csv -l 1-999999999", 1, "at most 1,000 lengths"),
        ("mine train.csv -l 31", 1, "31 points in a row"),
        ("mine train.csv -l 6 --alpha 5", 1, "between 0 and 1"),
        ("mine train.csv -l 6 --wait", 2, "go with --submit"),
        ("mine train.csv -l 6 -o found.xlsx", 2, "must end in .json or .csv"),
        ("mine absent.csv -l 6", 1, "cannot read absent.csv"),
        ("apply train.csv test.csv", 1, "not a result saved as JSON"),
    ],
)
def test_mistakes_are_named(line, status, message):
    assert message in run(line, status).stderr


def test_mining_here_imports_nothing_that_it_does_not_need():
    script = "import sys; from streamsnip.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, "mine", "train.csv", "-l", "6"], encoding="utf-8")
    loaded = set(printed.splitlines()[-1].split())
    assert "numba" in loaded
    assert not loaded & {"pandas", "matplotlib", "pydantic", "kafka", "scipy.stats", "distributed"}
