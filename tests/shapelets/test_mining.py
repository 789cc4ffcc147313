import tracemalloc

import numpy as np
import pandas as pd
import pytest

from streamsnip import InputError, mine_shapelets
from streamsnip_connectors.archives import read_archive
from testbed.shared_data import data_path
from tests.shapelets import naive
from tests.shapelets.cohorts import BUMP, planted


@pytest.mark.parametrize(
    ("name", "length", "test", "alpha", "delta", "testable", "count", "p", "best"),
    [
        ("synthetic.csv", 15, "fisher", 0.05, 2.27686703e-7, 219_600, 504, 1.01098861e-27, ([50, 0, 1, 49], 28, 19)),
        ("synthetic.csv", 15, "chi2", 0.01, 5.05050505e-8, 198_000, 443, 1.10421236e-22, ([50, 0, 1, 49], 28, 19)),
        ("GunPoint_TRAIN.ts", 20, "fisher", 0.05, 4.01767778e-7, 124_450, 123, 1.7156092e-10, ([4, 22, 24, 0], 9, 100)),
        ("GunPoint_TRAIN.tsv", 20, "chi2", 0.01, 1.0178117e-7, 98_250, 50, 1.72341005e-9, ([4, 22, 24, 0], 9, 100)),
        (
            "ECG200_TRAIN.tsv",
            10,
            "fisher",
            0.05,
            7.66283525e-8,
            652_500,
            196,
            1.91773439e-12,
            ([14, 55, 29, 2], 38, 47),
        ),
    ],
)
def test_real_archives_give_the_brute_force_figures(name, length, test, alpha, delta, testable, count, p, best):
    archive = read_archive(data_path(f"archives/{name}"))
    result = mine_shapelets(archive.series, archive.labels, [length], alpha, test)
    assert (result.delta, result.shapelets[0].p_value) == pytest.approx((delta, p), rel=1e-8, abs=0)
    assert (result.testable, len(result.shapelets)) == (testable, count)
    assert (result.shapelets[0].table, result.shapelets[0].series, result.shapelets[0].start) == best


@pytest.mark.parametrize("correction", ["tarone", "bonferroni", "westfall-young"])
@pytest.mark.parametrize("decimals", [None, 0])
def test_row_order_changes_only_the_indices(correction, decimals):
    series, labels = planted(25, 30, decimals=decimals)
    ragged = [values[: 4 + 7 * index % 55] for index, values in enumerate(series + 2 * labels[:, None])][::-1]

    def in_order(order):
        result = mine_shapelets([ragged[row] for row in order], labels[::-1][order], [4, 6], correction=correction)
        found = [one.to_dict() | {"series": int(order[one.series])} for one in result.shapelets]
        assert found
        return result.to_dict([]), sorted(found, key=lambda one: (one["series"], one["start"], len(one["values"])))

    assert in_order(np.arange(55)) == in_order(np.random.default_rng(0).permutation(55))


def test_a_shapelet_describes_itself():
    series, labels = planted()
    result = mine_shapelets(series, np.where(labels, "septic", "control"), 6, names=[f"s{row}" for row in range(40)])
    best = result.shapelets[0]
    assert (best.table, best.marks, best.name, best.group) == ([20, 0, 0, 20], "septic", f"s{best.series}", 0)
    assert best.values.tolist() == series[best.series, best.start : best.start + 6].tolist()
    assert best.odds_ratio == 20.5**2 / 0.25
    assert best.adjusted_p == pytest.approx(best.p_value * 0.05 / result.delta)
    assert 10**best.log10_p == pytest.approx(best.p_value, rel=1e-9, abs=0)
    assert [naive.distance(best.values, values) <= best.threshold for values in series] == list(labels == 1)


def test_near_copies_are_grouped_and_separate_events_are_not():
    series, labels = planted(30, 30, 40)
    series[:30] = np.random.default_rng(1).normal(size=(30, 40))
    series[:30, 3:9] += 3 * BUMP
    series[:30, 28:34] += 30
    result = mine_shapelets(series, labels, [5, 6])
    assert len(result.shapelets) > 1000
    assert len(result.groups) < 25
    assert sum(map(len, result.groups)) == len(result.shapelets)
    assert result.leading[0] == result.shapelets[0]
    marking = [group for group in result.groups if group[0].marks == "1"]
    assert {frozenset(one.start > 16 for one in group) for group in marking} == {frozenset([True]), frozenset([False])}


@pytest.mark.parametrize(("zero", "one"), [(0, 1), (-1, 1), (2, 10), ("2", "10.0"), (False, True), ("no", "YES")])
def test_class_1_is_the_larger_label(zero, one):
    series, labels = planted(20, 12)
    result = mine_shapelets(series, [one if label else zero for label in labels], 6)
    assert [summary.series for summary in result.classes] == [12, 20]
    assert result.shapelets[0].table == [20, 0, 0, 12]


def test_one_class_against_the_rest():
    series, _ = planted(20, 20)
    labels = ["a"] * 10 + ["A"] * 10 + ["b"] * 15 + ["c"] * 5
    with pytest.raises(InputError, match=r"3 classes: 'a' \(20 series\), 'b' \(15 series\), 'c' \(5 .*--positive"):
        mine_shapelets(series, labels, 6)
    result = mine_shapelets(series, labels, 6, positive="A")
    assert [summary.label for summary in result.classes] == ["not a", "a"]
    assert mine_shapelets(series, [0] * 20 + [1] * 20, 6, positive=0).shapelets[0].table == [20, 0, 0, 20]


@pytest.mark.parametrize(
    "form",
    [
        lambda series: series.tolist(),
        lambda series: series.astype(np.float32),
        lambda series: series[:, None, :],
        lambda series: pd.DataFrame(series),
        lambda series: [pd.Series(values) for values in series],
        lambda series: [[*values, None, np.nan] for values in series],
        lambda series: np.ma.masked_equal(np.column_stack([series, np.full(len(series), 7777)]), 7777),
    ],
)
def test_series_in_any_usual_form(form):
    series, labels = planted(decimals=1)
    assert mine_shapelets(form(series), pd.Series(labels), 3) == mine_shapelets(series, labels, 3)


@pytest.mark.parametrize("kind", ["centred", "z-normalised"])
def test_a_shape_on_different_baselines_needs_a_distance_that_ignores_level(kind):
    series, labels = planted()
    series += np.random.default_rng(0).normal(80, 30, (40, 1))
    assert mine_shapelets(series, labels, 6).shapelets == []
    assert mine_shapelets(series, labels, 6, distance=kind).shapelets[0].table == [20, 0, 0, 20]


def test_the_callers_arrays_are_neither_changed_nor_kept():
    series, labels = planted()
    series[0, 0] = np.inf
    result = mine_shapelets(series, labels, 6)
    assert series[0, 0] == np.inf
    assert not np.shares_memory(result.shapelets[0].values, series)


def test_lengths_per_class_are_shown_and_cropping_removes_their_effect():
    random = np.random.default_rng(0)
    series = [random.normal(size=size) for size in [200] * 30 + [8] * 29 + [2]]
    labels = [1] * 30 + [0] * 30
    result = mine_shapelets(series, labels, [4, 20])
    assert (result.shapelets, result.confounded > 0) == ([], True)
    assert [(one.shortest, one.median, one.longest) for one in result.classes] == [(2, 8, 8), (200, 200, 200)]
    assert result.left_out == {4: 1, 20: 30}
    assert result.notes[0].startswith("0 of 59 subjects have one of the other class of like length")
    assert "from 20 on were not mined" in result.notes[1]
    for crop in ({"first": 8}, {"last": 8}):
        cropped = mine_shapelets(series, labels, 4, **crop)
        assert (cropped.shapelets, cropped.notes, cropped.classes[1].longest) == ([], [], 8)


def test_starts_count_from_before_the_crop():
    series, labels = planted()
    longer = np.column_stack([np.zeros((40, 100)), series])
    best, same = mine_shapelets(series, labels, 6).shapelets[0], mine_shapelets(longer, labels, 6, last=30).shapelets[0]
    assert same.to_dict() == best.to_dict() | {"start": best.start + 100}


def test_constant_series_give_no_hypothesis():
    result = mine_shapelets(np.ones((6, 5)), [0, 1] * 3, 2)
    assert (result.hypotheses, result.best_p, result.shapelets) == (0, None, [])


def test_progress_rises_to_the_number_of_candidates():
    calls = []
    result = mine_shapelets(*planted(), [4, 5], progress=lambda done, total: calls.append((done, total)))
    assert len(calls) > 4
    assert calls == sorted(set(calls))
    assert calls[-1] == (result.candidates, result.candidates) == (40 * (27 + 26),) * 2


def test_memory_is_far_below_candidates_times_series():
    series, labels = np.random.default_rng(0).normal(size=(1000, 40)), np.arange(1000) % 10 == 0
    mine_shapelets(series[:20], labels[:20], 5)
    tracemalloc.start()
    result = mine_shapelets(series, labels, 5, threads=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < result.candidates * len(series) * 8 / 20


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"series": []}, "no series"),
        ({"series": [1.0, 2.0]}, "series 0 is a single value"),
        ({"series": [[1, 2], ["a", "b"]]}, "series 1 holds something other"),
        ({"series": np.zeros((2, 3, 4))}, "one channel at a time"),
        ({"series": [[1, 2], [1, 1e101]]}, "series 1 has a value beyond"),
        ({"series": [[1, 2], []]}, "no series of class '1' has 2 points in a row; its longest run is 0"),
        ({"series": [[None, 1, 2]] * 2, "stride": 2}, "stride of 2 leaves no candidate"),
        ({"labels": [0]}, "2 series but 1 labels"),
        ({"labels": [0, np.nan]}, "series 1 has no label"),
        ({"labels": [1, 1.0]}, "needs two classes"),
        ({"labels": np.zeros((2, 1))}, "flat list"),
        ({"positive": 5}, "no series has the label '5'"),
        ({"names": ["a"]}, "2 series but 1 names"),
        ({"names": ["a", "a"]}, "the series named 'a' are in both classes"),
        ({"names": ["a", "a"], "strata": [1, 2]}, "the series named 'a' are in two strata"),
        ({"strata": "site"}, "strata must be a list with an entry for each series"),
        ({"strata": ["a", None]}, "series 1 has no stratum"),
        ({"channels": ["HR", "RR"]}, "series 0 has no name"),
        ({"holdout": 0.3}, r"too few subjects \(1\) to hold out 30%"),
        ({"holdout": 30}, "holdout must be between 0 and 1"),
        ({"distance": "Centered", "lengths": 1}, "with the centred distance, lengths start at 2"),
        ({"lengths": []}, "at least one length"),
        ({"lengths": 0}, "a length must be"),
        ({"lengths": 2.5}, "a length must be"),
        ({"lengths": range(1, 10**9)}, "at most 1,000 lengths"),
        ({"alpha": 5}, "alpha must be"),
        ({"test": "t"}, "one of fisher, chi2"),
        ({"threads": 0}, "threads must be"),
        ({"stride": 0}, "stride must be"),
        ({"first": 2, "last": 2}, "not both"),
        ({"correction": "westfall-young", "permutations": 10}, "needs at least 20 permutations"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        mine_shapelets(**{"series": [[1, 2, 3], [3, 2, 1]], "labels": [0, 1], "lengths": 2} | changes)


def test_whole_floats_and_any_letter_case_are_taken():
    loose = mine_shapelets(*planted(), [4.0, np.float32(6)], test="Fisher", correction="TARONE", threads=2.0)
    assert loose == mine_shapelets(*planted(), [4, 6])
