"""What the daemon's loop asks of a source and a sink. Kafka and a replayed file both provide these.

The loop calls both from one thread. Input comes in numbered partitions, each with streams and state of its own.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from streamsnip.stream.records import Cause, Inbound, Outbound

RECORD_OVERHEAD = 256


def size_of(record: Inbound | Outbound) -> int:
    """About the memory that a record takes, so that a flood of empty ones is bounded too."""
    return RECORD_OVERHEAD + len(record.key or b"") + len(record.value or b"")


@dataclass(slots=True)
class Unreadable(Inbound):
    """A record that the source could not read whole. It can only be dead-lettered."""

    cause: Cause = Cause.MALFORMED
    detail: str = ""


@dataclass(frozen=True)
class Assigned:
    """A partition is ours, with this saved state, and its records will follow from `offset` on."""

    partition: int
    offset: int = 0
    state: Iterable[tuple[bytes, bytes]] = ()
    damage: str | None = None
    """Why the state may lack streams that the partition had, in words that follow "because"."""


@dataclass(frozen=True)
class Revoked:
    """Forget the partition. Its next owner repeats whatever was not committed."""

    partition: int


@dataclass(frozen=True)
class Records:
    partition: int
    records: Sequence[Inbound]


@dataclass(frozen=True)
class CaughtUp:
    """All that was sent to the partition before `time`, in seconds since 1970, has been delivered."""

    partition: int
    time: float
    settled: bool = True
    """False for a while after an outage or new partitions, when a bed that sends nothing here may not be silent."""


@dataclass(frozen=True)
class Sighted:
    """A `Kind.SIGHTING` record that any instance has committed."""

    key: bytes
    value: bytes | None


@dataclass(frozen=True)
class Ended:
    """The partition will never have more records. The loop returns when all have ended."""

    partition: int
    finish: bool = True
    """Whether the streams should stop waiting for chunks that are overdue."""


Notice = Assigned | Revoked | Records | CaughtUp | Sighted | Ended


@dataclass(frozen=True)
class Checkpoint:
    """All that came of a partition's records before `offset` and since its last checkpoint."""

    partition: int
    offset: int
    outbound: Sequence[Outbound]


class Source(Protocol):
    def poll(self, timeout: float, paused: Collection[int]) -> list[Notice]:
        """What has happened, waiting up to `timeout` seconds for it. `paused` partitions deliver no records."""


class Sink(Protocol):
    def commit(self, checkpoint: Checkpoint) -> None:
        """Publish it whole or not at all, after the partition's earlier ones. This may return before that is done."""

    @property
    def waiting_bytes(self) -> int:
        """The size of the checkpoints that are not published yet; 0 only if there are none."""


class GroupStatus(Protocol):
    """What a source that shares its partitions with other instances tells the operator."""

    @property
    def owned(self) -> int: ...

    @property
    def recovering(self) -> int:
        """How many of the owned partitions have not been `Assigned` yet."""

    @property
    def waiting_for(self) -> str | None:
        """A few words on why it is not ready."""

    @property
    def topic_risks(self) -> int:
        """How many settings of the topics could lose data, or keep it for too long."""

    @property
    def lag(self) -> dict[int, int]:
        """The records of each assigned partition that have not been delivered."""
