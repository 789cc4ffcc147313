"""Text files as people save them give the clean file's result, or a message with the cause and the line."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip.errors import InputError
from streamsnip_connectors.recordings import Hints, open_recording, spool
from streamsnip_connectors.tables import blocks
from tests.connectors.recordings.texts import START, VALUES, lines


def with_commas(text):
    return text.replace(",", ";").replace(".", ",")


CLEAN = lines("{s:.3f},{v}", "time,ABP")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        with_commas(CLEAN),
        "sep=;\n" + with_commas(CLEAN),
        with_commas(CLEAN).replace(";", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", ").replace("\n", ",\n") + ",,\n,,\n",
        CLEAN.replace("\n0.016", "\n\n  \n,\n0.016"),
        "Ward 4 export\n\nExported,2024-03-14\n" + CLEAN,
        ",Monitor\n" + CLEAN,
        lines("{s:.3f},{v}"),
        lines("{s:.3f},{v}", "Time,ABP\ns,mmHg"),
        lines("{s:.3f},{v}", "time,ABP\n,-"),
        lines("{ms},{v}", "Time,ABP\n[ms],[mmHg]"),
        lines("{ms},{v}", "timeMs,ABP"),
        lines("{v},{ms}", "ABP,Elapsed time (ms)"),
        lines('"{s:.3f}","{v}"', '"t","ABP"'),
        lines('"{s:.3f}";"{v}"', "t;ABP").replace(".", ",").replace(";", ","),
        lines("{i},{s:.3f},{v}", ",time,ABP"),
        lines("bed 4,{s:.3f},{v},ok", "bed,seconds,ABP,quality"),
        lines("{t:%H:%M:%S.%f},{v}", "clock,ABP"),
        lines("{t:%M:%S.%f},{v}", "clock,ABP"),
        lines('"{i}" {s:.3f} {v}', '"time" "ABP"'),
        lines('"{i}",{s:.3f},{v}', '"time","ABP"'),
        lines("{s:.3f},{v}%", "time,SpO2"),
        lines("{s:.3f},{v},", "time,ABP,Notes")[:-1] + "turned\n",
        lines("{t:%Y-%m-%d %H:%M:%S},{ms},{v}", "date,ms,ABP"),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_every_way_of_saving_gives_the_same_signal(read, text):
    signal = read(text)
    np.testing.assert_equal(signal.values, VALUES)
    assert signal.channel.rate == 125


@pytest.mark.parametrize(
    "text",
    [
        lines("{v}"),
        lines("{v}", "Heart rate"),
        lines("{v}", 'Report\n""\nABP\n-'),
        lines("{v}").replace(".", ","),
        lines("{v}", "ABP").replace(".", ","),
        lines("{i},{v}"),
        lines("{v},"),
        lines("2024-03-14,{v}", "date,ABP"),
        lines("{i},{v},"),
        lines("{i},{v}", ",0"),
        lines("{v}", "0"),
        "time,ABP\n" + "".join(f"{0.25 + i / 1440:.9f},{v}\n" for i, v in enumerate(VALUES)),
        lines('"{i}",{v}', '"","x"'),
        lines("{i},{v}", "n,ABP"),
        lines("{i},{v}", "Sample No.,ABP"),
        lines("{ms},{v}", "time,ABP"),
        "time,ABP\n" + "".join(f"{i // 60:02}:{i % 60:02},{v}\n" for i, v in enumerate(VALUES)),
        lines("{v}").replace("\n", ","),
        "ABP;" + with_commas(lines("{v}").replace("\n", ",")),
        lines("{v}").replace(".", ",").replace("\n", " "),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_a_counter_is_not_the_signal_and_a_rate_is_not_guessed(read, text):
    signal = read(text, decimal="," if text.startswith("80,0\n") else None)
    np.testing.assert_equal(signal.values, VALUES)
    assert signal.channel.rate is None


@pytest.mark.parametrize(
    "text",
    [
        lines("{t:%Y-%m-%dT%H:%M:%S.%fZ},{v}"),
        lines("{t:%d/%m/%Y %H:%M:%S.%f},{v}", "when,ABP"),
        lines("{t:%m/%d/%Y %I:%M:%S.%f %p},{v}", "when,ABP"),
        with_commas(lines("{t:%d_%m_%Y %H:%M:%S.%f},{v}", "Zeit,ABP")).replace("_", "."),
        lines("{t:%d %b %Y},{t:%H:%M:%S.%f},{v}", "Date,Time,ABP"),
        "timestamp,ABP\n" + "".join(f"{START.timestamp() + i / 125:.3f},{v}\n" for i, v in enumerate(VALUES)),
        "ts,ABP\n" + "".join(f"{int(START.timestamp()) * 1000 + 8 * i},{v}\n" for i, v in enumerate(VALUES)),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_dates_give_the_start_and_the_rate(read, text):
    signal = read(text)
    np.testing.assert_equal(signal.values, VALUES)
    assert (signal.start, signal.channel.rate) == (START, 125)


@pytest.mark.parametrize(("template", "header"), [("{s:.3f},{v}", "time,x"), ("{i},{v}", "index,x"), ("{i},{v}", None)])
@pytest.mark.parametrize("rate", [125, 360, 1 / 60])
def test_holes_in_the_time_column_are_missing_samples(read, template, header, rate):
    kept = np.ones(len(VALUES), bool)
    kept[[7, 9, *range(200, 260)]] = False
    signal = read(lines(template, header, rate, keep=kept.__getitem__).replace("time,", "time_s,"))
    np.testing.assert_equal(signal.values, np.where(kept, VALUES, np.nan))
    assert signal.channel.rate == (pytest.approx(rate, rel=1e-9) if header == "time,x" else None)


@pytest.mark.parametrize("template", ["{t:%Y-%m-%d %H:%M:%S.%f};{v}", "{t:%H:%M:%S.%f};{v}", "{s:.3f};{v}"])
def test_a_file_longer_than_every_buffer(read, monkeypatch, template):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(spool, "_BYTES_A_READ", 8 * 50)
    kept = (np.arange(600) % 100 != 50) & (np.arange(600) // 40 != 9)
    signal = read(lines(template, "time;x", keep=kept.__getitem__).replace(".", ","))
    np.testing.assert_equal(signal.values, np.where(kept, VALUES, np.nan))
    assert signal.channel.rate == 125


def test_jitter_opens_no_holes(read):
    times = (np.arange(len(VALUES)) + np.random.default_rng(0).uniform(-0.3, 0.3, len(VALUES))) / 125
    signal = read("time,x\n" + "".join(f"{t:.6f},{v}\n" for t, v in zip(times, VALUES, strict=True)))
    np.testing.assert_equal(signal.values, VALUES)
    assert signal.channel.rate == 125


def test_times_that_lost_their_fractions_need_the_rate(read):
    text = lines("{t:%Y-%m-%d %H:%M:%S},{v}", "time,x", 25, keep=lambda i: not 100 <= i < 150)
    with pytest.raises(InputError, match=r"line 3: the time is that of the row before.*--rate"):
        read(text)
    np.testing.assert_equal(read(text, rate=25).values, np.where((np.arange(600) // 50) == 2, np.nan, VALUES))


@pytest.mark.parametrize(("header", "rest"), [("time ABP", ""), ("time ABP HR", " 70"), ("date time ABP", "")])
def test_a_date_and_its_time_may_share_a_title_between_spaces(read, header, rest):
    signal = read(lines("{t:%Y-%m-%d %H:%M:%S.%f} {v}" + rest, header), "ABP")
    np.testing.assert_equal(signal.values, VALUES)
    assert (signal.channel.rate, signal.start) == (125, START)


def test_the_advised_rate_also_works_where_the_unit_of_the_times_is_unknown(read):
    text = "time,x\n" + "".join(f"{i // 25},{v}\n" for i, v in enumerate(VALUES))
    with pytest.raises(InputError, match="--rate"):
        read(text)
    np.testing.assert_equal(read(text, rate=25).values, VALUES)


def test_rows_stamped_in_bursts_are_whole_at_the_given_rate(read):
    text = "time_s,x\n" + "".join(f"{i // 10 * 0.08 + i % 10 * 1e-5:.5f},{v}\n" for i, v in enumerate(VALUES))
    with pytest.raises(InputError, match="uneven"):
        read(text)
    np.testing.assert_equal(read(text, rate=125).values, VALUES)


@pytest.mark.parametrize("missing", ["NA", "NaN", "#N/A", '""', "null", "#DIV/0!"])
def test_missing_values_keep_their_place_in_one_column(read, missing):
    np.testing.assert_equal(read(f"{missing}\n1.5\n{missing}\n2.5\n").values, [np.nan, 1.5, np.nan, 2.5])


@pytest.mark.parametrize("block_characters", [7, 1 << 20])
@pytest.mark.parametrize(
    ("header", "row", "empty"), [("a", "{v}", ""), ("a,b", "{v},1", ","), ("a\tb", "{v}\t1", "\t")]
)
def test_an_empty_row_never_splices_the_signal_unasked(read, monkeypatch, block_characters, header, row, empty):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", block_characters)
    gaps = np.isin(np.arange(len(VALUES)), [5, *range(450, 470)])
    rows = [empty if gap else row.format(v=v) for gap, v in zip(gaps, VALUES, strict=True)]
    text = "\n".join([header, *rows, *[empty] * 30]) + "\n"
    with pytest.raises(InputError, match=r"line 7: the row is empty.*--empty-rows"):
        read(text, "a")
    np.testing.assert_equal(read(text, "a", empty_rows="missing").values, np.where(gaps, np.nan, VALUES))
    np.testing.assert_equal(read(text, "a", empty_rows="skip").values, VALUES[~gaps])


@pytest.mark.parametrize(
    "text", [lines("{v}", "a\n") + "\n\n", lines("{v}\r\r", "a"), lines("{v},1", "a,b").replace("\n8", "\n\n8")]
)
def test_empty_rows_that_cannot_be_samples_are_passed_over(read, text):
    np.testing.assert_equal(read(text, "a").values, VALUES)


@pytest.mark.parametrize("spelling", ["%H%M", "%H.%M", "%Y%m%d%H%M"])
def test_clock_times_written_as_numbers_open_no_false_holes(read, spelling):
    text = lines(f"{{t:{spelling}}},{{v}}", "time,HR", rate=1 / 60)
    with pytest.raises(InputError, match="line 2: the times seem to be clock times"):
        read(text)
    np.testing.assert_equal(read(text, rate=1 / 60).values, VALUES)


@pytest.mark.parametrize("text", ["a;b\n1;2\n3", "a|b\n1|2\n3\n3\n3\n", "a;b\n1,0;2\n3,0\n"])
def test_short_last_rows_do_not_hide_the_separator(read, text):
    np.testing.assert_equal(read(text, "a").values[:2], [1, 3])


def test_a_first_sample_is_not_taken_for_a_header(read):
    assert len(read(lines("{v:g}", "0")).values) == len(VALUES) + 1
    assert len(read(lines("{v},1,2,3,4,", "0,1.5,3,4.5,6,begin"), "1").values) == len(VALUES) + 1


def test_a_signal_that_begins_late_is_still_the_signal(read):
    text = "".join(f"{i},{v if i >= 500 else ''}\n" for i, v in enumerate(VALUES))
    np.testing.assert_equal(read(text).values, np.where(np.arange(600) < 500, np.nan, VALUES))


def test_the_unit_comes_from_the_header_or_the_units_row(read):
    assert read("ABP (mmHg)\n1\n2\n").channel.unit == "mmHg"
    assert read("time,ABP\ns,mmHg\n0,1\n1,2\n", "abp").channel.unit == "mmHg"
    np.testing.assert_equal(read("T (°C)\n37.1\n36.9\n", encoding="cp1252").values, [37.1, 36.9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("81,2\n79,4\n80,1\n", "line 1: '81,2' could be one number with a decimal comma or two columns"),
        ("81,2, 79,4, 80,1\n", "line 1: commas seem both to part cells and to mark decimals"),
        ("a;b\n1.200;5\n1.300;6\n", r"line 2: the mark in '1\.200' could be"),
        ("x\n1,200\n1,300\n", "line 2: the mark in '1,200' could be"),
        ("time,x\n0,81,2\n1,79,4\n", "line 2: 3 cells where the table has 2 columns"),
        ("x\n81.2\n79.1\n80.5\n80,4\n", "line 5"),
        ("time,x\n03/04/2024 10:00,1\n03/04/2024 10:01,2\n", "line 2: .* could be day first or month first"),
        (CLEAN.replace("0.024,", "0.001,"), "line 5: the time goes backwards"),
        (CLEAN.replace("0.000,", ","), "line 2: the row has no time"),
        (CLEAN + ",48000\n", "line 602: the row has no time"),
        (CLEAN + "9999999.0,1\n", "line 602: the time jumps"),
        (CLEAN + "Total,48000\n", "line 602: 'Total' is not a number"),
        ("ABP\nabout 81.2\n80.1\n79.3\n", r"line 2: 'about 81\.2' is not a number"),
        (lines("{v} mmHg,{v}", "ABP,other"), "line 2: '80.0 mmHg' is not a number"),
        ("1.5,2.5,3.5\n4.5,5.5,6.5\n7.5,8.5\n", "line 3: 2 cells"),
        ("time,x\nnoon,1\none,2\n", "line 2: 'noon' is not a time in a known spelling"),
        ("time\n0.1\n0.2\n", "has no signals"),
        ("time,ABP\n", "has no rows of numbers"),
        ("", "is empty"),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_what_is_ambiguous_or_wrong_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    np.testing.assert_equal(read("81,2\n79,4\n", decimal=",").values, [81.2, 79.4])
    np.testing.assert_equal(read("81,2\n79,4\n", "2", decimal=".").values, [2, 4])
    assert read("03/04/2024 10:00,1\n03/04/2024 10:01,2\n", day_first=False).start.month == 3


def test_channels_are_chosen_by_name_in_any_case(tmp_path):
    (tmp_path / "r.csv").write_text("ABP (mmHg),ecg,ECG\n5,2,3\n4,5,6\n")
    with open_recording(tmp_path / "r.csv") as recording:
        chosen = [recording.channel(name).index for name in ("abp", "ABP (mmHg)", "ecg", "ECG", "3")]
        assert chosen == [0, 0, 1, 2, 2]
        for choice, problem in [(None, "several channels;"), ("Ecg", "2 or 3"), ("pleth", "no channel 'pleth'")]:
            with pytest.raises(InputError, match=f"{problem}.*'ABP', 'ecg', 'ECG'"):
                recording.channel(choice)


_CELLS = ["1", "2", "0", "81,2", "79.5", "1,200", "1e999", "-", "", "NA", '"', "time", "ms", "x", "#", "²", "10:00"]
_CELLS += ["2024-03-04", "3/4/24", "2024-03-04 10:00:01", "1709546400", "1e-320", "inf"]


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(_CELLS), max_size=3), max_size=6),
    st.sampled_from([",", ";", "\t", " "]),
    st.sampled_from([None, 2.0]),
)
def test_any_text_gives_channels_or_a_message(tmp_path_factory, rows, separator, rate):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(separator.join(row) for row in rows), encoding="utf-8")
    with suppress(InputError), open_recording(path, Hints(rate=rate)) as recording:
        for channel in recording.channels:
            assert channel.length > 0
            assert channel.rate is None or 0 < channel.rate < np.inf
            assert len(recording.read(channel, 0, 100)) == min(channel.length, 100)
