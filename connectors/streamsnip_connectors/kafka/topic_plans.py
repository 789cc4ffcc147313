"""What each topic should be like, and how one that exists falls short of that."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from streamsnip.basics.durations import format_duration
from streamsnip_connectors.kafka.settings import KafkaSettings, Retention

MESSAGE_BYTES = 1 << 20
"""Every topic but the input must take a message of this size. Kafka's default does."""
HEADER_ROOM = 1 << 16
"""What a dead letter may add to the input's bytes."""
LONGEST_DEAD_LETTER = 8 << 20
SAFE_REPLICAS = 3
COMPACTED = ("state", "current", "sightings")

_IN_ORDER = ("jobs", "results")
_SINGLE = (*_IN_ORDER, "dead_letters", "sightings")
_JOB_RETENTION = 7 * 86400.0
_LONGEST_SEGMENT = 6 * 3600.0
_LONGEST_COMPACTED_SEGMENT = 600.0


@dataclass(frozen=True)
class Topic:
    partitions: int
    configs: dict[str, str]
    replicas: int = 0
    id: UUID | str | None = None
    """Differs once the topic has been deleted and created again."""

    @property
    def message_bytes(self) -> int:
        return int(self.configs.get("max.message.bytes", MESSAGE_BYTES))

    @property
    def recipe(self) -> str:
        configs = " ".join(f"--config {key}={value}" for key, value in self.configs.items())
        return f"create it with --partitions {self.partitions} {configs}"


def compacted_segment(retention: Retention) -> float:
    """The seconds for which a segment of a compacted topic stays open. Kafka compacts only closed ones."""
    return min(retention.deleted / 6, _LONGEST_COMPACTED_SEGMENT)


def planned(role: str, settings: KafkaSettings, source: Topic | None) -> Topic:
    """`source` is the input topic, after which the state and the dead letters are sized."""
    source, retention = source or Topic(settings.partitions, {}), settings.retention
    size = min(source.message_bytes, LONGEST_DEAD_LETTER) + HEADER_ROOM if role == "dead_letters" else 0
    configs: dict[str, object] = {
        "cleanup.policy": "compact" if role in COMPACTED else "delete",
        "max.message.bytes": max(size, MESSAGE_BYTES),
    }
    if role in COMPACTED:
        configs |= {
            "max.compaction.lag.ms": _milliseconds(retention.deleted / 2),
            "segment.ms": _milliseconds(compacted_segment(retention)),
            "segment.bytes": (64 if role == "state" else 4) << 20,
            # A bed's history finds the channels that have ended by their tombstones.
            "delete.retention.ms": _milliseconds(retention.snippets if role == "current" else 3600),
        }
        if role != "state":
            configs["min.cleanable.dirty.ratio"] = 0.01  # Readers start by reading all of it.
    else:
        kept = getattr(retention, role, _JOB_RETENTION)
        # Kafka deletes whole segments, and by default one stays open for a week.
        configs |= {"retention.ms": _milliseconds(kept), "segment.ms": _milliseconds(min(kept / 4, _LONGEST_SEGMENT))}
    partitions = 1 if role in _SINGLE else source.partitions if role == "state" else settings.partitions
    return Topic(partitions, {key: str(value) for key, value in configs.items()})


def faults(role: str, topic: Topic, plan: Topic) -> Iterator[str]:
    """What makes the topic unusable."""
    policy, planned_policy = topic.configs["cleanup.policy"], plan.configs["cleanup.policy"]
    if policy != planned_policy:
        yield f"has cleanup.policy={policy}, which would lose messages; set cleanup.policy={planned_policy}"
    if role == "state" and topic.partitions < plan.partitions:
        yield f"has fewer partitions ({topic.partitions}) than the input; raise them to {plan.partitions}"
    if role in _IN_ORDER and topic.partitions != 1:
        yield f"has {topic.partitions} partitions, but jobs are kept in order; create it anew with 1"
    if role != "input" and topic.message_bytes < MESSAGE_BYTES:
        yield f"has max.message.bytes={topic.message_bytes}; set it to at least {plan.message_bytes}"


def risks(topic: Topic, plan: Topic, replicas: int) -> Iterator[str]:
    """What works, but could lose data or keep it for too long. `replicas` is how many a new topic would get."""
    if topic.replicas < replicas:
        yield f"has {topic.replicas} of the {replicas} replicas that it should have; reassign its partitions"
    if topic.replicas >= SAFE_REPLICAS and int(topic.configs.get("min.insync.replicas", 2)) < 2:
        yield "can lose committed records with one broker; set min.insync.replicas=2"
    key = "retention.ms" if "retention.ms" in plan.configs else "max.compaction.lag.ms"
    wanted = int(plan.configs[key])
    if not 0 <= int(topic.configs.get(key, wanted)) <= wanted:
        yield (
            f"keeps data for longer than kafka.retention says; set {key}={wanted} "
            f"({format_duration(wanted / 1000)}) and segment.ms={plan.configs['segment.ms']}"
        )


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))
