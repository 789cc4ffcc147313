import json
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from streamsnip import compare_recordings, find_snippets
from streamsnip.comparison import compare_summaries
from streamsnip.errors import InputError
from streamsnip.views.common.figures import figure_bytes
from streamsnip_connectors.recordings import read_signal
from testbed.shared_data import data_path
from testbed.summaries import HOSTILE, wave, waves

RECORDINGS = {
    "ideal": waves(seed=1, sine=120, saw=40),
    "treated": waves(seed=2, saw=40, sine=120),
    "odd": waves(seed=3, spikes=120, saw=40),
}


def shares(comparison):
    return [{name: round(share * 20) * 5 for name, share in each.coverage.items()} for each in comparison.patterns]


@pytest.mark.parametrize("k", [2, 4])
def test_it_finds_what_is_shared_and_what_is_unique(k):
    comparison = compare_recordings(RECORDINGS, 100, k)
    assert shares(comparison) == [{"ideal": 25, "treated": 25, "odd": 25}, {"ideal": 75, "treated": 75}, {"odd": 75}]
    assert [pattern.unique_to for pattern in comparison.patterns] == [None, None, "odd"]
    assert comparison.distances[0] == pytest.approx([0, 0, 0.75], abs=0.03)
    assert comparison.alike == [["ideal", "treated"]]
    assert comparison.patterns[2].patterns == {"odd": [0]}
    assert 0 in comparison.patterns[2].snippets["odd"]


def test_another_level_or_size_is_another_pattern():
    sine = wave("sine", 60)
    assert compare_recordings([sine, sine + 10, sine / 10, 1.1 * sine], 100).alike == [["1", "4"]]


@pytest.mark.parametrize(
    ("names", "sentence"),
    [
        ("sine SINE", "“sine” and “SINE” are alike: they have 100% of their time in common."),
        ("sine saw", "“sine” and “saw” are not alike: they share no pattern."),
        ("saw mix", "“saw” and “mix” are not alike: they have only 25% of their time in common."),
        ("saw mix spikes", "No two recordings are alike: the nearest, “saw” and “mix”, have 25% of"),
        ("sine SINE mix", "“sine”, “SINE” and “mix” are alike: any two have at least 75% of"),
        ("sine mix saw", "of their time in common. “saw” has at most 25% in common with any other."),
        ("sine SINE saw spikes", "of their time in common. “saw” and “spikes” share no pattern with any other."),
    ],
)
def test_a_sentence_says_which_are_alike(names, sentence):
    recordings = {name: RECORDINGS["ideal"] if name == "mix" else wave(name.lower(), 60) for name in names.split()}
    assert sentence in str(compare_recordings(recordings, 100, 1)).splitlines()[0]


def test_the_order_of_the_recordings_changes_nothing():
    summaries = {name: find_snippets(values, 100) for name, values in RECORDINGS.items()}
    first = compare_summaries(summaries)
    for order in permutations(summaries):
        other = compare_summaries({name: summaries[name] for name in order})
        assert shares(other) == shares(first)
        assert other.distance("odd", "ideal") == pytest.approx(first.distance("ideal", "odd"), abs=1e-4)


def test_the_distance_is_the_share_of_time_that_is_not_in_common():
    sine, saw = wave("sine", 4, noise=0), wave("saw", 4, noise=0)
    a, b = (np.concatenate([np.tile(sine, count), np.tile(saw, 50 - count)]) for count in (45, 10))
    comparison = compare_recordings([a, b, a], 100, k=2)
    assert comparison.distance("1", "2") == pytest.approx(0.7, abs=0.01)
    assert comparison.distance("1", "3") == 0


def test_real_records_that_share_a_pattern_are_nearer_than_those_that_share_none():
    records = {
        name: read_signal(data_path(f"mitdb/{name}"), "MLII", stop="5m").values for name in ("106", "119", "223")
    }
    records["106 later"] = read_signal(data_path("mitdb/106"), "MLII", start="5m", stop="10m").values
    comparison = compare_recordings(records, "4s", rate=360, decimation="auto")
    for a, b in permutations(records, 2):
        shared = any({a, b} <= set(pattern.coverage) for pattern in comparison.patterns)
        assert (comparison.distance(a, b) < 1) == shared
    assert 0 < (comparison.distances < 1).sum() - len(records) < len(records) * (len(records) - 1)


def test_recordings_that_are_nearly_the_same_stay_alike_among_others():
    sine = wave("sine", 60)
    recordings = [size * sine for size in (1, 1.9, 2.1, 4)]
    assert compare_recordings(recordings, 100).distance("2", "3") == 0


def test_flat_lines_match_each_other_and_noise_matches_no_rhythm():
    gappy = wave("sine", 60)
    gappy[::40] = np.nan
    comparison = compare_recordings([np.zeros(900), np.zeros(1200), wave("quiet", 60), wave("sine", 60), gappy], 100, 1)
    assert [list(pattern.coverage) for pattern in comparison.patterns] == [["1", "2"], ["4", "5"], ["3"]]
    assert comparison.distance("1", "4") == pytest.approx(1)


@pytest.mark.parametrize("length", ["4s", "auto"])
def test_recordings_of_different_rates_are_compared_in_time(length):
    rates = {"slow": 25, "fast": 62.5, "doubled": 50}
    recordings = {name: waves(rate, seed, sine=60, saw=60) for seed, (name, rate) in enumerate(rates.items())}
    recordings["doubled"] = waves(25, sine=120)  # sample for sample like "slow", but twice as quick
    assert shares(compare_recordings(recordings, length, 2, rate=rates)) == [{"slow": 50, "fast": 50}] * 2 + [
        {"doubled": 100}
    ]


def test_pandas_gives_the_names_and_the_rate():
    frame = pd.DataFrame(RECORDINGS, pd.date_range("2027-01-01", periods=4000, freq="40ms"))
    assert shares(compare_recordings(frame, "4s", 2)) == shares(compare_recordings(RECORDINGS, 100, 2))


def test_polars_gives_the_names_and_the_rate():
    frame = pl.DataFrame(RECORDINGS)
    expected = shares(compare_recordings(RECORDINGS, 100, 2))
    assert shares(compare_recordings(frame, 100, 2)) == expected
    times = pl.Series("time", pd.date_range("2027-01-01", periods=4000, freq="40ms").to_numpy())
    assert shares(compare_recordings(frame.with_columns(times), "4s", 2)) == expected


SINE = wave("sine", 40)


@pytest.mark.parametrize(
    ("recordings", "length", "rate", "message"),
    [
        ([SINE], 100, None, "2 to 100 recordings, not 1"),
        (SINE, 100, None, "2 to 100 recordings, not 1,000"),
        (["a.csv", "b.csv"], 100, None, "recording '1': values must be a sequence of numbers"),
        ([SINE, SINE], 100, [25, 50], "give the length as a duration"),
        ([SINE, SINE], "4s", [25, None], "recording '2'.*needs the sampling rate"),
        ([SINE, SINE], "4s", [25], "one for each"),
        ([SINE, SINE], 100, [25, "fast"], "recording '2': rate must be a positive number"),
        ({"a": SINE, "b": SINE}, "4s", {"a": 25, "c": 25}, "one for each"),
        ({"a": SINE, "b": np.full(500, np.nan)}, 100, None, "recording 'b' has no 100 samples in a row"),
    ],
)
def test_what_cannot_be_compared_is_refused_by_name(recordings, length, rate, message):
    with pytest.raises(InputError, match=message):
        compare_recordings(recordings, length, rate=rate)


def test_it_prints_plots_and_serialises():
    comparison = compare_recordings({"ideal": RECORDINGS["ideal"], HOSTILE: RECORDINGS["odd"]}, 100, 2)
    assert "1 shared, 2 unique" in str(comparison)
    assert "\x1b" not in str(comparison)
    assert figure_bytes(comparison.plot(), "png").startswith(b"\x89PNG")
    axes = Figure().subplots()
    assert comparison.plot(ax=axes) is axes
    assert [text.get_text() for text in axes.texts] == ["", "25%", "25%", ""]
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["distances"] == comparison.distances.tolist()


def test_two_patients_do_not_share_a_main_rhythm():
    signals = [read_signal(data_path(name), lead) for name, lead in (("mitdb/207", "MLII"), ("icu/v564s", "II"))]
    comparison = compare_recordings([each.values for each in signals], "4s", rate=[360, 250], decimation="auto")
    assert [each.unique_to for each in comparison.patterns if max(each.coverage.values()) > 0.5] == ["2", "1"]


def test_one_real_heart_matches_itself_at_another_time_and_rate_and_not_another_heart():
    first, other = (read_signal(data_path(f"mitdb/{name}"), "MLII").values for name in (100, 207))
    recordings = {"early": first[:108_000], "late": first[432_000:540_000:3], "other": other[216_000:324_000]}
    comparison = compare_recordings(recordings, "4s", rate=[360, 120, 360])
    assert shares(comparison)[0] == {"early": 100, "late": 100}
    assert all(pattern.unique_to == "other" for pattern in comparison.patterns[1:])
    assert 2 * comparison.distance("early", "late") < comparison.distance("early", "other")
