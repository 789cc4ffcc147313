"""Saved messages as a recording, which must hold what the daemon would make of them."""

import json

import numpy as np
import pytest

from streamsnip.errors import InputError
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.recordings import Hints, open_recording, read_signal
from testbed.hl7_messages import framed, message, waveform
from tests.stream.harness import chunks, run, signal


def saved(path, messages):
    path.write_text("\n".join(map(json.dumps, messages)))
    return path


@pytest.mark.parametrize("seed", range(3))
def test_jitter_invents_no_missing_samples(tmp_path, seed):
    values, random = signal(240), np.random.default_rng(seed)
    feed = chunks(values, clock=lambda seconds: seconds + random.uniform(-0.2, 0.2))
    assert len(feed) == 240
    np.testing.assert_array_equal(read_signal(saved(tmp_path / "r.jsonl", feed)).values, values)
    assert run(feed, window="4m", every="2m").summaries[-1].window.missing == 0


def test_chunks_in_any_order_are_sorted(tmp_path):
    values = signal(100)
    np.testing.assert_array_equal(read_signal(saved(tmp_path / "r.jsonl", chunks(values)[::-1])).values, values)


def test_a_clock_that_is_set_back_gives_two_channels_and_no_mixture(tmp_path):
    before, after = signal(100), signal(100, seed=1)
    with open_recording(saved(tmp_path / "r.jsonl", chunks(before) + chunks(after, start=40.4))) as recording:
        np.testing.assert_array_equal([recording.read(channel) for channel in recording.channels], [before, after])


@pytest.mark.parametrize(
    "written",
    [
        json.dumps,
        lambda feed: json.dumps(feed, indent=2),
        lambda feed: "\n".join(json.dumps(m, indent=1) for m in feed),
    ],
)
def test_json_that_is_not_one_message_a_line(tmp_path, written):
    values, path = signal(5), tmp_path / "r.json"
    path.write_text(written(chunks(values)), encoding="utf-8-sig")
    np.testing.assert_array_equal(read_signal(path).values, values)
    path.write_text(cut := written(chunks(values))[:-20].rstrip())
    with pytest.raises(InputError, match=f"line {len(cut.splitlines())}: this is not JSON"):
        read_signal(path)


def results(seconds, **fields):
    return [message(*waveform("II", range(4 * n, 4 * n + 4), 4), second=n, **fields) for n in seconds]


@pytest.mark.parametrize(
    "written",
    [
        b"".join,
        lambda feed: b"\xef\xbb\xbf" + b"\r".join(feed).replace(b"\r", b"\r\n"),
        lambda feed: b"\n".join(map(framed, feed)),
        lambda feed: b"".join([b"FHS|^~\\&\rBHS|^~\\&\r", *feed, b"BTS|9\rFTS|1"]).replace(b"\r", b"\n"),
    ],
)
def test_hl7_as_gateways_and_editors_save_it(tmp_path, written):
    (tmp_path / "log.txt").write_bytes(written(results(range(9))))
    found = read_signal(tmp_path / "log.txt")
    assert (found.values.tolist(), found.channel.rate, found.channel.unit) == (list(range(36)), 4, "mV")


def test_patients_are_kept_apart_and_not_named(tmp_path):
    feed = [*results(range(3)), *results(range(3, 6), patient="700124"), *results(range(6, 9), patient="")]
    feed += [message(kind="ADT^A03", patient=""), *results(range(9, 12), patient="")]
    (tmp_path / "ward.hl7").write_bytes(b"".join(feed))
    with open_recording(tmp_path / "ward.hl7") as recording:
        found = [(channel.name, channel.length) for channel in recording.channels]
    assert found == [("II/patient 1", 12), ("II/patient 2", 12), ("II", 12), ("II", 12)]


def test_the_feeds_settings_supply_what_a_file_leaves_out(tmp_path):
    (tmp_path / "ward.hl7").write_bytes(b"".join(results(range(3), zone="")))
    with pytest.raises(InputError, match=r"line 1: .*set feed\.hl7\.timezone.*--feed-config"):
        read_signal(tmp_path / "ward.hl7")
    hints = Hints(feed=FeedSettings(format="hl7", hl7={"timezone": "Europe/Paris"}))
    assert read_signal(tmp_path / "ward.hl7", hints=hints).channel.start.hour == 9
