from datetime import timedelta

import pytest

from streamsnip.errors import InputError
from streamsnip_connectors.client import Client
from streamsnip_connectors.client.opening import KEPT_SUMMARIES
from streamsnip_connectors.kafka.connection import KafkaRefused
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, send, take
from tests.example_messages import event, publish, summary


@pytest.fixture
def settings(kafka_settings):
    ensure_topics(kafka_settings, ["snippets", "events"])
    return kafka_settings


def test_summaries_and_events_are_typed(settings):
    publish(settings, event(), summary())
    assert next(Client(settings).summaries("beginning")).message == summary()
    assert next(Client(settings).events("beginning")).message == event()


def test_latest_reads_only_the_end_of_the_topic(settings, monkeypatch):
    publish(settings, *[summary(minute=minute) for minute in range(1, 300)], summary("gone"), seconds_ago=86_400)
    publish(settings, summary(minute=300), summary(minute=301), summary(channel="ECG"), summary("bed-2"))
    read, poll = [], Reader.poll

    def counting_poll(reader, timeout):
        records = poll(reader, timeout)
        read.extend(records)
        return records

    monkeypatch.setattr(Reader, "poll", counting_poll)
    assert {stream: received.message for stream, received in Client(settings).latest().items()} == {
        ("bed-1", "ABP"): summary(minute=301),
        ("bed-1", "ECG"): summary(channel="ECG"),
        ("bed-2", "ABP"): summary("bed-2"),
    }
    assert len(read) == 4


def test_latest_tells_apart_names_with_slashes(settings):
    publish(settings, summary("icu/1", "ABP"), *[summary("icu", "1/ABP", minute) for minute in range(1, 9)])
    assert Client(settings).latest().keys() == {("icu/1", "ABP"), ("icu", "1/ABP")}


def test_latest_outlives_the_daemon_but_is_stale(settings):
    assert Client(settings).latest() == {}
    publish(settings, summary(), seconds_ago=86_400)
    (received,) = Client(settings).latest().values()
    assert received.stale
    assert received.age == pytest.approx(86_400, abs=600)


def test_only_an_event_about_its_own_window_ends_a_summary(settings):
    slow = {"next_due": summary(minute=600).next_due}
    closed = {"kind": "window_closed", "reason": "gap"}
    publish(
        settings,
        *[summary(source, minute=5, **slow) for source in ("silent", "changed", "reopened", "new-patient")],
        event("silent", minute=5),
        event("changed", minute=5, kind="change"),
        event("reopened", minute=1, **closed),
        event("new-patient", minute=5, session="previous", **closed),
    )
    assert {source for (source, _), received in Client(settings).latest().items() if received.stale} == {"silent"}


def test_following_gives_the_last_summaries_and_then_leaves_no_hole(settings):
    publish(settings, *[summary(minute=minute) for minute in range(1, 11)])
    with Client(settings).follow(history=timedelta(minutes=10)) as feed:
        messages = take(feed, KEPT_SUMMARIES)
        assert feed.caught_up
        publish(settings, *[summary(minute=minute) for minute in range(11, 21)])
        messages += take(feed, 10)
    assert [received.message for received in messages] == [summary(minute=m) for m in range(11 - KEPT_SUMMARIES, 21)]


def test_foreign_and_newer_messages_are_skipped_with_a_warning(settings, caplog):
    newer = summary().to_bytes().replace(b"summary/1", b"summary/2")
    send(settings, settings.topics.snippets, b"\xff", newer, None, summary().to_bytes(), partition=0)
    with Client(settings).follow("beginning") as feed:
        assert eventually(feed.poll)[0].message == summary()
        assert feed.skipped == 3
    assert "offset 0: it is not a streamsnip message" in caplog.text
    assert "offset 1: its schema is unknown here; upgrade streamsnip" in caplog.text


def test_a_wrong_address_or_start_is_explained(settings):
    with pytest.raises(InputError, match="takes an address"):
        Client("kafka://broker")
    with pytest.raises(InputError, match='"beginning", "end"'):
        Client(settings).follow("earliest")


def test_a_missing_topic_is_named(kafka_settings):
    with pytest.raises(KafkaRefused, match=kafka_settings.topics.snippets):
        Client(kafka_settings).latest()
