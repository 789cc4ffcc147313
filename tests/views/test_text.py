import re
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
from testbed.summaries import HOSTILE, RATE, waves, with_spans


@pytest.fixture(scope="module")
def summary():
    return with_spans(find_snippets(waves(sine=120, saw=40), "4s", k=2, rate=RATE), [(0, 3000)], [(3000, 4000)])


def bar_of(text):
    return re.search(r"^\S{72}$", text, re.MULTILINE)[0]


def shares_in(text):
    """The patterns' table, by each row's name."""
    table = text[text.index("pattern  example") :].split("\n\n")[0]
    rows = re.findall(r"^(?:[?·] +)?(\w+) .*?([\d.]+)%", table, re.MULTILINE)
    return {name: float(share) for name, share in rows}


def test_patterns_lead_and_the_snippets_follow(summary):
    text = str(summary)
    assert "Pattern A accounts for 75% of the time and B for 25%. It ends changed: in pattern B since 0:02:00." in text
    assert bar_of(text) == "A" * 54 + "B" * 18
    assert text.index("pattern  example") < text.index("snippet  shape")
    assert not re.search("typical|normal", text, re.IGNORECASE)


def test_what_was_skipped_is_not_shared_out_among_the_patterns():
    values = waves(sine=228, saw=72)
    values[5700:].reshape(-1, 75)[:, :8] = np.nan
    text = str(find_snippets(values, "4s", rate=RATE))
    assert shares_in(text) == {"A": 76, "skipped": 21, "missing": 3}
    assert "Of the whole, 21% is skipped and 3% is missing." in text
    assert bar_of(text).count("·") == 17


def test_what_fits_no_pattern_is_told(summary):
    first, second = summary.patterns
    text = str(replace(summary, patterns=[first], other=second.coverage, other_spans=second.spans))
    assert shares_in(text) == {"A": 75, "other": 25}
    assert "25% fits no pattern" in text
    assert bar_of(text).count("?") == 18


@pytest.mark.parametrize(("first", "whole", "is_part"), [(0, 4000, False), (0, 9000, True), (5000, 9000, True)])
def test_a_part_says_that_it_is_one(summary, first, whole, is_part):
    text = summary_text(summary, SignalInfo(first_sample=first, whole_length=whole))
    assert ("only a part of the recording: 2 min 40 s of its 6 min" in text) == is_part


@pytest.mark.parametrize(
    ("rate", "info", "first", "last"),
    [
        (None, SignalInfo(first_sample=1000), "sample 1,000", "sample 5,000"),
        (RATE, SignalInfo(first_sample=90_000), "1:00:00", "1:02:40"),
        (1 / 3600, SignalInfo(), "0:00:00", "166 d 16:00:00"),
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
    assert re.search("Of the whole, 3[34]% is missing", text)
    assert "(a flat line)" in text
    assert "B (nearly flat)" in str(find_snippets(waves(sine=60, quiet=20), 100))
    assert bar_of(text).count("·") == 24
    assert "free of missing data" in str(find_snippets(np.full(500, np.nan), 100))
    assert "shorter than one" in str(find_snippets(np.arange(50), 100))


def test_a_name_cannot_drive_the_terminal(summary):
    text = summary_text(summary, SignalInfo(HOSTILE, HOSTILE))
    assert "\x1b" not in text
    assert text.count("\\x1b[31m") == 3


def test_it_imports_nothing_heavy():
    code = (
        "import sys, streamsnip.views.summary.text;"
        " print(*{'matplotlib', 'pandas', 'pydantic', 'jinja2'} & set(sys.modules))"
    )
    assert output_of(sys.executable, "-c", code).strip() == ""


@pytest.mark.parametrize("record", ["100", "106", "207"])
def test_a_real_records_shares_add_up_and_agree_with_its_bar(record):
    values = read_signal(data_path(f"mitdb/{record}"), "MLII", start="507600").values
    text = str(find_snippets(values, "4s", rate=360, decimation=3))
    assert sum(shares_in(text).values()) == pytest.approx(100)
    assert bar_of(text).count("A") == pytest.approx(0.72 * shares_in(text)["A"], abs=len(shares_in(text)))
