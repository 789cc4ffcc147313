import pytest
from click.testing import CliRunner

from streamsnip.cli.main import main
from streamsnip.stream.records import Cause, Inbound, dead_letter
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.broker.helpers import send
from testbed.programs import running, write_config
from tests.example_messages import event, patterned, publish, summary

LASTING = {"next_due": summary(minute=600).next_due}


@pytest.fixture
def tail(kafka_settings, tmp_path):
    ensure_topics(kafka_settings, ["snippets", "events"])

    def run(*options):
        config = write_config(tmp_path, kafka_settings)
        result = CliRunner().invoke(main, ["tail", "--config", str(config), "--until-end", *options])
        assert result.exit_code == 0, result.output
        return result

    return run


def headings(text):
    return [line for line in text.splitlines() if line.startswith("2896")]


def test_it_opens_with_each_streams_latest_summary_and_marks_the_stale(kafka_settings, tail):
    publish(kafka_settings, summary("old"), seconds_ago=300)
    publish(kafka_settings, summary(minute=1), summary(minute=2, **LASTING))
    old, live = headings(tail().stdout)
    assert "old ABP" in old
    assert "STALE" in old
    assert live == "2896-10-10 00:02:00Z  bed-1 ABP  2 min window, 2% missing"


def test_it_opens_with_silent_and_unsound_streams_but_not_discharged_ones(kafka_settings, tail):
    ensure_topics(kafka_settings, ["current"])
    publish(kafka_settings, patterned("silent"), event("silent"), seconds_ago=3 * 3600, current=True)
    publish(kafka_settings, patterned("split"), patterned("gone"), seconds_ago=20, current=True)
    endings = event("split", kind="split"), event("gone", kind="window_closed", reason="discharged")
    publish(kafka_settings, *endings, seconds_ago=10, current=True)
    publish(kafka_settings, patterned(**LASTING), current=True)
    silent, split, live = headings(tail().stdout)
    assert "silent ABP  1 min window  STALE: no signal for 3 h" in silent
    assert "split ABP  SPLIT" in split
    assert live.endswith("bed-1 ABP  1 min window")


def test_json_history_of_chosen_streams(kafka_settings, tail):
    publish(kafka_settings, summary(minute=1), seconds_ago=7200)
    publish(kafka_settings, summary(minute=2), summary("bed-2"), summary(channel="ECG"), seconds_ago=60)
    chosen = ["--json", "--source", "BED-1", "--channel", "abp"]
    lines = [summary(minute=minute).to_bytes().decode() for minute in (1, 2)]
    assert tail(*chosen, "--from-beginning").stdout.splitlines() == lines
    recent = tail(*chosen, "--since", "1h")
    assert recent.stdout.splitlines() == lines[1:]
    assert "STALE" in recent.stderr
    assert tail("--source", "bed-9").stderr == "No messages of the chosen streams.\n"


def test_dead_letters_show_the_cause_and_no_samples(kafka_settings, tail):
    ensure_topics(kafka_settings, ["dead_letters"])
    letter = dead_letter(Inbound(b"bed\x1b[2J", b"[81.25", "in", 1, 7), Cause.MALFORMED, "it is not JSON")
    send(kafka_settings, kafka_settings.topics.dead_letters, letter.value, key=letter.key, headers=letter.headers)
    assert tail("--dead-letters").stdout.endswith("Z  bed\\x1b[2J  partition 1 offset 7  malformed: it is not JSON\n")


def test_it_waits_for_the_daemon_follows_it_and_says_when_a_summary_turns_stale(kafka_settings, tmp_path):
    with running(tmp_path, "tail", "--config", write_config(tmp_path, kafka_settings)) as tail:
        tail.wait_for("Waiting for")
        ensure_topics(kafka_settings, ["snippets", "events"])
        publish(kafka_settings, summary(**LASTING))
        tail.wait_for("when")
        assert "STALE" not in tail.stdout
        publish(kafka_settings, event())
        tail.wait_for("STALE")
        assert "SILENT: No data has come." in tail.stdout
        assert tail.stop() == 0
