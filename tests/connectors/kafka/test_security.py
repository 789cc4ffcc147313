"""TLS, SCRAM and ACLs, against a real broker."""

import socket
import subprocess

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from streamsnip_connectors.client import Client
from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, connect
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, send
from testbed.broker.logins import token_issuer
from testbed.broker.secure import PASSWORDS, make_certificate
from tests.example_messages import publish, summary


def round_trip(settings):
    ensure_topics(settings, ["input"])
    send(settings, settings.topics.input, b"hello")
    with Reader(settings, [settings.topics.input], "beginning") as reader:
        return [record.value for record in reader.backlog()]


def refusal(settings, client_class=KafkaAdminClient):
    with pytest.raises(KafkaRefused) as caught:
        connect(client_class, settings)
    return str(caught.value)


def test_tls_with_a_client_certificate(secure_broker):
    assert round_trip(secure_broker.tls_settings()) == [b"hello"]


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram_over_tls(secure_broker, mechanism):
    sasl = {"mechanism": mechanism, "username": "admin", "password": PASSWORDS["admin"]}
    assert round_trip(secure_broker.scram_settings(sasl=sasl)) == [b"hello"]


def test_an_unknown_certificate_is_refused_by_default(secure_broker):
    assert "certificate is not trusted" in refusal(secure_broker.scram_settings(tls={}))


def test_a_certificate_from_another_authority_is_refused(secure_broker, tmp_path):
    other, _ = make_certificate(tmp_path, "other")
    assert "certificate is not trusted" in refusal(secure_broker.scram_settings(tls={"ca_file": other}))


def test_a_certificate_for_another_host_name_is_refused(secure_broker):
    settings = secure_broker.scram_settings(bootstrap=f"127.0.0.1:{secure_broker.ports['SASL_SSL']}")
    assert "another host name" in refusal(settings)


def test_an_authority_with_no_key_usage_is_explained_and_the_documented_mend_works(tmp_path):
    def openssl(line):
        subprocess.run(["openssl", *line.split()], cwd=tmp_path, check=True, capture_output=True)

    ca_file, _ = make_certificate(tmp_path, "ca")
    openssl(
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -CA ca.crt -CAkey ca.key -out broker.crt "
        "-keyout broker.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    )
    with token_issuer(tmp_path / "broker.crt", tmp_path / "broker.key", "", 0) as server:  # Any TLS server will do.
        settings = KafkaSettings(bootstrap=f"localhost:{server.port}", tls={"ca_file": ca_file})
        assert "with keyUsage=critical,keyCertSign" in refusal(settings)

        openssl(
            "req -x509 -key ca.key -subj /CN=ca -days 3650 -addext keyUsage=critical,keyCertSign,cRLSign -out ca.crt"
        )

        with socket.create_connection(("127.0.0.1", server.port)) as plain:
            settings.tls.context().wrap_socket(plain, server_hostname="localhost").close()


def test_a_missing_client_certificate_is_refused(secure_broker):
    assert "kafka.tls.cert_file" in refusal(secure_broker.tls_settings(tls={"ca_file": secure_broker.ca_file}))


@pytest.mark.parametrize("client_class", [KafkaAdminClient, KafkaConsumer, KafkaProducer])
def test_a_wrong_password_is_refused_and_never_shown(secure_broker, client_class, caplog):
    caplog.set_level("DEBUG")
    message = refusal(secure_broker.scram_settings(sasl={"username": "admin", "password": "hunter2"}), client_class)
    assert "refused the login" in message
    assert "hunter2" not in message + caplog.text


def test_plain_text_to_a_tls_port_points_at_tls(secure_broker):
    settings = secure_broker.settings(bootstrap=f"localhost:{secure_broker.ports['SSL']}")
    with pytest.raises(KafkaUnavailable, match="does it want TLS"):
        connect(KafkaAdminClient, settings, bootstrap_timeout_ms=5000)


def test_a_server_that_never_answers_the_handshake_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings = KafkaSettings(bootstrap=f"127.0.0.1:{mute.getsockname()[1]}", tls=True)
        for client_class in (KafkaAdminClient, KafkaProducer):
            with pytest.raises(KafkaUnavailable, match="no answer"):
                connect(client_class, settings, bootstrap_timeout_ms=2000)


def test_reading_needs_only_read_and_creating_only_create_and_describe_configs(secure_broker):
    limited = secure_broker.scram_settings("limited")
    ensure_topics(secure_broker.settings(topics=limited.topics), ["snippets", "events"])
    secure_broker.allow("limited", "TOPIC", limited.group, "READ")
    publish(secure_broker.settings(topics=limited.topics), summary())
    assert Client(limited).latest().keys() == {("bed-1", "ABP")}
    with pytest.raises(KafkaRefused, match="needs DescribeConfigs"):
        ensure_topics(limited, ["snippets"])
    secure_broker.allow("limited", "TOPIC", limited.group, "CREATE", "DESCRIBE_CONFIGS")
    assert ensure_topics(limited, ["state"]) == {"input": 2, "state": 2}


def test_topics_are_checked_where_they_cannot_be_created(secure_broker):
    limited = secure_broker.scram_settings("limited")
    with pytest.raises(KafkaRefused, match="ACLs do not allow it"):
        ensure_topics(limited)

    secure_broker.allow("limited", "TOPIC", limited.group, "DESCRIBE", "DESCRIBE_CONFIGS")

    def complaint():
        with pytest.raises(KafkaRefused) as caught:
            ensure_topics(limited)
        return str(caught.value)

    recipe = "create it with --partitions 2 --config cleanup.policy=compact"
    eventually(lambda: recipe in complaint())
    assert ensure_topics(secure_broker.settings(topics=limited.topics)) == ensure_topics(limited)


def test_a_state_topic_that_may_not_be_grown_is_named(secure_broker):
    limited = secure_broker.scram_settings("limited")
    ensure_topics(secure_broker.settings(topics=limited.topics), ["state"])
    secure_broker.allow("limited", "TOPIC", limited.group, "DESCRIBE", "DESCRIBE_CONFIGS")
    with connect(KafkaAdminClient, secure_broker.settings()) as admin:
        admin.create_partitions({limited.topics.input: 3})
    eventually(lambda: ensure_topics(limited, ["input"]) == {"input": 3})

    with pytest.raises(KafkaRefused, match=r"has fewer partitions \(2\) than the input; raise them to 3"):
        ensure_topics(limited, ["state"])

    secure_broker.allow("limited", "TOPIC", limited.group, "ALTER")
    assert ensure_topics(limited, ["state"]) == {"input": 3, "state": 3}
