"""Replay against the daemon on a real broker."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import send
from testbed.instance import Instance
from testbed.programs import write_config
from tests.cli.test_replay import VALUES, summaries


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def topic_values(settings, topic):
    with Reader(settings, [topic], "beginning") as reader:
        return [record.value for record in reader.backlog()]


def live_summaries(daemon, settings, count):
    found = []
    with Reader(settings, [settings.topics.snippets], "beginning") as reader:
        daemon.wait_for(lambda: found.extend(reader.poll(0.2)) or len(found) >= count, 400)
    return [json.loads(record.value) for record in found]


@pytest.fixture
def file(tmp_path):
    np.savez(tmp_path / "bed.npz", ABP=VALUES, ECG=VALUES[::-1], fs=25)
    return tmp_path / "bed.npz"


def test_each_run_has_its_own_session_unless_told(kafka_settings, file, tmp_path):
    config = write_config(tmp_path, kafka_settings)
    for arguments in ([], [], ["--session", "mine"], ["--keep-sessions"]):
        run("replay", file, "--to-kafka", "--config", config, "-c", "abp", "--to", "1s", *arguments)
    sessions = [json.loads(value).get("session") for value in topic_values(kafka_settings, kafka_settings.topics.input)]
    assert len(set(sessions)) == 4
    assert sessions[2:] == ["mine", None]


def test_a_capture_of_a_rough_feed_reproduces_the_live_summaries(kafka_settings, file, tmp_path):
    ensure_topics(kafka_settings)
    with Instance(tmp_path, kafka_settings, {"window": "1m", "every": "8s"}) as daemon:
        config = ["--config", daemon.config]
        faults = ["--jitter", "50ms", "--loss", "5%", "--repeats", "5%", "--reorder", "5%", "--beds", 4]
        run("replay", file, "--to-kafka", *config, *faults)
        send(kafka_settings, kafka_settings.topics.input, b"\xff not a chunk", key=b"bed-1")
        run("replay", file, "--to-kafka", *config, *faults, "--seed", 1, "--to", "50s", "--now")
        run("record", tmp_path / "capture", "--until-end", *config)
        replayed = summaries(run("replay", tmp_path / "capture", *config))
        assert len(replayed) > 100
        live_summaries(daemon, kafka_settings, len(replayed))
        assert daemon.stop() == 0
    live = topic_values(kafka_settings, kafka_settings.topics.snippets)
    assert sorted(map(json.loads, live), key=lambda s: s["id"]) == sorted(replayed, key=lambda s: s["id"])
    (tmp_path / "live.jsonl").write_bytes(b"\n".join(live))
    assert str(len(live)) in run("replay", tmp_path / "capture", *config, "--expect", tmp_path / "live.jsonl")


def test_a_capture_goes_back_to_kafka_byte_for_byte(broker, file, tmp_path):
    first, second = broker.settings(), broker.settings()
    run("replay", file, "--to-kafka", "--config", write_config(tmp_path, first), "--to", "5s", "--beds", 3)
    send(first, first.topics.input, b"\xff", None, partition=1)
    run("record", tmp_path / "capture", "--until-end", "--config", write_config(tmp_path, first))
    run("replay", tmp_path / "capture", "--to-kafka", "--keep-sessions", "--config", write_config(tmp_path, second))
    original, copy = (sorted(topic_values(each, each.topics.input), key=repr) for each in (first, second))
    assert len(original) == 32
    assert copy == original
