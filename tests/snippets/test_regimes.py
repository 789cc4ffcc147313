from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from streamsnip.snippets.results import Regime
from streamsnip.snippets.search.regimes import limit_regimes


def test_the_shortest_joins_its_longer_neighbour_first():
    regimes = [Regime(0, 0, 50), Regime(1, 50, 60), Regime(2, 60, 200), Regime(0, 200, 220), Regime(2, 220, 300)]
    assert limit_regimes(regimes, 5) == regimes
    assert limit_regimes(regimes, 4) == [Regime(0, 0, 50), Regime(2, 50, 200), *regimes[3:]]
    assert limit_regimes(regimes, 3) == [Regime(0, 0, 50), Regime(2, 50, 300)]


def test_no_regime_is_joined_across_a_gap():
    regimes = [Regime(0, 0, 50), Regime(1, 60, 70), Regime(0, 80, 200)]
    assert limit_regimes(regimes, 2) == [regimes[0], regimes[2]]


@given(st.lists(st.tuples(st.integers(1, 2), st.integers(1, 50)), min_size=1, max_size=60), st.integers(1, 20))
def test_limited_regimes_still_tile_the_series(steps, most):
    regimes = [Regime(0, 0, 5)]
    for change, size in steps:
        regimes.append(Regime((regimes[-1].snippet + change) % 3, regimes[-1].stop, regimes[-1].stop + size))
    limited = limit_regimes(regimes, most)
    assert min(most - 1, len(regimes)) <= len(limited) <= most
    assert (limited[0].start, limited[-1].stop) == (0, regimes[-1].stop)
    assert all(a.stop == b.start and a.snippet != b.snippet for a, b in pairwise(limited))
