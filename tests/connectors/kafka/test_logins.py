"""OAUTHBEARER against a real broker, and MSK's IAM against a stand-in that checks its signature."""

import os
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from kafka import KafkaAdminClient

from streamsnip.errors import InputError
from streamsnip_connectors.kafka.connection import KafkaUnavailable, connect
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.broker.helpers import take
from testbed.broker.logins import iam_front, token_issuer, unsigned_token
from tests.connectors.kafka.test_security import refusal, round_trip

MADE_UP = Credentials("AKIDMADEUPFORTESTS", "made-up/secret", "made-up+session")


@pytest.fixture
def issuer(secure_broker):
    with token_issuer(secure_broker.ca_file, secure_broker.key_file, "ward:hunter2%26%3A", lifetime=4) as issuer:
        yield issuer


def oauth(secure_broker, issuer, **sasl):
    login = {"mechanism": "OAUTHBEARER", "username": "ward", "password": "hunter2&:"}
    login |= {"token_url": f"https://localhost:{issuer.port}/token", "token_ca_file": secure_broker.ca_file}
    return secure_broker.scram_settings(sasl=login | sasl)


def test_clients_share_a_token_and_outlive_it_and_an_outage_of_its_issuer(secure_broker, issuer, caplog):
    caplog.set_level("DEBUG")
    settings = oauth(secure_broker, issuer, scope="kafka", extensions="logicalCluster=lkc-1, identityPoolId=pool-2")
    ensure_topics(settings, ["input"])
    topic, started = settings.topics.input, time.monotonic()
    with Reader(settings, [topic]) as reader, Writer(settings) as writer:
        while (age := (time.monotonic() - started) / issuer.lifetime) < 2.5:
            issuer.down = 0.5 < age < 1.6
            writer.send(topic, b"hello")
            if not issuer.down:
                take(reader, 1)
            time.sleep(0.2)

    assert 2 <= len(issuer.grants) <= 2 + 2 * age
    assert issuer.grants[0] == {"grant_type": ["client_credentials"], "scope": ["kafka"]}
    assert "hunter2" not in caplog.text


def test_what_is_wrong_with_a_login_by_token_url_is_named(secure_broker, issuer):
    assert "token_url answered with status 401" in refusal(oauth(secure_broker, issuer, password="wrong"))
    assert "check kafka.sasl.token_ca_file" in refusal(oauth(secure_broker, issuer, token_ca_file=None))
    issuer.down = True
    with pytest.raises(KafkaUnavailable, match="token_url answered with status 503"):
        connect(KafkaAdminClient, oauth(secure_broker, issuer), bootstrap_timeout_ms=5000)


def test_a_token_file_is_read_at_each_login(secure_broker, tmp_path):
    path = tmp_path / "token"
    settings = secure_broker.scram_settings(sasl={"mechanism": "oauthbearer", "token_file": path})
    assert "cannot read kafka.sasl.token_file" in refusal(settings)
    path.write_text("")
    assert "holds no bearer token" in refusal(settings)
    path.write_text(expired := unsigned_token("admin", -60))
    assert "refused the login" in (message := refusal(settings))
    assert expired not in message
    path.write_text(f"\ufeff{unsigned_token('admin', 600)}\r\n")
    assert round_trip(settings) == [b"hello"]


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """An AWS environment that holds nothing, and that asks no instance or container for credentials."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    return monkeypatch.setenv


def signed_by_us(payload):
    """botocore signs the same request by itself."""
    request = AWSRequest("GET", "https://localhost/", params={"Action": "kafka-cluster:Connect"})
    signer = SigV4QueryAuth(MADE_UP, "kafka-cluster", "eu-west-2", expires=900)
    request.context["timestamp"] = payload["x-amz-date"]
    signer._modify_request_before_signing(request)
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    credential = parse_qs(urlsplit(request.url).query)["X-Amz-Credential"]
    return (payload["x-amz-signature"], [payload["x-amz-credential"]]) == (signature, credential)


def test_msk_iam_signs_with_the_environments_credentials(secure_broker, aws):
    with iam_front(secure_broker.ca_file, secure_broker.key_file, secure_broker, signed_by_us) as front:
        settings = secure_broker.scram_settings(bootstrap=f"localhost:{front.port}", sasl={"mechanism": "AWS_MSK_IAM"})
        with pytest.raises(InputError, match="set AWS_DEFAULT_REGION"):
            round_trip(settings)
        aws("AWS_DEFAULT_REGION", "eu-west-2")
        with pytest.raises(InputError, match="found no credentials"):
            round_trip(settings)
        aws("AWS_ACCESS_KEY_ID", MADE_UP.access_key)
        aws("AWS_SESSION_TOKEN", MADE_UP.token)
        aws("AWS_SECRET_ACCESS_KEY", "another")
        assert "refused the login" in refusal(settings)
        aws("AWS_SECRET_ACCESS_KEY", MADE_UP.secret_key)
        assert round_trip(settings) == [b"hello"]
