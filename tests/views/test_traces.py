from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip.views.common.traces import (
    NOBODY,
    column_edges,
    column_owners,
    example_axes,
    svg_path,
    thinned,
    value_span,
)
from streamsnip.views.common.wording import number, percent


@given(st.integers(1, 3000), st.integers(1, 50), st.integers(0, 99))
def test_thinning_keeps_every_columns_extremes(size, columns, seed):
    values = np.random.default_rng(seed).normal(size=size)
    indices, heights = thinned(values, columns)
    edges = column_edges(size, columns)
    assert len(heights) <= 2 * columns
    for start, stop in pairwise(edges):
        drawn = heights[(indices >= start) & (indices < stop)]
        assert (drawn.min(), drawn.max()) == (values[start:stop].min(), values[start:stop].max())


@given(st.lists(st.tuples(st.integers(NOBODY, 3), st.integers(1, 40)), min_size=1, max_size=60), st.integers(30, 72))
def test_a_bar_shows_everyone_and_about_their_share(runs, columns):
    labels = np.repeat(*zip(*runs, strict=True))
    stops = np.cumsum([size for _, size in runs])
    spans = [[(stop - size, stop) for (of, size), stop in zip(runs, stops, strict=True) if of == n] for n in range(4)]
    owners = column_owners(spans, np.linspace(0, len(labels), columns + 1))
    assert set(owners) == set(labels)
    for owner in set(labels):
        assert np.sum(owners == owner) == pytest.approx(columns * np.mean(labels == owner), abs=4)


def test_examples_share_an_axis_unless_one_would_squash_the_rest():
    beat, quiet = np.array([0, 1.0]), np.array([0, 0.01])
    axes = example_axes([quiet, beat, beat / 2 + 3, 40 * beat, quiet + 500], [True, False, False, False, True])
    assert axes[0] == axes[1] == axes[2] == pytest.approx((-0.175, 3.675))
    assert axes[3] == pytest.approx((-2, 42))
    assert axes[4][0] < 500 < axes[4][1]
    assert axes[4][1] - axes[4][0] > 1  # its noise stays as small as it is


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
