"""Apache Kafka's own jars, resolved once by Maven into the user's cache folder."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from testbed.broker.base import BrokerUnavailable

KAFKA_VERSION = "4.1.1"
OLDEST_VERSION = "3.0.2"
INSTALL = "install Java 25 or later and Maven 3.10"

_POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>streamsnip</groupId><artifactId>test-broker</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{version}</version>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
"""


@cache
def java_command(version=KAFKA_VERSION):
    """The start of a command line that runs one of Kafka's classes."""
    java = shutil.which("java")
    printed = java and subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    major = re.search(r'version "(\d+)', printed or "")
    if not major or int(major[1]) < 25:
        raise BrokerUnavailable(f"the test broker needs Java 25: {INSTALL}")
    modest = ["-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
    # Not verifying Kafka's classes saves a fifth of a start.
    modest += ["-XX:-UsePerfData", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"]
    return (java, *modest, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", str(_jars(version) / "*"))


def _jars(version):
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    folder = Path(os.environ.get("XDG_CACHE_HOME") or usual) / "streamsnip" / f"kafka-{version}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Two Mavens at once spoil each other's downloads.
        with (folder.parent / "maven.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                _resolve(version, folder)
    return folder


def _resolve(version, folder):
    maven = shutil.which("mvn")
    if not maven:
        raise BrokerUnavailable(f"Maven fetches Kafka's jars: {INSTALL}")
    print(f"Fetching Apache Kafka {version} with Maven into {folder}, once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, "pom.xml").write_text(_POM.format(version=version))
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        run = subprocess.run(
            [maven, "-B", "-q", goal, "-DoutputDirectory=jars"], cwd=scratch, capture_output=True, text=True
        )
        if run.returncode:
            raise BrokerUnavailable(f"Maven could not fetch Kafka's jars:\n{(run.stdout + run.stderr)[-2000:]}")
        Path(scratch, "jars").rename(folder)  # so that it appears whole or not at all
