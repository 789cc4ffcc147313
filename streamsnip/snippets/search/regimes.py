"""Regimes: the stretches in which one snippet is the nearest."""

import heapq

import numpy as np

from streamsnip.jit.compiling import kernel
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.results import Regime


def find_regimes(series: Series, nearest: np.ndarray) -> np.ndarray:
    """Rows of (snippet, start, stop), from the nearest snippet at each scored position."""
    length = series.geometry.length
    span_firsts = np.searchsorted(series.positions, series.spans[:, 0])
    firsts = np.union1d(np.flatnonzero(nearest[1:] != nearest[:-1]) + 1, span_firsts)
    # A position speaks for its centre sample, and the runs at the ends of a span reach out to them.
    edges = series.runs_from(series.positions[firsts] + length // 2, np.searchsorted(firsts, span_firsts))
    runs = np.column_stack((nearest[firsts], edges))
    return runs[_join_shortest(runs, length, len(runs))]


def limit_regimes(regimes: list[Regime], most: int) -> list[Regime]:
    """At most `most` regimes. The shortest join their neighbours; if gaps still part too many, the shortest go."""
    if len(regimes) <= most:
        return regimes
    runs = np.array([(regime.snippet, regime.start, regime.stop) for regime in regimes], np.int64)
    runs = runs[_join_shortest(runs, 0, most)]
    longest = np.sort(np.argsort(runs[:, 1] - runs[:, 2], kind="stable")[:most])
    return [Regime(*run) for run in runs[longest].tolist()]


@kernel
def _join_shortest(runs: np.ndarray, shortest: int, most: int) -> np.ndarray:
    """Give the shortest run to the longer one it touches, until none is under `shortest` and at most `most` are left.

    Changes `runs` in place, and returns which of them remain.
    """
    snippets, starts, stops = runs[:, 0], runs[:, 1], runs[:, 2]
    count = len(runs)
    remains, before, after = np.empty(count, np.bool_), np.empty(count, np.int64), np.empty(count, np.int64)
    for run in range(count):
        remains[run] = True
        before[run] = run - 1 if run > 0 and stops[run - 1] == starts[run] else -1
        after[run] = run + 1 if run + 1 < count and starts[run + 1] == stops[run] else -1
    # One integer sorts by size and then by place, and is quicker in a heap than a pair.
    queue = [(stops[run] - starts[run]) * len(runs) + run for run in range(count)]
    heapq.heapify(queue)
    while queue:
        size, run = divmod(heapq.heappop(queue), len(runs))
        if size >= shortest and count <= most:
            break
        left, right = before[run], after[run]
        if not remains[run] or size != stops[run] - starts[run] or max(left, right) < 0:
            continue
        longer_left = right < 0 or (left >= 0 and stops[left] - starts[left] >= stops[right] - starts[right])
        snippet = snippets[left if longer_left else right]
        first = left if left >= 0 and snippets[left] == snippet else run
        last = right if right >= 0 and snippets[right] == snippet else run
        remains[run] = remains[last] = False
        remains[first], snippets[first], stops[first], after[first] = True, snippet, stops[last], after[last]
        if after[first] >= 0:
            before[after[first]] = first
        count -= (first != run) + (last != run)
        heapq.heappush(queue, (stops[first] - starts[first]) * len(runs) + first)
    return remains
