"""The loop between a scripted source and sink."""

import threading
import time
from collections import deque
from functools import partial

import pytest

from streamsnip.daemon import loop, partition_queue
from streamsnip.daemon.loop import Loop
from streamsnip.daemon.workers import Workers
from streamsnip.stream.analysis.schedule import Schedule
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.transport import Assigned, CaughtUp, Records, Revoked
from testbed.ward import SMALL, chunk, inbound

SETTINGS = StreamSettings(**SMALL)


def bed(number, seconds):
    return [Inbound(b"", chunk(number, second), offset=second) for second in seconds]


class Rig:
    """The source and the sink."""

    def __init__(self):
        self.notices, self.paused, self.checkpoints = deque(), set(), []
        self.waiting_bytes = 0
        self.capacity = Capacity(SETTINGS.limits)
        self.loop = Loop(self, self, partial(PartitionStreams, SETTINGS, self.capacity), Workers(1), spacing=0)

    def poll(self, timeout, paused):
        self.paused = set(paused)
        if self.notices and not (isinstance(self.notices[0], Records) and self.notices[0].partition in paused):
            return [self.notices.popleft()]
        return []

    def commit(self, checkpoint):
        self.checkpoints.append(checkpoint)

    def offset(self, partition):
        return max((each.offset for each in self.checkpoints if each.partition == partition), default=None)

    def outbound(self, kind):
        return [record for each in self.checkpoints for record in each.outbound if record.kind is kind]

    def turn_until(self, check):
        deadline = time.monotonic() + 120
        while not check():
            assert time.monotonic() < deadline
            self.loop.turn()


@pytest.fixture
def rig():
    rig = Rig()
    with rig.loop:
        yield rig


@pytest.fixture
def slow_rebuilds(monkeypatch):
    """Holds up the first summary after a restore, until the event is set."""
    release, summarise = threading.Event(), Schedule.summarise

    def held(schedule, stop, snippets=True):
        if stop > 40 * 25 and schedule._cache is None:
            assert release.wait(120)
        return summarise(schedule, stop, snippets)

    monkeypatch.setattr(Schedule, "summarise", held)
    yield release
    release.set()


def restored(partition):
    streams = PartitionStreams(SETTINGS, Capacity(SETTINGS.limits))
    for record in bed(partition, range(50)):
        streams.accept(record)
    state = [(record.key, record.value) for record in streams.take().run() if record.kind is Kind.STATE]
    return [Assigned(partition, 50, state), Records(partition, bed(partition, range(50, 60)))]


def test_a_slow_rebuild_holds_up_no_other_partition_even_with_one_worker(rig, slow_rebuilds):
    rig.notices += [*restored(0), Assigned(1), Records(1, bed(1, range(20)))]

    rig.turn_until(lambda: rig.offset(1) == 20)

    assert rig.outbound(Kind.SUMMARY)
    assert rig.offset(0) is None
    slow_rebuilds.set()
    rig.turn_until(lambda: rig.offset(0) == 60)


def test_a_partition_that_is_revoked_in_mid_batch_commits_nothing_and_frees_its_capacity(rig, slow_rebuilds):
    rig.notices += restored(0)
    rig.turn_until(lambda: 0 in rig.loop.queues and rig.loop.queues[0].busy)
    assert rig.capacity.streams == 1

    rig.notices.append(Revoked(0))
    rig.loop.turn()
    slow_rebuilds.set()

    assert rig.loop.drain(60)
    assert (rig.checkpoints, rig.capacity.streams, rig.capacity.memory) == ([], 0, 0)


def test_draining_publishes_the_running_batch_or_says_that_it_could_not(rig, slow_rebuilds):
    rig.notices += restored(0)
    rig.turn_until(lambda: 0 in rig.loop.queues and rig.loop.queues[0].busy)

    assert not rig.loop.drain(0.1)
    slow_rebuilds.set()
    assert rig.loop.drain(120)
    assert rig.offset(0) == 60


def test_a_full_sink_pauses_the_source_until_it_has_room(rig):
    rig.waiting_bytes = loop.UNPUBLISHED_BYTES
    records = inbound([(0, b"x" * (partition_queue.WAITING_BYTES // 4))] * 100)
    rig.notices += [Assigned(0), *(Records(0, [record]) for record in records)]

    rig.turn_until(lambda: rig.paused == {0})
    for _ in range(10):
        rig.loop.turn()

    assert (rig.checkpoints, rig.paused) == ([], {0})
    assert rig.loop.received < 25
    rig.waiting_bytes = 0
    rig.turn_until(lambda: rig.offset(0) == 100)
    assert len(rig.outbound(Kind.DEAD_LETTER)) == 100


def test_silence_is_judged_by_the_sources_time_and_committed_with_no_new_input(rig):
    rig.notices += [Assigned(0), Records(0, bed(0, range(5))), CaughtUp(0, 1000), CaughtUp(0, 4599)]
    rig.turn_until(lambda: not rig.notices and rig.offset(0) == 5)
    assert rig.loop.drain(60)
    assert rig.outbound(Kind.EVENT) == []

    rig.notices.append(CaughtUp(0, 4600))

    rig.turn_until(lambda: rig.outbound(Kind.EVENT))
    assert ([event.label for event in rig.outbound(Kind.EVENT)], rig.offset(0)) == (["silent"], 5)
