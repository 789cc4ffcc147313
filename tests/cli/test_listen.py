"""`streamsnip listen` on a real broker, with HL7apy reading its answers."""

import json
import ssl
from contextlib import suppress

import numpy as np

from streamsnip_connectors.kafka.reader import Reader
from testbed.broker.helpers import eventually, take
from testbed.broker.secure import make_certificate
from testbed.hl7_messages import Gateway, framed, listening, message, waveform
from testbed.programs import get, running, write_config
from tests.cli.test_replay import replay, summaries
from tests.stream.harness import RATE, signal

WAVE = waveform("II", range(250), 250)


def stored(kafka):
    with Reader(kafka, [kafka.topics.input], "beginning") as reader:
        return [(record.key, record.value) for record in reader.backlog()]


def metric(listener, name):
    return float(get(listener.http, "/metrics")[1].split(f"\nstreamsnip_listen_{name} ")[1].split()[0])


def test_results_are_stored_by_bed_and_everything_is_answered_in_order(kafka_settings, tmp_path):
    first, other = message(*WAVE, number="a"), message(*WAVE, number="b", bed="ICU^5")
    discharge, alarm = message(number="c", kind="ADT^A03"), message(number="d", kind="ORU^R40")
    with listening(tmp_path, kafka_settings, message_bytes=5000, connections=2) as listener:
        with Gateway(listener.port) as gateway, Gateway(listener.port) as second:
            assert gateway.send(first).answer() == ("AA", "a")
            assert stored(kafka_settings) == [(b"ICU-4-A", first)]
            gateway.socket.sendall(b"\n" + framed(other)[:100])
            assert second.send(alarm).answer() == ("AA", "d")
            gateway.socket.sendall(framed(other)[100:])
            gateway.send(alarm, b"not HL7", discharge + other)
            assert [gateway.answer() for _ in range(4)] == [("AA", "b"), ("AA", "d"), ("AR", ""), ("AA", "c")]
            with Gateway(listener.port) as third:
                assert third.answer() is None
            second.send(message(*WAVE * 500), framed(other)[:100] + b"\x0b" + alarm)
            assert [second.answer() for _ in range(2)] == [("AR", ""), ("AA", "d")]
        expected = [(b"ICU-4-A", first), (b"ICU-4-A", discharge), (b"ICU-5", other), (b"ICU-5", other)]
        assert sorted(stored(kafka_settings), key=lambda record: record[0]) == expected
        counts = [metric(listener, f'messages_total{{outcome="{o}"}}') for o in ("stored", "passed_over", "rejected")]
        assert (counts, metric(listener, "refused_connections_total")) == ([3, 3, 2], 1)
        eventually(lambda: metric(listener, "connections") == 0)
        assert listener.run.stop() == 0
        assert not any(text in listener.run.stderr for text in ("700123", "Example", "Traceback", '"error"'))
        assert "it has more than 5,000 bytes" in listener.run.stderr


def test_a_kill_loses_nothing_that_was_acknowledged(kafka_settings, tmp_path):
    messages = [message(*WAVE, second=number) for number in range(600)]
    with listening(tmp_path, kafka_settings) as listener, Gateway(listener.port) as gateway:
        gateway.send(*messages)
        answers = [gateway.block() for _ in range(100)]
        listener.run.process.kill()
        answers += iter(gateway.block, None)
    acknowledged = [int(answer.split(b"MSA|AA|")[1]) for answer in answers]
    assert acknowledged == list(range(len(answers)))
    assert [value for _, value in stored(kafka_settings)][: len(answers)] == messages[: len(answers)]


def test_nothing_is_acknowledged_while_kafka_is_away(private_broker, tmp_path):
    kafka = private_broker.settings()
    with listening(tmp_path, kafka) as listener:
        with Gateway(listener.port) as gateway:
            assert gateway.send(message(*WAVE)).answer() == ("AA", "0")
            private_broker.kill()
            assert gateway.send(message(*WAVE, second=1)).answer() is None
        eventually(lambda: get(listener.http, "/readyz")[0] == 503)
        private_broker.start()
        eventually(lambda: get(listener.http, "/readyz")[0] == 200, 180)
        with Gateway(listener.port) as gateway:
            assert gateway.send(message(*WAVE, second=1)).answer() == ("AA", "1")
    assert [value for _, value in stored(kafka)] == [message(*WAVE), message(*WAVE, second=1)]


def test_tls_takes_only_senders_with_the_right_certificate(kafka_settings, tmp_path):
    (certificate, key), (sender, sender_key) = (make_certificate(tmp_path, name) for name in ("listener", "sender"))
    tls = {"cert_file": str(certificate), "key_file": str(key), "client_ca_file": str(sender)}
    context = ssl.create_default_context(cafile=certificate)
    with listening(tmp_path, kafka_settings, tls=tls, idle="3s") as listener:
        for anonymous in (None, context):
            with suppress(ssl.SSLError, ConnectionError), Gateway(listener.port, anonymous) as gateway:
                assert gateway.send(message(*WAVE)).block() is None
        context.load_cert_chain(sender, sender_key)
        with Gateway(listener.port, context) as gateway:
            assert gateway.send(message(*WAVE, second=7)).answer() == ("AA", "7")
            assert gateway.answer() is None  # It was idle for too long.
        assert metric(listener, "refused_connections_total") == 2
    assert [value for _, value in stored(kafka_settings)] == [message(*WAVE, second=7)]


def test_a_gateways_messages_become_the_summaries_that_replay_gives(kafka_settings, tmp_path):
    counts = np.rint(signal(61)).astype(int).reshape(-1, RATE)
    feed = [message(*waveform("ABP", block, RATE), second=second) for second, block in enumerate(counts)]
    (tmp_path / "ward.hl7").write_bytes(b"".join(feed))
    with listening(tmp_path, kafka_settings) as listener, Gateway(listener.port) as gateway:
        assert [gateway.send(each).answer()[0] for each in feed + feed[-3:]] == ["AA"] * 64
    sections = {"feed": {"format": "hl7"}, "daemon": {"start": "beginning"}, "http": {"enabled": False}}
    with running(tmp_path, "run", "--config", write_config(tmp_path, kafka_settings, **sections)) as daemon:
        daemon.wait_for("ready")
        with Reader(kafka_settings, [kafka_settings.topics.snippets], "beginning", wait=True) as reader:
            live = [json.loads(record.value) for record in take(reader, 2)]
    assert live == summaries(replay(tmp_path / "ward.hl7").stdout)
