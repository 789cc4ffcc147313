"""Running streamsnip's commands, and outside programs, from tests."""

import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import yaml

from testbed.broker.helpers import eventually
from testbed.broker.plugin import unavailable


def program(name, package=None):
    """The path of an outside program. Without it the test skips, or in CI fails."""
    return shutil.which(name) or unavailable(f"{name} is not installed; install {package or name}")


def output_of(*command, **options):
    """What a program that must succeed prints."""
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def get(port, path):
    """The status and text of a page on loopback."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def write_config(folder, kafka, **sections):
    """A config file for these Kafka settings, password included."""
    section = kafka.model_dump(mode="json", exclude_none=True)
    if kafka.sasl:
        section["sasl"]["password"] = kafka.sasl.password.get_secret_value()
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump({"kafka": section, **sections}))
    return path


class Running:
    """A streamsnip command in a process of its own."""

    def __init__(self, folder, arguments):
        self._out, self._err = folder / f"{arguments[0]}.out", folder / f"{arguments[0]}.err"
        command = [sys.executable, "-m", "streamsnip", *map(str, arguments)]
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err, env=os.environ | {"PYTHONUTF8": "1"})

    @property
    def stdout(self):
        return self._out.read_text("utf-8", "replace")

    @property
    def stderr(self):
        return self._err.read_text("utf-8", "replace")

    def wait_for(self, text):
        eventually(lambda: self.process.poll() is not None or text in self.stdout + self.stderr, 240)
        assert text in self.stdout + self.stderr

    def stop(self):
        """Its exit code after SIGTERM."""
        self.process.terminate()
        return self.process.wait(120)


@contextmanager
def running(folder, *arguments):
    command = Running(folder, arguments)
    try:
        yield command
    finally:
        command.process.kill()
        command.process.wait()
