"""The moments in a transaction at which a fault is hardest to land by chance."""

from contextlib import ExitStack, closing

import pytest
from kafka import KafkaProducer
from kafka.errors import KafkaConnectionError

from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.transport import Assigned, Checkpoint, Revoked
from streamsnip_connectors.kafka.connection import KafkaRefused
from streamsnip_connectors.kafka.group.ownership import GroupOptions
from streamsnip_connectors.kafka.group.sink import KafkaSink
from streamsnip_connectors.kafka.group.source import KafkaSource
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, take


class GroupMember:
    """A source and a sink with no loop between them."""

    def __init__(self, settings, stack, transaction_timeout=10):
        options = GroupOptions("beginning", 30, transaction_timeout, 0.01)
        self.published, self.aborts, self.notices = [], [], []
        self.sink = KafkaSink(settings, options, self.published.extend, lambda: self.aborts.append(1))
        stack.enter_context(closing(self.sink))
        self.source = stack.enter_context(closing(KafkaSource(settings, options, self.sink, 0)))
        self.poll_until(lambda: self.seen(Assigned) and not self.sink.waiting_bytes)

    def seen(self, kind):
        return [notice for notice in self.notices if isinstance(notice, kind)]

    def poll_until(self, check):
        eventually(lambda: self.notices.extend(self.source.poll(0.05, ())) or check())

    def commit(self, value):
        self.sink.commit(Checkpoint(0, 0, [Outbound(kind, b"key", value) for kind in (Kind.SUMMARY, Kind.STATE)]))

    def publish(self, value):
        self.commit(value)
        self.poll_until(lambda: any(record.value == value for record in self.published))


@pytest.fixture
def settings(broker):
    settings = broker.settings(partitions=1)
    ensure_topics(settings)
    return settings


@pytest.fixture
def join(settings):
    with ExitStack() as stack:
        yield lambda **options: GroupMember(settings, stack, **options)


def summaries(settings, last):
    values = []
    with Reader(settings, [settings.topics.snippets], "beginning") as reader:
        while last not in values:
            values += [record.value for record in take(reader, 1)]
    return values


@pytest.mark.parametrize("call", ["flush", "send_offsets_to_transaction", "commit_transaction"])
@pytest.mark.parametrize("took_effect", [False, True])
def test_a_call_whose_answer_is_lost_publishes_once_and_costs_no_restore(
    settings, join, monkeypatch, call, took_effect
):
    member, real = join(), getattr(KafkaProducer, call)

    def failing(producer, *args):
        monkeypatch.setattr(KafkaProducer, call, real)
        if took_effect:
            real(producer, *args)
        raise KafkaConnectionError

    monkeypatch.setattr(KafkaProducer, call, failing)
    member.publish(b"first")
    member.publish(b"second")

    assert summaries(settings, b"second") == [b"first", b"second"]
    assert [record.value for record in member.published if record.kind is Kind.SUMMARY] == [b"first", b"second"]
    assert (len(member.aborts), member.seen(Revoked), member.sink.waiting_bytes) == (1, [], 0)


def test_a_call_that_never_returns_is_given_up(settings, join, monkeypatch):
    member, real = join(transaction_timeout=2), KafkaProducer.commit_transaction

    def hanging(producer):
        monkeypatch.setattr(KafkaProducer, "commit_transaction", real)
        eventually(lambda: member.published)

    monkeypatch.setattr(KafkaProducer, "commit_transaction", hanging)
    member.publish(b"first")
    member.publish(b"second")

    assert summaries(settings, b"second") == [b"first", b"second"]


def test_the_broker_fences_a_member_that_does_not_know_it_has_been_replaced(settings, join):
    stalled = join()
    stalled.publish(b"before")
    stalled.source._consumer._coordinator.maybe_leave_group()  # As when its session runs out; the sink is not told.
    successor = join()
    assert dict(successor.seen(Assigned)[0].state) == {b"key": b"before"}

    stalled.commit(b"stale")
    eventually(lambda: stalled.aborts)
    successor.publish(b"after")
    successor.source.close()

    stalled.poll_until(lambda: len(stalled.seen(Assigned)) == 2)
    assert dict(stalled.seen(Assigned)[1].state) == {b"key": b"after"}
    stalled.publish(b"last")
    assert summaries(settings, b"last") == [b"before", b"after", b"last"]


def test_a_message_that_the_topic_can_never_take_is_an_error_and_not_an_endless_retry(join):
    with pytest.raises(KafkaRefused, match=r"cannot publish to Kafka.*MessageSizeTooLarge"):
        join().publish(b"x" * (2 << 20))
