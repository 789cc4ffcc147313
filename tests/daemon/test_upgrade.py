"""From the first release, whose source comes from the repository's history."""

import io
import json
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from streamsnip.stream.records import Kind
from testbed.broker.plugin import unavailable
from testbed.instance import STEADY
from testbed.programs import output_of, program
from testbed.ward import SMALL, Ward, chunks

RELEASE = "5ef9751"
ROOT = Path(__file__).parents[2]
BEDS = 4
SEARCHES = """
import numpy, streamsnip
for search in ("exhaustive", "screened"):
    streamsnip.find_snippets(numpy.random.default_rng(0).normal(size=5000), 25, search=search)
"""


@pytest.fixture(scope="module")
def released(request):
    """Kept between runs, since its kernels take a while to compile."""
    folder = request.config.cache.mkdir(f"release-{RELEASE}")
    if not (folder / "complete").exists():
        command = [program("git"), "-C", ROOT, "archive", RELEASE, "streamsnip", "connectors"]
        archive = subprocess.run(command, capture_output=True)
        if archive.returncode:
            unavailable(f"this clone lacks commit {RELEASE}; run git fetch --unshallow")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
            source.extractall(folder, filter="data")
        # Or both of its daemons would compile them.
        output_of(sys.executable, "-c", SEARCHES, cwd=folder)
        (folder / "complete").touch()
    return folder


def outlines(messages):
    """What both releases say alike of each summary, by stream and in order."""

    def outline(summary):
        window = summary["window"]
        return summary["id"], window["start"], window["end"], window["missing"]

    summaries = {key: values for (kind, key), values in messages.items() if kind is Kind.SUMMARY and values}
    return {key: [outline(json.loads(value)) for value in values] for key, values in summaries.items()}


def test_a_rolling_upgrade_loses_and_doubles_no_summary(broker, launch, released):
    with Ward(broker.settings(partitions=BEDS)) as ward:

        def play(daemon, seconds=20):
            first = len(ward.sent) // BEDS
            ward.send(chunks(BEDS, range(first, first + seconds)))
            ends = {key: each[-1] for key, each in outlines(ward.expected(SMALL)).items()}
            daemon.wait_for(lambda: {key: each[-1] for key, each in outlines(ward.read()).items()} == ends, 300)

        def replace(old):
            """As Kubernetes does it, with input arriving: the new one starts, and then an old one stops."""
            new = launch(ward.kafka, daemon=STEADY)
            while not new.logged("recovered"):
                play(new, 3)
                time.sleep(0.2)  # Each round costs more than the last, and leaves the new one less time to start.
            play(new)
            ward.send(chunks(BEDS, [len(ward.sent) // BEDS]))
            assert old.stop() == 0, old.output()
            play(new)
            return new

        olds = [launch(ward.kafka, code=released, daemon=STEADY) for _ in range(2)]
        for old in olds:
            old.wait_until_ready(partitions=2)
        play(olds[0], 50)
        assert ward.current() == {}

        news = [replace(old) for old in olds]

        assert [new.stop() for new in news] == [0, 0]
        found = ward.read_to_the_end()
        assert outlines(found) == outlines(ward.expected(SMALL))
        assert ward.events("kind") == []
        assert len(ward.current()) == BEDS

        # An old daemon that is given what a new one has stored stops, and leaves it as it is.
        old = launch(ward.kafka, code=released, daemon=STEADY)
        assert old.process.wait(120) == 1
        assert "state of version 2" in old.output()
        play(news[0].start())
        assert outlines(ward.read_to_the_end()) == outlines(ward.expected(SMALL))
