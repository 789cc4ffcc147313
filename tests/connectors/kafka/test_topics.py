from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType

from streamsnip_connectors.kafka.connection import KafkaRefused, connect
from streamsnip_connectors.kafka.topics import ensure_topics, message_limit, survey_topics


@pytest.fixture
def admin(kafka_settings):
    with connect(KafkaAdminClient, kafka_settings) as client:
        yield client


def create(admin, name, partitions=2, configs=None):
    admin.create_topics({name: {"num_partitions": partitions, "configs": configs or {}}}, wait_for_metadata=True)


def config(admin, name, key):
    return admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])["topic"][name][key]["value"]


def test_state_and_dead_letters_are_sized_after_the_input_that_exists(kafka_settings, admin):
    topics = kafka_settings.topics
    create(admin, topics.input, 5, {"max.message.bytes": "3000000"})
    expected = {"input": 5, "state": 5, "snippets": 2, "events": 2, "dead_letters": 1, "jobs": 1, "results": 1}
    expected |= {"current": 2, "sightings": 1}
    assert ensure_topics(kafka_settings) == expected
    assert config(admin, topics.state, "cleanup.policy") == "compact"
    assert config(admin, topics.snippets, "cleanup.policy") == "delete"
    assert message_limit(kafka_settings, topics.dead_letters) > 3_000_000
    assert ensure_topics(kafka_settings) == expected


def test_instances_may_start_at_once(kafka_settings):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: ensure_topics(kafka_settings, ["state"]), range(3)))
    assert results == [{"input": 2, "state": 2}] * 3


def test_every_wrong_topic_is_reported_at_once(kafka_settings, admin):
    topics = kafka_settings.topics
    create(admin, topics.input, 3)
    create(admin, topics.state, 2, {"cleanup.policy": "compact,delete"})
    create(admin, topics.snippets, 1, {"cleanup.policy": "compact"})
    create(admin, topics.events, 1, {"max.message.bytes": "1000"})
    create(admin, topics.jobs)
    with pytest.raises(KafkaRefused) as caught:
        ensure_topics(kafka_settings)
    for problem in (
        f"{topics.state} has cleanup.policy=compact,delete",
        f"{topics.snippets} has cleanup.policy=compact",
        f"{topics.events} has max.message.bytes=1000",
        f"{topics.jobs} has 2 partitions",
    ):
        assert problem in str(caught.value)


def test_more_replicas_than_brokers(broker):
    with pytest.raises(KafkaRefused, match=r"cannot be created .*replication factor of 99"):
        ensure_topics(broker.settings(replication=99), ["input"])


def test_the_state_topic_grows_with_the_input(kafka_settings, admin):
    create(admin, kafka_settings.topics.input, 3)
    create(admin, kafka_settings.topics.state, 2, {"cleanup.policy": "compact"})

    assert ensure_topics(kafka_settings, ["state"]) == {"input": 3, "state": 3}


def test_every_topic_is_created_with_its_retention(broker, admin):
    days = {"input": 1, "snippets": 2, "events": 3, "dead_letters": 4, "results": 8}
    settings = broker.settings(retention={role: f"{count}d" for role, count in days.items()} | {"deleted": "30m"})
    topics = settings.topics

    assert survey_topics(settings, topics.model_dump()).risks == []

    for role, count in days.items():
        assert config(admin, getattr(topics, role), "retention.ms") == str(count * 86_400_000)
        assert config(admin, getattr(topics, role), "segment.ms") == "21600000"
    for name in (topics.state, topics.current, topics.sightings):
        assert config(admin, name, "max.compaction.lag.ms") == "900000"
        assert config(admin, name, "segment.ms") == "300000"
    assert config(admin, topics.current, "delete.retention.ms") == str(2 * 86_400_000)


def test_a_topic_that_keeps_data_for_too_long_is_a_risk_and_is_left_alone(kafka_settings, admin):
    topics = kafka_settings.topics
    create(admin, topics.input, configs={"retention.ms": "-1"})
    create(admin, topics.state, configs={"cleanup.policy": "compact"})

    survey = survey_topics(kafka_settings, ["state"])

    assert survey.faults == []
    assert [risk.partition(" (")[0] for risk in survey.risks] == [
        f"{topics.input} keeps data for longer than kafka.retention says; set retention.ms=604800000",
        f"{topics.state} keeps data for longer than kafka.retention says; set max.compaction.lag.ms=1800000",
    ]
    assert config(admin, topics.input, "retention.ms") == "-1"
