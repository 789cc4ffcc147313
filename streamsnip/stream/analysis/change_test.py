"""Whether the newest few segments differ from those before them by more than each side differs within itself."""

import math

import numpy as np

SHORTEST_AFTER, LONGEST_AFTER, LONGEST_BEFORE = 3, 6, 16

_WEIGHTS = np.array([1, 1, 0.25])  # of shape, level and range; one large beat doubles a segment's range
_MOST_MISFIT = 16.0
_THRESHOLD = 0.18
_WARINESS = 6.0  # of a reference whose segments are unevenly alike
_EACH, _RECENT = 0.65, 0.5
# A signal that has just changed, again and again, must now change by this much for each time, up to a limit.
_FOR_EACH_CHANGE, _MOST_ASKED = 0.2, 0.4


def newest_run(terms: np.ndarray, restlessness: float) -> int:
    """How many of the newest segments make a change, or 0. `terms` has the segments' table of each aspect's misfit."""
    table = np.log1p(np.minimum((_WEIGHTS[:, np.newaxis, np.newaxis] * terms).sum(axis=0), _MOST_MISFIT))
    least = min(_FOR_EACH_CHANGE * restlessness, _MOST_ASKED)
    runs = range(SHORTEST_AFTER, min(LONGEST_AFTER, len(table) - 2) + 1)
    evidence, run = max(
        (_evidence(table[-run - LONGEST_BEFORE :, -run - LONGEST_BEFORE :], run, least), run) for run in runs
    )
    return run if evidence > _THRESHOLD else 0


def _evidence(table: np.ndarray, run: int, least: float) -> float:
    count = len(table) - run
    across = table[count:, :count]
    among_before, among_after = (
        table[:count, :count].sum(axis=1) / (count - 1),
        table[count:, count:].sum(axis=1) / (run - 1),
    )
    apart, before, after = across.sum() / across.size, among_before.sum() / count, among_after.sum() / run
    within = (before + after) / 2
    if apart - within <= max(least, _THRESHOLD / 2):
        return 0.0
    # The run's first and last two segments must each take part, so that a briefer artefact is no change.
    to_before = across.mean(axis=1)
    takes_part = (to_before - before >= _EACH * (apart - before)) | (to_before - among_after >= _EACH * (apart - after))
    # And the change must be here: an earlier one leaves the end of the reference like the run.
    if not takes_part[[0, -2, -1]].all() or across[:, -2:].mean() - within < _RECENT * (apart - within):
        return 0.0
    return (apart - within) * math.sqrt(run / SHORTEST_AFTER * min(1, count / 4)) / (1 + _WARINESS * among_before.std())
