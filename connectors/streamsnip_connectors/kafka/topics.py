"""Creating the topics where that is allowed, and checking them either way."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, ConfigResourceType

from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, connect, explained, patiently
from streamsnip_connectors.kafka.settings import KafkaSettings, Topics
from streamsnip_connectors.kafka.topic_plans import SAFE_REPLICAS, Topic, faults, planned, risks

log = logging.getLogger(__name__)

ROLES = tuple(Topics.model_fields)
DAEMON_ROLES = tuple(role for role in ROLES if role not in ("jobs", "results"))
_DESCRIBE_TRIES = 15


@dataclass
class Survey:
    topics: dict[str, Topic] = field(default_factory=dict)
    """By role."""
    faults: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)


def ensure_topics(settings: KafkaSettings, roles: Iterable[str] = ROLES) -> dict[str, int]:
    """Make the topics with these roles usable, or say why they are not. Returns each one's number of partitions."""
    roles = set(roles)
    survey = patiently(lambda: survey_topics(settings, roles))
    if survey.faults:
        raise KafkaRefused("\n  ".join([f"the topics at {settings.bootstrap} need attention:", *survey.faults]))
    return {role: topic.partitions for role, topic in survey.topics.items()}


def survey_topics(settings: KafkaSettings, roles: Iterable[str]) -> Survey:
    """Create the missing topics, and give the state topic as many partitions as the input. Nothing else is changed."""
    roles, survey = set(roles), Survey()
    if roles & {"state", "dead_letters"}:
        roles.add("input")  # They are sized after it.
    with connect(KafkaAdminClient, settings) as admin:
        cluster = _Cluster(admin, settings)
        for role in sorted(roles, key=ROLES.index):
            name, plan = getattr(settings.topics, role), planned(role, settings, survey.topics.get("input"))
            with explained(settings, f"prepare topic {name}"):
                if not partition_counts(admin, [name]) and (refusal := cluster.create(name, plan)):
                    survey.faults.append(f"{name} is missing and cannot be created ({refusal}); {plan.recipe}")
                    continue
                topic = _describe(admin, name)
                if role == "state" and topic.partitions < plan.partitions:
                    topic = cluster.grow(name, plan.partitions)
                survey.topics[role] = topic
                survey.faults += [f"{name} {fault}" for fault in faults(role, topic, plan)]
                survey.risks += [f"{name} {risk}" for risk in risks(topic, plan, cluster.least_replicas)]
    return survey


def message_limit(settings: KafkaSettings, name: str) -> int:
    """The largest batch of records, in bytes, that the topic takes."""
    with connect(KafkaAdminClient, settings) as admin, explained(settings, f"describe topic {name}"):
        return _describe(admin, name).message_bytes


def partition_counts(admin: KafkaAdminClient, names: list[str]) -> dict[str, int]:
    """The number of partitions of those topics that exist."""
    return {name: topic.partitions for name, topic in layouts(admin, names).items()}


def layouts(admin: KafkaAdminClient, names: list[str]) -> dict[str, Topic]:
    """Those topics that exist, without their configs."""
    found = {}
    for topic in admin.describe_topics(names):
        error = errors.for_code(topic["error_code"])
        if error is errors.NoError:
            replicas = min((len(partition["replica_nodes"]) for partition in topic["partitions"]), default=0)
            found[topic["name"]] = Topic(len(topic["partitions"]), {}, replicas, topic.get("topic_id"))
        elif error is not errors.UnknownTopicOrPartitionError:
            raise error(topic["name"])
    return found


class _Cluster:
    def __init__(self, admin: KafkaAdminClient, settings: KafkaSettings) -> None:
        self._admin, self._settings = admin, settings
        self._replicas = settings.replication

    @cached_property
    def least_replicas(self) -> int:
        """The brokers that are up say too little, so the replicas that the cluster wants for its own topics count."""
        if self._settings.replication:
            return self._settings.replication
        # The public `describe_cluster` fails on brokers before 3.7.
        brokers = self._admin._manager.run(self._admin._get_cluster_metadata, [])["brokers"]
        broker, key = str(brokers[0]["node_id"]), "offsets.topic.replication.factor"
        wanted = 0
        with suppress(errors.AuthorizationError):
            configs = _configs(self._admin, ConfigResource(ConfigResourceType.BROKER, broker, [key]))
            wanted = int(configs.get(key, 0))
        return min(SAFE_REPLICAS, max(len(brokers), wanted))

    def create(self, name: str, plan: Topic) -> str | None:
        """Returns the broker's reason if it refuses."""
        replicas = self._replicas = self._replicas or self._most_replicas(name)
        configs = plan.configs | ({"min.insync.replicas": "2"} if replicas >= SAFE_REPLICAS else {})
        request = {name: {"num_partitions": plan.partitions, "replication_factor": replicas, "configs": configs}}
        (answer,) = self._admin.create_topics(request, raise_errors=False)["topics"]
        error = errors.for_code(answer["error_code"])
        reason = str(answer["error_message"] or error.__name__).rstrip(".")
        if error is errors.NoError:
            log.info("created topic", extra={"topic": name, "partitions": plan.partitions, "replication": replicas})
        elif error is errors.InvalidReplicationFactorError and not self._settings.replication:
            raise KafkaUnavailable(
                f"cannot create {name} until {replicas} brokers are up ({reason}); see kafka.replication"
            )
        elif error.retriable:
            raise error(reason)
        elif error is not errors.TopicAlreadyExistsError:  # Another instance may be starting too.
            return reason
        return None

    def grow(self, name: str, partitions: int) -> Topic:
        """The topic as it is afterwards: unchanged, if that is not allowed."""
        try:
            self._admin.create_partitions({name: partitions})
            log.info("added partitions", extra={"topic": name, "partitions": partitions})
        except errors.InvalidPartitionsError:
            pass  # Another instance was first.
        except errors.AuthorizationError, errors.PolicyViolationError:
            partitions = 0
        return _describe(self._admin, name, partitions)

    def _most_replicas(self, name: str) -> int:
        """A cluster may place replicas on brokers that are down, and that its metadata therefore leaves out."""
        for replicas in range(SAFE_REPLICAS, self.least_replicas, -1):
            request = {name: {"num_partitions": 1, "replication_factor": replicas}}
            (answer,) = self._admin.create_topics(request, validate_only=True, raise_errors=False)["topics"]
            if not answer["error_code"]:
                return replicas
        return self.least_replicas


def _configs(admin: KafkaAdminClient, resource: Any) -> dict[str, str]:
    found = admin.describe_configs([resource], config_filter="all")[resource.resource_type.name.lower()]
    return {key: config["value"] for key, config in found[resource.name].items()}


def _describe(admin: KafkaAdminClient, name: str, partitions: int = 1) -> Topic:
    # kafka-python answers alike, with nothing, for a forbidden topic and for one too new for the broker it asks.
    known = 0
    for _ in range(4 * _DESCRIBE_TRIES):
        layout = layouts(admin, [name]).get(name)
        if layout and layout.partitions >= partitions:
            if configs := _configs(admin, ConfigResource(ConfigResourceType.TOPIC, name)):
                return Topic(layout.partitions, configs, layout.replicas, layout.id)
            if (known := known + 1) == _DESCRIBE_TRIES:
                raise errors.TopicAuthorizationFailedError(
                    f"checking the settings of {name} needs DescribeConfigs on it"
                )
        time.sleep(0.2 if known else 0.05)
    raise errors.UnknownTopicOrPartitionError(name)
