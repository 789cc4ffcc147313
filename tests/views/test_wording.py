import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip.basics.durations import format_duration, parse_duration
from streamsnip.views.common.characters import bar_marks, example_sparklines, sparklines, terminal_bar
from streamsnip.views.common.wording import listed, percents, short_names


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (0.008, "0.008 s"),
        (21.34, "21.3 s"),
        (59.97, "1 min"),
        (395.58, "6 min 36 s"),
        (3599.7, "1 h"),
        (17_820, "4 h 57 min"),
        (86_400, "24 h"),
        (266_400, "3 days 2 h"),
    ],
)
def test_durations_are_said_as_people_say_them_and_can_be_typed_back(seconds, said):
    assert format_duration(seconds) == said
    assert parse_duration(said) == pytest.approx(seconds, rel=0.01)


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=11).filter(any))
def test_shares_add_to_100_and_each_stays_near_the_truth(counts):
    shares = np.array(counts) / sum(counts)
    words = percents(shares.tolist())
    shown = [float({"<0.1%": "0", ">99.9%": "100"}.get(word, word.rstrip("%"))) for word in words]
    assert sum(shown) == pytest.approx(100)
    assert shown == pytest.approx(100 * shares, abs=1)
    assert [word == "0%" for word in words] == [count == 0 for count in counts]


def test_shares_and_lists_read_well():
    assert percents([0.335, 0.335, 0.33]) == ["34%", "33%", "33%"]
    assert percents([0.998, 0.002, 0]) == ["99.8%", "0.2%", "0%"]
    assert percents([0.99999, 0.00001]) == [">99.9%", "<0.1%"]
    assert [listed("abc"[:count]) for count in range(4)] == ["", "a", "a and b", "a, b and c"]


def test_sparklines_share_a_scale_and_leave_gaps_blank():
    assert sparklines([[0, 7, None, 2], [5, 6], [None]]) == ["▁█ ▃", "▁▂", ""]
    examples = [[0, 7], [0, 1], [0, 900], [5000, 5000.01]]
    assert example_sparklines(examples, [False, False, False, True]) == ["▁█", "▁▂", "▁█", "▁▁"]
    assert bar_marks(["B", "AB", "Z", "AC"]) == ["B", "a", "Z", "b"]


def test_the_bar_gives_short_bursts_their_share_and_the_rarest_a_column():
    usual = [(start, start + 7) for start in range(0, 3000, 10)]
    bursts = [(start + 7, start + 10) for start in range(0, 3000, 10)]
    bar = terminal_bar("ABC", [usual, bursts, [(3500, 3501)]], 0, 4000, 40)
    assert [bar.count(mark) for mark in "ABC·"] == [21, 9, 1, 9]
    assert bar.index("C") == 35


def test_long_names_keep_what_tells_them_apart():
    names = [f"Cardiothoracic ICU North bed {bed} during the night after surgery, ECG lead II" for bed in (11, 12)]
    assert short_names([*names, "short"], 14) == ["…h bed 11 durin…", "…h bed 12 durin…", "short"]
    crossed = [f"{ward} a long stretch that all of these names share {bed}" for ward in "NS" for bed in "12"]
    assert len(set(short_names(crossed, 10))) == 4
