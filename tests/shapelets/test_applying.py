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


@pytest.mark.parametrize("decimals", [None, 1])
def test_on_the_mined_series_every_table_comes_back(decimals):
    series, labels = planted(decimals=decimals)
    series[5, 2::3] = np.nan
    result = mine_shapelets(series, labels, [2, 6], last=25)
    held_out = result.apply(series, labels, shapelets=result.shapelets).held_out
    assert [test.table for test in held_out] == [shapelet.table for shapelet in result.shapelets]
    assert all(test.agrees for test in held_out)


def test_distances_and_places_are_the_naive_ones(result):
    series = [values[:size] for values, size in zip(planted(seed=5, points=50)[0], range(2, 50), strict=False)]
    series[20][::7] = np.nan
    matches = result.apply(series)
    assert matches.distances.shape == (40, len(result.leading))
    for (row, column), distance in np.ndenumerate(matches.distances):
        values, start = result.leading[column].values, matches.starts[row, column]
        if (expected := naive.distance(values, series[row])) is None:
            assert (np.isnan(distance), start, matches.within[row, column]) == (True, -1, False)
        else:
            assert (
                distance == pytest.approx(expected) == ((series[row][start : start + len(values)] - values) ** 2).sum()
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


def test_csv_lists_every_shapelet_and_keeps_names_as_text(tmp_path):
    series, labels = planted()
    result = mine_shapelets(series, np.where(labels, "=1+1", "-1"), [4, 6], names=["@x"] * 40, positive="=1+1")
    result.save(tmp_path / "found.csv")
    rows = list(csv.DictReader((tmp_path / "found.csv").read_text().splitlines()))
    assert [float(row["p_value"]) for row in rows] == [shapelet.p_value for shapelet in result.shapelets]
    assert [float(rows[0][f"value_{number}"]) for number in (1, 2, 3, 4)] == result.shapelets[0].values[:4].tolist()
    assert (rows[0]["name"], rows[0]["marks"]) == ("'@x", "'=1+1")
