"""The MPdist profiles of a summary's snippets (Imani et al. 2018, Definition 5), over any recording."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamsnip.errors import InputError
from streamsnip.snippets.inputs.channels import Rates
from streamsnip.snippets.inputs.series import Series
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.results import Summary
from streamsnip.snippets.reuse.target import Example, Target
from streamsnip.snippets.search.runner import Runner

_TASK_SEGMENTS = 64


def snippet_profiles(summary: Summary, values: Any, *, rate: Rates = None, threads: int | None = None) -> np.ndarray:
    """A row for each snippet, with its MPdist to the stretch of `values` that starts at each sample.

    It is NaN where that stretch touches a gap. With decimation, the samples of one block share a value. The arguments
    are as for `label_recording`.
    """
    if not summary.snippets:
        raise InputError("the summary has no snippets")
    return profiles_over(summary.snippets, Target(summary, values, rate), Runner(threads))


def profiles_over(examples: Sequence[Example], target: Target, runner: Runner) -> np.ndarray:
    series, settings = target.series, target.settings
    profiles = np.full(
        (len(examples), len(series.values)), np.nan, np.float32 if settings.geometry.normalize else np.float64
    )
    size = _TASK_SEGMENTS * settings.geometry.length
    parts = [part for part in np.split(series.positions, range(size, len(series.positions), size)) if len(part)]

    def in_channel(channel: Series) -> np.ndarray:
        queries = np.array([Series(target.resampled(each, channel), 0, settings).values for each in examples])
        rows = runner.map(lambda part: profiles_at(queries, channel.values, part, settings.geometry), parts)
        return np.concatenate(list(rows), axis=1)

    if parts:
        profiles[:, series.positions] = series.mean_of_channels(in_channel)
    return np.repeat(profiles, settings.decimation, axis=1)[:, : max(0, target.size - settings.length + 1)]
