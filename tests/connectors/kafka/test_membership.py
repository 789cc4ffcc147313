from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from kafka import KafkaAdminClient
from kafka.structs import MemberState

from streamsnip_connectors.kafka.connection import connect, cooperative_consumer, poll_as_member
from streamsnip_connectors.kafka.group.ownership import group_consumer
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually


def test_a_rejoin_for_new_partitions_that_outlasts_a_poll_is_finished(kafka_settings):
    topic = kafka_settings.topics.input
    ensure_topics(kafka_settings, ["input"])

    def follow(consumer, partitions):
        eventually(lambda: poll_as_member(consumer, 0.3) or len(consumer.assignment()) == partitions, 60)

    with (
        closing(group_consumer(kafka_settings, metadata_max_age_ms=200)) as leader,
        closing(group_consumer(kafka_settings, heartbeat_interval_ms=2000)) as other,
        closing(connect(KafkaAdminClient, kafka_settings)) as admin,
        ThreadPoolExecutor() as pool,
    ):
        leader.subscribe([topic])
        follow(leader, 2)
        other.subscribe([topic])
        list(pool.map(follow, (leader, other), (1, 1)))
        admin.create_partitions({topic: 4})
        eventually(lambda: poll_as_member(leader, 0.01) or leader.group_metadata().state == MemberState.REBALANCING)
        follow(other, 2)  # So the leader's join ends while it is not polling.
        settling = pool.submit(follow, leader, 2)
        eventually(lambda: poll_as_member(other, 0.3) or settling.done())
        settling.result()
        follow(other, 2)
        assert {each.partition for each in leader.assignment() | other.assignment()} == {0, 1, 2, 3}


def test_a_member_that_comes_back_after_losing_its_session_leaves_no_partition_without_an_owner(kafka_settings):
    ensure_topics(kafka_settings, ["input"])

    def member():
        consumer = cooperative_consumer(kafka_settings, kafka_settings.group, heartbeat_interval_ms=200)
        consumer.subscribe([kafka_settings.topics.input])
        eventually(lambda: poll_as_member(consumer, 0.3) or len(consumer.assignment()) == 2, 60)
        return closing(consumer)

    with member() as stalled:
        stalled._coordinator.maybe_leave_group()
        with member() as other, ThreadPoolExecutor() as pool:

            def shared():
                list(pool.map(poll_as_member, (stalled, other), (0.5, 0.5)))
                assert other.assignment(), "the healthy member lost all its partitions"
                return len(stalled.assignment()) == len(other.assignment()) == 1

            eventually(shared, 60)
