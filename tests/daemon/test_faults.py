"""After any fault, a read_committed consumer sees the messages of an uninterrupted run."""

import time

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.connection import connect
from testbed.instance import QUICK, STEADY
from testbed.ward import SMALL, Difference, Ward, chunks, count, difference


def assert_nothing_more(ward, *daemons, streams=SMALL):
    assert [daemon.stop() for daemon in daemons] == [0] * len(daemons)
    assert difference(ward.expected(streams), ward.read_to_the_end()) == Difference()


def commit_by_hand(kafka, offset, metadata=""):
    with connect(KafkaConsumer, kafka, group_id=kafka.group, enable_auto_commit=False) as consumer:
        consumer.commit(
            {TopicPartition(kafka.topics.input, n): OffsetAndMetadata(offset, metadata, -1) for n in (0, 1)}
        )


def test_kill_in_the_middle_of_a_backlog(ward, launch):
    ward.send(chunks(4, range(600)))
    expected, daemon = ward.expected(SMALL), launch(ward.kafka)
    daemon.wait_for(lambda: count(ward.read(0.01)))

    daemon.kill()

    assert count(ward.read_to_the_end()) < count(expected)

    ward.await_exactly(expected, daemon.start(), seconds=600)
    assert_nothing_more(ward, daemon)


def test_a_second_instance_takes_half_and_the_first_keeps_its_windows(ward, launch):
    first = launch(ward.kafka, daemon=STEADY)
    ward.feed(range(50), first)

    second = launch(ward.kafka, daemon=STEADY).wait_until_ready(partitions=1)
    first.wait_until_ready(partitions=1)
    ward.feed(range(50, 70), second)

    assert len(first.logged("recovered")) == 2
    first.wait_for(lambda: (first.metric("streamsnip_streams"), second.metric("streamsnip_streams")) == (2, 2))
    assert first.stop() == 0
    ward.feed(range(70, 90), second)
    assert_nothing_more(ward, second)


def test_a_stalled_instance_that_wakes_up_is_fenced(ward, launch):
    ward.send(chunks(4, range(600)))
    expected, stalled = ward.expected(SMALL), launch(ward.kafka)
    stalled.wait_for(lambda: count(ward.read(0.01)))
    stalled.freeze()
    assert count(ward.read_to_the_end()) < count(expected)
    other = launch(ward.kafka)
    ward.await_exactly(expected, other)

    stalled.thaw()

    stalled.wait_until_ready(partitions=1)
    ward.feed(range(600, 620), stalled)
    assert_nothing_more(ward, stalled, other)


def test_a_stalled_instance_that_gets_its_own_partitions_back_restores_them(ward, launch):
    stalled = launch(ward.kafka)
    ward.feed(range(50), stalled)
    stalled.freeze()
    other = launch(ward.kafka)
    ward.feed(range(50, 70), other)
    assert other.stop() == 0

    stalled.thaw()

    ward.feed(range(70, 90), stalled)
    assert len(stalled.logged("recovered")) == 4
    assert_nothing_more(ward, stalled)


def test_a_rebalance_during_recovery(ward, launch):
    """An open transaction on the group's offsets holds recovery up for as long as the test likes."""
    first = launch(ward.kafka, daemon=STEADY)
    ward.feed(range(50), first)
    assert first.stop() == 0
    holder = connect(KafkaProducer, ward.kafka, transactional_id=ward.kafka.group, transaction_timeout_ms=300_000)
    holder.init_transactions()
    holder.begin_transaction()
    offsets = {TopicPartition(ward.kafka.topics.input, n): OffsetAndMetadata(0, "", -1) for n in (0, 1)}
    holder.send_offsets_to_transaction(offsets, ward.kafka.group)
    first.start()
    first.wait_for(lambda: first.metric("streamsnip_recovering_partitions") == 2)
    assert first.get("/readyz") == (503, "recovering\n")
    assert first.get("/healthz")[0] == 200

    second = launch(ward.kafka, daemon=STEADY)
    for daemon in (first, second):
        daemon.wait_for(lambda daemon=daemon: daemon.metric("streamsnip_recovering_partitions") == 1)
    holder.abort_transaction()
    holder.close()

    ward.feed(range(50, 70), second)
    assert len(first.logged("recovered")) == len(second.logged("recovered")) == 1
    assert_nothing_more(ward, first, second)


def test_a_broker_crash_costs_nothing_and_silences_no_bed(private_broker, launch):
    streams = SMALL | {"silent_after": "8s"}
    with Ward(private_broker.settings()) as ward:
        daemon = launch(ward.kafka, streams, daemon=QUICK | {"session_timeout": "1m"})
        daemon.wait_until_ready(partitions=2)
        ward.send(chunks(4, range(300)))
        sent = time.time()
        daemon.wait_for(lambda: count(ward.read(0.01)))

        private_broker.kill()
        daemon.wait_for(lambda: daemon.get("/readyz") == (503, "waiting for Kafka\n") and time.time() > sent + 10)
        assert daemon.get("/healthz")[0] == 200
        private_broker.start()

        def silences():
            return [record for record in ward.records if b'"kind":"silent"' in record.value]

        daemon.wait_for(lambda: ward.read() and len(silences()) == 4)
        assert min(record.timestamp for record in silences()) / 1000 > private_broker.away_until + 8
        for record in silences():
            ward.published[Kind.EVENT, record.key].remove(record.value)
        ward.await_exactly(ward.expected(streams), daemon)
        assert len(daemon.logged("recovered")) == 2


def test_a_broker_that_hangs_for_longer_than_every_timeout_costs_nothing(private_broker, launch):
    with Ward(private_broker.settings()) as ward:
        ward.send(chunks(4, range(600)))
        daemon = launch(ward.kafka)
        daemon.wait_for(lambda: count(ward.read(0.01)))

        private_broker.freeze()
        daemon.wait_for(lambda: daemon.metric("streamsnip_aborts_total"))
        daemon.wait_for(lambda: daemon.get("/readyz") == (503, "waiting for Kafka\n"))
        private_broker.thaw()

        ward.await_exactly(ward.expected(SMALL), daemon)
        assert len(daemon.logged("recovered")) == 2
        assert_nothing_more(ward, daemon)


def test_input_that_was_deleted_unread_is_reported(ward, launch):
    daemon = launch(ward.kafka).wait_until_ready(partitions=2)
    assert daemon.stop() == 0
    ward.send(chunks(1, range(30)))
    with connect(KafkaAdminClient, ward.kafka) as admin:
        admin.delete_records({TopicPartition(ward.kafka.topics.input, 0): 10})

    ward.await_exactly(ward.expected(SMALL, ward.sent[10:]), daemon.start())

    assert [line["records"] for line in daemon.logged("input was deleted")] == [10]


def test_sigterm_does_not_wait_for_a_frozen_broker(private_broker, launch):
    with Ward(private_broker.settings()) as ward:
        ward.send(chunks(4, range(600)))
        daemon = launch(ward.kafka, daemon=QUICK | {"stop_timeout": "1s"})
        daemon.wait_for(lambda: count(ward.read(0.01)))
        private_broker.freeze()

        assert daemon.stop() == 0

        assert daemon.logged("some work was not published in time")
        private_broker.thaw()
        ward.await_exactly(ward.expected(SMALL), daemon.start())


def test_offsets_reset_by_an_operator_start_empty_windows(ward, launch):
    daemon = launch(ward.kafka)
    ward.feed(range(100), daemon)
    assert daemon.stop() == 0
    commit_by_hand(ward.kafka, 2 * 70)
    ward.published.clear()

    daemon.start()

    ward.await_lost(4, daemon)
    ward.await_exactly(ward.expected(SMALL, ward.sent[4 * 70 :]), daemon)
    assert daemon.stop() == 0
    ward.send(chunks(4, range(100, 120)))
    ward.await_exactly(ward.expected(SMALL, ward.sent[4 * 70 :]), daemon.start())


def test_two_groups_can_share_the_state_topic(ward, launch, broker):
    topics = broker.settings().topics.model_copy(update=ward.kafka.topics.model_dump(include={"input", "state"}))
    daemon = launch(ward.kafka)
    ward.feed(range(50), daemon)
    with Ward(broker.settings(topics=topics)) as other:
        other.await_exactly(ward.expected(SMALL | {"k": 1}), launch(other.kafka, SMALL | {"k": 1}))

    assert daemon.stop() == 0
    ward.feed(range(50, 70), daemon.start())


def test_offsets_of_a_newer_version_are_refused(ward, launch):
    commit_by_hand(ward.kafka, 0, "streamsnip/2 anything")
    daemon = launch(ward.kafka)

    assert daemon.process.wait(120) == 1
    assert "Error: the group's offsets are in format 2, from a newer streamsnip" in daemon.output()
