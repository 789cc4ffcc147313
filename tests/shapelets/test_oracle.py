"""The miner against the naive definition."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamsnip import mine_shapelets
from tests.shapelets import naive
from tests.shapelets.cohorts import planted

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


def test_westfall_young_takes_the_quantile_of_each_shuffles_least_p():
    from streamsnip.shapelets.cohorts.packing import pack
    from streamsnip.shapelets.parameters import Parameters
    from streamsnip.shapelets.search.blocks import ShapeletSearch

    series, labels = planted(7, 9, 9, decimals=0)
    series = [values[:3] if index in (0, 1, 14, 15) else values for index, values in enumerate(series)]
    parameters = Parameters((3, 5), 0.1, correction="westfall-young", permutations=39, seed=4)
    shuffles = ShapeletSearch(pack(series), labels.astype(np.uint8), parameters)._shuffled_classes().T
    assert (shuffles.sum(axis=1) == 7).all()
    assert (shuffles[:, [0, 1, 14, 15]].sum(axis=1) == 2).all()
    minima = sorted(min(one.p for one in naive.hypotheses(series, shuffle, [3, 5])) for shuffle in shuffles)

    result = mine_shapelets(series, labels, [3, 5], 0.1, correction="westfall-young", permutations=39, seed=4)
    assert result.delta < minima[3]  # 3 shuffles and the true labels are a tenth of 40.
    assert result.delta == pytest.approx(float(minima[3]), rel=1e-9, abs=0)
    expected = naive.significant(naive.hypotheses(series, labels, [3, 5]), minima[3], below=True)
    assert [(one.length, one.series, one.start) for one in result.shapelets] == [own[0].candidate for own in expected]
    assert expected
