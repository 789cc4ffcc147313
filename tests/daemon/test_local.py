import itertools
import threading
import time

import pytest

from streamsnip.daemon.local import run_local
from streamsnip.errors import InputError
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound
from streamsnip.stream.settings import StreamSettings
from testbed.ward import SMALL, chunk, chunks, inbound

SETTINGS = StreamSettings(**SMALL)


def outputs(records, settings=SETTINGS, **options):
    published = []
    run_local(records, published.append, settings, **options)
    return published


@pytest.mark.parametrize("workers", [1, 4])
def test_the_output_and_its_order_are_those_of_one_batch_on_one_thread(workers):
    records = inbound([*chunks(5, range(40)), (0, b"bad"), *chunks(5, range(40, 80))])
    streams = PartitionStreams(SETTINGS, Capacity(SETTINGS.limits))
    for record in records:
        streams.accept(record)
    expected = [record for record in streams.take().run() if not record.kind.compacted]

    assert len(expected) > 100
    assert outputs(records, workers=workers) == expected


def test_no_records_make_no_output():
    assert outputs([]) == []


def test_the_end_releases_held_chunks_unless_told_not_to():
    records = inbound(chunks(1, [*range(20), *range(21, 25)]))

    assert len(outputs(records)) > len(outputs(records, finish=False)) > 0


def test_an_error_in_the_records_comes_after_what_preceded_it():
    records, published = inbound(chunks(1, range(20))), []

    def failing():
        yield from records
        raise InputError("line 21")

    with pytest.raises(InputError, match="line 21"):
        run_local(failing(), published.append, SETTINGS)
    assert published == outputs(records)


def test_endless_input_is_read_only_a_little_ahead_and_can_be_stopped():
    stop, read = threading.Event(), itertools.count()
    endless = (Inbound(b"", b"x" * 500_000, offset=offset) for offset in read)

    run_local(endless, lambda _: stop.set(), SETTINGS, stop=stop)

    assert next(read) < 60


def test_with_ticks_a_stream_falls_silent_while_the_input_sleeps():
    stop, published = threading.Event(), []

    def sleeping():
        yield Inbound(b"", chunk(0, 0, seconds=0.2), timestamp=round(time.time() * 1000))
        stop.wait(120)

    settings = StreamSettings(**SMALL | {"silent_after": "1s"})
    run_local(sleeping(), lambda record: (published.append(record.label), stop.set()), settings, ticks=True, stop=stop)

    assert published == ["silent"]
