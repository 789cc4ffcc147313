"""One bed in two partitions, on a real broker. `test_whereabouts` has the finer cases."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import send
from testbed.instance import STEADY
from testbed.programs import program
from testbed.ward import SMALL, chunks

STREAMS = SMALL | {"silent_after": "1h"}


def test_a_bed_split_across_instances_is_reported_and_withheld_until_it_is_whole(ward, launch):
    daemons = [launch(ward.kafka, STREAMS, daemon=STEADY) for _ in range(2)]
    for daemon in daemons:
        daemon.wait_until_ready(partitions=1)
    ward.feed(range(10), daemons[0], STREAMS, beds=1)
    key = Kind.SUMMARY, b"bed-0/ABP"

    mended = threading.Event()

    def produce():
        """By turns to both partitions, for as long as the test takes to look."""
        for second in itertools.count(10):
            ward.send(chunks(1, [second]), partition=second // 4 % 2)
            if mended.wait(0.05):
                return second + 1

    with ThreadPoolExecutor() as pool:
        producer = pool.submit(produce)
        try:
            daemons[0].wait_for(lambda: ward.events("kind") == [("split",)] * 2)
            assert ward.current() == {}
            for daemon in daemons:
                daemon.wait_for(lambda daemon=daemon: daemon.metric("streamsnip_split_streams") == 1)
                assert "same partitioner" in daemon.output()
            before, sent = len(ward.read_to_the_end()[key]), len(ward.sent)
            daemons[0].wait_for(lambda: len(ward.sent) > sent + 40)
        finally:
            mended.set()

    daemons[0].wait_for(lambda: ("moved",) in ward.events("reason"))
    daemons[0].wait_for(lambda: sum(daemon.metric("streamsnip_split_streams") for daemon in daemons) == 0)
    assert len(ward.read_to_the_end()[key]) == before
    ward.send(chunks(1, range(producer.result(), producer.result() + 60)))
    daemons[0].wait_for(lambda: (now := ward.current()) and json.loads(now[key[1]])["window"]["missing"] == 0)


def test_librdkafka_agrees_with_java_only_when_given_the_documented_partitioner(broker):

    settings = broker.settings(partitions=12)
    ensure_topics(settings, ["input"])
    topic, beds = settings.topics.input, [b"bed-%d" % number for number in range(20)]
    kcat = [program("kcat"), "-P", "-b", settings.bootstrap, "-t", topic, "-K:"]
    for name, options in {b"default": [], b"told": ["-X", "partitioner=murmur2_random"]}.items():
        subprocess.run([*kcat, *options], input=b"\n".join(bed + b":" + name for bed in beds), check=True, timeout=120)
    for bed in beds:
        send(settings, topic, b"ours", key=bed)

    with Reader(settings, [topic], "beginning") as reader:
        places = {(record.value, record.key): record.partition for record in reader.backlog()}
    assert all(places[b"told", bed] == places[b"ours", bed] for bed in beds)
    assert sum(places[b"default", bed] != places[b"ours", bed] for bed in beds) > 10
