"""Kafka from its own jars: one KRaft node on loopback, which can be killed, frozen and restarted."""

import base64
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

from testbed.broker.base import SINGLE_NODE, Broker
from testbed.broker.jars import KAFKA_VERSION, java_command

START_SECONDS = 180
_PORTS = range(20_000, 32_768)
"""Below those that the system hands out by itself, so that nothing takes a server's port while it is down."""
_claims = []


def free_port():
    """A TCP port that no other caller gets while this process lives. The claim is the UDP port of the same number."""
    for port in random.SystemRandom().sample(_PORTS, 100):
        with suppress(OSError), ExitStack() as stack:
            claim = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            claim.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
            _claims.append(stack.pop_all())
            return port
    raise RuntimeError(f"found no free port from {_PORTS.start} to {_PORTS.stop}")


def new_cluster_id():
    return base64.urlsafe_b64encode(b"\0" + uuid4().bytes[1:]).decode().rstrip("=")


class LocalBroker(Broker):
    """Runs inside a `with` block. Its data survives `kill` and `stop`, and is deleted when the block ends."""

    def __init__(self, port=None, properties=None, version=KAFKA_VERSION, number=1):
        self.ports = {"PLAINTEXT": port or free_port(), "CONTROLLER": free_port()}
        super().__init__(f"127.0.0.1:{self.ports['PLAINTEXT']}")
        self.properties = dict(properties or {})
        self.version, self.number, self.cluster_id = version, number, new_cluster_id()
        self.voter = f"{number}@127.0.0.1:{self.ports['CONTROLLER']}"
        self.process = None

    def __enter__(self):
        self._java = java_command(self.version)
        self.folder = Path(tempfile.mkdtemp(prefix="streamsnip-kafka-"))
        try:
            self._format()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        """Returns once clients can use the broker. `away_until` is then the last time when they surely could not."""
        self.away_until = time.time()
        with (self.folder / "server.log").open("ab") as log:
            command = [*self._java, "kafka.Kafka", "server.properties"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Kafka did not start:\n{(self.folder / 'server.log').read_text()[-4000:]}")
            time.sleep(0.2)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """A controlled shutdown."""
        self.process.terminate()
        self.process.wait(START_SECONDS)

    def restart(self):
        """A crash, then recovery from disk on the same port."""
        self.kill()
        self.start()

    def freeze(self):
        """Connections stay open, but nothing is answered until `thaw`."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def _format(self, *options):
        listeners = [f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()]
        properties = {
            "process.roles": "broker,controller",
            "node.id": self.number,
            "controller.quorum.voters": self.voter,
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(listeners),
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
            "log.dirs": "data",
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.cleaner.backoff.ms": 500,
            "num.network.threads": 2,
            "num.io.threads": 2,
        }
        lines = (f"{key}={value}\n" for key, value in (properties | SINGLE_NODE | self.properties).items())
        (self.folder / "server.properties").write_text("".join(lines))
        options = ("-t", self.cluster_id, "-c", "server.properties", *options)
        command = [*self._java, "kafka.tools.StorageTool", "format", *options]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"Kafka could not format its storage:\n{run.stdout}{run.stderr}")

    def _answers(self):
        from kafka import KafkaAdminClient
        from kafka.errors import KafkaError

        asked = time.time()
        try:
            socket.create_connection(("127.0.0.1", self.ports["PLAINTEXT"]), timeout=5).close()
            KafkaAdminClient(bootstrap_servers=self.bootstrap, bootstrap_timeout_ms=10_000).close()
        except ConnectionRefusedError:
            self.away_until = asked
            return False
        except OSError, KafkaError:
            return False
        return True
