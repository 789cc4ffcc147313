"""The least height of a stream's axis. An axis fitted to a noisy flat line would magnify it into a lively signal."""

import re
from dataclasses import dataclass
from statistics import median

from streamsnip.messages import PatternMessage, SnippetMessage, SummaryMessage

_SUMMARIES_KEPT = 720
_COLLAPSE = 0.1
_SHARE_OF_LEVEL = 0.01
# For a stream that has been flat ever since it was first seen: no more than a bedside monitor's narrowest scale.
_LEAST_HEIGHT = {"mv": 1.0, "uv": 50.0, "µv": 50.0, "μv": 50.0, "mmhg": 10.0, "mm[hg]": 10.0, "cmh2o": 10.0, "kpa": 1.0}
_FAINT_CHANNELS = re.compile("EEG|EMG|EOG", re.IGNORECASE)


@dataclass(frozen=True)
class Scale:
    ranges: tuple[float, ...] = ()
    """Of the commonest pattern, in each recent summary in which it had not collapsed."""

    def after(self, summary: SummaryMessage) -> Scale:
        commonest = _commonest(summary)
        if not commonest or commonest.range <= (_COLLAPSE * median(self.ranges) if len(self.ranges) >= 3 else 0):
            return self
        return Scale((*self.ranges, commonest.range)[-_SUMMARIES_KEPT:])

    def least_height(self, summary: SummaryMessage) -> float:
        commonest = _commonest(summary)
        unit = (summary.unit or "").lower().replace(" ", "")
        return max(
            median(self.ranges or [0.0]),
            0.0 if _FAINT_CHANNELS.search(summary.channel) else _LEAST_HEIGHT.get(unit, 0.0),
            _SHARE_OF_LEVEL * abs(commonest.level) if commonest else 0.0,
        )


def _commonest(summary: SummaryMessage) -> PatternMessage | SnippetMessage | None:
    return summary.patterns[0] if summary.patterns else next(iter(summary.snippets), None)
