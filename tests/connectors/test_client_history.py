import time

import pytest
from kafka import KafkaAdminClient, KafkaProducer

from streamsnip.messages import stream_key
from streamsnip_connectors.client import Client
from streamsnip_connectors.kafka import lookup
from streamsnip_connectors.kafka.connection import KafkaRefused, connect
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import eventually, send
from testbed.night import HOUR, Stay, send_all
from tests.ward.stays import CENTURIES, assert_true_to, closed

RUNS = [("sine", 3 * HOUR), ("saw", 600), (None, 600), ("sine", 3 * HOUR - 1200)]


@pytest.fixture
def settings(kafka_settings):
    ensure_topics(kafka_settings, ["snippets", "events", "current"])
    return kafka_settings


def ending(runs, ago=0, **options):
    return Stay(int(time.time()) - 1 - ago - sum(seconds for _, seconds in runs), runs, **options)


def test_two_stays_among_other_beds_and_little_else_is_read(broker, monkeypatch):
    settings = broker.settings(partitions=12)  # Some stay empty, which must not pass for their being new.
    ensure_topics(settings, ["snippets", "events", "current"])
    first, second = ending(RUNS, ago=12 * HOUR, source="icu/4%"), ending(RUNS, source="icu/4%", session="b")
    others = [each for bed in range(4) for each in ending([("sine", 18 * HOUR)], source=f"bed-{bed}").live()]
    silent = first.end + 60, first.event("silent")
    send_all(settings, [*closed(first, "new_session", after=6 * HOUR), silent, *second.live(), *others])
    fetched, fetch = [], lookup.Lookup._fetch

    def counting_fetch(*arguments):
        records, position = fetch(*arguments)
        fetched.extend(records)
        return records, position

    monkeypatch.setattr(lookup, "_FETCH_BYTES", 1)  # One batch a fetch; these summaries are small.
    monkeypatch.setattr(lookup.Lookup, "_fetch", counting_fetch)
    earlier, present = Client(settings).history("icu/4%", "24h").signals
    assert_true_to(earlier, first, first.opened, first.end)
    assert_true_to(present, second, second.opened, second.end)
    assert (earlier.current, present.current) == (False, True)
    assert len(fetched) < len(others) / 8


def test_a_replay_in_transactions_with_aborted_and_foreign_records(settings):
    stay, other = Stay(CENTURIES, RUNS, every=300), Stay(CENTURIES, [("quiet", 6 * HOUR)], every=300)
    key, topics = stream_key(stay.source, stay.channel), settings.topics
    producer = connect(KafkaProducer, settings, transactional_id=settings.group)
    producer.init_transactions()
    kept, aborted = list(stay.summaries()), list(other.summaries())
    for first in range(0, len(kept), 20):
        for summaries, end in ((kept, producer.commit_transaction), (aborted, producer.abort_transaction)):
            producer.begin_transaction()
            for summary in summaries[first : first + 20]:
                for topic in (topics.snippets, topics.current):
                    producer.send(topic, summary.to_bytes(), key)
            producer.flush()
            end()
        send(settings, topics.snippets, b"\xff", None, key=key)
    producer.close()
    (signal,) = eventually(
        lambda: [s for s in Client(settings).history("bed-4").signals if s.end == kept[-1].window.end]
    )
    assert_true_to(signal, stay, stay.opened, stay.end)


def test_a_history_follows_its_stream_into_added_partitions(settings):
    stays = [ending(RUNS, channel=f"lead {number}", every=120) for number in range(4)]
    sendings, grown_at = [each for stay in stays for each in stay.live()], stays[0].end - 2.5 * HOUR
    send_all(settings, [each for each in sendings if each[0] < grown_at])
    with connect(KafkaAdminClient, settings) as admin:
        admin.create_partitions(dict.fromkeys([settings.topics.snippets, settings.topics.current], 5))
    eventually(lambda: ensure_topics(settings, ["snippets", "current"]) == {"snippets": 5, "current": 5})
    send_all(settings, [each for each in sendings if each[0] >= grown_at])
    for signal, stay in zip(Client(settings).history("bed-4").signals, stays, strict=True):
        assert_true_to(signal, stay, stay.opened, stay.end)


def test_without_the_current_topic_the_live_streams_still_have_a_history(settings):
    stay = ending(RUNS, every=300)
    send_all(settings, stay.live())
    without = settings.model_copy(update={"topics": settings.topics.model_copy(update={"current": "absent"})})
    assert_true_to(Client(without).history("bed-4").signals[0], stay, stay.opened, stay.end)


def test_a_missing_topic_is_named(kafka_settings):
    with pytest.raises(KafkaRefused, match=kafka_settings.topics.snippets):
        Client(kafka_settings).history("bed-4")
