"""Saved work spares a window's next owner the search, and whatever has become of it, the summaries are the same."""

import hashlib
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsnip import SnippetWindow
from streamsnip.snippets.search import pair_table, saved_work, screen, sketches
from streamsnip.snippets.search.saved_work import SavedWork
from tests.snippets.test_estimates import beats

LENGTH, SEGMENTS = 400, 40


@pytest.fixture(autouse=True, scope="module", params=["all references", "sampled references"])
def table(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(screen, "_CELLS_IN_AN_HOUR", 0)
        if request.param == "sampled references":
            patch.setattr(pair_table, "ALL_REFERENCES_UP_TO", 30)
            patch.setattr(pair_table, "SAMPLED_REFERENCES", 15)
        yield request.param


def signal(seed):
    values = beats(LENGTH * 100, seed)
    values[9000:9700] = values[15_995:16_005] = np.nan
    return values


def summary_at(stop, saved, seed=0):
    first = max(0, stop - SEGMENTS)
    window = SnippetWindow(SEGMENTS * LENGTH, LENGTH, search="screened", origin=first * LENGTH)
    window.update(signal(seed)[first * LENGTH : stop * LENGTH])
    return window.summary(saved=saved)


@cache
def history(table, seed=0):
    """What was saved when the window ended at each second segment."""
    window, saved, states = SnippetWindow(SEGMENTS * LENGTH, LENGTH, search="screened"), SavedWork("bed"), {}
    for part in signal(seed).reshape(-1, 2 * LENGTH):
        window.update(part)
        window.summary(saved=saved)
        states[window.stop // LENGTH] = dict(saved.records)
    return states


def holding(records, label="bed"):
    saved = SavedWork(label)
    saved.records.update(records)
    return saved


def counted(monkeypatch, module, name):
    """The distances that a kernel is asked for."""
    counts, real = [], getattr(module, name)

    def kernel(*arguments):
        result = real(*arguments)
        counts.append(result.size)
        return result

    monkeypatch.setattr(module, name, kernel)
    return counts


@pytest.mark.parametrize("stop", [36, 64, 80, 98])
def test_a_new_owner_works_out_little_of_the_table_or_the_sketches(table, monkeypatch, stop):
    records = history(table)[stop]
    work = counted(monkeypatch, pair_table, "estimated_distances"), counted(monkeypatch, sketches, "sketches_at")
    cold, cold_work = summary_at(stop, None), list(map(sum, work))
    assert summary_at(stop, holding(records)) == cold
    assert sum(work[0]) == cold_work[0] > 0
    assert 0 <= sum(work[1]) - cold_work[1] < cold_work[1] / 6


@settings(max_examples=25)
@given(st.data(), st.integers(1, 50), st.integers(-6, 45))
def test_absent_stale_or_damaged_records_change_no_summary(table, data, when, later):
    records, stop = dict(history(table)[2 * when]), min(max(2 * when + later, 1), 100)
    random = np.random.default_rng(data.draw(st.integers(0, 99)))
    others = list(history(table, 1)[2 * when].values())
    for number in data.draw(st.sets(st.sampled_from(sorted(records)), max_size=5)):
        record, at = records.pop(number), random.integers(60)
        flipped = bytearray(record)
        flipped[random.choice([at, random.integers(len(record))]) % len(record)] ^= 1 << random.integers(8)
        for damaged in data.draw(st.sampled_from([[], [bytes(flipped)], [record[:at]], [others[at % len(others)]]])):
            records[number] = damaged
    saved, expected = holding(records), summary_at(stop, None)
    assert summary_at(stop, saved) == expected
    assert summary_at(stop, holding(saved.records)) == expected


def test_records_of_another_window_are_not_used(table, monkeypatch):
    records, cells = history(table)[80], counted(monkeypatch, pair_table, "estimated_distances")
    summary_at(80, holding(records, "another stay"))
    assert sum(cells) > SEGMENTS * 10


def test_what_is_saved_does_not_grow_once_the_window_is_full(table):
    sizes = [sum(map(len, records.values())) for stop, records in history(table).items() if stop >= SEGMENTS]
    assert max(sizes[len(sizes) // 2 :]) < 1.5 * max(sizes[: len(sizes) // 2])


def test_the_format_is_raised_when_the_values_change(table):
    window, saved, steps = SnippetWindow(14_000, LENGTH, search="screened"), SavedWork("bed"), np.arange(14_000)
    window.update(steps**2 % 1009 + steps % 97 * 20)
    window.summary(saved=saved)
    digest = hashlib.sha256(b"".join(saved.records.values())).hexdigest()[:8]
    assert (saved_work.FORMAT, digest) == (1, {"all references": "64c84702", "sampled references": "6eaf3069"}[table])
