from dataclasses import replace

import pytest

from streamsnip.stream.decoding import Ending, decode_chunk
from tests.stream.harness import YEAR, Harness, at, chunk, chunks, run, signal, timeless

VALUES = signal(30)
MRN = "Patient/MRN0012345"
DISCHARGE = {"schema": "streamsnip.discharge/1", "source": "bed-1"}


def naming_patients(value, key):
    if value.startswith(b"ADT "):
        return [Ending("bed-1", value[4:].decode())]
    return [replace(piece, names_patient=True) for piece in decode_chunk(value)]


def there_and_back(first="a", second="b"):
    """Thirty seconds of one session, five of another, and the first again."""
    return (
        chunks(VALUES, session=first),
        chunks(VALUES[:125], start=30, session=second),
        chunks(VALUES, start=35, session=first),
    )


def test_a_new_session_closes_every_window_of_its_source_and_no_other():
    old = chunks(VALUES, session="a") + chunks(VALUES, session="a", channel="ECG")
    new = chunks(signal(30, seed=1), start=30, session="b")
    harness = Harness().feed(old + chunks(VALUES, session="a", source="bed-2") + new)
    closed = [(e.source, e.channel, e.session, e.reason, e.time) for e in harness.events()]
    assert closed == [("bed-1", channel, "a", "new_session", at(30)) for channel in ("ABP", "ECG")]
    assert harness.summaries[9:] == run(new).summaries
    assert harness.capacity.streams == 2
    assert not any(b"ECG" in key for key in harness.changelog)


def test_a_late_chunk_of_a_closed_session_is_dead_lettered_also_after_a_restart():
    new = chunks(VALUES, start=30, session="b")
    harness = Harness().feed(chunks(VALUES, session="a") + new[:15]).restart()
    harness.feed([chunk(45, VALUES[:25], session="a"), chunk(900, VALUES[:25], session="a", channel="ECG"), *new[15:]])
    assert harness.causes == ["closed_session"] * 2
    assert harness.summaries[3:] == run(new).summaries


@pytest.mark.parametrize("decoder", [decode_chunk, naming_patients])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_session_that_comes_back_and_stays_gets_a_fresh_window_and_loses_nothing(decoder, restarts):
    before, between, back = there_and_back()
    harness = Harness(decoder).feed(before + between)
    for message in back:
        harness.feed([message])
        if restarts:
            harness.restart()
    assert (harness.closings, harness.dead_letters) == (["new_session"] * 2, [])
    assert [timeless(summary) for summary in harness.summaries[3:]] == [timeless(s) for s in run(back).summaries]
    assert harness.summaries[-1].window.start == at(35)
    assert not any(b"held" in key or b"original" in key for key in harness.changelog)
    assert harness.feed(between).causes == ["closed_session"] * 5


@pytest.mark.parametrize("decoder", [decode_chunk, naming_patients])
@pytest.mark.parametrize("ahead", [3600, YEAR])
def test_a_session_comes_back_although_the_one_between_had_a_clock_that_was_ahead(decoder, ahead):
    before, _, back = there_and_back()
    harness = Harness(decoder)
    for second, message in enumerate(before + chunks(VALUES[:125], start=30 + ahead, session="b")):
        harness.accept(message, sent=1000 + second)
    harness.commit().restart().feed(before[10:] + back, sent=1035)
    assert (harness.causes, harness.summaries[-1].window.start) == (["closed_session"] * 20, at(35))


def test_a_backlog_of_a_closed_session_is_refused_however_long():
    old, new = chunks(signal(60), session="a"), chunks(VALUES, start=60, session="b")
    harness = run(old[:10] + new[:15] + old[10:] + new[15:])
    assert (harness.causes, harness.closings) == (["closed_session"] * 50, ["new_session"])


def test_a_closed_session_does_not_come_back_while_the_current_one_goes_on():
    new, rival = chunks(VALUES, start=30, session="b"), chunks(VALUES, start=30.5, session="a")
    harness = run(chunks(VALUES, session="a") + [message for pair in zip(new, rival, strict=True) for message in pair])
    assert (harness.causes, harness.summaries[3:]) == (["closed_session"] * 30, run(new).summaries)


def test_a_record_with_many_held_pieces_is_stored_and_dead_lettered_once():
    def leads(value, key):
        return [replace(piece, channel=f"lead {n}") for piece in decode_chunk(value) for n in range(3)]

    before, between, back = there_and_back()
    harness = Harness(leads).feed(before[-1:] + between + back[:2]).restart()
    assert (
        len([key for key in harness.changelog if key.startswith(b'["original","bed-1",') and b"lead" not in key]) == 2
    )
    assert harness.finish().causes == ["closed_session"] * 2


def test_a_patients_reference_decides_nothing_that_is_published():
    def published(first, second):
        before, between, back = there_and_back(first, second)
        harness = Harness(naming_patients).feed(before + between + before[:1] + back).tick(0, 100, YEAR)
        assert harness.causes == ["closed_session"]
        assert len({message.session for message in harness.summaries + harness.events()} - {None}) == 3
        # A dead letter's value is the original record, by design.
        return [replace(output, value=None) if output in harness.dead_letters else output for output in harness.outputs]

    assert published(MRN, "Patient/MRN0054321") == published("Patient/x", "Patient/y")


def test_windows_that_were_stored_under_a_patients_reference_carry_on_under_an_opaque_session():
    feed = chunks(signal(60), session=MRN)
    harness = Harness().feed(feed[:28] + feed[29:30] + chunks(VALUES, session=MRN, channel="ECG"))
    harness.decoder = naming_patients
    harness.outputs.clear()
    harness.restart().feed(feed[30:32]).restart().feed(feed[28:29] + feed[32:])
    assert not any(MRN.encode() in value for value in harness.changelog.values())
    assert harness.summaries == run(feed, decoder=naming_patients).summaries[2:]
    assert not any(MRN.encode() in output.value for output in harness.tick(0, 100, YEAR).outputs)


@pytest.mark.parametrize("session", [None, "a"])
def test_a_discharge_closes_and_deletes_at_once_and_late_chunks_open_nothing(session):
    bed = chunks(VALUES, session=session) + chunks(VALUES, session=session, channel="ECG")
    harness = Harness().feed(bed + chunks(VALUES, source="bed-2")).feed([DISCHARGE, DISCHARGE], sent=1000)
    assert [(event.channel, event.reason) for event in harness.events()] == [
        ("ABP", "discharged"),
        ("ECG", "discharged"),
    ]
    assert (list(harness.current), harness.capacity.streams) == ([b"bed-2/ABP"], 1)
    assert [key for key in harness.changelog if b"bed-1" in key] == [b'["sessions","bed-1"]']

    in_flight = chunks(VALUES[:50], start=30, session=session)
    harness.restart().feed(bed[:30] + in_flight, sent=1001).tick(2000)
    assert (harness.causes, harness.streams.names()) == (["closed_session"] * 32, {("bed-2", "ABP")})
    assert [key for key in harness.changelog if b"bed-1" in key] == [b'["sessions","bed-1"]']
    harness.restart().tick(1001 + 86400)
    assert (len(harness.causes), [key for key in harness.changelog if b"bed-1" in key]) == (32, [])


@pytest.mark.parametrize(
    ("old", "new", "start"), [("a", "b", 30), ("a", "a", 40), (None, None, 40), (None, None, -3600)]
)
def test_after_a_discharge_the_bed_starts_afresh_and_loses_nothing(old, new, start):
    after = chunks(signal(30, seed=1), start=start, session=new)
    harness = run([*chunks(VALUES, session=old), DISCHARGE, *after])
    assert (harness.closings, harness.causes, harness.summaries[3:]) == (["discharged"], [], run(after).summaries)


def test_a_monitor_that_goes_on_sending_after_a_discharge_gets_a_fresh_window_after_reorder():
    after = chunks(signal(40, seed=1), start=30, session="a")
    harness = run([*chunks(VALUES, session="a"), DISCHARGE, *after])
    assert (harness.causes, harness.summaries[3:]) == (["closed_session"] * 10, run(after[10:]).summaries)


def state_after(reference, ending):
    return Harness(naming_patients).feed([*chunks(VALUES[:50], session=reference), *ending]).changelog


@pytest.mark.parametrize("ending", [[DISCHARGE], chunks(VALUES[:50], start=3600, session="Patient/next")])
def test_trying_record_numbers_against_the_state_singles_out_no_former_patient(ending):
    stored = state_after(MRN, ending)
    assert sum(state_after(f"Patient/MRN{number:07}", ending) == stored for number in range(2000)) >= 3


def test_a_discharged_patients_chunks_store_nothing_and_do_not_disturb_the_next_patient():
    stay, following = chunks(signal(35), session=MRN), chunks(VALUES, start=35, session="Patient/next")
    harness = Harness(naming_patients).feed([*stay[:30], DISCHARGE]).restart().feed(stay[30:] + stay[:1])
    assert (list(harness.changelog), harness.causes) == ([b'["sessions","bed-1"]'], ["closed_session"] * 6)
    harness.feed(following[:10] + stay[:1] + following[10:])
    assert (harness.closings, len(harness.causes), len(harness.summaries)) == (["discharged"], 7, 6)


def test_a_new_patient_with_a_former_ones_tag_is_not_locked_out():
    stored = state_after(MRN, [DISCHARGE])
    twin = next(name for name in map(str, range(5000)) if state_after(name, [DISCHARGE]) == stored)
    for ending, start in (([], 30), ([DISCHARGE], 40), ([DISCHARGE], -3600)):
        feed = [*chunks(VALUES, session=MRN), *ending, *chunks(VALUES, start=start, session=twin)]
        harness = run(feed, decoder=naming_patients)
        assert (harness.causes, len({summary.session for summary in harness.summaries})) == ([], 2)


def test_a_discharge_of_another_session_or_an_unknown_bed_does_nothing():
    harness = Harness().feed(chunks(VALUES, session="b"))
    stored = dict(harness.changelog)
    harness.feed([DISCHARGE | {"session": "a"}, DISCHARGE | {"source": "bed-9"}])
    assert (harness.changelog, harness.events(), harness.causes) == (stored, [], [])
    assert harness.feed([DISCHARGE | {"session": "b"}]).closings == ["discharged"]


@pytest.mark.parametrize("by", ["reference", "published session"])
def test_a_patient_is_discharged_by_either_name_and_the_reference_is_not_kept(by):
    harness = Harness(naming_patients).feed([*chunks(VALUES, session=MRN), b"ADT Patient/other"])
    assert not harness.closings
    harness.feed(
        [f"ADT {MRN}".encode() if by == "reference" else DISCHARGE | {"session": harness.summaries[0].session}]
    )
    assert harness.closings == ["discharged"]
    assert not any(MRN.encode() in value for value in harness.changelog.values())


def test_a_stream_that_moved_is_closed_without_falling_silent():
    harness = Harness().feed(chunks(VALUES, session="a"))
    harness.streams.close_moved("bed-1", "ABP")
    harness.streams.close_moved("bed-1", "ABP")
    harness.tick(0, 100)
    assert ([event.reason for event in harness.events()], harness.changelog) == (["moved"], {})


def test_chunks_with_and_without_a_session_never_share_a_window():
    parts = [chunks(VALUES), chunks(VALUES, start=30, session="a"), chunks(VALUES, start=60)]
    harness = run([message for part in parts for message in part])
    assert harness.closings == ["new_session"] * 2
    assert harness.summaries == [summary for part in parts for summary in run(part).summaries]


def test_silence_is_told_once_frees_the_window_and_changes_no_later_summary():
    feed = chunks(signal(200), session="a")
    harness = Harness().feed(feed[:135]).tick(1000, 1059)
    reserved = harness.capacity.memory
    assert not harness.events()
    harness.tick(1060, 1100).restart().tick(2000, 3000)
    assert [(e.kind, e.session, e.time) for e in harness.events()] == [("silent", "a", at(135))]
    assert harness.capacity.streams == 0
    assert harness.capacity.memory < reserved / 10
    harness.feed(feed[135:])
    assert [event.kind for event in harness.events()] == ["silent", "resumed"]
    assert harness.summaries == run(feed).summaries
    assert harness.capacity.memory == reserved


def test_a_slow_channel_is_not_silent_between_its_samples():
    harness = Harness(window="4h", length="20m").feed([chunk(0, [70], 1 / 60)]).tick(0, 170)
    assert not harness.events()
    assert harness.tick(181).events("silent")


def test_an_expired_stream_leaves_nothing_and_later_summaries_do_not_depend_on_ticks():
    feed = chunks(signal(60), session="a")
    ticked = Harness().feed(feed[:30], sent=1000).tick(1000, 1100).restart().tick(87_401)
    assert (ticked.changelog, ticked.capacity.memory, ticked.closings) == ({}, 0, ["expired"])
    ticked.feed(feed[30:], sent=87_402)
    unticked = Harness().feed(feed[:30], sent=1000).feed(feed[30:], sent=87_402)
    assert (unticked.summaries, unticked.closings) == (ticked.summaries, ["expired"])


def test_a_stray_whose_record_timestamp_is_wrong_too_does_not_expire_the_stream():
    feed = chunks(signal(60))
    harness = (
        Harness().feed(feed[:30], sent=1000).feed([chunk(YEAR, VALUES[:25])], sent=YEAR).feed(feed[30:], sent=1001)
    )
    assert (harness.summaries, harness.causes) == (run(feed).summaries, ["stray_time"])


@pytest.mark.parametrize("position", [0, 30])
@pytest.mark.parametrize("sent", [-0.001, 0, 1])
def test_a_record_with_no_timestamp_or_an_old_one_does_not_expire_the_stream(position, sent):
    feed, now = chunks(signal(60)), 50 * YEAR
    harness = Harness().feed(feed[:position], sent=now).feed([feed[position]], sent=sent if position else min(sent, 0))
    assert harness.feed(feed[position + 1 :], sent=now).summaries == run(feed).summaries
