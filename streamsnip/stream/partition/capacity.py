"""The limits on streams and memory that all of an instance's partitions share, and each source's share of them."""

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
        self._source_streams = limits.source_streams or max(limits.streams // 4, 32)
        self._source_memory = limits.source_memory or max(limits.memory // 4, 2**29)
        self._by_source: dict[str, tuple[int, int]] = {}

    def check(self, source: str, streams: int, memory: int) -> None:
        """Raise `Rejected` unless there is room for this much more."""
        own_streams, own_memory = self._by_source.get(source, (0, 0))
        _check_streams(streams, self.streams, self.limits.streams, "limits.streams")
        _check_streams(streams, own_streams, self._source_streams, "limits.source_streams")
        _check_memory(memory, self.memory, self.limits.memory, "limits.memory")
        _check_memory(memory, own_memory, self._source_memory, "limits.source_memory")

    def check_could_fit(self, memory: int) -> None:
        """Raise `Rejected` if a window of this size would be too large even with no other."""
        _check_memory(memory, 0, self.limits.memory, "limits.memory")
        _check_memory(memory, 0, self._source_memory, "limits.source_memory")

    def add(self, source: str, streams: int, memory: int) -> None:
        """Reserve, or with negative amounts give back."""
        self.streams += streams
        self.memory += memory
        own_streams, own_memory = self._by_source.pop(source, (0, 0))
        if own_memory + memory:
            self._by_source[source] = own_streams + streams, own_memory + memory


def _check_streams(more: int, taken: int, limit: int, setting: str) -> None:
    if more > 0 and taken + more > limit:
        raise Rejected(Cause.STREAM_LIMIT, f"{setting} allows no more than {limit} streams")


def _check_memory(more: int, taken: int, limit: int, setting: str) -> None:
    if more > 0 and taken + more > limit:
        raise Rejected(
            Cause.MEMORY_LIMIT,
            f"the stream needs {more / 2**20:,.1f} MiB more, and {taken / 2**20:,.1f} MiB "
            f"of {setting} ({limit / 2**20:,.1f} MiB) are taken",
        )
