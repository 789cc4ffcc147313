"""Two hours of a real ICU record through the real commands and a real broker."""

import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest

from streamsnip import find_snippets
from streamsnip.stream.records import Kind
from streamsnip_connectors.recordings import read_signal
from testbed.shared_data import data_path


def replay(*arguments):
    command = [sys.executable, "-m", "streamsnip", "replay", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()


def test_kafka_gives_the_summaries_of_the_brokerless_replay_and_the_last_is_that_of_find_snippets(ward, launch):
    record = data_path("icu/s00001/s00001_first5h")
    span = [record, "--to", "2h", "--session", "stay"]
    daemon = launch(ward.kafka, streams={"silent_after": "1h"}, daemon={})

    replay(*span, "--to-kafka", "--config", daemon.config)

    expected = {}
    for line in replay(*span):
        message = json.loads(line)
        kind = Kind.SUMMARY if message["schema"] == "streamsnip.summary/1" else Kind.EVENT
        expected.setdefault((kind, f"{message['source']}/{message['channel']}".encode()), []).append(line)
    ward.await_exactly(expected, daemon, seconds=1200)

    summaries = expected[Kind.SUMMARY, b"s00001_first5h/V"]
    last, signal = json.loads(summaries[-1]), read_signal(record, "V", stop="2h")

    def index(time):
        return round((datetime.fromisoformat(time) - signal.start).total_seconds() * 125)

    start, stop = index(last["window"]["start"]), index(last["window"]["end"])
    assert len(summaries) > 230
    assert (last["window"]["end"][:4], stop - start) == ("2896", 450_000)
    assert stop > 900_000 - 30 * 125
    batch = find_snippets(signal.values[start:stop], 500, k=3)
    assert [index(snippet["start"]) - start for snippet in last["snippets"]] == [each.start for each in batch.snippets]
    for published, found in zip(last["snippets"], batch.snippets, strict=True):
        assert (published["coverage"], published["distance"]) == pytest.approx((found.coverage, found.distance))
        np.testing.assert_array_equal(np.array(published["values"], float), found.values)
    assert last["areas"] == pytest.approx(list(batch.areas))
    assert [index(regime["start"]) - start for regime in last["regimes"]] == [each.start for each in batch.regimes]
