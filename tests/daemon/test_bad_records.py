"""No record that a broker accepts stops the daemon, or takes more memory than a few fetches."""

import subprocess
import sys

import psutil
from kafka import KafkaAdminClient, KafkaProducer

from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.connection import connect
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker.batches import raw_batch, send_raw
from testbed.instance import STEADY
from testbed.programs import program
from testbed.ward import SMALL, Difference, Ward, chunk, chunks, count, difference

MEGABYTE = 1_000_000


def letters(ward):
    return [record for record in ward.records if record.topic == ward.kafka.topics.dead_letters]


def test_odd_headers_and_timestamps_do_not_keep_a_chunk_from_being_used(ward, launch):
    pairs = chunks(1, range(20))
    oddities = [[(b"\xff\xfe", b"x")], [(b"", None)], [(b"", b"")] * 500_000, [(b"long", b" " * 20 * MEGABYTE)]]
    for second, (_, value) in enumerate(pairs):
        batch = raw_batch([(b"bed-0", value, oddities[second] if second < 4 else [])], {18: 0, 19: -1}.get(second))
        send_raw(ward.kafka, ward.kafka.topics.input, 0, batch)

    ward.await_exactly(ward.expected(SMALL, pairs), launch(ward.kafka))


def test_every_compression_is_read_and_giants_are_cut_to_fit(ward, launch):
    pairs, topic = chunks(1, range(25)), ward.kafka.topics.input
    for number, codec in enumerate(["gzip", "lz4", "zstd", "snappy"]):
        with connect(KafkaProducer, ward.kafka, compression_type=codec) as producer:
            for _, value in pairs[5 * number : 5 * number + 5]:
                producer.send(topic, value, b"bed-0", partition=0)
            producer.flush()
    by_librdkafka = [program("kcat"), "-P", "-b", ward.kafka.bootstrap, "-t", topic, "-p0", "-zsnappy", "-kbed-0"]
    subprocess.run(by_librdkafka, input=b"\n".join(value for _, value in pairs[20:]), check=True, timeout=120)
    giants = [
        (b"bed-0", b" " * 5 * MEGABYTE, []),
        (b"bed-0", b" " * 40 * MEGABYTE, []),
        (b"k" * 40 * MEGABYTE, b"", []),
    ]
    send_raw(ward.kafka, topic, 1, raw_batch(giants))
    with Writer(ward.kafka) as writer:
        writer.send(topic, None, partition=1)
    daemon = launch(ward.kafka)

    expected = ward.expected(SMALL, pairs)
    daemon.wait_for(lambda: count(ward.read()) == count(expected) + 4)

    headers = [dict(letter.headers) for letter in letters(ward)]
    assert [each["cause"] for each in headers] == [b"too_large"] * 3 + [b"malformed"]
    assert [int(each["truncated"]) // MEGABYTE for each in headers[:3]] == [5, 40, 40]
    assert len(letters(ward)[1].value) > MEGABYTE
    assert difference(expected, ward.published) == Difference(changed=4)


def test_a_batch_that_unpacks_to_a_gigabyte_is_read_a_little_at_a_time(ward, launch):
    daemon = launch(ward.kafka, daemon=STEADY)
    ward.feed(range(10), daemon, beds=1)
    process = psutil.Process(daemon.process.pid)
    before, sizes = process.memory_info().rss, []

    class Padded(list):
        def __iter__(self):
            return ((b"bed-0", value + b" " * 900_000, []) for _, value in super().__iter__())

    pairs = chunks(1, range(10, 1200))
    send_raw(ward.kafka, ward.kafka.topics.input, 0, raw_batch(Padded(pairs)))
    expected = ward.expected(SMALL, ward.sent + pairs)
    daemon.wait_for(lambda: sizes.append(process.memory_info().rss) or ward.has_ended_as(expected), 300)

    assert difference(expected, ward.published) == Difference()
    assert max(sizes) - before < 150 * MEGABYTE


def test_an_input_topic_of_unlimited_message_size_is_used(kafka_settings, launch):
    with connect(KafkaAdminClient, kafka_settings) as admin:
        unlimited = {"num_partitions": 2, "configs": {"max.message.bytes": str(2**31 - 1)}}
        admin.create_topics({kafka_settings.topics.input: unlimited}, wait_for_metadata=True)
    with Ward(kafka_settings) as ward:
        ward.send([(1, b"x" * 12 * MEGABYTE), (1, chunk(1, 0)[:-1])])
        daemon = launch(ward.kafka)

        daemon.wait_for(lambda: count(ward.read(), Kind.DEAD_LETTER) == 2)

    assert [dict(letter.headers).get("truncated") for letter in letters(ward)] == [b"12000000", None]


def test_a_daemon_whose_closing_hangs_after_memory_has_run_out_still_exits():
    code = """
import threading
from streamsnip.daemon import ending
ending.CLOSING_SECONDS, stop = 0.2, threading.Event()
try:
    with ending.ending_for_sure(stop, 0):
        threading.Thread(target=bytearray, args=(2**62,)).start()
        stop.wait()
finally:
    threading.Event().wait()
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)

    assert run.returncode == 1
    assert "MemoryError" in run.stderr
