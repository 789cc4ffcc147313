"""`streamsnip run` as a process that tests and benchmarks can start, watch, freeze and kill."""

import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from uuid import uuid4

import yaml
from prometheus_client.parser import text_string_to_metric_families

from testbed.broker.helpers import eventually

QUICK = {"session_timeout": "4s", "transaction_timeout": "4s", "commit_every": "100ms", "start": "beginning"}
"""Short timeouts, so that faults are noticed soon. A slow start must not leave a test's input a whole window behind."""
STEADY = QUICK | {"session_timeout": "1m", "transaction_timeout": "1m"}
"""For a test that counts rebalances or aborts, of which a busy machine must cause none."""
PATIENCE = 280
"""Ample for a slow machine, and less than the five minutes after which a stuck client would mend itself."""

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Instance:
    def __init__(self, folder, kafka, streams=None, code=None, **sections):
        """`code` is a folder with another release's source, to run that instead."""
        self._code = code
        name = uuid4().hex[:8]
        self.config, self._log = folder / f"{name}.yaml", folder / f"{name}.log"
        sections = {"daemon": QUICK, "http": {"port": 0}, "streams": streams or {}} | sections
        connection = kafka.model_dump(mode="json", include={"bootstrap", "group", "topics", "partitions"})
        if "retention" in kafka.model_fields_set:
            connection["retention"] = kafka.retention.model_dump()
        if code:
            del connection["topics"]["current"], connection["topics"]["sightings"]
        self.config.write_text(yaml.safe_dump({"kafka": connection} | sections))
        self.process = None

    def start(self):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STREAMSNIP_")}
        if self._code:
            environment["PYTHONPATH"] = f"{self._code}{os.pathsep}{self._code / 'connectors'}"
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            command = [sys.executable, *["-P"] * bool(self._code), "-m", "streamsnip", "run", "--config", self.config]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.terminate()
        return self.process.wait(120)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    @property
    def running(self):
        return self.process.poll() is None

    def output(self):
        """All that the current process has printed."""
        return self._log.read_bytes()[self._log_start :].decode()

    def logged(self, message):
        lines = (json.loads(line) for line in self.output().split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["message"].startswith(message)]

    def wait_for(self, check, seconds=PATIENCE):
        """Like `eventually`, but fails at once, and with the log, if the daemon has ended."""
        try:
            return eventually(lambda: check() or self._still_running(), seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.output()[-6000:]}") from None

    def get(self, path):
        """The status and the body."""
        (serving,) = self.wait_for(lambda: self.logged("serving metrics"))
        try:
            with _DIRECT.open(f"http://127.0.0.1:{serving['port']}{path}", timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def metric(self, name):
        """The sum over its labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        values = [sample.value for family in families for sample in family.samples if sample.name.endswith(name)]
        return sum(values)

    def wait_until_ready(self, partitions=None):
        def ready():
            owns = partitions is None or self.metric("streamsnip_partitions") == partitions
            return owns and self.get("/readyz")[0] == 200

        self.wait_for(ready)
        return self

    def _still_running(self):
        assert self.running, f"the daemon ended with status {self.process.returncode}"
