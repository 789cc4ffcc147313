import ssl
import subprocess
import sys

import pytest
from pydantic import ValidationError

from streamsnip.errors import InputError
from streamsnip_connectors.kafka.settings import KafkaSettings

LOGIN = {"username": "ward", "password": "hunter2"}
OAUTH = LOGIN | {"mechanism": "OAUTHBEARER"}


def test_importing_the_settings_leaves_the_client_unloaded():
    code = "import sys, streamsnip_connectors.kafka.settings; sys.exit('kafka' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("given", ["a:1, b.example:2,[::1]:3", ["a:1", "b.example:2", "[::1]:3"]])
def test_several_brokers(given):
    assert KafkaSettings(bootstrap=given).client_options()["bootstrap_servers"] == ["a:1", "b.example:2", "[::1]:3"]


@pytest.mark.parametrize(
    ("given", "protocol"),
    [
        ({}, "PLAINTEXT"),
        ({"tls": True}, "SSL"),
        ({"tls": "true"}, "SSL"),
        ({"sasl": LOGIN}, "SASL_SSL"),
        ({"sasl": LOGIN, "tls": False}, "SASL_PLAINTEXT"),
    ],
)
def test_a_login_turns_tls_on_unless_told(given, protocol):
    assert KafkaSettings(**given).client_options()["security_protocol"] == protocol


def test_tls_verifies_the_certificate_and_the_host_name():
    context = KafkaSettings(tls=True).client_options()["ssl_context"]
    assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        *[({"bootstrap": bad}, "host:port") for bad in ("", "9092", "a:0", "a:99999", "kafka://a:1", [], None)],
        ({"topics": {"input": "two words"}}, "topics.input"),
        ({"topics": {"input": "x", "events": "x"}}, "input and events are both named x"),
        ({"sasl": LOGIN | {"mechanism": "plain"}, "tls": False}, "in the clear"),
        ({"sasl": LOGIN | {"pasword": "hunter2"}}, "sasl.pasword"),
        ({"sasl": {"username": "ward"}}, "password must be set for SCRAM-SHA-512"),
        ({"sasl": OAUTH}, "token_url must be set for OAUTHBEARER, or else token_file"),
        ({"sasl": OAUTH | {"token_url": "http://login.example/token"}}, "must start with https"),
        ({"sasl": OAUTH | {"token_url": "https://ward:hunter2@login.example"}}, "hold no login"),
        ({"sasl": OAUTH | {"token_url": "https://login.example"}, "tls": False}, "in the clear"),
        ({"sasl": OAUTH | {"token_file": "t"}}, "password and username would not be used"),
        ({"sasl": {"mechanism": "oauthbearer", "token_file": "t", "extensions": "a=\x01"}}, "extensions"),
        ({"sasl": LOGIN | {"mechanism": "aws_msk_iam"}}, "would not be used"),
        ({"retention": {"results": "7d"}}, "more than 7d"),
        ({"retention": {"input": 7}}, "with a unit"),
        ({"tls": {"key_file": "k"}}, "need cert_file"),
        ({"tls": None}, "tls"),
    ],
)
def test_impossible_settings_are_refused_without_quoting_the_password(given, cause):
    with pytest.raises(ValidationError, match=cause) as caught:
        KafkaSettings(**given)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["ca_file", "cert_file"])
def test_a_missing_file_is_named(name, tmp_path):
    with pytest.raises(InputError, match=rf"kafka.tls.{name}: cannot load .*absent.pem"):
        KafkaSettings(tls={name: tmp_path / "absent.pem"}).client_options()


def test_the_password_shows_nowhere():
    settings = KafkaSettings(sasl=LOGIN)
    assert settings.client_options()["sasl_plain_password"] == "hunter2"
    assert "hunter2" not in f"{settings!r} {settings.model_dump_json()} {settings.client_options()}"


@pytest.mark.parametrize(
    ("given", "current", "sightings"),
    [
        ({}, "streamsnip.current", "streamsnip.sightings"),
        ({"snippets": "ward7.snippets"}, "ward7.current", "ward7.sightings"),
        ({"snippets": "icu-out", "current": "now"}, "now", "icu-out.sightings"),
    ],
)
def test_the_compacted_topics_are_named_after_the_snippet_topic(given, current, sightings):
    topics = KafkaSettings(topics=given).topics
    assert (topics.current, topics.sightings) == (current, sightings)
