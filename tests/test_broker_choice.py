import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from docker.utils import convert_port_bindings

from testbed.broker import ENVIRONMENT_VARIABLE, BrokerUnavailable, any_broker, choice, jars
from testbed.broker.helpers import closed_address
from testbed.broker.plugin import unavailable


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    for name in (ENVIRONMENT_VARIABLE, "DOCKER_HOST", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(choice, "DOCKER_SOCKET", tmp_path / "absent")
    jars.java_command.cache_clear()


def test_a_named_broker_comes_first(broker, bare_machine, monkeypatch):
    monkeypatch.setenv(ENVIRONMENT_VARIABLE, broker.bootstrap)
    with any_broker() as chosen:
        assert chosen.bootstrap == broker.bootstrap


def test_with_nothing_installed_it_says_what_to_install(bare_machine):
    with pytest.raises(BrokerUnavailable, match=f"Java 25.*Maven.*Docker.*{ENVIRONMENT_VARIABLE}"), any_broker():
        pass


def test_docker_counts_only_where_an_engine_answers(bare_machine, monkeypatch):
    class Engine(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"OK" if self.path.endswith("_ping") else b'{"ApiVersion": "1.44"}')

    with closed_address() as address:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://{address}")
        assert not choice.docker_runs()
    with HTTPServer(("127.0.0.1", 0), Engine) as engine:
        threading.Thread(target=engine.serve_forever, daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{engine.server_port}")
        assert choice.docker_runs()
        container = choice.kafka_container()
        engine.shutdown()
    assert convert_port_bindings(container.ports) == {"9093/tcp": [{"HostIp": "127.0.0.1", "HostPort": ""}]}
    assert container.env["KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR"] == "1"


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("false", pytest.skip), ("true", pytest.fail)])
def test_in_ci_a_skip_is_a_failure(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no Java") as caught:
        unavailable("no Java")
    assert caught.type is outcome.Exception
