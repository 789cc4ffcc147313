"""Subjects, strata, stacked channels, steps and folders of recordings."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

from streamsnip import InputError, mine_shapelets
from streamsnip_connectors.archives import Layout, read_archive


@pytest.fixture(params=["csv", "parquet"])
def read(request, tmp_path):
    def read(frame, **layout):
        path = tmp_path / f"archive.{request.param}"
        frame.to_csv(path, index=False) if request.param == "csv" else frame.to_parquet(path, index=False)
        return read_archive(path, Layout(**layout))

    return read


def stacked(title="parameter", names=("HR", "RR"), delay=5, stays=4):
    rows = [
        (f"s{stay}", 60 * point + delay * which, name, (80, 18)[which] + point + 0.5, stay % 2)
        for stay in range(stays)
        for point in range(6)
        for which, name in enumerate(names)
    ]
    return pd.DataFrame(rows, columns=["id", "time", title, "value", "label"])


@pytest.mark.parametrize(
    ("frame", "channel"),
    [
        (stacked(), "hr"),
        (stacked("itemid", (220045, 220210)), "220045"),
        (stacked("measurement"), "HR"),
        (stacked("kind"), "HR"),
        (stacked("kind", (7, 9), delay=0), "7"),
        (stacked("kind", stays=100).sort_values("kind", kind="stable"), "HR"),
        (stacked().rename(columns={"label": "sepsis", "value": "valuenum"}), "HR"),
    ],
)
def test_stacked_channels_are_never_mixed(read, frame, channel):
    with pytest.raises(InputError, match=r"several channels: .*--channel NAME.*--channel all"):
        read(frame)
    one, every = read(frame, channels=channel), read(frame, channels="ALL")
    assert {tuple(values) for values in one.series} == {tuple(np.arange(6) + 80.5)}
    assert (every.names[:4], every.labels[:4], every.series[1][0]) == (["s0", "s0", "s1", "s1"], list("0011"), 18.5)
    with pytest.raises(InputError, match="has no channel 'SpO2'"):
        read(frame, channels="SpO2")


def test_other_columns_are_no_channels(read):
    frame = stacked(names=["HR"]).assign(ward=lambda rows: rows.id + "w", quality=["good"] * 21 + ["poor"] * 3)
    assert len(read(frame.drop(columns="parameter").sort_values("time")).series) == 4
    assert read(frame).channels == ["HR"] * 4
    assert len(read(stacked(), channel_column="none").series[0]) == 12


def wide(**columns):
    return pd.DataFrame(
        columns | {"label": [0, 0, 1, 1]} | {f"h{hour}": np.arange(4) + hour + 0.5 for hour in range(5)}
    )


@pytest.mark.parametrize("title", ["signal", "itemid"])
def test_channels_in_rows_of_series(read, title):
    frame = wide(id=list("aabb"), **{title: [5, 6] * 2})
    with pytest.raises(InputError, match="several channels"):
        read(frame)
    archive = read(frame, channels="6")
    assert (archive.names, [values[0] for values in archive.series]) == (["a", "b"], [1.5, 3.5])


@pytest.mark.parametrize(
    ("columns", "layout", "names"),
    [
        ({"id": list("aabb")}, {}, list("aabb")),
        ({"name": [None] * 4}, {}, None),
        ({"name": ["a", None, None, "b"]}, {}, ["a", "", "", "b"]),
        ({"stay_id": list("abcd"), "Patient ID": list("ppqq")}, {}, list("ppqq")),
        ({"stay_id": list("abcd"), "family": list("ppqq")}, {"subject_column": "family"}, list("ppqq")),
        ({"stay_id": list("abcd"), "patient": list("ppqq")}, {"subject_column": "none"}, list("abcd")),
    ],
)
def test_names_are_the_subjects(read, columns, layout, names):
    assert read(wide(**columns), **layout).names == names


def test_a_patients_stays_are_separate_series_of_one_subject(read):
    frame = stacked(names=["HR"]).rename(columns={"id": "stay_id"}).assign(subject_id=lambda rows: 7 + rows.label)
    archive = read(frame)
    assert (archive.names, list(map(len, archive.series))) == (list("7878"), [6] * 4)
    assert archive.account.endswith(
        "label: 'label'): 4 series of 2 subjects, channel 'HR', about one reading every 60, 24 points, none missing."
    )


def test_strata(read):
    assert read(wide(site=list("abab"), age=[1, 1, 2, 2]), strata=("site", "age")).strata[1] == ("b", "1")
    frame = stacked(names=["HR"]).assign(site=lambda rows: rows.id.where(rows.time == 60))
    assert read(frame, strata="site").strata == [("s0",), ("s1",), ("s2",), ("s3",)]
    with pytest.raises(InputError, match="series 's0' has the stratum '60' after '0'"):
        read(frame.assign(site=frame.time), strata="site")


def test_an_accent_is_one_letter_however_it_is_encoded(read):
    spellings = [unicodedata.normalize(form, "décès") for form in ("NFC", "NFD")]
    archive = read(wide(id=[*spellings, "b", "c"]).assign(label=[*spellings, "home", "home"]))
    result = mine_shapelets(archive.series, archive.labels, 2, **archive.details)
    assert [(one.label, one.subjects) for one in result.classes] == [("décès", 1), ("home", 2)]


def charted(steps, jitter=0.0):
    """One physiology, charted at each class's step in minutes."""
    random, rows = np.random.default_rng(0), []
    for stay in range(60):
        walk = (80 + random.normal(0, 0.5, 24 * 60).cumsum()).round(1)
        minutes = np.arange(0, 24 * 60, steps[stay % 2])
        times = pd.Timestamp("2180-01-01") + pd.to_timedelta(minutes + random.uniform(0, jitter, len(minutes)), "min")
        rows.append(pd.DataFrame({"id": stay, "time": times.round("s"), "value": walk[minutes], "label": stay % 2}))
    return pd.concat(rows)


@pytest.mark.parametrize("jitter", [0, 5])
def test_classes_charted_at_different_steps_need_a_common_one(read, jitter):
    assert read(charted((60, 60), jitter)).step is None
    frame = charted((60, 30), jitter)
    with pytest.raises(InputError, match=r"class '1' was charted about every (29|30)min.*--step 1h$"):
        read(frame)
    with pytest.raises(InputError, match="the step is finer than the readings"):
        read(frame, step="30min")
    archive = read(frame, step="60 minutes")
    assert archive.step == "1h"
    hourly = [stay.value.tolist()[:: 1 + number % 2] for number, stay in frame.groupby("id")]
    assert [values.tolist() for values in archive.series] == hourly


def test_resampling_takes_the_nearest_reading_and_leaves_holes(read):
    frame = pd.DataFrame({"id": "a", "t": [0, 8, 11, 11, 19, 41], "value": [1.5, 2, 3, 4, 5, 6], "label": 1})
    np.testing.assert_equal(read(frame, step=10).series, [[1.5, 3, 5, np.nan, 6]])
    np.testing.assert_equal(read(frame.rename(columns={"t": "t (s)"}), step="0.1Hz").series, [[1.5, 3, 5, np.nan, 6]])
    with pytest.raises(InputError, match="does not say in what unit its times are"):
        read(frame, step="10s")
    with pytest.raises(InputError, match="more than 100,000,000 points"):
        read(frame.assign(t=[0, 8, 11, 12, 19, 1e12]), step=10)
    with pytest.raises(InputError, match="gives no times or rates"):
        read(wide(), step="1h")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ward").mkdir()
    for number, name in enumerate(("a", "b", "ward/c")):
        record(tmp_path / f"{name}.csv", number)
    return tmp_path


def record(path, level, rate=10, unit="mmHg"):
    columns = {
        "time (s)": np.arange(40) / rate,
        f"ABP ({unit})": level + np.arange(40) % 7 + 0.5,
        "ECG": np.arange(40) % 3,
    }
    pd.DataFrame(columns).to_csv(path, index=False)


@pytest.mark.parametrize(
    "table",
    [
        "file,label\na.csv,died\nb.csv,home\nward/c.csv,home\n",
        "a,died\nb,home\nward\\c,home\n",
        "\ufeffStudy 4\r\n\r\nResult;Recording\r\ndied;a\r\nhome;./b.csv\r\nhome;ward/c\r\n",
    ],
)
def test_a_folder_of_recordings(folder, table):
    (folder / "labels.csv").write_bytes(table.encode())
    archive = read_archive(folder, Layout(channels="abp"))
    assert (archive.labels, [values[0] for values in archive.series]) == (["died", "home", "home"], [0.5, 1.5, 2.5])
    assert "3 recordings at 10 Hz in mmHg listed in labels.csv" in archive.account
    assert read_archive(folder, Layout(channels="all")).channels == ["ABP", "ECG"] * 3


def test_a_folders_subjects_strata_and_rates(folder):
    (folder / "list.csv").write_text("record,patient,sex,outcome\na,p,f,1\nb,p,f,1\nward/c,q,m,0\n")
    record(folder / "b.csv", 1, rate=20)
    layout = {"labels_file": str(folder / "list.csv"), "channels": "ABP", "strata": "sex"}
    with pytest.raises(InputError, match=r"steps run from 20Hz to 10Hz.*--step 10Hz"):
        read_archive(folder, Layout(**layout))
    archive = read_archive(folder, Layout(**layout, step="10Hz"))
    assert (archive.names, archive.strata) == (["p", "p", "q"], [("f",), ("f",), ("m",)])
    assert archive.series[1].tolist() == (1.5 + np.arange(0, 40, 2) % 7).tolist()


@pytest.mark.parametrize(
    ("table", "layout", "message"),
    [
        (None, {}, "put labels.csv in it"),
        ("file,label\na,1\nb,0\n", {}, "line 2: a has several channels"),
        ("file,label\na,1\nb,0\n", {"channels": "RR"}, "has no channel 'RR'; it has 'ABP', 'ECG'"),
        ("file,label\nx,1\na,1\nb,0\n", {"channels": "ABP"}, "line 2: the folder has no recording 'x'"),
        ("file,label\na,1\n../b,0\n", {"channels": "ABP"}, "line 3: the folder has no recording '../b'"),
        ("file,label\na,1\na.csv,0\n", {"channels": "ABP"}, "line 3: 'a.csv' is listed twice"),
        ("file,label\na,1\nb,\n", {"channels": "ABP"}, "line 3: series 'b' has no label"),
        ("file,label\na,1\nkpa,0\n", {"channels": "ABP"}, "'ABP' is in mmHg in a, but in kPa in kpa"),
        ("file,x,z\na,1,2\nb,0,3\n", {"channels": "ABP"}, "which column is the label among 'x', 'z'"),
    ],
)
def test_what_is_wrong_with_a_folder_is_named(folder, table, layout, message):
    record(folder / "kpa.csv", 0, unit="kPa")
    if table:
        (folder / "labels.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        read_archive(folder, Layout(**layout))
