import sys
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from streamsnip import find_snippets
from streamsnip.views.signal_info import SignalInfo
from streamsnip.views.summary.text import summary_text
from streamsnip_connectors.recordings import read_signal
from testbed.programs import output_of
from testbed.shared_data import data_path
from testbed.summaries import HOSTILE, RATE, waves


@pytest.fixture(scope="module")
def summary():
    return find_snippets(waves(sine=120, saw=40), "4s", k=2, rate=RATE)


def bar_of(text):
    return text.splitlines()[-2]


def test_it_says_what_each_snippet_accounts_for_and_when(summary):
    text = str(summary)
    for rank, snippet in enumerate(summary.snippets, 1):
        assert f"Snippet {rank} accounts for {snippet.coverage:.0%}." in text
    assert bar_of(text).rstrip("2").strip("1") == ""
    assert bar_of(text).count("2") == pytest.approx(72 / 4, abs=1)


@pytest.mark.parametrize(
    ("rate", "info", "first", "last"),
    [
        (None, SignalInfo(first_sample=1000), "sample 1,000", "sample 5,000"),
        (RATE, SignalInfo(first_sample=90_000), "1:00:00", "1:02:40"),
        (RATE, SignalInfo(start=datetime(2896, 1, 2, tzinfo=UTC)), "2896-01-02 00:00:00", "2896-01-02 00:02:40"),
    ],
)
def test_places_count_from_the_recordings_beginning(summary, rate, info, first, last):
    ends = summary_text(replace(summary, rate=rate), info).splitlines()[-1]
    assert ends.startswith(first)
    assert ends.endswith(last)


def test_a_time_index_gives_the_times_also_across_summer_time():
    values = waves(sine=40, saw=40)
    times = pd.date_range("2027-03-27", periods=len(values), freq="min", tz="Europe/Rome")
    ends = str(find_snippets(pd.Series(values, times), "100min", k=2)).splitlines()[-1]
    assert ends.split() == ["2027-03-27", "00:00:00", "2027-03-28", "10:20:00"]


def test_gaps_flat_lines_and_nothing_at_all_are_named():
    text = str(find_snippets(np.concatenate([waves(sine=60), np.full(1500, np.nan), np.zeros(1500)]), 100, k=2))
    assert "33% missing" in text
    assert "(a flat line)" in text
    assert bar_of(text).count("·") == 24
    assert "free of missing data" in str(find_snippets(np.full(500, np.nan), 100))
    assert "shorter than one" in str(find_snippets(np.arange(50), 100))


def test_a_name_cannot_drive_the_terminal(summary):
    text = summary_text(summary, SignalInfo(HOSTILE, HOSTILE))
    assert "\x1b" not in text
    assert text.count("\\x1b[31m") == 2


def test_it_imports_nothing_heavy():
    code = (
        "import sys, streamsnip.views.summary.text;"
        " print(*{'matplotlib', 'pandas', 'pydantic', 'jinja2'} & set(sys.modules))"
    )
    assert output_of(sys.executable, "-c", code).strip() == ""


@pytest.mark.parametrize(("record", "start", "rhythms"), [("100", None, 1), ("207", "507600", 4)])
def test_real_records_read_as_their_rhythms(record, start, rhythms):
    signal = read_signal(data_path(f"mitdb/{record}"), "MLII", start=start)
    assert str(find_snippets(signal.values, "4s", k=4, rate=360, decimation=3)).count("accounts for") == rhythms
