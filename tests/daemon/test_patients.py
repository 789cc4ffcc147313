"""Patients stay apart, and one feed leaves room for the others, on a real broker and across a kill."""

import json
from datetime import timedelta

from streamsnip.stream.records import Kind
from streamsnip_connectors.kafka.reader import Reader
from testbed.ward import SMALL, START, chunk


def seconds(bed, times, **fields):
    return [(bed, chunk(bed, second, **fields)) for second in times]


def closings(ward, source):
    events = [event for event in ward.messages(Kind.EVENT) if event["source"] == source]
    return [event["reason"] or event["kind"] for event in events if event["kind"] in ("window_closed", "gap")]


def test_sessions_gaps_and_a_greedy_source_come_out_as_without_a_broker(ward, launch):
    streams = SMALL | {"window": "10m", "limits": {"streams": 40, "source_streams": 4}}
    ward.send([(4, chunk(4, 0, channel=f"lead {number}", seconds=4)) for number in range(50)])
    ward.send(seconds(0, range(20), session="a") + seconds(0, range(20, 25), session="b"))
    ward.send(seconds(0, range(25, 30), session="a"))
    ward.send(seconds(1, range(20)) + seconds(2, [*range(20), *range(260, 275)], session="c") + seconds(3, range(10)))
    daemon = launch(ward.kafka, streams)
    daemon.wait_for(lambda: daemon.metric("streamsnip_input_records_total") == len(ward.sent))
    daemon.wait_for(lambda: closings(ward, "bed-0") and closings(ward, "bed-2"))
    daemon.kill()
    ward.send(seconds(0, range(30, 45), session="a") + seconds(1, range(260, 280)))
    ward.send(seconds(3, range(10, 20), channel=" ABP ") + seconds(2, range(275, 280), session="c"))
    daemon.start().wait_for(lambda: len(ward.messages(Kind.DEAD_LETTER)) >= 46)

    ward.await_exactly(ward.expected(streams), daemon)

    assert [closings(ward, f"bed-{bed}") for bed in range(4)] == [["new_session"] * 2, ["gap"], ["gap"], []]
    assert {letter["source"] for letter in ward.messages(Kind.DEAD_LETTER)} == {"bed-4"}
    newest = {(summary["source"], summary["channel"]): summary for summary in ward.messages(Kind.SUMMARY)}
    began = [newest[f"bed-{bed}", "ABP"]["window"]["start"][14:19] for bed in range(4)]
    assert began == ["00:25", "04:20", "00:00", "00:00"]


def observation(second, patient):
    values = json.loads(chunk(0, second))["values"]
    sampled = {"origin": {"value": 0}, "period": 40, "dimensions": 1, "data": " ".join(map(str, values))}
    message = {
        "resourceType": "Observation",
        "status": "final",
        "code": {"text": "ABP"},
        "subject": {"reference": f"Patient/{patient}"},
        "effectiveDateTime": (START + timedelta(seconds=second)).isoformat(),
        "valueSampledData": sampled,
    }
    return 0, json.dumps(message).encode()


def test_a_patients_record_number_is_in_nothing_that_the_daemon_writes_but_the_original_record(ward, launch):
    ward.send(observation(second, "MRN0012345" if second < 15 else "MRN0054321") for second in range(30))
    ward.send([observation(14, "MRN0012345")])
    daemon = launch(ward.kafka, feed={"format": "fhir"}, logs={"level": "debug"})
    daemon.wait_for(lambda: ward.messages(Kind.DEAD_LETTER) and daemon.logged("dead-lettered"))
    assert daemon.stop() == 0

    topics = ward.kafka.topics
    with Reader(ward.kafka, [topics.snippets, topics.events, topics.current, topics.sightings], "beginning") as reader:
        written = [repr(record) for record in reader.backlog()]
    (letter,) = [record for record in ward.records if record.topic == topics.dead_letters]
    assert len({summary["session"] for summary in ward.messages(Kind.SUMMARY)} - {None}) == 2
    assert "MRN00" not in "".join([*written, repr(letter.headers), daemon.output()])
