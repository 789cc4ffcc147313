"""Summaries that fall due together are rehearsed, which changes no message."""

from functools import partial

import pytest

from streamsnip.daemon.partition_queue import KEEPING_UP_SECONDS, PartitionQueue
from streamsnip.daemon.rush import RUSH, Rushes
from streamsnip.daemon.sightings import Sightings
from streamsnip.daemon.whereabouts import Whereabouts
from streamsnip.daemon.workers import Work
from streamsnip.stream.analysis.schedule import Schedule
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Kind
from streamsnip.stream.settings import StreamSettings
from testbed.ward import SMALL, chunk, inbound

EVERY = 20
SETTINGS = StreamSettings(**SMALL | {"every": f"{EVERY}s", "search": "screened"})
IN_STEP = [0] * RUSH


class AtOnce:
    def submit(self, jobs, live):
        for job in jobs:
            job()
        return Work([])


def messages(starts, rushes, pace=1):
    """Each bed begins at its own second, and sends a chunk every `pace` seconds of the clock."""
    streams = PartitionStreams(SETTINGS, Capacity(SETTINGS.limits))
    queue, published = PartitionQueue(0, 0, streams, Whereabouts(0, streams, Sightings(), 3600)), []
    for second in range(3 * EVERY):
        queue.add(inbound((bed, chunk(bed, second)) for bed, start in enumerate(starts) if second >= start))
        queue.accept()
        queue.start(AtOnce(), second * pace, 0, rushes)
        published += [each for each in queue.collect().outbound if each.kind in (Kind.SUMMARY, Kind.EVENT)]
    return published


@pytest.fixture
def rehearsals(monkeypatch):
    """For each after a window's first summary, how early it came. They fail if the first entry is an error."""
    waits, summarise = [], Schedule.summarise

    def noted(schedule, stop, snippets=True):
        if snippets and schedule.stop and schedule._rehearsed == schedule.due and schedule.wait > 0:
            waits.append(schedule.wait)
            if isinstance(waits[0], Exception):
                raise waits[0]
        return summarise(schedule, stop, snippets)

    monkeypatch.setattr(Schedule, "summarise", noted)
    return waits


def test_beds_in_step_rehearse_once_each_at_different_times(rehearsals):
    assert messages(IN_STEP, Rushes(1)) == messages(IN_STEP, None) != []
    assert len(rehearsals) == 2 * RUSH
    assert 1 < min(rehearsals) < max(rehearsals) - 3 < EVERY / 2 - 3


def test_a_rehearsal_that_fails_changes_no_message(rehearsals):
    rehearsals.append(MemoryError())
    assert messages(IN_STEP, Rushes(1)) == messages(IN_STEP, None)
    assert len(rehearsals) > 1


@pytest.mark.parametrize(
    "play",
    [
        pytest.param(partial(messages, IN_STEP[1:]), id="few"),
        pytest.param(partial(messages, list(range(EVERY)) * 4), id="spread out"),
        pytest.param(partial(messages, IN_STEP, pace=KEEPING_UP_SECONDS), id="not keeping up"),
    ],
)
def test_there_is_no_rehearsal_without_need_or_time(rehearsals, play):
    assert play(Rushes(1))
    assert rehearsals == []
