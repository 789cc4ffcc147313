from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip.stream.records import Cause, Inbound, dead_letter
from streamsnip_connectors.capture import Capture
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer
from testbed.programs import write_config
from tests.stream.harness import Harness, at, chunks, encoded, signal

MENDED = {"chunk": {"time_unit": "s"}}


def epoch_chunks(source, seconds, start=0, **fields):
    feed = chunks(signal(seconds), source=source, **fields)
    return [each | {"start": round(at(start + second).timestamp())} for second, each in enumerate(feed)]


def test_only_what_would_count_is_sent_again(kafka_settings, tmp_path):
    topics = kafka_settings.topics
    ensure_topics(kafka_settings, ["input", "dead_letters"])
    refused = [*epoch_chunks("stopped", 20), *epoch_chunks("live", 20), *epoch_chunks("turned", 2, session="a")]
    refused.append({"source": "broken"})
    since = [*epoch_chunks("live", 15, 20), *epoch_chunks("turned", 2, 20, session="b", channel="II")]
    with Writer(kafka_settings) as writer:
        for offset, message in enumerate(refused + since):
            key, value = message["source"].encode(), encoded(message)
            writer.send(topics.input, value, key=key, partition=1)
            if message in refused:
                letter = dead_letter(Inbound(key, value, topics.input, 1, offset), Cause.INVALID, "start: is a number")
                writer.send(topics.dead_letters, value, key=key, headers=letter.headers)

    def resend(*arguments, feed=MENDED):
        config = write_config(tmp_path, kafka_settings, feed=feed)
        result = CliRunner().invoke(main, ["resend", "--config", str(config), *map(str, arguments)])
        assert result.exit_code == 0, result.output
        return result.stdout.replace(topics.input, "input").splitlines()

    assert resend(feed={})[-1] == "Sent 0 of 43 dead letters to input; 0 too late to count, 43 still refused."
    assert resend("--dry-run", "--source", "Stopped", "--cause", "invalid")[-1].startswith("Would send 20 of 20")
    assert resend("--save", tmp_path / "late") == [
        "broken: 1 message still refused (partition 1, offset 42): channel: Field required",
        "live: 20 messages too late (partition 1, offsets 20 to 39): its stream has gone on",
        "stopped: 20 messages in time (partition 1, offsets 0 to 19)",
        "turned: 2 messages too late (partition 1, offsets 40 to 41): its session is over, or another has begun",
        f"Saved 22 messages to {tmp_path / 'late'}.",
        "Sent 20 of 43 dead letters to input; 22 too late to count, 1 still refused.",
    ]
    assert [record.value for record in Capture(tmp_path / "late")] == list(map(encoded, refused[20:42]))
    assert resend()[-1] == "Sent 0 of 43 dead letters to input; 22 too late to count, 1 still refused, 20 already sent."

    with Reader(kafka_settings, [topics.input], "beginning") as reader:
        after_the_restart = [record.value for record in reader.backlog() if record.offset >= len(refused)]
    harness = Harness(decoder_for(FeedSettings(**MENDED))).feed(after_the_restart)
    assert [summary.source for summary in harness.summaries] == ["live", "stopped", "stopped"]
    assert (harness.closings, harness.causes) == ([], [])
