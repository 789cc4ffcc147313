"""Creating the topics where that is allowed, and checking them either way."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, ConfigResourceType

from streamsnip_connectors.kafka.connection import KafkaRefused, connect, explained
from streamsnip_connectors.kafka.settings import KafkaSettings, Topics

log = logging.getLogger(__name__)

ROLES = tuple(Topics.model_fields)
DAEMON_ROLES = tuple(role for role in ROLES if role not in ("jobs", "results"))
MESSAGE_BYTES = 1 << 20
"""Every topic but the input must take a message of this size. Kafka's default does."""
HEADER_ROOM = 1 << 16
"""What a dead letter may add to the input's bytes."""

_STATE_CONFIGS = {
    "cleanup.policy": "compact",
    # Only closed segments are compacted, and by default one stays open for a week.
    "segment.ms": "600000",
    "segment.bytes": str(64 << 20),
    "delete.retention.ms": "3600000",
}
# Results are the record of which jobs have run, so they must outlive the requests.
_RETENTION_DAYS = {"jobs": 7, "results": 30}
_DESCRIBE_TRIES = 15


@dataclass(frozen=True)
class _Topic:
    partitions: int
    configs: dict[str, str]

    @property
    def message_bytes(self) -> int:
        return int(self.configs.get("max.message.bytes", MESSAGE_BYTES))


def ensure_topics(settings: KafkaSettings, roles: Iterable[str] = ROLES) -> dict[str, int]:
    """Make the topics with these roles usable, or say why they are not. Returns each one's number of partitions.

    A topic that exists is never changed.
    """
    roles = set(roles)
    if roles & {"state", "dead_letters"}:
        roles.add("input")  # They are sized after it.
    found: dict[str, _Topic] = {}
    problems = []
    with connect(KafkaAdminClient, settings) as admin:
        for role in sorted(roles, key=ROLES.index):
            name, wanted = getattr(settings.topics, role), _wanted(role, settings, found.get("input"))
            with explained(settings, f"prepare topic {name}"):
                if not partition_counts(admin, [name]) and (refusal := _create(admin, name, wanted, settings)):
                    problems.append(f"{name} is missing and cannot be created ({refusal}); {_recipe(wanted)}")
                    continue
                found[role] = _describe(admin, name)
            problems += [f"{name} {problem}" for problem in _problems(role, found[role], wanted)]
    if problems:
        raise KafkaRefused("\n  ".join([f"the topics at {settings.bootstrap} need attention:", *problems]))
    return {role: topic.partitions for role, topic in found.items()}


def message_limit(settings: KafkaSettings, name: str) -> int:
    """The largest batch of records, in bytes, that the topic takes."""
    with connect(KafkaAdminClient, settings) as admin, explained(settings, f"describe topic {name}"):
        return _describe(admin, name).message_bytes


def partition_counts(admin: KafkaAdminClient, names: list[str]) -> dict[str, int]:
    """The number of partitions of those topics that exist."""
    counts = {}
    for topic in admin.describe_topics(names):
        error = errors.for_code(topic["error_code"])
        if error is errors.NoError:
            counts[topic["name"]] = len(topic["partitions"])
        elif error is not errors.UnknownTopicOrPartitionError:
            raise error(topic["name"])
    return counts


def _wanted(role: str, settings: KafkaSettings, source: _Topic | None) -> _Topic:
    source = source or _Topic(settings.partitions, {})
    size = source.message_bytes + HEADER_ROOM if role == "dead_letters" else MESSAGE_BYTES
    configs = {"cleanup.policy": "delete", "max.message.bytes": str(size)}
    if role == "state":
        return _Topic(source.partitions, configs | _STATE_CONFIGS)
    if role in ("current", "sightings"):
        return _Topic(1 if role == "sightings" else settings.partitions, configs | _STATE_CONFIGS)
    if role in _RETENTION_DAYS:
        return _Topic(1, configs | {"retention.ms": str(_RETENTION_DAYS[role] * 86_400_000)})
    return _Topic(1 if role == "dead_letters" else settings.partitions, configs)


def _recipe(topic: _Topic) -> str:
    configs = " ".join(f"--config {key}={value}" for key, value in topic.configs.items())
    return f"create it with --partitions {topic.partitions} {configs}"


def _create(admin: KafkaAdminClient, name: str, topic: _Topic, settings: KafkaSettings) -> str | None:
    """Returns the broker's reason if it refuses."""
    replication = settings.replication or min(3, len(admin.describe_cluster()["brokers"]))
    configs = topic.configs | ({"min.insync.replicas": "2"} if replication >= 3 else {})
    request = {name: {"num_partitions": topic.partitions, "replication_factor": replication, "configs": configs}}
    (answer,) = admin.create_topics(request, raise_errors=False)["topics"]
    error = errors.for_code(answer["error_code"])
    if error is errors.NoError:
        log.info("created topic", extra={"topic": name, "partitions": topic.partitions, "replication": replication})
    elif error.retriable:
        raise error(answer["error_message"])
    elif error is not errors.TopicAlreadyExistsError:  # Another instance may be starting too.
        return str(answer["error_message"] or error.__name__).rstrip(".")
    admin.wait_for_topics([name], timeout_ms=60_000)
    return None


def _describe(admin: KafkaAdminClient, name: str) -> _Topic:
    resource = ConfigResource(ConfigResourceType.TOPIC, name)
    # kafka-python answers alike, with nothing, for a forbidden topic and for one too new for the broker it asks.
    for _ in range(_DESCRIBE_TRIES):
        configs = admin.describe_configs([resource], config_filter="all")["topic"][name]
        partitions = partition_counts(admin, [name]).get(name)
        if configs and partitions:
            return _Topic(partitions, {key: config["value"] for key, config in configs.items()})
        time.sleep(0.2)
    if not partitions:
        raise errors.UnknownTopicOrPartitionError(name)
    raise errors.TopicAuthorizationFailedError(f"checking the settings of {name} needs DescribeConfigs on it")


def _problems(role: str, topic: _Topic, wanted: _Topic) -> Iterable[str]:
    policy, wanted_policy = topic.configs["cleanup.policy"], wanted.configs["cleanup.policy"]
    if policy != wanted_policy:
        yield f"has cleanup.policy={policy}, which would lose messages; set cleanup.policy={wanted_policy}"
    if role == "state" and topic.partitions < wanted.partitions:
        yield f"has fewer partitions ({topic.partitions}) than the input; raise them to {wanted.partitions}"
    if role in _RETENTION_DAYS and topic.partitions != 1:
        yield f"has {topic.partitions} partitions, but jobs are kept in order; create it anew with 1"
    if role != "input" and topic.message_bytes < wanted.message_bytes:
        yield f"has max.message.bytes={topic.message_bytes}; set it to at least {wanted.message_bytes}"
