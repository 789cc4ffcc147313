"""The real daemon as an operator and a consuming service see it: over TLS and SCRAM, with the documented ACLs."""

import json
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from jsonschema import Draft202012Validator
from prometheus_client.parser import text_string_to_metric_families

from streamsnip_connectors.client import Client
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, send
from testbed.broker.secure import PASSWORDS
from testbed.programs import get, output_of, program, running, write_config
from tests.stream.harness import SMALL, chunks, encoded, signal

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"
TELLTALE = 77.123456
SUMMARIES = 6


def metrics(port):
    families = text_string_to_metric_families(get(port, "/metrics")[1])
    return {" ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples}


def records(daemon):
    return [json.loads(line) for line in daemon.stderr.splitlines(keepends=True) if line.endswith("\n")]


@pytest.fixture(scope="module")
def site(secure_broker, tmp_path_factory):
    """A daemon that has worked through a minute of one bed, two bad messages and a new patient."""
    folder, limited = tmp_path_factory.mktemp("site"), secure_broker.scram_settings("limited")
    plain = secure_broker.settings(topics=limited.topics)
    secure_broker.allow("limited", "TOPIC", limited.group, "READ", "WRITE", "DESCRIBE_CONFIGS")
    secure_broker.allow("limited", "GROUP", limited.group, "READ")
    secure_broker.allow("limited", "TRANSACTIONAL_ID", limited.group, "WRITE")
    ensure_topics(plain)
    values = signal(65)
    values[::7] = TELLTALE
    good = [*chunks(values, session="one"), *chunks(values[:100], start=70, session="two")]
    bad = [f"[{TELLTALE}".encode(), good[0] | {"values": [TELLTALE, f"{TELLTALE} mmHg"]}]
    send(plain, plain.topics.input, *map(encoded, bad + good), key=b"bed-1")
    config = write_config(folder, limited, streams=SMALL, http={"port": 0}, logs={"level": "debug"})
    with running(folder, "run", "--config", config) as daemon:
        daemon.wait_for('"ready"')
        port = next(record["port"] for record in records(daemon) if "port" in record)
        eventually(lambda: metrics(port)["streamsnip_events_total window_closed"], 240)
        yield SimpleNamespace(daemon=daemon, port=port, config=config, plain=plain, limited=limited, sent=bad + good)
        assert daemon.stop() == 0


def kcat(settings, topic):
    options = ["-C", "-e", "-q", "-X", "isolation.level=read_committed"]
    return list(
        map(json.loads, output_of(program("kcat"), "-b", settings.bootstrap, "-t", topic, *options).splitlines())
    )


def test_it_is_alive_and_ready_on_loopback_only(site):
    assert get(site.port, "/healthz") == get(site.port, "/readyz") == (200, "ok\n")
    sockets = psutil.Process(site.daemon.process.pid).net_connections()
    assert [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN] == [("127.0.0.1", site.port)]


def test_the_metrics_tell_what_happened(site):
    expected = {
        "streamsnip_input_records_total": len(site.sent),
        "streamsnip_summaries_total": SUMMARIES,
        "streamsnip_summary_delay_seconds_count": SUMMARIES,
        "streamsnip_rejects_total malformed": 1,
        "streamsnip_rejects_total invalid": 1,
        "streamsnip_rejects_total memory_limit": 0,
        "streamsnip_lag_records 0": 0,
        "streamsnip_lag_records 1": 0,
        "streamsnip_streams": 1,
        "streamsnip_partitions": 2,
        "streamsnip_recovering_partitions": 0,
        "streamsnip_ready": 1,
    }
    with suppress(AssertionError):  # The comparison below says more.
        eventually(lambda: metrics(site.port).items() >= expected.items())
    found = metrics(site.port)
    assert {name: found[name] for name in expected} == expected
    assert 0 < found["streamsnip_window_bytes"] < found["streamsnip_window_bytes_limit"]
    assert found["streamsnip_compute_seconds_sum"] > 0


def test_the_log_is_json_with_the_causes_and_no_sample_or_password(site):
    assert {record["cause"] for record in records(site.daemon) if "cause" in record} == {"malformed", "invalid"}
    everything = site.daemon.stdout + site.daemon.stderr + get(site.port, "/metrics")[1]
    assert str(TELLTALE) not in everything
    assert PASSWORDS["limited"] not in everything


@pytest.mark.parametrize(("role", "name"), [("snippets", "summary"), ("events", "event")])
def test_what_kcat_reads_matches_the_published_schema(site, role, name):
    messages = kcat(site.plain, getattr(site.plain.topics, role))
    assert messages
    for message in messages:
        Draft202012Validator(json.loads((SCHEMAS / f"{name}.json").read_text())).validate(message)


def test_the_previous_patients_summary_is_not_the_latest(site):
    assert kcat(site.plain, site.plain.topics.snippets)[-1]["session"] == "one"
    assert not Client(site.limited).latest()


def test_replaying_a_capture_gives_the_live_summaries(site, tmp_path):
    def streamsnip(*arguments):
        with running(tmp_path, *arguments, "--config", site.config) as command:
            assert command.process.wait(240) == 0, command.stderr
            return command.stdout

    streamsnip("record", tmp_path / "ward.capture", "--until-end")
    replayed = map(json.loads, streamsnip("replay", tmp_path / "ward.capture").splitlines())
    live = kcat(site.plain, site.plain.topics.snippets)
    assert len(live) == SUMMARIES
    assert [message for message in replayed if message["schema"] == "streamsnip.summary/1"] == live


def test_a_wrong_password_ends_the_daemon_with_the_cause(secure_broker, tmp_path):
    settings = secure_broker.scram_settings(sasl={"username": "admin", "password": "hunter2"})
    config = write_config(tmp_path, settings, http={"port": 0}, logs={"level": "debug"})
    with running(tmp_path, "run", "--config", config) as daemon:
        assert daemon.process.wait(240) == 1
        assert "refused the login" in daemon.stderr
        assert "hunter2" not in daemon.stderr
