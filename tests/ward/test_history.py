import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from streamsnip.errors import InputError
from streamsnip.messages import SummaryMessage
from streamsnip.ward.history.archive import SentSummary
from streamsnip.ward.history.memory import KeptMessages
from streamsnip.ward.history.reading import read_history
from streamsnip.ward.names import UnknownName
from streamsnip.ward.stream_state import SentEvent
from testbed.night import HOUR, LEVELS, Stay, moment
from testbed.summaries import messages_of, waves
from tests.example_messages import summary
from tests.ward.stays import CENTURIES, assert_true_to, by_shape, closed, times

NOW = 1_800_000_000
NIGHT = [("sine", 5 * HOUR), ("saw", 600), ("sine", 7 * HOUR), (None, 900), ("quiet", 4), ("other", 56), ("sine", 2040)]


class Everything:
    """Holds every message, as a topic does, and counts the summaries that are read."""

    def __init__(self, sendings):
        self.sendings = sorted(sendings, key=lambda sending: sending[0])
        self.read = 0

    def streams(self):
        streams = {}
        for sent_at, message in self.sendings:
            if isinstance(message, SummaryMessage) or message.kind in ("window_closed", "split"):
                streams[message.source, message.channel] = sent_at if isinstance(message, SummaryMessage) else None
        return streams

    def events(self, stream, first):
        return (SentEvent(message, at) for at, message in self._of(stream, False) if at >= first)

    def summaries(self, stream, first, last, backwards=False):
        for sent_at, message in self._of(stream, True)[:: -1 if backwards else 1]:
            if first <= sent_at <= last:
                self.read += 1
                yield SentSummary(message, sent_at)

    def history(self, source, since="12h", until=None, channels=()):
        return read_history(self, source, since, until, channels, NOW)

    def _of(self, stream, summaries):
        own = [(at, message) for at, message in self.sendings if (message.source, message.channel) == stream]
        return [(at, message) for at, message in own if isinstance(message, SummaryMessage) == summaries]


def in_memory(sendings, **options):
    kept = KeptMessages(clock=lambda: NOW, **options)
    for sent_at, message in sorted(sendings, key=lambda sending: sending[0]):
        kept.add(message, sent_at)
    return kept


either_archive = pytest.mark.parametrize("archive", [Everything, in_memory])


def ending(runs, ago=0, **options):
    return Stay(NOW - 1 - ago - sum(seconds for _, seconds in runs), runs, **options)


@either_archive
def test_a_night_is_told_to_the_second(archive):
    stay = ending(NIGHT)
    history = archive(stay.live()).history("BED-4", "12h")
    (signal,) = history.signals
    assert_true_to(signal, stay, stay.end - 12 * HOUR, stay.end)
    told = [(pattern.name, pattern.flat, pattern.differs_in) for pattern in signal.patterns]
    assert told == [("A", False, []), ("B", False, ["level"]), ("C", True, ["level"])]
    assert sum(pattern.coverage for pattern in signal.patterns) + signal.other == pytest.approx(1)
    assert (history.source, signal.current, history.notes) == ("bed-4", True, [])


def test_a_day_takes_about_one_summary_an_hour():
    archive = Everything(ending([("sine", 30 * HOUR)]).live())
    archive.history("bed-4", "24h")
    assert 24 <= archive.read <= 26


def test_an_hour_of_yesterday_is_found_without_reading_today():
    stay = ending([("sine", HOUR), ("saw", 60), ("sine", 29 * HOUR - 60)])
    archive = Everything(stay.live())
    start, end = stay.opened + 1800, stay.opened + 5400
    (signal,) = archive.history("bed-4", moment(start), moment(end).isoformat()).signals
    assert_true_to(signal, stay, start, end)
    assert archive.read <= 12


@either_archive
@pytest.mark.parametrize("seed", range(25))
def test_any_pace_of_sending_gives_the_truth(archive, seed):
    """Replays at any speed and date, with bursts, outages and many summaries in one millisecond."""
    chance = random.Random(seed)
    shapes = [*LEVELS, "other", None]
    runs = [(shape, 4 * chance.randint(1, 100)) for _ in range(6) for shape in chance.sample(shapes, len(shapes))]
    runs = [run for run, after in zip(runs, [*runs[1:], ("",)], strict=True) if run[0] != after[0]]
    opened = chance.choice([CENTURIES, NOW - 5 * HOUR, 1000])
    stay = Stay(opened, [("other", 60), *runs[runs[0][0] == "other" :]], window=600, every=chance.choice([8, 30, 120]))
    summaries, pace = list(stay.summaries()), chance.choice([0, 0.001, 0.05, 0.3])
    waits = [stay.every * pace * chance.choice([0, 0, 0, 0.2, 1, 3]) for _ in summaries]
    sent = (NOW - np.cumsum([0, *waits[1:]]))[::-1]
    end = summaries[-1].window.end.timestamp()
    span = chance.choice([end - opened, 3000, 100])
    until = chance.choice([0, span // 3])
    history = archive(zip(sent, summaries, strict=True)).history("bed-4", f"{span}s", timedelta(seconds=until))
    assert_true_to(history.signals[0], stay, end - span, end - until)


@either_archive
@pytest.mark.parametrize(("sessions", "reason"), [("ab", "new_session"), ((None, None), "gap")])
def test_two_patients_are_never_joined(archive, sessions, reason):
    first = ending([("sine", 3 * HOUR), ("saw", HOUR)], ago=6 * HOUR, session=sessions[0])
    second = ending([("sine", 2 * HOUR)], session=sessions[1])
    change, silent = first.change(first.end - HOUR, ("A", "sine"), ("B", "saw")), first.event("silent")
    events = [(first.end - HOUR + 12, change), (first.end + 60, silent)]
    sendings = [*closed(first, reason, after=4 * HOUR), *events, *second.live()]
    earlier, present = archive(sendings).history("bed-4").signals
    assert_true_to(earlier, first, first.opened, first.end)
    assert_true_to(present, second, second.opened, second.end)
    assert (earlier.current, present.current) == (False, True)
    assert ([event.kind for event in earlier.events], present.events) == (["change", "silent", "window_closed"], [])
    assert [signal.session for signal in archive(sendings).history("bed-4", "5h").signals] == [sessions[1]]


@either_archive
def test_one_patients_windows_are_joined_under_the_newest_names(archive):
    first = ending([("saw", HOUR), ("sine", HOUR), ("spikes", 600)], ago=4 * HOUR)
    second = ending([("sine", 2 * HOUR), ("quiet", 60), ("saw", 60)])
    change = first.end - 600 + 12, first.change(first.end - 600, ("B", "sine"), ("C", "spikes"))
    (signal,) = archive([*closed(first, "gap", HOUR // 2), change, *second.live()]).history("bed-4").signals
    patterns = by_shape(signal)
    assert {shape: each.name for shape, each in patterns.items()} == {
        "sine": "A",
        "quiet": "B",
        "saw": "C",
        "spikes": "D",
    }
    assert times(patterns["sine"].spans) == first.spans("sine") + second.spans("sine")
    assert signal.unanalysed == pytest.approx((second.opened - first.end) / (second.end - first.opened))
    assert (signal.events[0].change.before.pattern, signal.events[0].change.after.pattern) == ("A", "D")


@either_archive
def test_a_line_that_was_taken_out_is_the_present_patients_until_the_discharge(archive):
    line, ecg = ending([("sine", HOUR)], ago=3 * HOUR), ending([("spikes", 5 * HOUR)], ago=10, channel="II")
    for ecg_sendings, current in ((ecg.live(), True), (closed(ecg, "discharged"), False)):
        signals = archive([*closed(line, "new_rate"), *ecg_sendings]).history("bed-4").signals
        assert [(each.channel, each.current) for each in signals] == [("ABP", current), ("II", current)]
    assert [each.channel for each in archive(line.live() + ecg.live()).history("bed-4", channels="ii").signals] == [
        "II"
    ]


def test_a_closing_that_comes_after_the_next_window_has_begun():
    first, second = ending([("saw", 2 * HOUR)], ago=2 * HOUR), ending([("sine", 2 * HOUR)])
    (signal,) = Everything([*closed(first, "moved", after=100), *second.live()]).history("bed-4").signals
    assert [times(pattern.spans) for pattern in signal.patterns] == [second.spans("sine"), first.spans("saw")]


def test_replays_on_different_clocks_share_the_span():
    first, second = Stay(CENTURIES, [("saw", 5 * HOUR)]), Stay(1000, [("sine", 2 * HOUR)], session="b")
    sendings = [(NOW - 1, each) for each in (*first.summaries(), first.event("window_closed", reason="new_session"))]
    archive = Everything([*sendings, *((NOW, each) for each in second.summaries())])
    earlier, present = archive.history("bed-4", "5h").signals
    assert_true_to(earlier, first, first.end - 3 * HOUR, first.end)
    assert_true_to(present, second, second.opened, second.end)
    (signal,) = archive.history("bed-4", moment(CENTURIES), moment(CENTURIES + 600)).signals
    assert_true_to(signal, first, CENTURIES, CENTURIES + 600)


def test_a_bed_that_has_been_silent_for_longer_than_the_span_has_nothing():
    archive = Everything(ending([("sine", HOUR)], ago=13 * HOUR).live())
    assert archive.history("bed-4", "12h").signals == []
    assert len(archive.history("bed-4", "14h").signals) == 1


def test_what_the_topic_has_lost_is_said():
    stay = ending(NIGHT)
    history = Everything(stay.live()[-121:]).history("bed-4")
    assert_true_to(history.signals[0], stay, stay.end - 2 * HOUR - 900, stay.end)
    assert "no summary with patterns is held of the time before 2027-01-15 05:44:59Z" in history.notes[0]


def test_an_older_daemons_summaries_are_not_passed_off_as_patterns():
    history = Everything([(NOW, summary("bed-4"))]).history("bed-4")
    assert history.signals == []
    assert "from an older daemon" in history.notes[0]


def test_memory_is_bounded_by_dropping_the_oldest():
    history = in_memory(ending([("sine", 12 * HOUR)]).live(), most_bytes=6000).history("bed-4")
    (signal,) = history.signals
    assert timedelta(hours=2) < signal.end - signal.start < timedelta(hours=7)
    assert history.notes


def test_the_daemons_own_summaries_join_into_the_true_story():
    kept = KeptMessages(clock=lambda: NOW)
    values = np.concatenate([waves(sine=300, spikes=60), waves(sine=600, quiet=40), waves(sine=200)])
    for message in messages_of(values, window="4m"):
        kept.add(message)
    (signal,) = kept.history("bed-1").signals
    assert [pattern.coverage for pattern in signal.patterns] == pytest.approx([1100 / 1200, 0.05, 40 / 1200], abs=0.01)
    begins = [(pattern.spans[0].start - signal.start).total_seconds() for pattern in signal.patterns]
    assert begins == pytest.approx([0, 300, 960], abs=4)
    assert (signal.unanalysed, signal.patterns[2].flat) == (0, True)


@pytest.mark.parametrize(
    ("since", "until", "cause"),
    [
        ("12", None, "since must be how long ago"),
        ("2027-01-02T19:00", None, "with its zone"),
        (datetime(2027, 1, 2), None, "with its zone"),  # noqa: DTZ001
        ("9" * 400 + "h", None, "since must be"),
        (12, None, "since must be"),
        ("1h", timedelta(hours=-1), "until must be"),
        ("1h", "2h", "earlier than until"),
        ("2027-01-02T19:00Z", "2027-01-02T19:00+01:00", "earlier than until"),
    ],
)
def test_a_span_that_cannot_be_read(since, until, cause):
    with pytest.raises(InputError, match=cause):
        Everything([]).history("bed-4", since, until)


def test_a_wrong_name_is_answered_with_the_right_ones():
    archive = Everything(ending([("sine", 60)]).live())
    with pytest.raises(UnknownName, match="no bed 'bed4'; there are: 'bed-4'"):
        archive.history("bed4")
    with pytest.raises(UnknownName, match="no channel 'II'; there are: 'ABP'"):
        archive.history("bed-4", channels=["II"])
