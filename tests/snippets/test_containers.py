"""The containers in which one channel comes: NumPy's, pandas', Polars' and xarray's."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

from streamsnip import InputError, SnippetWindow, find_snippets
from tests.snippets.signals import sine_then_sawtooth

BASE = sine_then_sawtooth()
TIMES = pd.date_range("2027-01-02 10:00", periods=1000, freq="40ms")


@pytest.mark.parametrize(
    "values",
    [
        BASE[:, np.newaxis],
        BASE[np.newaxis],
        [[value] for value in BASE],
        pl.Series(BASE),
        pl.DataFrame({"abp": BASE}),
        xr.DataArray(BASE),
        xr.DataArray(BASE[np.newaxis]),
        {"abp": BASE},
    ],
)
def test_a_container_changes_nothing(values):
    assert find_snippets(values, 100, 2) == find_snippets(BASE, 100, 2)


def test_a_polars_null_is_missing():
    assert find_snippets(pl.Series([*BASE[:900], *[None] * 100]), 100).missing == 0.1


@pytest.mark.parametrize(
    "values",
    [
        pl.DataFrame({"time": TIMES.to_numpy(), "abp": BASE}),
        pd.DataFrame({"time": TIMES, "abp": BASE}),
        pd.Series(BASE, TIMES.to_period("ms")),
        xr.DataArray(BASE, {"time": TIMES}),
        xr.DataArray(BASE[np.newaxis], {"bed": ["7"], "time": TIMES}),
        xr.Dataset({"abp": ("time", BASE)}, {"time": TIMES}),
    ],
)
def test_times_are_kept(values):
    summary = find_snippets(values, "4s", 2)
    assert summary == find_snippets(pd.Series(BASE, TIMES), "4s", 2)
    assert summary.plot(values).axes


def test_months_are_rows_with_times():
    months = pd.period_range("1940-01", periods=1000, freq="M")
    snippets = find_snippets(pd.Series(BASE, months), 100, 2).snippets
    assert [each.time for each in snippets] == [months[each.start].start_time for each in snippets]


def test_times_are_not_samples():
    with pytest.raises(InputError, match="must be real numbers"):
        find_snippets(pl.Series(TIMES.to_numpy()), 100)


def test_a_window_takes_durations_and_one_sample_at_a_time():
    window, values = SnippetWindow("1m", "4s", 2, "2s", rate=25), BASE.copy()
    values[500] = np.nan
    for value in pd.Series(values, dtype="Float64"):
        window.update(value)
    assert (window.size, window.summary()) == (1500, find_snippets(values, "4s", 2, rate=25))


def test_a_window_without_a_rate_refuses_a_duration():
    with pytest.raises(InputError, match="size='1h' needs the sampling rate"):
        SnippetWindow("1h", 500)
