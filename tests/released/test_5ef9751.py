"""What commit 5ef9751 stored still opens whole, and a daemon carries on from it."""

import json
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from pydantic import TypeAdapter

from streamsnip import load_shapelets
from streamsnip.job_messages import JobOrder, read_report
from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.stream.records import Kind
from streamsnip_connectors.capture import Capture
from streamsnip_connectors.kafka.connection import connect
from streamsnip_connectors.kafka.writer import Writer
from testbed.instance import Instance
from testbed.ward import Ward
from tests.stream.harness import Harness

FOLDER = Path(__file__).parent / "5ef9751"
SETTINGS = json.loads((FOLDER / "settings.json").read_text())
STATE = json.loads((FOLDER / "state.json").read_text())
RECORDS = {
    record["offset"]: (record["key"].encode(), record["value"] and b64decode(record["value"]))
    for record in STATE["records"]
}


def lines(name):
    return (FOLDER / f"{name}.jsonl").read_text().splitlines()


def part_like(found, stored):
    """`found` without the fields that have been added since `stored` was written."""
    if isinstance(stored, dict):
        return {name: part_like(found[name], value) for name, value in stored.items()}
    if isinstance(stored, list):
        return [part_like(*pair) for pair in zip(found, stored, strict=True)]
    return found


def windows(summaries):
    """What shows that the windows held the same samples at the same times, whatever else summaries come to say."""
    return sorted(
        (
            (summary["source"], *(summary["window"][name] for name in ("end", "start", "missing"))),
            [summary[name] for name in ("id", "session", "unit", "rate", "next_due")],
            [(snippet["start"], snippet["values"]) for snippet in summary["snippets"]],
        )
        for summary in summaries
    )


def assert_carried_on(summaries):
    released = [json.loads(line) for line in lines("summaries")[STATE["summaries_before"] :]]
    assert windows(summaries) == windows(released) != []
    areas = {summary["id"]: summary["areas"] for summary in summaries}
    for summary in released:
        assert areas[summary["id"]] == pytest.approx(summary["areas"], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("summaries", SummaryMessage.model_validate_json),
        ("events", EventMessage.model_validate_json),
        ("job-orders", TypeAdapter(JobOrder).validate_json),
        ("job-reports", read_report),
    ],
)
def test_messages_open_whole(name, read):
    assert len(lines(name)) >= 2
    for line in lines(name):
        assert part_like(json.loads(read(line).to_bytes()), json.loads(line)) == json.loads(line)


def test_the_capture_opens_whole():
    capture = Capture(FOLDER / "input.capture")
    records = list(capture)
    assert (capture.complete, capture.topic, capture.partitions) == (True, "released.input", 1)
    assert [record.offset for record in records] == list(range(180))
    assert all(list(record.headers) == [("gateway", b"g\xff1")] for record in records)
    assert (b"bed-1", b"{not json \xff") in [(record.key, record.value) for record in records]


def test_saved_shapelets_open_whole_and_still_divide_their_archive():
    stored = json.loads((FOLDER / "shapelets.json").read_text())
    result = load_shapelets(FOLDER / "shapelets.json")
    del stored["schema"]
    assert part_like(result.to_dict(), stored) == stored
    rows = np.loadtxt(FOLDER / "archive.csv", delimiter=",")
    within = result.apply(rows[:, 1:]).within[:, 0]
    table = stored["shapelets"][0]["table"]
    assert [within[rows[:, 0] == label].sum() for label in (1, 0)] == [table[0], table[2]]


def test_every_part_of_the_state_is_taken_up_and_deleted_in_the_end():
    harness = Harness()
    harness.changelog = {key.partition(b"\0")[2]: value for key, value in dict(RECORDS.values()).items() if value}
    assert {json.loads(key)[0] for key in harness.changelog} == {"sessions", "cursor", "block", "held", "original"}
    harness.restart(**SETTINGS)
    for record in list(Capture(FOLDER / "input.capture"))[STATE["offset"] :]:
        harness.accept(record.value, record.timestamp / 1000, record.key)
    harness.commit()
    assert_carried_on([json.loads(summary.to_bytes()) for summary in harness.summaries])
    assert (harness.causes, harness.events()) == (["stray_time", "closed_session"], [])
    assert json.loads(harness.dead_letters[0].value)["start"].startswith("2027-01-03")
    assert harness.tick(0, 10**4, 10**10).changelog == {}


def test_a_daemon_carries_on_from_the_state_topic_and_the_offsets_metadata(broker, tmp_path):
    kafka = broker.settings(partitions=1)
    with Ward(kafka) as ward:
        with Writer(kafka) as writer:
            for offset in range(max(RECORDS) + 1):
                # Another group's records take the places of the transaction markers, so that the offsets hold.
                key, value = RECORDS.get(offset, (b"other\0", None))
                key = key.replace(STATE["group"].encode(), kafka.group.encode(), 1)
                writer.send(kafka.topics.state, value, key=key, partition=0)
            for record in Capture(FOLDER / "input.capture"):
                writer.send(kafka.topics.input, record.value, key=record.key, partition=0)
        with connect(KafkaConsumer, kafka, group_id=kafka.group, enable_auto_commit=False) as consumer:
            committed = OffsetAndMetadata(STATE["offset"], STATE["metadata"], -1)
            consumer.commit({TopicPartition(kafka.topics.input, 0): committed})

        # The input is stamped today, however long ago the state was saved.
        with Instance(tmp_path, kafka, SETTINGS | {"expire_after": "3650d"}) as daemon:
            wanted = len(lines("summaries")) - STATE["summaries_before"]
            daemon.wait_for(lambda: len(ward.messages(Kind.SUMMARY)) >= wanted, 300)
        assert_carried_on(ward.messages(Kind.SUMMARY))
