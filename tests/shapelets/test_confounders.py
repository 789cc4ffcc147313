"""Lengths, strata and repeated subjects give no false discoveries, in mining and on held-out subjects."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip import InputError, load_shapelets, mine_shapelets
from streamsnip.shapelets.statistics.p_values import fisher_log_p, log_factorials
from streamsnip.shapelets.statistics.stratified import common_odds, stratified_log_p
from tests.shapelets import naive
from tests.shapelets.cohorts import BUMP, planted

LABELS = np.repeat([1, 0], 100)
SITES = np.repeat(["a", "b", "a", "b"], [80, 20, 20, 80])


def noise(seed, sizes):
    random = np.random.default_rng(seed)
    return [random.normal(size=size) for size in sizes]


def longer_in_class_1(seed):
    return noise(seed, np.random.default_rng(seed).integers(8, 30, 200) + 20 * LABELS)


def raised_at_site_a(seed):
    return np.array(noise(seed, [12] * 200)) + 2 * (SITES == "a")[:, None]


@settings(max_examples=100)
@given(st.lists(st.tuples(*[st.integers(0, 7)] * 4), min_size=1, max_size=6))
def test_the_exact_test_given_strata_is_the_naive_one(cells):
    kinds = [(stratum, kind) for stratum, row in enumerate(cells) for kind in range(4) for _ in range(row[kind])]
    within = {subject: kind % 2 == 0 for subject, (_, kind) in enumerate(kinds)}
    expected, _ = naive.given_strata(within, [kind < 2 for _, kind in kinds], [stratum for stratum, _ in kinds])
    log_p = stratified_log_p(np.array(cells), log_factorials(28), -100.0)
    assert math.exp(log_p) == pytest.approx(float(expected), rel=1e-9, abs=0)


def test_far_tails_are_exact_down_to_the_least_p_asked_about():
    table, factorials = [400, 100, 120, 380], log_factorials(1000)
    exact = fisher_log_p(table, factorials)
    assert stratified_log_p(np.array([table]), factorials, exact - 1e-3) == pytest.approx(exact, abs=1e-8)
    assert stratified_log_p(np.array([table]), factorials, exact + 1e-3) == -math.inf


def test_the_common_odds_ratio_and_its_variance():
    assert common_odds(np.array([[6, 2, 3, 9]])) == pytest.approx((9, 1 / 6 + 1 / 2 + 1 / 3 + 1 / 9))
    assert common_odds(np.array([[6, 2, 3, 9]] * 4)) == pytest.approx((9, (1 / 6 + 1 / 2 + 1 / 3 + 1 / 9) / 4))
    assert common_odds(np.array([[8, 2, 4, 1], [1, 4, 2, 8]]))[0] == pytest.approx(1)
    assert common_odds(np.array([[3, 0, 0, 3], [5, 5, 0, 0]]))[0] == 49


@pytest.mark.parametrize("kind", ["raw", "z-normalised"])
def test_each_shapelet_passes_both_tests_as_defined(kind):
    series, labels = planted(20, 20, 10, seed=2)
    sites = np.repeat([0, 1, 2, 0, 1, 2], [13, 4, 3, 3, 4, 13])
    series[:, :4] += 5 * np.outer(sites == 0, [1, -1, 1, -1]) - 3 * np.outer(sites == 2, [0, 1, 1, 0])
    result = mine_shapelets(series, labels, 4, 0.9, strata=sites, distance=kind)
    passing = {}
    for one in naive.hypotheses(series, labels, [4], kind=kind):
        if one.p <= result.delta:
            p, excess = naive.given_strata(one.within, labels, sites)
            agrees = excess * (one.table[0] - one.table[2]) > 0
            passing.setdefault(one.candidate, {})[one.table] = (one.p, max(one.p, p) if agrees else 1)
    assert result.confounded == len(passing) - len(result.shapelets) > 0
    assert result.shapelets
    for shapelet in result.shapelets:
        tables = passing.pop((4, shapelet.series, shapelet.start))
        assert shapelet.p_value == pytest.approx(float(tables[tuple(shapelet.table)][1]), rel=1e-9, abs=0)
        assert shapelet.p_value <= result.delta
    for tables in passing.values():  # The others fail at a threshold that is best in the first test.
        least = min(first for first, _ in tables.values())
        assert any(both > result.delta for first, both in tables.values() if first == least)


@pytest.mark.parametrize("correction", ["tarone", "bonferroni", "westfall-young"])
def test_noise_that_differs_only_in_length_or_site_gives_nothing(correction):
    for seed in range(3):
        options = {"correction": correction, "permutations": 99}
        by_length = mine_shapelets(longer_in_class_1(seed), LABELS, 4, **options)
        by_site = mine_shapelets(raised_at_site_a(seed), LABELS, 4, strata=SITES, **options)
        assert (by_length.given, by_site.given) == (["lengths"], ["strata"])
        for result in (by_length, by_site):
            assert (result.shapelets, result.confounded > 0, result.best_p > result.delta) == ([], True, True)
            assert "looked significant, but not once" in repr(result)


def test_a_shape_is_still_found_beside_them():
    ragged, even = longer_in_class_1(0), raised_at_site_a(0)
    for values in (*ragged[:100], *even[:100]):
        values[1:7] += BUMP
    for result in (mine_shapelets(ragged, LABELS, 6), mine_shapelets(even, LABELS, 6, strata=SITES)):
        assert (result.shapelets[0].table, result.shapelets[0].start < 7) == ([100, 0, 0, 100], True)


def test_missing_values_count_as_length_only_if_one_class_has_more():
    series, random = np.array(noise(0, [40] * 200)), np.random.default_rng(0)
    draws = np.pad(random.random((200, 39)), ((0, 0), (0, 1)), constant_values=1)
    assert mine_shapelets(np.where(draws < 0.1, np.nan, series), LABELS, 4).given == []
    uneven = mine_shapelets(np.where(draws < 0.35 * LABELS[:, None], np.nan, series), LABELS, 4)
    assert (uneven.given, uneven.shapelets, uneven.confounded > 0) == (["lengths"], [], True)


def test_lengths_that_hardly_differ_are_one_stratum():
    series, labels = planted(points=80)
    result = mine_shapelets([values[label:] for values, label in zip(series, labels, strict=True)], labels, 6)
    assert (result.given, bool(result.shapelets)) == ([], True)


def test_a_patients_series_are_one_piece_of_evidence():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(24), 5)
    series = random.normal(size=(120, 12)) + random.normal(0, 4, 24)[patients, None]
    labels = random.permutation(np.arange(24) % 2)[patients]
    assert mine_shapelets(series, labels, 4).shapelets
    result = mine_shapelets(series, labels, 4, names=patients)
    assert (result.shapelets, result.classes[0].series, result.classes[0].subjects) == ([], 60, 12)
    respelt = [f" {patient}.0" if row % 2 else patient for row, patient in enumerate(patients)]
    assert mine_shapelets(series, labels, 4, names=respelt) == result
    assert mine_shapelets(series, labels, 4, names=[None, "", np.nan] * 40).classes[0].subjects == 60


def test_strata_may_be_several_columns_in_any_spelling():
    frame = pd.DataFrame({"site": SITES, "sex": ["f", "m", "F", "M "] * 50})
    joined = frame.site + frame.sex.str.strip().str.lower()
    series = raised_at_site_a(0)
    assert mine_shapelets(series, LABELS, 4, strata=frame) == mine_shapelets(series, LABELS, 4, strata=joined)


def test_new_series_are_tested_by_subject_and_given_lengths_and_strata():
    fooled = mine_shapelets(raised_at_site_a(0), LABELS, 4)
    new, best = raised_at_site_a(1), fooled.shapelets[:1]
    assert fooled.apply(new, LABELS, shapelets=best).held_out[0].p_value < 1e-9
    matches = fooled.apply(new, LABELS, shapelets=best, strata=SITES)
    expected, _ = naive.given_strata(dict(enumerate(matches.within[:, 0])), LABELS, SITES)
    assert matches.held_out[0].p_value == pytest.approx(float(expected)) and expected > 0.01  # noqa: PT018
    assert sum(fooled.apply(new, LABELS, names=np.arange(200) // 4).held_out[0].table) == 50
    assert fooled.apply(longer_in_class_1(0), LABELS).held_out[0].strata > 1


def test_shapelets_mined_given_strata_are_not_tested_without_them_by_accident():
    series, labels = planted()
    result = mine_shapelets(series, labels, 6, strata=[0, 1] * 20)
    with pytest.raises(InputError, match="mined given strata"):
        result.apply(series, labels)
    assert result.apply(series, labels, strata=False).held_out[0].strata == 1


def test_held_out_subjects_take_no_part_in_the_search(tmp_path):
    (series, labels), names = planted(80, 120), np.arange(200) // 2
    result = mine_shapelets(series, labels, 6, names=names, holdout=0.25)
    held = np.isin(np.arange(200), result.held_out_series)
    assert [(one.subjects, one.held_out) for one in result.classes] == [(45, 15), (30, 10)]
    assert not set(names[held]) & set(names[~held])
    alone = mine_shapelets(series[~held], labels[~held], 6, names=names[~held])
    assert [(one.values.tolist(), one.p_value) for one in result.shapelets] == [
        (one.values.tolist(), one.p_value) for one in alone.shapelets
    ]
    assert [one.held_out for one in result.leading] == alone.apply(
        series[held], labels[held], names=names[held]
    ).held_out
    assert result.leading[0].held_out.table == [10, 0, 0, 15]
    result.save(tmp_path / "found.json")
    assert load_shapelets(tmp_path / "found.json") == result


def test_the_split_follows_the_seed_and_not_the_order_of_the_rows():
    series, labels = planted()

    def held(order, seed):
        return sorted(order[mine_shapelets(series[order], labels[order], 6, holdout=0.3, seed=seed).held_out_series])

    assert held(np.arange(40), 0) == held(np.random.default_rng(0).permutation(40), 0) != held(np.arange(40), 1)
