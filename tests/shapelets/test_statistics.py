"""p-values, and the family-wise error."""

import math
import warnings

import numpy as np
import pytest
from scipy import special, stats

from streamsnip import InputError, mine_shapelets
from streamsnip.shapelets.statistics.p_values import fisher_log_p, log_factorials, log_p_table
from tests.shapelets import naive
from tests.shapelets.cohorts import planted


@pytest.mark.parametrize(("ones", "zeros"), [(1, 1), (6, 6), (3, 14), (14, 5)])
def test_every_table_has_scipys_p(ones, zeros):
    fisher, chi2 = (np.exp(log_p_table(ones, zeros, test)) for test in ("fisher", "chi2"))
    for a, d in list(np.ndindex(ones + 1, zeros + 1))[1:-1]:
        table = [[a, ones - a], [d, zeros - d]]
        assert fisher[a, d] == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-10, abs=0)
        assert chi2[a, d] == pytest.approx(stats.chi2_contingency(table, correction=False).pvalue, rel=1e-10, abs=0)


def test_p_below_the_smallest_float_is_right_as_a_logarithm():
    exact = naive.fisher(1190, 10, 3, 897)
    expected = math.log(exact.numerator) - math.log(exact.denominator)
    assert expected < -1000
    assert log_p_table(1200, 900, "fisher")[1190, 3] == pytest.approx(expected, abs=1e-9)
    tables = [[1190, 10, 3, 897], [0, 5, 0, 7], [0, 0, 2, 3]]
    assert [fisher_log_p(table, log_factorials(2100)) for table in tables] == pytest.approx([expected, 0, 0], abs=1e-9)
    chi2 = log_p_table(1200, 900, "chi2")
    for a in (900, 940, 1200):  # On both sides of where erfc is given up.
        statistic = stats.chi2_contingency([[a, 1200 - a], [0, 900]], correction=False).statistic
        assert chi2[a, 0] == pytest.approx(math.log(2) + special.log_ndtr(-math.sqrt(statistic)), abs=1e-9)


@pytest.mark.parametrize("test", ["fisher", "chi2"])
def test_p_values_too_small_for_a_float_still_rank(test):
    labels = np.repeat([1, 0], 900)
    series = np.column_stack([labels * 10.0, 100 + labels * 10.0])
    series[:5, 0] = 0  # The first point gets five series wrong, the second none.
    result = mine_shapelets(series, labels, 1, test=test)
    assert result.shapelets[0].p_value == result.shapelets[-1].p_value == 0
    assert [one.start for one in result.shapelets] == [1] * 1800 + [0] * 1800
    assert result.shapelets[0].log10_p < result.shapelets[-1].log10_p < -330


def false_findings(ones, zeros, runs, **options):
    random = np.random.default_rng(ones)
    series, labels = random.normal(size=(ones + zeros, 12)), np.repeat([1, 0], [ones, zeros])
    shuffled = (mine_shapelets(series, random.permutation(labels), 5, threads=1, **options) for _ in range(runs))
    return sum(bool(result.shapelets) for result in shuffled) / runs


@pytest.mark.parametrize(("ones", "zeros"), [(25, 25), (5, 45), (10, 190)])
def test_the_default_holds_the_family_wise_error(ones, zeros):
    assert false_findings(ones, zeros, 300) <= 0.05


def test_westfall_young_holds_it_without_wasting_it():
    share = false_findings(20, 30, 300, alpha=0.2, correction="westfall-young", permutations=199)
    assert 0.1 < share < 0.2 + 3 * math.sqrt(0.2 * 0.8 / 300)


def test_chi2_fails_on_an_unbalanced_cohort_and_says_so():
    with pytest.warns(UserWarning, match=r"χ² is known to fail .* \(10 against 190\)"):
        assert false_findings(10, 190, 20, test="chi2") > 0.5


@pytest.mark.parametrize(
    ("zeros", "options"), [(20, {"test": "chi2"}), (90, {}), (90, {"test": "chi2", "correction": "westfall-young"})]
)
def test_no_warning_where_the_error_holds(zeros, options):
    with warnings.catch_warnings(action="error"):
        assert mine_shapelets(*planted(20, zeros, 10), 4, **options).notes == []


def test_the_corrections_grow_in_power():
    series, labels = planted(8, 40)
    corrections = ("bonferroni", "tarone", "westfall-young")
    bonferroni, tarone, permuted = (mine_shapelets(series, labels, 6, correction=one).delta for one in corrections)
    assert bonferroni < tarone < permuted


def test_westfall_young_depends_on_its_seed_alone():
    def delta(seed, threads):
        return mine_shapelets(*planted(17, 40), [4, 6], correction="westfall-young", seed=seed, threads=threads).delta

    assert delta(1, 1) == delta(1, 3)
    assert len({delta(seed, 1) for seed in range(6)}) > 1


def test_a_cohort_past_the_limit_is_refused_before_any_work():
    with pytest.raises(InputError, match="classes of 16,000 and 16,000 subjects are too large"):
        mine_shapelets(np.zeros((32_000, 2)), np.arange(32_000) % 2, 2)
