"""Saving a result, and using it on new series."""

import csv
import json

import numpy as np
import pytest
from scipy import stats

from streamsnip import InputError, mine_shapelets
from streamsnip.job_messages import JobResult
from streamsnip.shapelets.saving import load_shapelets
from tests.shapelets import naive
from tests.shapelets.cohorts import planted


@pytest.fixture(scope="module")
def result():
    return mine_shapelets(*planted(), [4, 6])


@pytest.mark.parametrize("kind", ["raw", "centred", "z-normalised"])
@pytest.mark.parametrize("decimals", [None, 0, 1])
def test_on_the_mined_series_every_table_comes_back(decimals, kind):
    series, labels = planted(decimals=decimals)
    series[5, 2::3] = np.nan
    result = mine_shapelets(series, labels, [2, 6], last=25, distance=kind)
    assert result.shapelets
    held_out = result.apply(series, labels, shapelets=result.shapelets).held_out
    assert [test.table for test in held_out] == [shapelet.table for shapelet in result.shapelets]
    assert all(test.agrees for test in held_out)


@pytest.mark.parametrize("kind", ["raw", "centred", "z-normalised"])
def test_distances_and_places_are_the_naive_ones(kind):
    result = mine_shapelets(*planted(), [4, 6], distance=kind)
    series = [values[:size] for values, size in zip(planted(seed=5, points=50)[0], range(2, 50), strict=False)]
    series[20][::7] = np.nan
    matches = result.apply(series)
    assert matches.distances.shape == (40, len(result.leading))
    for (row, column), distance in np.ndenumerate(matches.distances):
        values, start = result.leading[column].values, matches.starts[row, column]
        if (expected := naive.distance(values, series[row], kind)) is None:
            assert (np.isnan(distance), start, matches.within[row, column]) == (True, -1, False)
        else:
            assert (
                distance
                == pytest.approx(expected)
                == naive.distance(values, series[row][start : start + len(values)], kind)
            )


def test_a_held_out_cohort_is_tested_at_the_saved_threshold(result):
    series, labels = planted(15, 25, seed=9)
    tests = result.apply(series, labels).held_out
    a, b, d, c = tests[0].table
    assert (a + b, d + c, tests[0].agrees) == (15, 25, True)
    assert tests[0].p_value == pytest.approx(stats.fisher_exact([[a, b], [d, c]]).pvalue, rel=1e-9, abs=0)
    assert tests[0].adjusted_p == tests[0].p_value * len(tests) < 1e-6
    assert not result.apply(series, 1 - labels).held_out[0].agrees


def test_other_labels_are_refused_until_class_1_is_named(result):
    series, labels = planted(seed=9)
    with pytest.raises(InputError, match=r"mined classes were '0' and '1'.*'2' \(20 series\).*--positive"):
        result.apply(series, labels + 1)
    assert result.apply(series, labels + 1, positive=2).held_out == result.apply(series, labels).held_out


def test_json_keeps_everything(result, tmp_path):
    result.save(tmp_path / "found.json")
    assert load_shapelets(tmp_path / "found.json") == result
    assert json.loads(JobResult(id="a", job="a", result=result, parts=0).to_bytes())["result"] == result.to_dict()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace("shapelets/1", "shapelets/9"), "is 'streamsnip.shapelets/9'.*upgrade"),
        (lambda text: text[:500], "not a result saved as JSON"),
        (lambda text: text.replace('"threshold"', '"limit"'), "shapelets.0.threshold: Field required"),
    ],
)
def test_a_newer_or_broken_file_is_refused(result, tmp_path, spoil, message):
    (tmp_path / "found.json").write_text(spoil(json.dumps(result.to_dict())))
    with pytest.raises(InputError, match=message):
        load_shapelets(tmp_path / "found.json")


def test_only_what_an_old_reader_would_misuse_is_version_2(tmp_path):
    series, labels = planted()
    both = {"names": [*range(40)] * 2, "channels": ["HR"] * 40 + ["RR"] * 40}
    results = [
        mine_shapelets(series, labels, 6, strata=[0, 1] * 20, holdout=0.2),
        mine_shapelets(series, labels, 6, distance="centred"),
        mine_shapelets(series, labels, 6, step="1h"),
        mine_shapelets([*series, *series], [*labels] * 2, 6, **both),
    ]
    assert [result.to_dict()["schema"][-1] for result in results] == list("1222")
    for result in results:
        result.save(tmp_path / "found.json")
        assert load_shapelets(tmp_path / "found.json") == result


def test_a_shapelet_is_looked_for_in_its_own_channel_only():
    (series, labels), names = planted(), [*range(40)] * 2
    stacked, twice = [*series, *(series + 50)], [*labels] * 2
    result = mine_shapelets(stacked, twice, 6, names=names, channels=["HR"] * 40 + ["RR"] * 40)
    matches = result.apply(stacked, twice, names=names, channels=["hr"] * 40 + ["rr"] * 40)
    assert [test.table for test in matches.held_out] == [leader.table for leader in result.leading]
    assert np.isnan(matches.distances[0]).tolist() == [leader.channel == "RR" for leader in result.leading]
    only_one = result.apply(series, labels, channels=["HR"] * 40).held_out
    assert [sum(test.table) for test in only_one] == [40 * (leader.channel == "HR") for leader in result.leading]
    with pytest.raises(InputError, match="the shapelets are of 'HR', 'RR'"):
        result.apply(series)


def test_csv_lists_every_shapelet_and_keeps_names_as_text(tmp_path):
    series, labels = planted()
    result = mine_shapelets(
        series, np.where(labels, "=1+1", "-1"), [4, 6], names=[f"@{row}" for row in range(40)], positive="=1+1"
    )
    result.save(tmp_path / "found.csv")
    rows = list(csv.DictReader((tmp_path / "found.csv").read_text().splitlines()))
    assert [float(row["p_value"]) for row in rows] == [shapelet.p_value for shapelet in result.shapelets]
    assert [float(rows[0][f"value_{number}"]) for number in (1, 2, 3, 4)] == result.shapelets[0].values[:4].tolist()
    assert (rows[0]["name"], rows[0]["marks"]) == (f"'@{result.shapelets[0].series}", "'=1+1")
