"""Three brokers, and the oldest release of Kafka that the docs name."""

from contextlib import closing, suppress
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError

from streamsnip_connectors.kafka.connection import KafkaUnavailable, connect
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.topics import DAEMON_ROLES, ensure_topics, survey_topics
from testbed.broker import LocalBroker
from testbed.broker.helpers import eventually
from testbed.broker.jars import OLDEST_VERSION
from testbed.chaos import Faults, run_chaos
from testbed.ward import Difference, Ward, difference


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_first_start_just_after_a_broker_has_died_makes_topics_of_three_replicas(cluster, launch, fault):
    settings = cluster.settings()
    getattr(cluster.nodes[0], fault)()

    daemon = launch(settings).wait_until_ready(partitions=2)

    topics = survey_topics(settings, DAEMON_ROLES).topics.values()
    assert {(topic.replicas, topic.configs["min.insync.replicas"]) for topic in topics} == {(3, "2")}
    cluster.heal()
    with Ward(settings) as ward:
        ward.feed(range(20), daemon)
    assert daemon.metric("streamsnip_topic_risks") == 0


def test_no_topic_is_made_while_a_new_cluster_still_lacks_brokers(cluster):
    """The `cluster` fixture only makes this skip where Kafka cannot run."""
    with LocalBroker(properties={"offsets.topic.replication.factor": 3}) as first_of_three:
        settings = first_of_three.settings()
        with pytest.raises(KafkaUnavailable, match="until 3 brokers are up"):
            survey_topics(settings, ["input"])
        assert survey_topics(settings.model_copy(update={"replication": 1}), ["input"]).topics["input"].replicas == 1


def test_topics_with_too_few_replicas_are_reported_at_every_start(cluster, launch):
    settings = cluster.settings()
    topics = settings.topics
    with connect(KafkaAdminClient, settings) as admin:
        requests = {topics.input: {"replication_factor": 2}, topics.events: {"replication_factor": 3}}
        admin.create_topics({name: {"num_partitions": 2} | each for name, each in requests.items()})
    eventually(cluster.whole)
    daemon = launch(settings)

    daemon.wait_for(lambda: daemon.metric("streamsnip_topic_risks") == 2)

    assert [line["problem"] for line in daemon.logged("a topic needs attention")] == [
        f"{topics.input} has 2 of the 3 replicas that it should have; reassign its partitions",
        f"{topics.events} can lose committed records with one broker; set min.insync.replicas=2",
    ]


def test_faults_of_every_kind_change_no_message(cluster):
    faults = Faults(kills=5, broker_crashes=1, rebalances=2, added_partitions=1, bad_records=5)

    outcome = run_chaos(cluster, faults, seed=0)

    assert outcome.summaries > 100
    assert outcome.others > 10
    assert outcome.difference == Difference()


def test_the_oldest_kafka_runs_the_daemon_through_a_kill(oldest_broker, launch):
    assert f"Kafka {OLDEST_VERSION} or later" in (Path(__file__).parents[2] / "docs" / "topics.md").read_text()
    settings = oldest_broker.settings()
    daemon = launch(settings).wait_until_ready(partitions=2)
    with Ward(settings) as ward:
        ward.feed(range(50), daemon)
        daemon.kill()
        ward.feed(range(50, 70), daemon.start())

        assert len(ward.current()) == 4
        ward.add_partitions(3)
        daemon.wait_until_ready(partitions=3)


def test_the_comparison_tells_each_kind_of_harm():
    expected = {"a": [b"1", b"2", b"3"], "b": [b"4", b"5"]}

    assert difference(expected, expected) == Difference()
    assert difference(expected, {"a": [b"1", b"1", b"x"], "b": [b"5", b"4"]}) == Difference(2, 1, 1, 1)


def test_offsets_are_found_when_a_former_leader_is_back_as_a_follower(cluster):
    settings = cluster.settings(partitions=3)
    ensure_topics(settings)
    partitions = [TopicPartition(settings.topics.input, number) for number in range(3)]

    def others_lead():
        with suppress(KafkaError), KafkaAdminClient(bootstrap_servers=cluster.nodes[1].bootstrap) as admin:
            return all(
                each["leader_id"] > 1 for each in admin.describe_topics([settings.topics.input])[0]["partitions"]
            )

    with closing(group_consumer(settings)) as consumer:
        before = consumer.end_offsets(partitions, timeout_ms=60_000)
        cluster.nodes[0].kill()
        eventually(others_lead)
        cluster.heal()
        assert consumer.end_offsets(partitions, timeout_ms=20_000) == before
