import json
import math
import threading
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from streamsnip.errors import InputError
from streamsnip.messages import Chunk, Discharge
from streamsnip_connectors.recordings import Hints
from streamsnip_connectors.replay import cutting, pacing
from streamsnip_connectors.replay.cutting import UNDATED_START
from streamsnip_connectors.replay.disturbances import Disturbances
from streamsnip_connectors.replay.plan import Replay, ReplayPlan
from streamsnip_connectors.replay.sending import Sending

RATE = 24.989
VALUES = np.where(np.arange(10_000) % 97 == 0, np.nan, np.sin(np.arange(10_000)))


@pytest.fixture
def recording(tmp_path):
    np.savez(tmp_path / "bed.npz", a=VALUES, b=-VALUES, fs=RATE)
    return tmp_path / "bed.npz"


def sent(path, **plan):
    with ExitStack() as cleanup:
        return list(Replay(str(path), cleanup).sendings(ReplayPlan(**plan)))


def chunks(path, **plan):
    return [Chunk.model_validate_json(sending.value, strict=True) for sending in sent(path, **plan)]


def test_chunks_hold_every_sample_at_its_time(recording, monkeypatch):
    monkeypatch.setattr(cutting, "_SAMPLES_IN_MEMORY", 700)
    found = chunks(recording, start="100", chunk_seconds=2)
    assert [chunk.channel for chunk in found[:4]] == ["a", "b", "a", "b"]
    np.testing.assert_equal(np.concatenate([np.array(chunk.values, float) for chunk in found[::2]]), VALUES[100:])
    times = [(chunk.start - UNDATED_START).total_seconds() for chunk in found[::2]]
    np.testing.assert_allclose(times, np.arange(100, 10_000, 50) / RATE, rtol=0, atol=2e-6)


def test_a_recording_with_no_rate_needs_one(tmp_path):
    np.save(tmp_path / "r.npy", VALUES)
    with pytest.raises(InputError, match="give --rate"):
        sent(tmp_path / "r.npy")
    assert chunks(tmp_path / "r.npy", hints=Hints(rate=50))[0].rate == 50


def test_fan_out_keys_each_bed_by_its_name(recording):
    sendings = sent(recording, channels=["A"], stop="1s", beds=10, source="ward")
    assert [sending.key for sending in sendings] == [b"ward-%02d" % number for number in range(1, 11)]
    assert all(json.loads(sending.value)["source"].encode() == sending.key for sending in sendings)


def test_a_shift_to_now_keeps_the_spacing(recording):
    before = datetime.now(UTC) - timedelta(seconds=1)
    plain, shifted = chunks(recording), chunks(recording, now=True)
    assert before <= shifted[0].start <= datetime.now(UTC)
    assert len({new.start - old.start for old, new in zip(plain, shifted, strict=True)}) == 1


def test_faults_are_seeded(recording):
    def run(seed):
        return chunks(recording, disturbances=Disturbances(0.05, 0.1, 0.1, 0.1, seed))

    assert run(1) == run(1) != run(2)


def test_each_fault_does_what_it_says(recording):
    def starts(**fault):
        return [chunk.start for chunk in chunks(recording, channels=["a"], disturbances=Disturbances(**fault))]

    clean = starts()
    lossy = starts(loss=0.2)
    assert lossy == [start for start in clean if start in set(lossy)]
    assert 0.7 < len(lossy) / len(clean) < 0.9
    repeats = Counter(starts(repeats=0.2))
    assert set(repeats) == set(clean)
    assert 0.1 < list(repeats.values()).count(2) / len(clean) < 0.3
    reordered = starts(reorder=0.2)
    assert sorted(reordered) == clean
    assert 0 < max(abs(clean.index(start) - place) for place, start in enumerate(reordered)) <= 3
    offsets = [(new - old).total_seconds() for old, new in zip(clean, starts(jitter=0.05), strict=True)]
    assert -0.05 <= min(offsets) < -0.04 < 0.04 < max(offsets) <= 0.05


@pytest.fixture
def lines(tmp_path):
    def line(second, **fields):
        start = (UNDATED_START + timedelta(seconds=second)).isoformat()
        return json.dumps({"source": "b", "channel": "x", "start": start, "rate": 2, "values": [1, 2], **fields})

    saved = [line(0, session="p1", extra=7), "not json", line(1, channel="y"), line(1), line(1e9), line(2), line(3)]
    (tmp_path / "saved.jsonl").write_text("\n".join(saved))
    return tmp_path / "saved.jsonl"


def test_saved_messages_pass_unchanged_and_a_stray_time_is_not_waited_for(lines):
    sendings = sent(lines)
    assert [sending.value for sending in sendings] == lines.read_bytes().splitlines()
    assert sendings[-1].at == 4


def test_a_new_session_keeps_patients_apart_and_bad_messages_bad(lines):
    first, bad, third, *_ = (sending.value for sending in sent(lines, session="run"))
    assert (json.loads(first)["session"], json.loads(first)["extra"]) == ("run-p1", 7)
    assert (bad, json.loads(third)["session"]) == (b"not json", "run")


def test_a_discharge_is_edited_with_its_chunks_so_that_it_cannot_end_a_real_beds_session(tmp_path):
    discharges = [Discharge(source="b", session="p1"), Discharge(source="b")]
    (tmp_path / "saved.jsonl").write_bytes(b"\n".join(each.to_bytes() for each in discharges))
    edited = sent(tmp_path / "saved.jsonl", source="x", session="run", now=True, disturbances=Disturbances(jitter=1))
    assert [Discharge.model_validate_json(sending.value) for sending in edited] == [
        Discharge(source="x", session="run-p1"),
        Discharge(source="x"),
    ]


def test_saved_messages_can_be_selected(lines):
    assert [sending.offset for sending in sent(lines, channels=["X"], start="1s", stop="3s")] == [4, 6]
    both = [sending.value for sending in sent(lines, channels=["x"])]
    assert [sending.value for sending in sent(lines, channels=[json.loads(both[0])["source"] + "/X"])] == both
    with pytest.raises(InputError, match="no message has the channel 'z'; there are 'x', 'y'"):
        sent(lines, channels=["z"])


class Clock(threading.Event):
    now = 100.0

    def wait(self, timeout):
        self.now += timeout


@pytest.mark.parametrize(
    ("speed", "moments"), [(1, [1, 2, 2.5, 10]), (4, [0.25, 0.75, 1.25, 2.5]), (math.inf, [0, 0.5, 1, 1.5])]
)
def test_pacing_does_not_add_up_delays(monkeypatch, speed, moments):
    clock, seen = Clock(), []
    monkeypatch.setattr(pacing, "time", type("Time", (), {"monotonic": lambda: clock.now}))
    for _ in pacing.paced([Sending(at, None, None) for at in (1, 2, 2, 10)], speed, clock):
        seen.append(clock.now - 100)
        clock.now += 0.5
    assert seen == moments
