"""The miner against the naive definition."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamsnip import mine_shapelets
from streamsnip.shapelets.statistics import strata
from streamsnip.shapelets.statistics.shuffles import Shuffles
from tests.shapelets import naive
from tests.shapelets.cohorts import planted

SHAPES = ["centred", "z-normalised"]

pytestmark = pytest.mark.filterwarnings("ignore:χ² is known to fail")


def assert_as_defined(result, found, alpha, unit=1.0, bonferroni=False):
    delta, below = (alpha / len(found), False) if bonferroni else naive.tarone(found, alpha)
    assert result.hypotheses == len(found)
    assert result.delta == pytest.approx(float(delta), rel=1e-9, abs=0)
    assert result.testable == sum(one.least_p < delta or (one.least_p == delta and not below) for one in found)
    assert result.delta * result.testable <= alpha
    assert result.best_p == pytest.approx(float(min(one.p for one in found)), rel=1e-9, abs=0)
    expected = naive.significant(found, delta, below)
    assert [(one.length, one.series, one.start) for one in result.shapelets] == [own[0].candidate for own in expected]
    for shapelet, equally_good in zip(result.shapelets, expected, strict=True):
        (same,) = (one for one in equally_good if list(one.table) == shapelet.table)
        assert shapelet.p_value == pytest.approx(float(same.p), rel=1e-9, abs=0)
        assert shapelet.threshold == pytest.approx(same.threshold * unit**2, rel=1e-6, abs=0)


@pytest.fixture(autouse=True, scope="module")
def first_test_alone():
    """With all subjects in one band of lengths. test_confounders.py holds the second test to its definition."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strata, "_bands", lambda levels, sizes: np.zeros(len(levels), np.int64))
        yield


@st.composite
def tied_cohorts(draw):
    """Few distinct whole numbers, ragged, with holes; class 1 is raised, so that some shapelets are significant."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    labels = random.permutation(np.repeat([1, 0], [draw(st.integers(2, 18)), draw(st.integers(2, 18))]))
    levels, rise, holes = draw(st.sampled_from([2, 4, 30])), draw(st.integers(0, 3)), draw(st.sampled_from([0, 0.1]))
    series = [random.integers(levels, size=random.integers(1, 13)) + float(rise * label) for label in labels]
    for values in series:
        values[random.random(len(values)) < holes] = np.nan
    return series, labels


@settings(max_examples=60)
@given(
    tied_cohorts(),
    st.sets(st.integers(1, 7), min_size=1, max_size=3),
    st.sampled_from(["fisher", "chi2"]),
    st.sampled_from(["tarone", "bonferroni"]),
    st.integers(1, 3),
    st.sampled_from([(1, 0), (0.1, 36), (1 / 3, 0), (math.pi * 1e-6, 0), (1e6, 0), (0.1, 1e8), (1 / 7, -1e4)]),
)
def test_tied_ragged_data_in_any_unit(cohort, lengths, test, correction, stride, unit_and_offset):
    (series, labels), (unit, offset) = cohort, unit_and_offset
    found = naive.hypotheses(series, labels, sorted(lengths), getattr(naive, test), stride)
    assume(found)
    moved = [values * unit + offset for values in series]
    result = mine_shapelets(moved, labels, lengths, 0.1003, test, correction, stride=stride)
    assert_as_defined(result, found, 0.1003, unit, correction == "bonferroni")


@settings(max_examples=60)
@given(
    tied_cohorts(),
    st.sets(st.integers(2, 7), min_size=1, max_size=2),
    st.sampled_from(SHAPES),
    st.integers(1, 3),
    st.sampled_from([(1, 0), (0.1, 36), (1 / 3, 0), (math.pi * 1e-6, 0), (1e6, 0), (0.1, 1e8), (1 / 7, -100)]),
)
def test_shapes_of_tied_ragged_data_in_any_unit(cohort, lengths, kind, stride, unit_and_offset):
    (series, labels), (unit, offset) = cohort, unit_and_offset
    series = [values + 3 * label * np.arange(len(values)) for values, label in zip(series, labels, strict=True)]
    found = naive.hypotheses(series, labels, sorted(lengths), stride=stride, kind=kind)
    assume(found)
    moved = [values * unit + offset for values in series]
    result = mine_shapelets(moved, labels, lengths, 0.1003, stride=stride, distance=kind)
    assert_as_defined(result, found, 0.1003, unit if kind == "centred" else 1)


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize(("length", "stride", "points"), [(6, 1, 80), (40, 1, 50), (20, 3, 100), (6, 9, 80)])
def test_shapes_across_tile_sizes(kind, length, stride, points):
    series, labels = planted(9, 10, points, seed=length)
    series[:9] += 3 * np.sin(np.arange(points))
    series += np.random.default_rng(0).normal(0, 50, (19, 1))
    result = mine_shapelets(series, labels, length, 0.5, stride=stride, distance=kind)
    assert result.shapelets
    assert_as_defined(result, naive.hypotheses(series, labels, [length], stride=stride, kind=kind), 0.5)


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("spoil", ["artefact", "step", "flat", "nearly flat"])
def test_shapes_that_running_sums_cannot_rank(kind, spoil):
    series, labels = planted(12, 12, 14)
    if spoil == "artefact":
        series[3, 5] = 1e3
    elif spoil == "step":
        series[5, 7:] += 1e3
    else:
        series[::3, :6] = series[::3, :1] + series[::3, :6] * (spoil == "nearly flat") * 1e-3
    result = mine_shapelets(series, labels, 5, 0.5, distance=kind)
    assert result.shapelets
    assert_as_defined(result, naive.hypotheses(series, labels, [5], kind=kind), 0.5)


@pytest.mark.parametrize("kind", ["raw", *SHAPES])
def test_a_subjects_distance_is_the_least_over_its_series(kind):
    series, labels = planted(24, 24, 9, decimals=1)
    subjects = np.concatenate([np.arange(24) % 12, 12 + np.arange(24) % 10])
    result = mine_shapelets(series, labels, [4, 5], 0.5, stride=2, distance=kind, names=subjects)
    found = naive.hypotheses((series * 10).round(), np.arange(22) < 12, [4, 5], stride=2, kind=kind, subjects=subjects)
    assert result.shapelets
    assert_as_defined(result, found, 0.5, 1 if kind == "z-normalised" else 0.1)


def test_channels_share_one_correction_and_nothing_else():
    (first, labels), (second, _) = planted(10, 10, 9), planted(10, 10, 9, seed=1)
    series, channels = [*first, *second[:18]], ["HR"] * 20 + ["RR"] * 18
    found = naive.hypotheses(first, labels, [4])
    for one in naive.hypotheses(second[:18], labels, [4]):
        found.append(replace(one, candidate=(4, 20 + one.candidate[1], one.candidate[2])))
    result = mine_shapelets(series, [*labels, *labels[:18]], 4, 0.5, names=[*range(20), *range(18)], channels=channels)
    assert_as_defined(result, found, 0.5)
    assert [one.channel for one in result.shapelets] == [channels[one.series] for one in result.shapelets]
    assert {frozenset(one.channel for one in group) for group in result.groups} == {
        frozenset(["HR"]),
        frozenset(["RR"]),
    }


@pytest.mark.parametrize(("length", "stride"), [(1, 1), (6, 1), (31, 1), (33, 1), (40, 3), (70, 1), (6, 9)])
def test_continuous_data_across_tile_sizes(length, stride):
    series, labels = planted(9, 10, 70, seed=length)
    series[:9] += 1.5
    result = mine_shapelets(series, labels, length, 0.5, stride=stride)
    assert result.shapelets
    assert_as_defined(result, naive.hypotheses(series, labels, [length], stride=stride), 0.5)


@pytest.mark.parametrize("spoil", ["artefact", "far apart", "near twins", "wide integers"])
def test_data_that_float32_cannot_rank(spoil):
    series, labels = planted(12, 12, 14)
    if spoil == "artefact":
        series[3, 5] = 1e5
    elif spoil == "far apart":
        series[::2] += 1e6
    elif spoil == "near twins":
        series[1::2] = series[::2] + 1e-7 * series[1::2]
    else:
        series = (series.round() * 5000) + (series * 10).round() % 2
    assert_as_defined(mine_shapelets(series, labels, 4, 0.5), naive.hypotheses(series, labels, [4]), 0.5)


def test_a_huge_artefact_leaves_other_candidates_as_they_were():
    series, labels = planted()
    spoilt = np.column_stack([series, np.where(np.arange(40) == 7, 1e100, np.nan)])
    best, same = (mine_shapelets(given, labels, 6).shapelets[0] for given in (series, spoilt))
    assert (same.series, same.start, same.table, same.threshold) == (
        best.series,
        best.start,
        best.table,
        best.threshold,
    )


def test_westfall_young_takes_the_quantile_of_each_shuffles_least_p(monkeypatch):
    series, labels = planted(7, 9, 9, decimals=0)
    series = [values[:3] if index in (0, 1, 14, 15) else values for index, values in enumerate(series)]
    drawn, draw = [], Shuffles.draw
    monkeypatch.setattr(Shuffles, "draw", lambda self: drawn.append(draw(self)) or drawn[-1])
    result = mine_shapelets(series, labels, [3, 5], 0.1, correction="westfall-young", permutations=39, seed=4)
    shuffles = drawn[0].T
    assert (shuffles.sum(axis=1) == 7).all()
    assert (shuffles[:, [0, 1, 14, 15]].sum(axis=1) == 2).all()
    minima = sorted(min(one.p for one in naive.hypotheses(series, shuffle, [3, 5])) for shuffle in shuffles)
    assert result.delta < minima[3]  # 3 shuffles and the true labels are a tenth of 40.
    assert result.delta == pytest.approx(float(minima[3]), rel=1e-9, abs=0)
    expected = naive.significant(naive.hypotheses(series, labels, [3, 5]), minima[3], below=True)
    assert [(one.length, one.series, one.start) for one in result.shapelets] == [own[0].candidate for own in expected]
    assert expected
