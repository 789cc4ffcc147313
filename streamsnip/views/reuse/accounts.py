"""A labelling in the terms that views draw."""

from datetime import datetime

import numpy as np

from streamsnip.snippets.reuse.labelling import Labelling
from streamsnip.snippets.reuse.target import look_of
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import true_runs
from streamsnip.views.signal_info import SignalInfo
from streamsnip.views.summary.account import Account, Excerpt, ShownPattern


def timing_of(rate: float | None, time: object, info: SignalInfo) -> Timing:
    start = info.start or (time if isinstance(time, datetime) else None)
    return Timing(rate, start if rate else None, info.first_sample)


def labelled_account(
    labelling: Labelling, info: SignalInfo, channel: str | None = None, values: np.ndarray | None = None
) -> Account:
    """The examples are the saved ones, so they have no place in this recording."""
    patterns = []
    for found, saved in zip(labelling.patterns, labelling.summary.patterns, strict=True):
        look = look_of(saved, channel)
        example = Excerpt(0, look.values, labelling.length / len(look.values))
        patterns.append(ShownPattern(found.name, example, found.spans, look.level, look.range, look.flat))
    return Account(
        info.name,
        info.unit,
        timing_of(labelling.rate, labelling.time, info),
        0,
        labelling.stop,
        patterns,
        labelling.other_spans,
        gaps=[] if values is None else true_runs(np.isnan(values)).tolist(),
        values=values,
        skipped_and_missing=(labelling.skipped, labelling.missing),
    )
