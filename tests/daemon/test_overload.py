"""A backlog or a slow broker pauses the input, and the daemon stays in its group."""

import subprocess
import time

from streamsnip.daemon.loop import UNPUBLISHED_BYTES
from streamsnip.daemon.partition_queue import WAITING_BYTES
from streamsnip.stream.records import Kind
from testbed.broker.jars import java_command
from testbed.instance import STEADY
from testbed.ward import SMALL, Ward, chunk, chunks, count

MEGABYTE = 1_000_000


def limit_writes(broker, change):
    entity = ["--entity-type", "clients", "--entity-name", "streamsnip"]
    command = [*java_command(), "kafka.admin.ConfigCommand", "--bootstrap-server", broker.bootstrap, "--alter"]
    subprocess.run([*command, *entity, *change], check=True, capture_output=True)


def test_a_broker_that_takes_writes_slowly_pauses_the_input(private_broker, launch):
    """Every message here becomes a dead letter as large as itself, and a quota holds those back."""
    with Ward(private_broker.settings(partitions=1)) as ward:
        ward.send([(0, b"%03d " % number * (MEGABYTE // 8)) for number in range(240)] + chunks(1, range(20)))
        limit_writes(private_broker, ["--add-config", f"producer_byte_rate={2 * MEGABYTE}"])
        daemon = launch(ward.kafka, daemon=STEADY)
        daemon.wait_for(lambda: daemon.metric("streamsnip_rejects_total"))

        held, until = [], time.monotonic() + 10

        def has_filled_up():
            held.append(daemon.metric("streamsnip_input_records_total") - daemon.metric("streamsnip_rejects_total"))
            time.sleep(0.2)
            return time.monotonic() > until and max(held) * MEGABYTE / 2 > UNPUBLISHED_BYTES

        daemon.wait_for(has_filled_up)

        # Beyond the two limits: a batch handed over, a batch being filled, and a fetch.
        assert max(held) * MEGABYTE / 2 < UNPUBLISHED_BYTES + WAITING_BYTES + 22 * MEGABYTE
        assert daemon.metric("streamsnip_lag_records") > 0
        assert daemon.get("/readyz")[0] == 200
        limit_writes(private_broker, ["--delete-config", "producer_byte_rate"])
        ward.await_exactly(ward.expected(SMALL), daemon)
        assert len(daemon.logged("joined the group")) == 1


def test_a_backlog_waits_in_kafka_while_another_partition_stays_live(ward, launch):
    streams = SMALL | {"window": "1h", "length": "4s", "every": "4s", "channels": {"live": SMALL}}
    ward.send([(0, chunk(0, second, rate=125, seconds=60)) for second in range(0, 24 * 3600, 60)])
    daemon = launch(ward.kafka, streams, daemon=STEADY)
    daemon.wait_for(lambda: count(ward.read()))

    live = [(1, chunk(1, second, channel="live")) for second in range(30)]
    ward.send(live)

    key = Kind.SUMMARY, b"bed-1/live"
    expected = ward.expected(streams, live)[key]
    daemon.wait_for(lambda: ward.read()[key] == expected)
    assert daemon.metric("streamsnip_input_records_total") < len(ward.sent) / 4
    assert daemon.metric("streamsnip_lag_records") > len(ward.sent) / 2
    assert len(daemon.logged("joined the group")) == 1
