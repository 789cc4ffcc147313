import json
from functools import cache, reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip import InputError, SnippetWindow, find_snippets, load_summary, mine_shapelets
from tests.snippets.signals import sine_then_sawtooth

VALUES = sine_then_sawtooth()
RELEASED = Path(__file__).parents[2] / "released" / "5ef9751"


@cache
def saved_text():
    return json.dumps({"schema": "streamsnip.saved-summary/1", **find_snippets(VALUES, 100, 2, rate=25).to_dict()})


def moved_window():
    window = SnippetWindow(600, 100)
    window.update(VALUES)
    return window.summary()


SUMMARIES = {
    "plain": lambda: find_snippets(VALUES, 100),
    "gaps": lambda: find_snippets(np.where(np.arange(1000) % 97, VALUES, np.nan), 100, decimation=2),
    "empty": lambda: find_snippets([], 100),
    "not normalised": lambda: find_snippets(VALUES, 100, normalize=False),
    "zoned": lambda: find_snippets(pd.Series(VALUES, pd.date_range("2027", periods=1000, freq="h", tz="CET")), 100),
    "elapsed": lambda: find_snippets(pd.Series(VALUES, pd.timedelta_range(0, periods=1000, freq="8ms")), 100),
    "joint": lambda: find_snippets({"a": VALUES, "values": VALUES[::2]}, "4s", rate={"a": 25, "values": 12.5}),
    "window": moved_window,
}


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_summary_comes_back_equal(tmp_path, name):
    summary = SUMMARIES[name]()
    summary.save(tmp_path / "saved.json")
    loaded = load_summary(tmp_path / "saved.json")
    assert (loaded == summary, str(loaded)) == (True, str(summary))


def test_what_the_first_release_printed_loads_whole_and_can_be_used():
    printed, summary = json.loads((RELEASED / "find.json").read_text()), load_summary(RELEASED / "find.json")
    kept = summary.to_dict()
    for name in printed.keys() - {"channel", "unit", "offset", "latest"}:
        assert kept[name] == printed[name], name
    assert printed["latest"].items() <= kept["latest"].items()
    assert (summary.patterns, summary.latest.state, "snippet" in str(summary)) == ([], None, True)

    values = pd.read_csv(RELEASED / "recording.csv").iloc[:, 1]
    assert np.nansum(summary.profiles(values).min(axis=0)) == pytest.approx(printed["areas"][-1], rel=1e-4)
    [sawtooth] = summary.occurrences(values, 1)
    assert (sawtooth.start, sawtooth.stop) == (pytest.approx(400, abs=20), 600)
    with pytest.raises(InputError, match="saved before there were any"):
        summary.label(values)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_a_windows_shell_redirected_loads(tmp_path, encoding):
    (tmp_path / "saved.json").write_text(saved_text() + "\r\n", encoding)
    assert len(load_summary(tmp_path / "saved.json").patterns) == 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("summary/1", "summary/2"), "newer than this streamsnip; upgrade"),
        (lambda text: text.replace("saved-summary", "summary"), "holds 'streamsnip.summary/1', not a summary"),
        (lambda text: text[:500], "not JSON from line 1, column"),
        (lambda text: "", "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: f"[{text}]", "not one JSON object"),
        (lambda text: text.replace('"length"', '"size"'), r"\(length: Field required\)"),
        (lambda text: text.replace('"values": [', '"values": [1, ', 1), "snippets.0.values must be 100 samples"),
        (lambda text: text.replace('"values": [', '"values": ["a", ', 1), "list of numbers"),
        (lambda text: text.replace('"rate": 25.0', '"rate": NaN'), "rate: Input should be a finite number"),
        (lambda text: text.replace('"snippet": 0', '"snippet": 7'), "names a snippet that it lacks"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_with_the_cause(tmp_path, damage, cause):
    (tmp_path / "saved.json").write_text(damage(saved_text()))
    with pytest.raises(InputError, match=f"saved.json .*{cause}"):
        load_summary(tmp_path / "saved.json")


def test_other_files_and_places_are_named(tmp_path):
    mine_shapelets(VALUES.reshape(50, 20), np.arange(50) % 2, lengths=[4]).save(tmp_path / "shapelets.json")
    with pytest.raises(InputError, match=r"holds 'streamsnip\.shapelets/"):
        load_summary(tmp_path / "shapelets.json")
    with pytest.raises(InputError, match="cannot read"):
        load_summary(tmp_path / "absent.json")
    with pytest.raises(InputError, match="cannot write"):
        find_snippets(VALUES, 100).save(tmp_path)


def places_in(item, path=()):
    children = item.items() if isinstance(item, dict) else enumerate(item[:2]) if isinstance(item, list) else ()
    return [place for key, child in children for place in [(*path, key), *places_in(child, (*path, key))]]


@given(st.data())
def test_any_one_wrong_field_is_refused_or_harmless(tmp_path_factory, data):
    fields, file = json.loads(saved_text()), tmp_path_factory.mktemp("saved") / "saved.json"
    *path, last = data.draw(st.sampled_from(places_in(fields)))
    reduce(lambda item, key: item[key], path, fields)[last] = data.draw(
        st.sampled_from([None, -1, 0, 1e300, 10**30, "x", [], {}, [[1]]])
    )
    file.write_text(json.dumps(fields))
    try:
        summary = load_summary(file)
        labelling = summary.label(VALUES)
        assert str(summary)
    except InputError:
        return
    assert sum(each.coverage for each in labelling.patterns) + labelling.other == pytest.approx(1)
