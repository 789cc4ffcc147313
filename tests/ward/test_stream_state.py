from datetime import timedelta
from itertools import permutations

import pytest

from streamsnip.ward.stream_state import EVENTS_KEPT, StreamState
from tests.example_messages import START, event, summary

NOW = 1_800_000_000.0
SILENT = event(id="1", kind="silent")
CLOSED = event(id="2", kind="window_closed", reason="gap")
RESUMED = event(id="3", kind="resumed")
SPLIT = event(id="4", kind="split")
MOVED = event(id="5", kind="window_closed", reason="moved")
JUMPED = event(minute=9, kind="window_closed", reason="clock_jump")


def state_after(*sendings):
    state = StreamState("bed-1", "ABP")
    for message, sent_at in sendings:
        state = state.after(message, sent_at)
    return state


def signal_time(minute):
    return (START + timedelta(minutes=minute)).timestamp()


@pytest.mark.parametrize(
    ("sent", "condition"),
    [
        ([], "waiting"),
        ([summary()], "live"),
        ([summary(), event(kind="change")], "live"),
        ([summary(), SILENT], "silent"),
        ([summary(), SILENT, RESUMED], "live"),
        ([summary(), CLOSED, RESUMED], "ended"),
        ([summary(), CLOSED, SILENT, RESUMED], "ended"),
        ([summary(), CLOSED, summary(minute=9)], "live"),
        ([summary(minute=9), JUMPED, summary()], "live"),
        ([summary(minute=9), summary(), JUMPED], "live"),
        ([summary(minute=9), JUMPED], "ended"),
        ([event(kind="unusable_settings")], "stopped"),
        ([summary(), SPLIT], "unsound"),
        ([summary(), SPLIT, SILENT, RESUMED, MOVED], "unsound"),
        ([summary(), SPLIT, CLOSED], "ended"),
        ([summary(), SPLIT, summary(minute=9)], "live"),
        ([summary(), summary(minute=9), MOVED], "live"),
    ],
)
def test_the_condition_whichever_topic_is_read_first(sent, condition):
    for order in permutations(range(len(sent))):
        if all(a < b for at, a in enumerate(order) for b in order[at + 1 :] if type(sent[a]) is type(sent[b])):
            assert state_after(*[(sent[index], NOW + index) for index in order]).status(NOW + 9).condition == condition


@pytest.mark.parametrize(("speed", "allowed"), [(1, 55), (60, 10.75), (0.25, 190)])
def test_a_replay_dated_2896_is_late_at_its_own_pace(speed, allowed):
    state = state_after(*[(summary(minute=minute), NOW + (minute - 5) * 60 / speed) for minute in range(1, 6)])
    assert state.status(NOW + allowed - 0.01).condition == "live"
    assert state.status(NOW + allowed + 0.01)[:2] == ("late", pytest.approx(NOW + allowed, abs=0.001))


def test_a_silence_counts_from_the_last_sample_however_late_it_is_noticed():
    restarted = signal_time(6)
    state = state_after((summary(minute=1), restarted), (event(minute=1.2), restarted + 60))
    assert state.status(restarted + 60)[:2] == ("silent", signal_time(1.2))
    assert state_after((event(minute=1.2), restarted)).status(restarted).since == signal_time(1.2)


def test_a_silence_in_a_replay_counts_by_the_wall_clock():
    assert state_after((summary(minute=1), NOW), (event(minute=1.2), NOW + 400)).status(NOW + 400).since == NOW + 12


@pytest.mark.parametrize(("lag", "behind"), [(2, None), (900, 900), (-900, None), (86_400 * 365, None)])
def test_a_backlog_is_told_from_a_recordings_date(lag, behind):
    assert state_after((summary(), signal_time(1) + lag)).freshness.behind == behind


@pytest.mark.parametrize("reason", ["new_session", "discharged"])
def test_nothing_of_one_patient_shows_under_the_next(reason):
    state = state_after((summary(session="a"), NOW), (event(id="a1", kind="change", session="a"), NOW + 1))
    assert (state.summary.session, [each.id for each in state.own_events]) == ("a", ["a1"])
    state = state.after(event(id="end", kind="window_closed", reason=reason, session="a"), NOW + 2)
    assert (state.summary, [each.id for each in state.own_events]) == (None, ["end"])
    state = state.after(summary(minute=2, session="b"), NOW + 3)
    assert (state.summary.session, state.own_events) == ("b", [])


def test_events_are_bounded_and_kept_once():
    state = state_after(*[(event(id=str(count // 2)), NOW) for count in range(200)])
    assert [each.id for each in state.own_events] == [str(count) for count in range(100 - EVENTS_KEPT, 100)]
