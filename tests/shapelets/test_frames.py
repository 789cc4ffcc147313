"""Pandas input that would pair series with the wrong labels, or mine the labels themselves."""

import pandas as pd
import pytest

from streamsnip import InputError, mine_shapelets
from tests.shapelets.cohorts import planted

SERIES, LABELS = planted()
FRAME, COLUMN = pd.DataFrame(SERIES), pd.Series(LABELS, name="died")


@pytest.fixture(scope="module")
def result():
    return mine_shapelets(FRAME, COLUMN, 4)


@pytest.mark.parametrize(
    ("series", "labels", "message"),
    [
        (FRAME[::-1], COLUMN, "one index in two orders"),
        (pd.Series(list(SERIES)), COLUMN[::-1], "one index in two orders"),
        (FRAME.assign(died=COLUMN), LABELS, "column 'died' of the series holds the labels"),
        (pd.concat([COLUMN, FRAME], axis=1, ignore_index=True), COLUMN.rename(0), "column 0 of the series"),
    ],
)
def test_slips_are_refused(result, series, labels, message):
    for use in (lambda *given: mine_shapelets(*given, 4), result.apply, result.plot):
        with pytest.raises(InputError, match=message):
            use(series, labels)


def test_the_advice_gives_the_result(result):
    mended = mine_shapelets(FRAME[::-1], COLUMN.loc[FRAME[::-1].index], 4)
    assert sorted(each.table for each in mended.shapelets) == sorted(each.table for each in result.shapelets) != []


def test_one_class_alone_shows_no_odds_ratio(result):
    ones = COLUMN == 1
    last_row = str(result.apply(FRAME[ones], COLUMN[ones])).splitlines()[-1].split()
    assert (last_row[-4], last_row[-1]) == ("–", "–")


def test_polars_frames_give_the_same_result(result):
    polars = pytest.importorskip("polars")
    frame, labels = polars.DataFrame(SERIES, orient="row"), polars.Series("died", LABELS)
    lists = polars.DataFrame({"hr": SERIES.tolist()})
    for series in (frame, frame.with_columns(padding=polars.lit(None, polars.Float64)), lists, lists["hr"]):
        assert mine_shapelets(series, labels, 4) == mine_shapelets(series, labels.to_frame(), 4) == result
        assert result.apply(series, labels).held_out == result.apply(FRAME, COLUMN).held_out
    details = polars.DataFrame({"id": range(40), "site": ["a", "b"] * 20, "sex": [1] * 40})
    assert mine_shapelets(frame, labels, 4, names=details["id"], strata=details["site", "sex"]).given == ["strata"]
    for spoilt, message in (
        (frame.with_columns(labels), "column 'died' of the series holds the labels"),
        (frame.with_columns(id=polars.lit("a")), "something other than real numbers"),
        (frame.lazy(), "collect"),
    ):
        with pytest.raises(InputError, match=message):
            mine_shapelets(spoilt, labels, 4)
