import numpy as np
import pandas as pd
import pytest

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import as_series
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives import read_archive
from testbed.shared_data import data_path

SERIES = [[81.5, 83, 80.25], [60, None, 62.5, 61], [70.5, 71]]
LABELS = ["1", "0", "1"]
WIDE = "1,81.5,83,80.25\n0,60,,62.5,61\n1,70.5,71\n"
READINGS = [
    (name, time, value, label)
    for name, values, label in zip("abc", SERIES, LABELS, strict=True)
    for time, value in zip((2, 9, 10, 13), values, strict=False)
]


def long_text(header="id,time,value,label", row="{0},{1},{2},{3}", readings=READINGS):
    rows = (row.format(name, time, "NA" if value is None else value, label) for name, time, value, label in readings)
    return "".join(f"{line}\n" for line in (header, *rows) if line)


@pytest.fixture
def read(tmp_path):
    def read(text, suffix=".csv", labelled=True, **layout):
        path = tmp_path / f"archive{suffix}"
        path.write_bytes(text.encode())
        return read_archive(path, Layout(**layout), labelled=labelled)

    return read


def values_of(archive):
    return [[None if np.isnan(value) else value for value in values] for values in as_series(archive.series)]


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        (WIDE, {}),
        ("# stays\n" + WIDE.replace("\n0", "\n\n# more\n,,,\n0"), {}),
        ("\ufeff" + WIDE.replace("\n", "\r\n"), {}),
        (WIDE.replace(",", ";").replace(".", ","), {}),
        (WIDE.replace(",,", ",NaN,").replace(",", "\t"), {}),
        ("  1.0000000e+00  81.5 83 80.25\n  0.0000000e+00  60 NaN 62.5 61\n  1.0000000e+00  70.5 71 NaN NaN\n", {}),
        ("label,t0,t1,t2,t3\n" + WIDE, {}),
        ("label,values\n" + WIDE, {}),
        ("Heart rates, ward 4\n\nClass,0,1,2,3\n" + WIDE, {}),
        ("label,t-2,t-1,t0,t+1\n" + WIDE, {}),
        ("label,h1,h2,h3,h4,Remarks\n" + WIDE.replace("61", "61,moved"), {}),
        ("V1,V2,V3,V4,V5\n" + WIDE, {}),
        (",0,1,2,3,sepsis\n0,81.5,83,80.25,,1\n1,60,,62.5,61,0\n2,70.5,71,,,1\n", {}),
        ('"1","81.5","83","80.25"\n"0","60","NA","62.5","61"\n"1","70.5","71"\n', {}),
        ("81.5,83,80.25,1,\n60,,62.5,61,0\n70.5,71,1,,\n", {"label_column": "-1"}),
        ("p7,55,1,81.5,83,80.25\np8,61,0,60,,62.5,61\np9,70,1,70.5,71\n", {"label_column": "2", "exclude": ("0", "1")}),
        ("y,Age,h1,h2,h3,h4\n1,55,81.5,83,80.25\n0,61,60,,62.5,61\n1,70,70.5,71\n", {"exclude": ("age",)}),
    ],
)
def test_a_series_a_row(read, text, layout):
    archive = read(text, **layout)
    assert (values_of(archive), archive.labels, archive.names) == (SERIES, LABELS, None)


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        (
            "Patient ID,label,h1,h2,h3,h4\n" + "".join(map("{},{}".format, "abc", WIDE.splitlines(True), strict=True)),
            {},
        ),
        (long_text(), {}),
        (long_text(readings=[READINGS[row] for row in (2, 6, 8, 1, 0, 3, 5, 7, 4)]), {}),
        (long_text("Died;HR (bpm);Time (h);Patient", "{3};{2};{1};{0}").replace(".", ","), {}),
        (long_text("stay_id,charttime,valuenum,sepsis", "{0},2896-10-10 {1:02}:00:00,{2},{3}"), {}),
        (long_text("id,date,value,label", "{0},{1}/01/2024,{2},{3}"), {}),
        (long_text("id,time,value,label", "{0},{1}:30,{2},{3}"), {}),
        (long_text("id, time, value, label", "{0}, {1}, {2}, {3}"), {}),
        (long_text("id, time, value, label", "{0}, 2024-03-{1:02} 10:00, {2}, {3}"), {}),
        (long_text("series,t,reading,class"), {}),
        (long_text("id,value,label", "{0},{2},{3}"), {}),
        (long_text().replace("83,1", "83,").replace("62.5,0", "62.5,0.0"), {}),
        (long_text("id,time,hr,rr,label", "{0},{1},{2},12,{3}"), {"value_column": "HR"}),
        (long_text("id,time,value,label", "{0},0,{2},{3}"), {"exclude": ("time",)}),
        (long_text(""), {"id_column": "0", "time_column": "1", "value_column": "2", "label_column": "3"}),
    ],
)
def test_series_with_ids(read, text, layout):
    archive = read(text, **layout)
    assert (values_of(archive), archive.labels, archive.names) == (SERIES, LABELS, ["a", "b", "c"])


@pytest.mark.parametrize("words", [("septic", "control"), ("-1", "1"), ("+", "-"), ("TRUE", "FALSE")])
def test_the_first_series_is_no_header_whatever_its_label(read, words):
    archive = read(f"{words[0]},1.5,2\n{words[1]},3,4\n{words[0]},5,6\n")
    assert archive.labels == [*words, words[0]]


def test_a_stay_with_no_readings_is_a_series(read):
    assert values_of(read(WIDE * 2 + "0\n")) == [*SERIES, *SERIES, []]


def test_files_without_labels(read):
    assert values_of(read("81.5,83,80.25\n60,,62.5,61\n70.5,71\n", labelled=False)) == SERIES
    archive = read(long_text("id,time,hr", "{0},{1},{2}"), labelled=False)
    assert (values_of(archive), archive.labels) == (SERIES, None)


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("", {}, "is empty"),
        (WIDE + "0,5,x,7\n", {}, "line 4: 'x' is not a number"),
        (WIDE + ",5,6\n", {}, "line 4: the series has no label"),
        (WIDE + "label,t0,t1\n" + WIDE, {}, "line 4: 't0' is not a number"),
        (WIDE, {"label_column": "9"}, "no column '9': it has no header; positions run from 0 to 4"),
        (WIDE, {"label_column": "0", "exclude": ("0",)}, "given two roles"),
        ("label,age,h1,h2,h3\n" + WIDE, {}, "'age' is not numbered like the series' points.*--exclude"),
        ("label,h1,h10,h2,h3\n" + WIDE, {}, "'h10' stands before 'h2'"),
        ("label,hr1,hr2,rr1,rr2\n" + WIDE, {}, "'rr1' is not numbered like"),
        (WIDE * 2 + "End of export\n", {}, "line 7: 'End of export' has no values after it"),
        ("label,class,h1,h2,h3\n" + WIDE, {}, "which column is the label among 'label', 'class'"),
        ("id,label,hr,rr\na,1,2,3\na,1,4,5\n", {}, "line 3: the id 'a' is on an earlier row too"),
        (long_text("id,time,hr,rr,label", "{0},{1},{2},12,{3}"), {}, "the value among 'hr', 'rr'.*--value-column"),
        (long_text("id,time,value", "{0},{1},{2}"), {}, "which column is the label"),
        (long_text().replace("83,1", "83,0"), {}, "line 3: series 'a' has the label '0' after '1'"),
        (long_text().replace(",0\n", ",\n"), {}, "line 5: series 'b' has no label"),
        (long_text().replace("a,9", "a,2"), {}, "line 3: a second reading of one series at the same time"),
        (long_text().replace("a,9", "a,"), {}, "line 3: the row has no time"),
        (long_text().replace("a,9", ",9"), {}, "line 3: the row has no id"),
        (long_text(row="{0},{1}/01/2024,{2},{3}", readings=READINGS[:5]), {}, "--date-order"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_line(read, text, layout, message):
    with pytest.raises(InputError, match=message):
        read(text, **layout)


TS = "# About\n@problemName x\n@classLabel true 0 1\n@data\n81.5,83,80.25:1\n\n60,?,62.5,61:0\n70.5,71:1\n"


def test_ts_files(read):
    stamped = "@timeStamps true\n@classLabel true a b\n@DATA\n(2007-01-01 00:00:00,1.5),(2007-01-01 00:01:00,2):a\n"
    assert (values_of(read(TS, ".ts")), read(TS, ".TS").labels) == (SERIES, LABELS)
    assert values_of(read(stamped, ".ts")) == [[1.5, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TS.replace("70.5,71", "70.5:71"), "line 8: the series has 2 dimensions"),
        (TS.replace("71:1", "71"), "line 8: the series has no label"),
        (TS.replace("83", "x"), "line 5: 'x' is not a number"),
        (TS.replace("true 0 1", "false"), "no class labels"),
        (WIDE, "no @data line"),
    ],
)
def test_bad_ts_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, ".ts")


LONG = pd.DataFrame(READINGS, columns=["id", "time", "value", "label"]).astype({"label": int})


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG.iloc[[2, 6, 8, 1, 0, 3, 5, 7, 4]],
        LONG.assign(time=pd.to_datetime(LONG.time, unit="h", utc=True), id=LONG.id.astype("category")),
        LONG.assign(time=[f"2024-01-{day:02}" for day in LONG.time], label=LONG.label.astype(float)),
        LONG.astype({"value": "float32"}),
        pd.DataFrame(map(pd.Series, SERIES)).rename(columns=str).assign(label=LABELS, id=list("abc")),
        pd.DataFrame({"id": list("abc"), "label": LABELS, "values": SERIES}),
        pd.DataFrame({"id": list("abc"), "label": LABELS, "hr": SERIES}),
    ],
)
def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path / "archive.parquet")
    archive = read_archive(tmp_path / "archive.parquet")
    assert (values_of(archive), archive.labels, archive.names) == (SERIES, LABELS, ["a", "b", "c"])


def test_bad_parquet(tmp_path, read):
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read(WIDE, ".parquet")
    LONG.assign(value="high").to_parquet(tmp_path / "words.parquet")
    with pytest.raises(InputError, match="column 'value' does not hold numbers"):
        read_archive(tmp_path / "words.parquet")


@pytest.mark.parametrize(
    ("name", "count", "classes", "sizes"),
    [
        ("synthetic.csv", 100, 2, (50, 50)),
        ("ECG200_TEST.tsv", 100, 2, (96, 96)),
        ("PickupGestureWiimoteZ_TRAIN.ts", 50, 10, (29, 361)),
        ("HR_mortality.csv", 3937, 2, (1, 189)),
        ("RespRate_mortality.csv", 1101, 2, (1, 187)),
    ],
)
def test_real_archives(name, count, classes, sizes):
    archive = read_archive(data_path(f"archives/{name}"))
    lengths = [len(values) for values in archive.series]
    assert (len(lengths), len(set(archive.labels)), (min(lengths), max(lengths))) == (count, classes, sizes)


def test_ucrs_two_formats_agree():
    ts, tsv = (read_archive(data_path(f"archives/GunPoint_TEST.{suffix}")) for suffix in ("ts", "tsv"))
    assert (values_of(ts), ts.labels) == (values_of(tsv), tsv.labels)
