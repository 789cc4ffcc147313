from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip.snippets.results import Regime
from streamsnip.views.common.traces import NO_REGIME, column_edges, column_regimes, svg_path, thinned, value_span
from streamsnip.views.common.wording import letter, number, percent


@given(st.integers(1, 3000), st.integers(1, 50), st.integers(0, 99))
def test_thinning_keeps_every_columns_extremes(size, columns, seed):
    values = np.random.default_rng(seed).normal(size=size)
    indices, heights = thinned(values, columns)
    edges = column_edges(size, columns)
    assert len(heights) <= 2 * columns
    for start, stop in pairwise(edges):
        drawn = heights[(indices >= start) & (indices < stop)]
        assert (drawn.min(), drawn.max()) == (values[start:stop].min(), values[start:stop].max())


@given(st.lists(st.tuples(st.integers(NO_REGIME, 3), st.integers(1, 40)), min_size=1, max_size=20), st.integers(1, 30))
def test_a_column_goes_to_the_snippet_that_holds_most_of_it(runs, columns):
    labels = np.repeat(*zip(*runs, strict=True))
    stops = np.cumsum([size for _, size in runs])
    regimes = [Regime(owner, stop - size, stop) for (owner, size), stop in zip(runs, stops, strict=True) if owner >= 0]
    edges = column_edges(len(labels), columns)
    for owner, start, stop in zip(column_regimes(regimes, edges), edges, edges[1:], strict=False):
        held = np.bincount(labels[start:stop] + 1, minlength=5)
        if 2 * held[0] > stop - start:
            assert owner == NO_REGIME
        else:
            assert held[1 + owner] == held[1:].max()


def test_a_path_breaks_where_samples_are_missing():
    assert svg_path(np.array([0, 1, np.nan, 1, 0.5]), (0, 1), 10) == "M0 1000 250 0M750 0 1000 500"


@pytest.mark.parametrize("values", [[], [np.nan], [0, 0], [5, 5], [1e100, 1e100], [1e8, 1e8 + 1e-8], [-1e-6, 1e-6]])
def test_an_axis_is_never_empty_and_holds_the_values(values):
    low, high = value_span([np.array(values, float)])
    assert low < high
    assert not any(value < low or value > high for value in values)


def test_numbers_read_well():
    assert [percent(share) for share in (0, 0.001, 0.78, 0.999, 1)] == ["0%", "<1%", "78%", ">99%", "100%"]
    assert [number(value) for value in (0.012345, 88.04, 999.7, 1234567, 1e12)] == [
        "0.0123",
        "88",
        "1,000",
        "1,234,567",
        "1e+12",
    ]
    assert [letter(index) for index in (0, 25, 26, 27)] == ["A", "Z", "AA", "AB"]
