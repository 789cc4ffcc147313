"""Every place in a recording where a snippet occurs."""

import math
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from typing import Any

import numpy as np

from streamsnip.basics.arguments import whole_number
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.channels import Rates
from streamsnip.snippets.results import Span, Summary, plain_fields
from streamsnip.snippets.reuse.matching import matching_spans
from streamsnip.snippets.reuse.profiles import profiles_over
from streamsnip.snippets.reuse.target import Target
from streamsnip.snippets.search.runner import Runner


@dataclass(frozen=True)
class Occurrence:
    """An unbroken run of the signal that is like a snippet, however long it lasts."""

    start: int
    stop: int
    nearest: int
    """Where the stretch starts that is nearest to the snippet, of those whose middle is in the run."""
    distance: float
    """That stretch's MPdist to the snippet."""
    start_time: datetime | None = None
    stop_time: datetime | None = None

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)


def find_occurrences(
    summary: Summary,
    values: Any,
    snippet: int = 0,
    *,
    max_distance: float | None = None,
    rate: Rates = None,
    threads: int | None = None,
) -> list[Occurrence]:
    """The runs of `values` that are the same pattern as `summary.snippets[snippet]`, in order of time.

    With `max_distance`, they are instead the runs of stretches whose MPdist to the snippet is at most that. The other
    arguments are as for `label_recording`.
    """
    if not summary.snippets:
        raise InputError("the summary has no snippets")
    if max_distance is not None and not (isinstance(max_distance, Real) and 0 <= max_distance < math.inf):
        raise InputError(f"max_distance must be a number from 0, not {max_distance!r}")
    examples = [summary.snippets[whole_number("snippet", snippet, 0, len(summary.snippets) - 1)]]
    target, runner = Target(summary, values, rate), Runner(threads)
    [profile], length = profiles_over(examples, target, runner), target.settings.length
    if max_distance is None:
        spans = matching_spans(summary, examples, target, runner).get(0, [])
    else:
        spans = _covered(np.flatnonzero(profile <= max_distance), length)
    return [Occurrence(*span, *_nearest(profile, span, length), *map(target.time_of, span)) for span in spans]


def _covered(starts: np.ndarray, length: int) -> list[Span]:
    """The samples of the stretches that start there, joined where they overlap."""
    runs = np.split(starts, np.flatnonzero(np.diff(starts) >= length) + 1)
    return [(int(run[0]), int(run[-1]) + length) for run in runs if len(run)]


def _nearest(profile: np.ndarray, span: Span, length: int) -> tuple[int, float]:
    # A run at the edge of a gap may be too brief to hold a stretch's middle.
    for reach in (0, length // 2 + 1):
        first = max(0, span[0] - length // 2 - reach)
        distances = profile[first : max(0, span[1] - length // 2 + reach)]
        if not np.isnan(distances).all():
            break
    # MPdist stays the same while a stretch slides over its best match, so the middle of that run is the match itself.
    least = np.nanmin(distances)
    ties = np.flatnonzero(distances <= least + 1e-4 * np.nanmax(distances))
    ties = np.split(ties, np.flatnonzero(np.diff(ties) > 1) + 1)[0]
    nearest = first + int(ties[(len(ties) - 1) // 2])
    return nearest, float(profile[nearest])
