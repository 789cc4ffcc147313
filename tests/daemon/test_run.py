"""`streamsnip run` on a healthy broker."""

import json
import time

from kafka import KafkaAdminClient, KafkaProducer

from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.connection import connect
from testbed.broker.helpers import closed_address
from testbed.instance import QUICK, STEADY
from testbed.ward import SMALL, chunk, chunks, count

DEFAULT_START = {name: value for name, value in QUICK.items() if name != "start"}


def test_streams_of_several_rates_and_bad_messages_come_out_as_without_a_broker(ward, launch):
    streams = SMALL | {"channels": {"ecg": {"k": 2, "every": "5s"}}}
    daemon = launch(ward.kafka, streams, daemon=STEADY).wait_until_ready(partitions=2)
    for second in range(60):
        ward.send(chunks(3, [second]), flush=False)
        ward.send([(1, chunk(1, second, rate=250, channel="ECG"))], flush=False)
        ward.send([(2, chunk(2, second, 62.5, 2, channel="Pleth"))] if second % 2 == 0 else [], flush=False)
        ward.send([(0, b"{not json"), (1, None)] if second == 20 else [])

    expected = ward.expected(streams)
    ward.await_exactly(expected, daemon)

    assert len([key for kind, key in expected if kind is Kind.SUMMARY]) == 5
    (letter,) = [record for record in ward.records if record.value == b"{not json"]
    assert dict(letter.headers)["cause"] == b"malformed"
    daemon.wait_for(lambda: daemon.metric("streamsnip_summaries_total") == count(expected, Kind.SUMMARY))
    daemon.wait_for(lambda: daemon.metric("streamsnip_input_records_total") == len(ward.sent))
    assert daemon.metric("streamsnip_rejects_total") == 2
    assert daemon.metric("streamsnip_aborts_total") == 0
    assert "not json" not in daemon.output()
    assert ward.current() == {key: values[-1] for (kind, key), values in expected.items() if kind is Kind.SUMMARY}


def test_sigterm_leaves_the_group_and_a_restart_carries_on(ward, launch):
    ward.send(chunks(4, range(150)))
    daemon = launch(ward.kafka, daemon={"session_timeout": "5m", "start": "beginning"})
    daemon.wait_for(lambda: count(ward.read()))

    assert daemon.stop() == 0

    assert daemon.logged("stopped")
    with connect(KafkaAdminClient, ward.kafka) as admin:
        assert admin.describe_groups([ward.kafka.group])[ward.kafka.group]["members"] == []
    ward.send(chunks(4, range(150, 170)))
    ward.await_exactly(ward.expected(SMALL), daemon.start())


def test_a_new_group_starts_one_window_back(ward, launch):
    streams = SMALL | {"window": "10m"}
    old, recent = chunks(2, range(30)), chunks(2, range(30, 60))
    ward.send(old, timestamp=round((time.time() - 11 * 60) * 1000))
    ward.send(recent, timestamp=round((time.time() - 5 * 60) * 1000))

    ward.await_exactly(ward.expected(streams, recent), launch(ward.kafka, streams, daemon=DEFAULT_START))


def test_a_group_that_has_started_skips_nothing_however_old(ward, launch):
    daemon = launch(ward.kafka, daemon=DEFAULT_START).wait_until_ready(partitions=2)
    assert daemon.stop() == 0
    ward.send(chunks(2, range(20)), timestamp=round((time.time() - 3600) * 1000))

    ward.await_exactly(ward.expected(SMALL), daemon.start())


def test_changed_settings_keep_the_samples_and_nothing_else(ward, launch):
    before, after = SMALL | {"window": "2m"}, SMALL | {"window": "2m", "length": "2s", "k": 2, "every": "6s"}
    ward.send(chunks(2, range(60)))
    daemon = launch(ward.kafka, before)
    ward.await_exactly(ward.expected(before), daemon)
    assert daemon.stop() == 0

    ward.send(chunks(2, range(60, 90)))
    daemon = launch(ward.kafka, after)

    def shown(value):
        summary = json.loads(value)
        return [summary[field] for field in ("window", "snippets", "areas", "regimes")]

    for (kind, key), values in ward.expected(after).items():
        if kind is Kind.SUMMARY:
            daemon.wait_for(lambda key=key, last=values[-1]: shown(ward.read()[Kind.SUMMARY, key][-1]) == shown(last))


def test_a_silent_stream_is_reported_once_also_behind_a_transactional_producer(ward, launch):
    streams = SMALL | {"silent_after": "3s"}
    producer = connect(KafkaProducer, ward.kafka, transactional_id=f"{ward.kafka.group}-bedside")
    producer.init_transactions()
    for second, end in enumerate([producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        producer.send(ward.kafka.topics.input, chunk(second, 0), b"bed", partition=0).get(60)
        end()
    producer.close()
    daemon = launch(ward.kafka, streams)

    daemon.wait_for(lambda: ward.messages(Kind.EVENT))

    assert [(event["kind"], event["source"]) for event in ward.messages(Kind.EVENT)] == [("silent", "bed-0")]
    daemon.wait_for(lambda: daemon.metric("streamsnip_lag_records") == 0)


def test_an_unreachable_broker_is_named(kafka_settings, launch):
    with closed_address() as address:
        daemon = launch(kafka_settings.model_copy(update={"bootstrap": address}))

        assert daemon.process.wait(120) == 1

    assert f"Error: cannot connect to Kafka at {address}; is a broker running there" in daemon.output()
    assert "raceback" not in daemon.output()
