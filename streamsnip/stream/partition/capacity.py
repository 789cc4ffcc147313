"""The limits on streams and memory that all of an instance's partitions share."""

from streamsnip.stream.records import Cause, Rejected
from streamsnip.stream.settings import Limits


class Capacity:
    """Counts what streams have reserved. Use it only from the thread that feeds the partitions."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.streams = 0
        """Live streams. Silent ones count only towards memory."""
        self.memory = 0
        """Bytes reserved."""

    def check(self, streams: int, memory: int) -> None:
        """Raise `Rejected` unless there is room for this much more."""
        if streams > 0 and self.streams + streams > self.limits.streams:
            raise Rejected(Cause.STREAM_LIMIT, f"limits.streams allows no more than {self.limits.streams} streams")
        if memory > 0 and self.memory + memory > self.limits.memory:
            raise Rejected(
                Cause.MEMORY_LIMIT,
                f"the stream needs {memory / 2**20:,.1f} MiB more, and {self.memory / 2**20:,.1f} MiB "
                f"of limits.memory ({self.limits.memory / 2**20:,.1f} MiB) are taken",
            )

    def add(self, streams: int, memory: int) -> None:
        """Reserve, or with negative amounts give back."""
        self.streams += streams
        self.memory += memory
