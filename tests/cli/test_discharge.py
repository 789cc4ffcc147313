"""`streamsnip discharge` and a daemon, on a real broker."""

import json

import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.reader import Reader
from testbed.instance import Instance
from testbed.programs import write_config
from testbed.ward import SMALL, Ward, chunk, chunks


@pytest.fixture
def discharge(kafka_settings, tmp_path):
    def run(*arguments, status=0):
        config = write_config(tmp_path, kafka_settings)
        outcome = CliRunner().invoke(main, ["discharge", *arguments, "--config", str(config)])
        assert outcome.exit_code == status, outcome.output
        return outcome.output

    return run


def live_keys(kafka, topic):
    """What compaction leaves of the topic."""
    with Reader(kafka, [topic], "beginning") as reader:
        newest = {record.key: record.value for record in reader.backlog()}
    return sorted(key.split(b"\0")[-1] for key, value in newest.items() if value is not None)


def test_a_discharge_deletes_one_beds_samples_and_summaries_wherever_its_producer_put_them(
    kafka_settings, tmp_path, discharge
):
    topics = kafka_settings.topics
    with Ward(kafka_settings) as ward, Instance(tmp_path, kafka_settings, SMALL) as daemon:
        # The ward picks partitions by the bed's number, not by Kafka's hash of its key.
        ward.send(chunks(3, range(20), session="a"))
        ward.send((1, chunk(1, second, channel="ECG", session="a")) for second in range(20))
        daemon.wait_for(lambda: len(live_keys(kafka_settings, topics.current)) == 4)

        assert "no open window in that session" in discharge("bed-1", "--session", "b", status=1)
        assert "Bed-1 has no open window" in discharge("Bed-1", status=1)
        assert "closed 2 windows (ABP and ECG)" in discharge("bed-1", "--session", "a")
        assert "closed 1 window (ABP)" in discharge(" bed-0")

        daemon.wait_for(lambda: live_keys(kafka_settings, topics.current) == [b"bed-2/ABP"])
        daemon.kill()
        ward.send([(1, chunk(1, 19, session="a"))] + [(1, chunk(1, second, session="b")) for second in range(30, 40)])
        daemon.start().wait_for(lambda: b"bed-1/ABP" in live_keys(kafka_settings, topics.current))
        assert [letter["session"] for letter in daemon.wait_for(lambda: ward.messages(Kind.DEAD_LETTER))] == ["a"]

    state = [json.loads(key) for key in live_keys(kafka_settings, topics.state)]
    assert [key for key in state if key[1] == "bed-0"] == [["sessions", "bed-0"]]
    assert not any(key[1:3] == ["bed-1", "ECG"] for key in state)
    assert any(key[:2] == ["block", "bed-2"] for key in state)


def test_a_discharge_that_no_daemon_has_read_says_so_and_takes_effect_later(kafka_settings, tmp_path, discharge):
    assert "there is no topic" in discharge("bed-0", status=1)
    with Ward(kafka_settings) as ward:
        ward.send(chunks(2, range(10)))
        assert "takes effect when one reads it" in discharge("bed-0", "--timeout", "200ms", status=1)
        assert "Sent the discharge" in discharge("bed-1", "--no-wait")
        with Instance(tmp_path, kafka_settings, SMALL) as daemon:
            daemon.wait_for(lambda: sum(event["reason"] == "discharged" for event in ward.messages(Kind.EVENT)) == 2)


@pytest.mark.parametrize("arguments", [[" "], ["bed-1", "--session", ""], ["bed-1", "--session", " "]])
def test_a_blank_name_is_refused_rather_than_taken_for_any(arguments):
    outcome = CliRunner().invoke(main, ["discharge", *arguments])
    assert (outcome.exit_code, "at least 1 character" in outcome.output) == (1, True)
