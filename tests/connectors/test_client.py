import itertools
import threading
import time
from datetime import timedelta

import pytest
from kafka import KafkaProducer

from streamsnip.errors import InputError
from streamsnip.messages import stream_key
from streamsnip_connectors.client import HISTORY, Client
from streamsnip_connectors.client.opening import KEPT_SUMMARIES
from streamsnip_connectors.kafka.connection import KafkaRefused, connect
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


@pytest.fixture
def current(settings):
    """Of a daemon that keeps the current summaries."""
    ensure_topics(settings, ["current"])
    return settings


def send_summary(settings, topic, message, seconds_ago):
    stamp = round((time.time() - seconds_ago) * 1000)
    send(settings, topic, message.to_bytes(), key=stream_key(message.source, message.channel), timestamp=stamp)


def test_slow_and_silent_streams_come_from_the_current_topic(current):
    publish(current, summary("slow", next_due=summary(minute=600).next_due), seconds_ago=7200, current=True)
    publish(current, summary("silent"), summary("split"), seconds_ago=5 * 3600, current=True)
    publish(current, event("silent"), event("split", kind="split"), seconds_ago=5 * 3600 - 60, current=True)
    publish(current, summary("busy"), event("busy", kind="change"), event("other", kind="change"), current=True)
    with Client(current).follow(history=HISTORY) as feed:
        eventually(lambda: feed.poll() and feed.caught_up)
    statuses = {source: state.status(time.time()) for (source, _), state in feed.states.items()}
    conditions = {source: statuses[source].condition for source in ("slow", "silent", "split")}
    assert conditions == {"slow": "live", "silent": "silent", "split": "unsound"}
    assert time.time() - statuses["silent"].since == pytest.approx(5 * 3600, abs=600)
    assert {source for source, _ in feed.latest} == {"slow", "silent", "busy"}


def test_a_discharged_patients_summary_is_gone_but_the_next_ones_is_not(current):
    discharges = [event(bed, kind="window_closed", reason="discharged", session="a") for bed in ("bed-1", "bed-2")]
    publish(current, summary(session="a"), summary("bed-2", session="a"), *discharges, seconds_ago=5, current=True)
    publish(current, summary("bed-2", minute=2, session="b"), current=True)
    send(current, current.topics.current, None, key=b"/")
    assert [each.message for each in Client(current).latest().values()] == [summary("bed-2", minute=2, session="b")]


def test_streams_of_an_older_instance_show_during_an_upgrade(current):
    publish(current, summary("old"))
    assert Client(current).latest().keys() == {("old", "ABP")}
    publish(current, summary("new"), current=True)
    assert Client(current).latest().keys() == {("old", "ABP"), ("new", "ABP")}


@pytest.mark.parametrize("first", ["current", "snippets"])
def test_a_transaction_that_shows_in_one_topic_first_is_neither_doubled_nor_missed(current, first):
    topics = [current.topics.current, current.topics.snippets][:: 1 if first == "current" else -1]
    publish(current, summary(minute=1), seconds_ago=900, current=True)
    publish(current, summary("busy"), current=True)
    for minute in (2, 3):
        send_summary(current, topics[0], summary(minute=minute), 1)
    with Client(current).follow(history=HISTORY) as feed:
        messages = take(feed, 2)
        for minute in (2, 3):
            send_summary(current, topics[1], summary(minute=minute), 1)
        publish(current, summary(minute=4), current=True)
        eventually(lambda: messages.extend(feed.poll(0.2)) or messages[-1].message == summary(minute=4))
    minutes = [each.message.window.end.minute for each in messages if each.message.source == "bed-1"]
    assert minutes == ([3, 4] if first == "current" else [2, 3, 4])


def test_feeds_that_open_while_transactions_go_on_see_unbroken_runs(current):
    producer = connect(KafkaProducer, current, transactional_id=current.group)
    producer.init_transactions()
    stop, topics = threading.Event(), current.topics

    def daemon():
        for minute in itertools.takewhile(lambda _: not stop.wait(0.01), itertools.count(1)):
            for end, id_ in ((producer.abort_transaction, "aborted"), (producer.commit_transaction, "kept")):
                producer.begin_transaction()
                for topic in (topics.snippets, topics.current):
                    producer.send(topic, summary(minute=minute, id=id_).to_bytes(), stream_key("bed-1", "ABP"))
                producer.flush()
                end()

    thread = threading.Thread(target=daemon)
    thread.start()
    try:
        for _ in range(3):
            with Client(current).follow(history=HISTORY) as feed:
                messages = [each.message for each in take(feed, KEPT_SUMMARIES + 3)]
            steps = {later.window.end - earlier.window.end for earlier, later in itertools.pairwise(messages)}
            assert (steps, {each.id for each in messages}) == ({timedelta(minutes=1)}, {"kept"})
    finally:
        stop.set()
        thread.join()
        producer.close()


def test_a_login_from_before_the_current_topic_still_reads(secure_broker, caplog):
    limited = secure_broker.scram_settings("limited")
    admin = secure_broker.settings(topics=limited.topics)
    ensure_topics(admin, ["snippets", "events", "current"])
    publish(admin, summary(), current=True)
    for topic in (limited.topics.snippets, limited.topics.events):
        secure_broker.allow("limited", "TOPIC", topic, "READ")
    assert Client(limited).latest().keys() == {("bed-1", "ABP")}
    assert "so slow and silent streams may be left out" in caplog.text
