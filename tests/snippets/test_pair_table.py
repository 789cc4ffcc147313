import numpy as np
import pytest

from streamsnip import mpdist
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.search import pair_table
from streamsnip.snippets.search.packing import in_ticks
from streamsnip.snippets.search.runner import Runner
from streamsnip.snippets.settings import check_settings


@pytest.mark.parametrize("all_references_up_to", [1024, 30])
def test_a_moving_table_holds_the_distances_of_its_segments(monkeypatch, all_references_up_to):
    monkeypatch.setattr(pair_table, "ALL_REFERENCES_UP_TO", all_references_up_to)
    monkeypatch.setattr(pair_table, "SAMPLED_REFERENCES", 10)
    values = np.random.default_rng(0).normal(size=2400)
    values[700:790] = np.nan
    table, settings = pair_table.PairTable(), check_settings(20)
    for stop in (5, 28, 40, 41, 60, 63, 120):
        first = max(0, stop - 40)
        series = Series(values[20 * first : 20 * stop], first, settings)
        table.update(series, Runner())
        references = pair_table.choose_references(series)
        expected = [[mpdist(series.segments[a], series.segments[b]) for b in series.complete] for a in references]
        np.testing.assert_allclose(table.distances, in_ticks(np.array(expected), settings.geometry), atol=200)
    assert len(references) == (40 if all_references_up_to > 40 else pytest.approx(10, abs=2))
