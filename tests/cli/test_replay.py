import json
from datetime import UTC, datetime

import numpy as np
import pytest
from click.testing import CliRunner

from streamsnip import find_snippets
from streamsnip.cli.main import main
from streamsnip.messages import Chunk
from streamsnip_connectors.capture import CaptureWriter
from streamsnip_connectors.kafka.record import Record
from testbed.hl7_messages import message as hl7_message
from testbed.hl7_messages import waveform
from testbed.programs import running
from tests.stream.harness import signal

PHASE = np.arange(3000) / 25
VALUES = np.where(PHASE < 80, np.sin(2 * np.pi * PHASE), PHASE % 1) + np.random.default_rng(0).normal(0, 0.05, 3000)


def replay(*arguments, **options):
    return CliRunner().invoke(main, ["replay", *map(str, arguments)], catch_exceptions=False, **options)


def summaries(text):
    return [message for message in map(json.loads, text.splitlines()) if "snippets" in message]


@pytest.fixture
def file(tmp_path):
    np.savez(tmp_path / "bed.npz", ABP=VALUES, fs=25)
    return tmp_path / "bed.npz"


@pytest.fixture
def saved(file, tmp_path):
    (tmp_path / "saved.jsonl").write_text(replay(file).stdout)
    return tmp_path / "saved.jsonl"


def test_the_last_summary_is_that_of_its_window(file):
    found = summaries(replay(file, "--window", "1m", "-k", 2, "--every", "20s").stdout)
    assert [summary["window"]["end"][14:19] for summary in found] == [
        "00:20",
        "00:40",
        "01:00",
        "01:20",
        "01:40",
        "02:00",
    ]
    expected = find_snippets(VALUES[1500:], 100, 2)
    assert [(snippet["values"], snippet["coverage"]) for snippet in found[-1]["snippets"]] == [
        (snippet.values.tolist(), pytest.approx(snippet.coverage)) for snippet in expected.snippets
    ]


@pytest.mark.parametrize(
    "arguments",
    [[], ["--speed", "500x"], ["--chunk", "200ms"], ["--repeats", "20%", "--reorder", "0.2"], ["--session", "other"]],
)
def test_how_the_chunks_arrive_changes_no_summary(file, saved, arguments):
    result = replay(file, "--expect", saved, *arguments)
    assert (result.exit_code, result.stdout) == (0, "Summaries as expected: 4.\n")


@pytest.mark.parametrize(
    ("arguments", "difference"),
    [
        (["-k", 2], r"up to 2000-01-01T00:00:28+00:00 differs from {}, line 1: snippets has 2 entries, expected 3"),
        (["--loss", "10%"], "line 1: window.missing is 0."),
        (["--to", "70s"], "never came; 2 did not in all"),
        (["--source", "other"], "'other', 'ABP' up to 2000-01-01T00:00:28+00:00 is not in"),
    ],
)
def test_the_first_difference_is_named(file, saved, arguments, difference):
    result = replay(file, "--expect", saved, *arguments)
    assert result.exit_code == 1
    assert difference.format(saved) in result.stderr


def test_summaries_from_before_patterns_are_held_to_what_they_still_mean(file, saved):
    found = summaries(saved.read_text())
    for summary in found:
        for added in ("patterns", "other", "other_spans", "skipped"):
            del summary[added]
        del summary["window"]["opened"]
        summary["latest"] = {key: summary["latest"][key] for key in ("snippet", "flat", "level", "range", "typicality")}
        summary["snippets"][0]["level"] += 1
        summary["latest"]["typicality"]["range"] /= 2
    saved.write_text("\n".join(map(json.dumps, found)))
    assert replay(file, "--expect", saved).stdout == "Summaries as expected: 4.\n"
    assert "snippets has 2 entries" in replay(file, "--expect", saved, "-k", 2).stderr


@pytest.mark.parametrize("rate", [25, 360, 500])
def test_find_and_replay_agree_when_given_the_same_length(tmp_path, rate):
    values = signal(120, rate)
    values[50 * rate : 53 * rate] = np.nan
    np.savez(tmp_path / "bed.npz", ABP=values, fs=rate)
    last = summaries(replay(tmp_path / "bed.npz", "-l", "4s").stdout)[-1]
    found = json.loads(CliRunner().invoke(main, ["find", str(tmp_path / "bed.npz"), "-l", "4s", "--json"]).stdout)
    assert found["decimation"] == last["decimation"]
    assert (last["decimation"] > 1) == (rate > 25)
    assert found["areas"] == pytest.approx(last["areas"])
    for kind in ("snippets", "patterns"):
        assert [(each["values"], each["coverage"]) for each in found[kind]] == [
            (each["values"], pytest.approx(each["coverage"])) for each in last[kind]
        ]


def test_a_file_of_hl7_needs_no_settings_and_what_is_passed_over_is_told(tmp_path):
    counts = np.rint(VALUES * 100).astype(int).reshape(-1, 25)
    feed = [hl7_message(*waveform("II", block, 25), second=second) for second, block in enumerate(counts)]
    (tmp_path / "ward.hl7").write_bytes(b"".join([*feed, hl7_message(kind="ORU^R40"), hl7_message("OBX|1|NA|27||1^2")]))
    result = replay(tmp_path / "ward.hl7")
    assert summaries(result.stdout)[-1]["areas"] == pytest.approx(find_snippets(counts.ravel(), 100).areas)
    assert "Passed over: 1 alarm." in result.stderr
    assert "Rejected line 965 (invalid): segment 5: the waveform '27' states no rate" in result.stderr


def test_an_override_leaves_a_slow_channel_its_own_length(tmp_path):
    np.savez(tmp_path / "trend.npz", HR=VALUES[:300], fs=1 / 60)
    found = summaries(replay(tmp_path / "trend.npz", "-k", 2).stdout)
    assert {len(summary["snippets"][0]["values"]) for summary in found} == {20}


def test_numbers_are_held_to_the_tolerance_and_samples_are_not_shown(file, saved):
    found = summaries(saved.read_text())
    found[2]["snippets"][1]["values"][5] *= 1.0001
    saved.write_text("\n".join(map(json.dumps, found)))
    assert replay(file, "--expect", saved).stderr.endswith("line 3: snippets[1].values[5] is another value\n")
    assert replay(file, "--expect", saved, "--tolerance", "1e-3").exit_code == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "holds no summaries"), ("\n[1]", "line 2: this is not"), ('{"schema": "streamsnip.summary/2"}', "summary/2")],
)
def test_expectations_that_cannot_be_used(file, tmp_path, content, message):
    (tmp_path / "bad.jsonl").write_text(content)
    result = replay(file, "--expect", tmp_path / "bad.jsonl")
    assert result.exit_code == 1
    assert message in result.stderr


def chunk_values():
    for second in range(120):
        start = datetime(2000, 1, 1, 0, second // 60, second % 60, tzinfo=UTC)
        yield Chunk(source="bed", channel="ABP", start=start, rate=25, values=VALUES[25 * second :][:25]).to_bytes()


def test_json_lines_on_standard_input_with_a_bad_line(saved):
    result = replay("-", "--expect", saved, input=b"\n".join([*chunk_values(), b"{oops"]))
    assert result.exit_code == 0
    assert "Rejected line 121 (malformed)" in result.stderr


def test_saved_messages_are_read_in_the_configured_feed(tmp_path):
    (tmp_path / "config.yaml").write_text("feed: {format: sample, sample: {rate: 25, time_unit: ms}}")
    samples = [{"source": "bed", "channel": "x", "time": 40 * i, "value": v} for i, v in enumerate(VALUES[:1000])]
    arguments, lines = ["-", "--config", tmp_path / "config.yaml"], "\n".join(map(json.dumps, samples))
    (summary,) = summaries(replay(*arguments, input=lines).stdout)
    assert summary["areas"] == pytest.approx(find_snippets(VALUES[:700], 100).areas)
    assert "feed.format must be chunk" in replay(*arguments, "--beds", 2, input=lines).stderr


def test_a_capture_that_was_cut_off_is_replayed_up_to_the_cut(tmp_path, saved):
    with CaptureWriter(tmp_path / "capture", "input", 1) as writer:
        for offset, value in enumerate(chunk_values()):
            writer.write(Record("input", 0, offset, 1000 * offset, b"bed", value, []))
    content = (tmp_path / "capture").read_bytes()
    result = replay("-", "--session", "recording", input=content[: len(content) * 6 // 10])
    assert summaries(result.stdout) == summaries(saved.read_text())[:2]
    assert "cut off" in result.stderr
    found = CliRunner().invoke(main, ["find", str(tmp_path / "capture"), "-l", "4s", "--json"])
    assert json.loads(found.stdout)["areas"] == find_snippets(VALUES, 100).areas


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "5s"], "no summary fell due"),
        (["--window", "5s"], "must be at least twice length"),
        (["-k", 99], "k must be a whole number"),
        (["--loss", "5"], "not a share"),
        (["--speed", "0"], "not a number above zero"),
        (["--to-kafka", "--window", "1m"], "the daemon's"),
    ],
)
def test_what_cannot_work_is_told(file, arguments, message):
    result = replay(file, *arguments)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_paced_replay_stops_on_a_signal(tmp_path):
    np.savez(tmp_path / "long.npz", x=np.tile(VALUES, 100), fs=25)
    with running(tmp_path, "replay", tmp_path / "long.npz", "--speed", 30) as command:
        command.wait_for("streamsnip.summary")
        assert command.stop() == 130
        assert "Traceback" not in command.stderr
