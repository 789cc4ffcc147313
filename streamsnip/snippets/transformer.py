"""A window as a River transformer. Only this module imports River."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from river import base

from streamsnip.basics.arguments import whole_number
from streamsnip.errors import InputError
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.results import Summary
from streamsnip.snippets.window import SnippetWindow


class SnippetTransformer(base.Transformer):
    """Features that say how the newest stretch of one signal stands among the patterns of its last `size` samples.

    `learn_one` takes a sample from `x[on]`; where that is absent, None or NaN, the sample is missing. `transform_one`
    describes the samples learnt so far, as of the last multiple of `every`, and does not look at its `x`.

    >>> import numpy as np
    >>> wave = np.sin(np.arange(1_200) * np.pi / 10)
    >>> wave[1_000:] = 0
    >>> transformer = SnippetTransformer(on="pulse", size=2_000, length=100)
    >>> for sample in wave:
    ...     transformer.learn_one({"pulse": sample})
    >>> features = transformer.transform_one({})
    >>> features["pulse_changed"], features["pulse_flat"], features["pulse_patterns"]
    (1.0, 1.0, 2.0)

    Args:
        on: The feature that holds the signal.
        size: The samples in the window.
        length: The samples in a snippet.
        every: The samples between two summaries; `length` unless given.
        k: As in `SnippetWindow`, like the other arguments.
    """

    def __init__(
        self,
        on: Hashable,
        size: int,
        length: int,
        every: int | None = None,
        k: int | str = 3,
        sub_length: int | None = None,
        search: str = "auto",
        decimation: int = 1,
        threads: int | None = None,
    ) -> None:
        self.on, self.size, self.length, self.every = on, size, length, every
        self.k, self.sub_length, self.search, self.decimation, self.threads = k, sub_length, search, decimation, threads
        self._window = SnippetWindow(size, length, k, sub_length, search, decimation=decimation, threads=threads)
        self._every = self._window.length if every is None else whole_number("every", every, 1)
        self._waiting: list[float] = []
        self._summary: Summary | None = None

    @property
    def summary(self) -> Summary:
        """The summary that the features come from. It is worked out when first wanted."""
        if self._summary is None or self._summary.stop != self._window.stop:
            self._summary = self._window.summary()
        return self._summary

    def learn_one(self, x: Mapping[Any, Any]) -> None:
        try:
            [sample] = as_samples([x.get(self.on)]).tolist()
        except InputError, ValueError:
            raise InputError(f"x[{self.on!r}] must be one number, or None for a missing sample") from None
        self._waiting.append(sample)
        if len(self._waiting) == self._every:
            self._window.update(self._waiting)
            self._waiting = []

    def transform_one(self, x: Mapping[Any, Any]) -> dict[str, float]:
        """Empty until `length` samples have come. Those of the newest stretch are left out while it touches a gap."""
        summary = self.summary
        features = _of_window(summary) | _of_newest(summary) if summary.stop else {}
        return {f"{self.on}_{name}": float(value) for name, value in features.items()}

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"on": "gallup", "size": 200, "length": 20}  # a column of the data that River checks with


def _of_window(summary: Summary) -> dict[str, float]:
    return {"patterns": len(summary.patterns), "other": summary.other, "missing": summary.missing}


def _of_newest(summary: Summary) -> dict[str, float]:
    latest = summary.latest
    if latest is None or latest.since is None:
        return {}
    return {
        "changed": latest.state == "changed",
        "share": summary.other if latest.pattern is None else summary.patterns[latest.pattern].coverage,
        "run": summary.stop - latest.since,
        "level": latest.level,
        "range": latest.range,
        "flat": latest.flat,
        **{f"typicality_{trait}": share for trait, share in vars(latest.typicality).items()},
    }
