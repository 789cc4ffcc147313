"""Who may commit a partition, and on top of what.

Two rules make the output that of one uninterrupted run, whatever happens to instances and brokers:

1. A transaction carries the group generation that gave us its partitions, and the broker refuses any other. This
   fences an instance that stalled.
2. Every commit leaves a unique token in the group's offsets. Before the first commit of each generation, and after
   each failed transaction, the token in Kafka must be the one that the streams in memory grew from. If it is not,
   somebody else has moved on, and the streams are restored.

So neither a rebalance nor an abort costs the windows, and nothing has to be flushed when a partition is taken away.
"""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self
from uuid import uuid4

from kafka import KafkaConsumer, TopicPartition

from streamsnip.errors import StreamsnipError
from streamsnip_connectors.kafka.connection import connect
from streamsnip_connectors.kafka.settings import KafkaSettings

VERSION = 1


@dataclass(frozen=True)
class GroupOptions:
    """All times are in seconds."""

    start: Literal["beginning", "end"] | float
    """Where a new group starts. A number counts back from now, by the records' timestamps."""
    session_timeout: float
    transaction_timeout: float
    commit_every: float


class CommittedOffset(NamedTuple):
    """A committed offset. Its metadata reads `streamsnip/<version> <state_end> <unique token> <first_count>`."""

    offset: int
    metadata: str

    @classmethod
    def new(cls, offset: int, state_end: int, first_count: int) -> Self:
        return cls(offset, f"streamsnip/{VERSION} {state_end} {uuid4().hex} {first_count}")

    @property
    def first_count(self) -> int | None:
        """How many partitions the input had when the group began. Early releases did not record it."""
        match = re.fullmatch(r"streamsnip/1 \d+ \w+ (\d+)", self.metadata)
        return int(match[1]) if match else None

    @property
    def state_end(self) -> int | None:
        """The changelog offset before which the matching state lies. None if another tool set the offset."""
        if not (match := re.match(r"streamsnip/(\d+) (\d+)?", self.metadata)):
            return None
        if int(match[1]) > VERSION:
            raise StreamsnipError(
                f"the group's offsets are in format {match[1]}, from a newer streamsnip; upgrade, or set another "
                "kafka.group"
            )
        return int(match[2] or 0)


@dataclass(eq=False)
class Ownership:
    """One spell of owning a partition, from the start of its recovery."""

    partition: int
    committed: CommittedOffset | None = None
    """What the streams in memory grew from."""
    state_end: int = 0
    first_count: int = 0
    damage: str | None = None
    """Why the stored state may lack some streams, where that is known beforehand."""
    revoked: bool = False
    outdated: bool = False
    """Set when `committed` is no longer what Kafka holds."""


def group_consumer(settings: KafkaSettings, **options: object) -> KafkaConsumer:
    return connect(KafkaConsumer, settings, group_id=settings.group, **options)


def fetch_committed(consumer: KafkaConsumer, partition: TopicPartition, timeout: float) -> CommittedOffset | None:
    """Waits for any open transaction that holds an offset of the partition. Raises KafkaTimeoutError."""
    # kafka-python keeps the answer to a call that timed out, and gives it to the next call however late that comes.
    consumer.committed(partition, timeout_ms=timeout * 1000)
    found = consumer.committed(partition, metadata=True, timeout_ms=timeout * 1000)
    return CommittedOffset(found.offset, found.metadata or "") if found else None
