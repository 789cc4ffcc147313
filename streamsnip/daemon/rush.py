"""Working ahead for summaries that fall due together, as they do after a gateway's restart.

Such a stream *rehearses*: at a moment of its own in the second half of the interval, it summarises what it has and
publishes nothing. That fills its caches, and leaves the real summary only the newest segments to work on.
"""

import zlib
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from streamsnip.messages import stream_key

if TYPE_CHECKING:
    from streamsnip.stream.partition.batch import Job

RUSH = 10
"""The fewest summaries for each worker that make a rush. They must also be three times an even share."""
_REACH = (-1, 0, 1)  # seconds, around a summary's own
_LEAST_LEAD = 2
_FORGET_AFTER = 10  # seconds overdue


class Rushes:
    """Knows in which second of the clock each live stream of an instance is next due."""

    def __init__(self, workers: int) -> None:
        self._fewest = RUSH * workers
        self._due: dict[bytes, int] = {}
        self._counts = Counter[int]()
        self._counted = 0

    def plan(self, jobs: Iterable[Job], now: float) -> None:
        """Give a lead to the jobs of a live batch whose streams are heading for a rush."""
        if int(now) != self._counted:
            self._due = {key: second for key, second in self._due.items() if second > now - _FORGET_AFTER}
            self._counts, self._counted = Counter(self._due.values()), int(now)
        for job in jobs:
            if schedule := job.stream.schedule:
                key = stream_key(job.stream.publisher.source, job.stream.publisher.channel)
                self._due[key] = second = int(now + schedule.wait)
                even = len(self._due) * len(_REACH) / schedule.every
                if sum(self._counts[second + near] for near in _REACH) >= max(self._fewest, 3 * even):
                    job.lead = _LEAST_LEAD + zlib.crc32(key) / 2**32 * (schedule.every / 2 - _LEAST_LEAD)
