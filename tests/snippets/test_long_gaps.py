"""Cutting the middle out of long gaps changes no result."""

import numpy as np
import pytest

from streamsnip import find_snippets
from streamsnip.snippets import batch
from streamsnip.snippets.inputs.long_gaps import across_long_gaps
from testbed.summaries import waves


@pytest.mark.parametrize("options", [{}, {"search": "screened"}, {"decimation": 2}, {"normalize": False, "k": "auto"}])
@pytest.mark.parametrize("seed", range(3))
def test_long_gaps_give_the_summary_of_the_whole_series(monkeypatch, seed, options):
    random = np.random.default_rng(seed)
    parts = [waves(seed=seed, sine=200, saw=31), waves(spikes=1), waves(seed=seed, saw=47, quiet=20, sine=90)]
    gaps = [np.full(random.integers(15_000, 60_000), np.nan) for _ in range(4)]
    values = np.concatenate([gaps[0], parts[0], gaps[1], parts[1], gaps[2], parts[2], gaps[3][: seed * 9_000]])
    shortened = find_snippets(values, 50, **options)
    monkeypatch.setattr(batch, "across_long_gaps", lambda samples, length, summarise: summarise(samples))
    whole = find_snippets(values, 50, **options)
    assert len(whole.patterns) > 1
    assert shortened.to_dict() == whole.to_dict() | {"skipped": pytest.approx(whole.skipped)}


def test_the_search_sees_little_of_a_long_gap():
    values, sizes = np.concatenate([waves(sine=60), np.full(3_000_000, np.nan), waves(saw=60)]), []
    summary = across_long_gaps(values, 50, lambda samples: sizes.append(len(samples)) or find_snippets(samples, 50))
    assert sizes[0] < 20_000
    assert sorted(pattern.spans for pattern in summary.patterns) == [[(0, 1_500)], [(3_001_500, 3_003_000)]]
