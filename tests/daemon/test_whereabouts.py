"""Moves and splits, between two instances that hear of each other only through committed sightings."""

import json

import pytest

from streamsnip.daemon.sightings import Sightings
from streamsnip.daemon.whereabouts import Whereabouts
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Kind
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.transport import Sighted
from testbed.ward import SMALL, chunk

SETTINGS = StreamSettings(**SMALL | {"silent_after": "60s"})
KEY = b"bed-0/ABP"


class Pair:
    """Signal time, send time and wall time are all `second`."""

    def __init__(self):
        self.records, self.sides = [], {}
        self.boards = [Sightings(), Sightings()]
        for partition in (0, 1):
            self.start(partition)

    def start(self, partition, state=True):
        streams = PartitionStreams(SETTINGS, Capacity(SETTINGS.limits))
        stored = [(r.key, r.value) for number, r in self.records if r.kind is Kind.STATE and number == partition]
        streams.restore(stored if state else [])
        whereabouts = Whereabouts(partition, streams, self.boards[partition], SETTINGS.silent_after)
        whereabouts.restored(None if state else "it was purged")
        self.sides[partition] = streams, whereabouts

    def play(self, seconds, route=lambda second: [], **fields):
        """`route` gives the partitions that get a second's chunk."""
        for second in seconds:
            for partition in route(second):
                self.send(partition, second, **fields)
            for partition, (streams, whereabouts) in self.sides.items():
                whereabouts.tick(second)
                streams.tick(second)
                for record in whereabouts.sound(streams.take().run()):
                    self.records.append((partition, record))
                    for board in self.boards if record.kind is Kind.SIGHTING else ():
                        board.note(Sighted(record.key, record.value))

    def send(self, partition, second, **fields):
        streams, whereabouts = self.sides[partition]
        record = Inbound(b"bed-0", chunk(0, second, **fields), timestamp=1000 * (second + 1))
        whereabouts.saw(streams.accept(record), record.timestamp)

    def events(self):
        events = [(number, json.loads(record.value)) for number, record in self.records if record.kind is Kind.EVENT]
        return [(number, event["reason"] or event["kind"]) for number, event in events if event["kind"] != "change"]

    def summaries(self, partition):
        return sum(record.kind is Kind.SUMMARY and number == partition for number, record in self.records)

    def compacted(self, kind):
        newest = {record.key: record.value for _, record in self.records if record.kind is kind}
        return {key: value for key, value in newest.items() if value}


@pytest.fixture
def pair():
    pair = Pair()
    pair.play(range(50), lambda second: [0])
    return pair


@pytest.mark.parametrize("restart", [False, True])
def test_a_move_closes_the_old_window_and_withholds_nothing(pair, restart):
    pair.play(range(50, 53), lambda second: [1])
    if restart:
        pair.start(0)
    pair.play(range(53, 150), lambda second: [1])

    assert pair.events() == [(0, "moved")]
    assert pair.summaries(1) == 33
    assert list(pair.compacted(Kind.CURRENT)) == [KEY]
    assert list(pair.compacted(Kind.SIGHTING)) == [b'["bed-0","ABP",1]']


def test_chunks_that_overtake_each_other_in_a_move_are_no_split(pair):
    pair.play(range(50, 90), lambda second: [0 if second == 52 else 1])

    assert pair.events() == [(0, "moved")]


def test_the_old_patients_summary_goes_even_if_the_new_one_has_none_yet(pair):
    pair.play([50], lambda second: [1], session="new")
    pair.play(range(51, 65))

    assert pair.events() == [(0, "moved")]
    assert pair.compacted(Kind.CURRENT) == {}


def test_a_new_patient_with_other_channels_closes_the_old_ones_window(pair):
    pair.play(range(50, 70), lambda second: [1], session="new", channel="ECG")

    assert pair.events() == [(0, "moved")]
    assert list(pair.compacted(Kind.CURRENT)) == [b"bed-0/ECG"]


def test_one_stray_chunk_costs_the_bed_nothing(pair):
    pair.play(range(50, 150), lambda second: [0, 1] if second == 60 else [0])

    assert pair.events() == [(1, "moved")]
    assert pair.summaries(0) == 50
    assert list(pair.compacted(Kind.CURRENT)) == [KEY]


@pytest.mark.parametrize(
    "route", [lambda second: [second % 2], lambda second: [0, 1], lambda second: [second // 5 % 2]]
)
def test_a_split_is_told_once_a_side_and_withheld_also_after_a_restart(pair, route):
    pair.play(range(50, 70), route)
    before = pair.summaries(0), pair.summaries(1)
    pair.start(1)
    pair.play(range(70, 150), route)

    assert sorted(pair.events()) == [(0, "split"), (1, "split")]
    assert (pair.summaries(0), pair.summaries(1)) == before
    assert pair.compacted(Kind.CURRENT) == {}
    pair.play(range(150, 220), lambda second: [1])
    assert pair.events()[2:] == [(0, "moved")]
    assert pair.summaries(0) == before[0]
    assert json.loads(pair.compacted(Kind.CURRENT)[KEY])["window"]["missing"] == 0


def test_a_summary_in_the_same_batch_as_the_split_leaves_no_current_one(pair):
    streams, whereabouts = pair.sides[0]
    ours = pair.compacted(Kind.SIGHTING)[b'["bed-0","ABP",0]']
    pair.boards[0].note(Sighted(b'["bed-0","ABP",1]', ours))
    whereabouts.publish()
    for second in range(50, 56):
        pair.send(0, second)

    outbound = whereabouts.sound(streams.take().run())

    assert [record.value for record in outbound if record.kind in (Kind.SUMMARY, Kind.CURRENT)] == [None]


def test_channels_of_one_bed_in_two_partitions_are_reported_but_not_withheld(pair):
    for second in range(50, 150):
        pair.send(1, second, channel="ECG")
        pair.play([second], lambda second: [0])

    assert sorted(pair.events()) == [(0, "split"), (1, "split")]
    assert pair.compacted(Kind.CURRENT).keys() == {KEY, b"bed-0/ECG"}
    assert pair.sides[0][1].split == 1


def test_a_bed_that_stops_is_still_silent(pair):
    pair.play(range(50, 120))

    assert pair.events() == [(0, "silent")]


def test_lost_state_leaves_nothing_of_the_stream(pair):
    pair.start(0, state=False)
    pair.play(range(50, 53))

    assert pair.events() == [(0, "state_lost")]
    assert pair.compacted(Kind.CURRENT) == pair.compacted(Kind.SIGHTING) == {}


@pytest.mark.parametrize(("key", "value"), [(b"x", b"{}"), (b'["a","b",0]', b'{"version":2}'), (b"[[[[", None)])
def test_a_sighting_of_another_format_is_passed_over(key, value):
    board = Sightings()
    board.note(Sighted(key, value))
    assert board.committed(0) == {}
