"""What operators do to the topics of a daemon: add partitions, delete, purge."""

import json

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType

from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.connection import connect
from streamsnip_connectors.kafka.topics import partition_counts, survey_topics
from testbed.broker.helpers import eventually
from testbed.instance import QUICK
from testbed.ward import SMALL, Ward, chunks


@pytest.fixture
def admin(kafka_settings):
    with connect(KafkaAdminClient, kafka_settings) as client:
        yield client


def delete(admin, topic):
    admin.delete_topics([topic])
    eventually(lambda: not partition_counts(admin, [topic]))


def purge(admin, topic, before=-1):
    def allow(policy):
        admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, {"cleanup.policy": policy})])
        resource = ConfigResource(ConfigResourceType.TOPIC, topic)
        eventually(lambda: admin.describe_configs([resource])["topic"][topic]["cleanup.policy"]["value"] == policy)

    allow("delete")
    admin.delete_records({TopicPartition(topic, number): before for number in (0, 1)})
    allow("compact")


def test_partitions_added_while_it_runs_are_read_and_a_bed_that_moves_is_never_silent(ward, launch, admin):
    streams = SMALL | {"silent_after": "4s"}
    daemon = launch(ward.kafka, streams, daemon=QUICK | {"start": "end"}).wait_until_ready(partitions=2)
    before = chunks(1, range(20))
    ward.send(before)
    ward.add_partitions(3)
    ward.send(after := chunks(1, range(20, 40)), partition=2)

    daemon.wait_for(lambda: ward.events("kind"))

    assert ward.events("kind", "reason", "time") == [("window_closed", "moved", "2027-01-02T10:00:20Z")]
    key = Kind.SUMMARY, b"bed-0/ABP"
    expected = ward.expected(streams, before)[key] + ward.expected(streams, after)[key]
    daemon.wait_for(lambda: len(ward.read()[key]) >= len(expected))
    assert sorted(ward.published[key]) == sorted(expected)  # The two partitions are worked on side by side.
    assert ward.current() == {b"bed-0/ABP": expected[-1]}
    assert partition_counts(admin, [ward.kafka.topics.state]) == {ward.kafka.topics.state: 3}
    daemon.wait_for(lambda: daemon.metric("streamsnip_streams") == 1)


def test_partitions_added_while_it_is_down_are_read_from_their_start(ward, launch):
    daemon = launch(ward.kafka, daemon=QUICK | {"start": "end"}).wait_until_ready(partitions=2)
    assert daemon.stop() == 0
    ward.add_partitions(4)
    ward.send(chunks(1, range(20)), partition=3)

    ward.await_exactly(ward.expected(SMALL), daemon.start())


def test_deleted_topics_are_created_as_at_the_start_and_never_with_the_brokers_defaults(ward, launch, admin):
    daemon, topics = launch(ward.kafka), ward.kafka.topics
    ward.feed(range(20), daemon)

    for topic in (topics.input, topics.current, topics.sightings):
        delete(admin, topic)

    daemon.wait_for(lambda: daemon.get("/readyz") == (503, "a topic is missing\n"))
    daemon.wait_for(lambda: len(daemon.logged("created topic")) == 3)
    survey = survey_topics(ward.kafka, ["input", "current"])
    assert (survey.faults, survey.risks, survey.topics["input"].partitions) == ([], [], 2)
    daemon.wait_for(lambda: len(daemon.logged("recovered")) == 4)
    ward.await_lost(4, daemon)
    ward.reconnect()
    ward.published.clear()
    ward.send(later := chunks(4, range(20, 60)))
    ward.await_exactly(ward.expected(SMALL, later), daemon)
    assert len(ward.current()) == 4
    daemon.wait_until_ready(partitions=2)


@pytest.mark.parametrize("harm", [delete, purge])
def test_lost_state_is_logged_and_closes_the_windows_with_an_event(ward, launch, admin, harm):
    daemon = launch(ward.kafka)
    ward.feed(range(50), daemon)
    assert daemon.stop() == 0
    harm(admin, ward.kafka.topics.state)
    ward.published.clear()
    ward.send(later := chunks(2, range(50, 80)))

    ward.await_lost(4, daemon.start())

    ward.await_exactly(ward.expected(SMALL, later), daemon)
    assert len(daemon.logged("the state topic has lost its records")) == 2
    assert ward.current().keys() == {b"bed-0/ABP", b"bed-1/ABP"}


def test_a_state_topic_that_is_deleted_under_a_running_daemon_comes_back(ward, launch, admin):
    daemon = launch(ward.kafka)
    ward.feed(range(20), daemon)

    delete(admin, ward.kafka.topics.state)

    ward.await_lost(4, daemon)
    assert ward.current() == {}
    ward.published.clear()
    ward.send(later := chunks(4, range(20, 40)))
    ward.await_exactly(ward.expected(SMALL, later), daemon)


def test_a_closed_windows_samples_leave_the_brokers_disk_though_nothing_more_comes(private_broker, launch):
    with Ward(private_broker.settings(partitions=1, retention={"deleted": "6s"})) as ward:
        streams = SMALL | {"window": "8s", "silent_after": "1s", "expire_after": "1s"}
        daemon, topics = launch(ward.kafka, streams), ward.kafka.topics
        ward.send(chunks(1, range(10), session="stay-4711"))

        def holders():
            files = [path for topic in (topics.state, topics.current, topics.sightings) for path in logs_of(topic)]
            return {path.parent.name for path in files if b"stay-4711" in content(path)}

        def logs_of(topic):
            return (private_broker.folder / "data" / f"{topic}-0").glob("*.log")

        daemon.wait_for(lambda: len(holders()) == 3)
        daemon.wait_for(lambda: ("expired",) in ward.events("reason"))
        daemon.wait_for(lambda: not holders())

        with connect(KafkaConsumer, ward.kafka) as consumer:  # Or the daemon would take compaction for a purge.
            assert set(consumer.beginning_offsets([TopicPartition(topics.state, 0)]).values()) == {0}
        assert json.loads(ward.published[Kind.SUMMARY, b"bed-0/ABP"][-1])["session"] == "stay-4711"


def content(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:  # Compaction has just replaced it.
        return b""
