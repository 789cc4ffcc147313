import time

import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip_connectors.capture import Capture
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.batches import raw_batch, send_raw
from testbed.broker.helpers import eventually, send
from testbed.programs import running, write_config
from tests.stream.harness import chunk, encoded


@pytest.fixture
def config(kafka_settings, tmp_path):
    ensure_topics(kafka_settings, ["input"])
    return write_config(tmp_path, kafka_settings)


def record(config, *arguments):
    return CliRunner().invoke(main, ["record", "--config", str(config), *map(str, arguments)])


def test_every_record_is_saved_with_its_place_bad_ones_too(kafka_settings, config, tmp_path):
    topic = kafka_settings.topics.input
    send(kafka_settings, topic, b"old", partition=0, timestamp=int(time.time() - 7200) * 1000)
    send(kafka_settings, topic, b"{}", b"\xff\x00\n", None, key=b"bed", headers=[("a", b"\xfe")], partition=1)
    assert "Saved 4 messages" in record(config, tmp_path / "all", "--until-end").stderr
    assert "Saved 3 messages" in record(config, tmp_path / "recent", "--until-end", "--since", "1h").stderr
    assert "Saved 0 messages" in record(config, tmp_path / "new", "--from-now", "--duration", "1ms").stderr
    capture = Capture(tmp_path / "all")
    with Reader(kafka_settings, [topic], "beginning") as reader:
        assert sorted(capture) == sorted(reader.backlog())
    assert (capture.complete, capture.partitions) == (True, 2)


@pytest.mark.parametrize(("ending", "complete"), [("kill", False), ("terminate", True)])
def test_what_was_recorded_survives_the_end_of_the_process(kafka_settings, config, tmp_path, ending, complete):
    path = tmp_path / "capture"
    with running(tmp_path, "record", path, "--config", config) as recorder:
        recorder.wait_for("Recording")
        send(kafka_settings, kafka_settings.topics.input, b"1", b"2", partition=0)
        eventually(lambda: len(list(Capture(path))) == 2)
        getattr(recorder.process, ending)()
        recorder.process.wait(60)
    capture = Capture(path)
    assert ([record.value for record in capture], capture.complete) == ([b"1", b"2"], complete)


def test_a_missing_topic_leaves_no_file(kafka_settings, tmp_path):
    result = record(write_config(tmp_path, kafka_settings), tmp_path / "capture")
    assert result.exit_code == 1
    assert "there is no topic" in result.stderr
    assert not (tmp_path / "capture").exists()


def test_one_bed_is_recorded_by_its_name_or_else_its_key(kafka_settings, config, tmp_path):
    topic, own, other = kafka_settings.topics.input, encoded(chunk(0, [1])), encoded(chunk(0, [1], source="bed-2"))
    send(kafka_settings, topic, own, other, b"unreadable", key=b"gateway", partition=0)
    send(kafka_settings, topic, b"its own", key=b"bed-1", partition=0)
    assert (
        "2 of other sources were left out"
        in record(config, tmp_path / "one", "--until-end", "--source", "Bed-1").stderr
    )
    assert [saved.value for saved in Capture(tmp_path / "one")] == [own, b"its own"]


def test_no_record_that_the_broker_accepts_stops_the_recording(kafka_settings, config, tmp_path):
    odd = [(b"\xff", b"first", [(b"\xfe\xff", None)]), (None, None, []), (b"bed", b" " * (20 << 20), [])]
    send_raw(kafka_settings, kafka_settings.topics.input, 0, raw_batch(odd[:2], sent=-1))
    send_raw(kafka_settings, kafka_settings.topics.input, 0, raw_batch(odd[2:]))
    send(kafka_settings, kafka_settings.topics.input, b"last", partition=0)
    result = record(config, tmp_path / "odd", "--until-end")
    assert (result.exit_code, "offset 2 is saved only in part" in result.stderr) == (0, True)
    first, empty, large, last = (saved.value for saved in Capture(tmp_path / "odd"))
    assert (first, empty, large.size > 20 << 20, last) == (b"first", None, True, b"last")
    replayed = CliRunner().invoke(main, ["replay", str(tmp_path / "odd"), "--to-kafka", "--config", str(config)])
    assert replayed.exit_code == 0, replayed.output
