import numpy as np
import pytest
from pydantic import ValidationError

from streamsnip.stream.decoding import Ending
from streamsnip.stream.records import Rejected
from streamsnip.stream.times import to_datetime
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from testbed.hl7_messages import START, message, stamp, waveform
from tests.stream.harness import RATE, Harness, chunks, run, signal, timeless

NAN = np.nan
WAVE = waveform("II", [1, 2, 3], 500)


def decoder(**settings):
    return decoder_for(FeedSettings(format="HL7", hl7=settings))


def decode(content, key=None, **settings):
    return decoder(**settings)(content, key)


def facts(piece):
    return piece.channel, piece.rate, piece.unit, pytest.approx(piece.values.tolist(), nan_ok=True)


def feed(values, start=0, **fields):
    counts = np.rint(values * 4).astype(int)
    return [
        message(*waveform("ABP", counts[i : i + RATE], RATE, 0.25, "mm[Hg]"), second=start + i // RATE, **fields)
        for i in range(0, len(values), RATE)
    ]


def test_attributes_that_follow_their_waveform():
    first, second = decode(
        message(
            *waveform("MDC_ECG_ELEC_POTL_I", [80, 32767, "", -4], 500, 0.5),
            *waveform("MDC_PULS_OXIM_PLETH", [7, 8], 60, unit="262656^MDC_DIM_DIMLESS^MDC", place="1.3.1.9"),
        )
    )
    assert facts(first) == ("MDC_ECG_ELEC_POTL_I", 500, "mV", [40, NAN, NAN, -2])
    assert facts(second) == ("MDC_PULS_OXIM_PLETH", 60, None, [7, 8])
    assert (first.source, to_datetime(first.start), first.names_patient) == ("ICU-4-A", START, True)


@pytest.mark.parametrize(
    ("period", "unit", "rate"),
    [
        ("3.333333", "ms^ms^UCUM", 300),
        ("7.81", "ms", 128),
        ("16", "ms", 62.5),
        ("3.000", "ms", 1000 / 3),
        ("0.004", "264320^MDC_DIM_SEC^MDC", 250),
        ("16.00", "ms", 62.5),
        ("4.0018", "ms", 1000 / 4.0018),
    ],
)
def test_a_numbered_channel_with_a_period(period, unit, rate):
    content = message(
        "OBX|1||69965^MDC_DEV_MON_PHYSIO_MULTI_PARAM_MDS^MDC|1.0.0.0|||||||X|",
        "OBX|2|ST|67886^MDC_ATTR_ID_SOFT^MDC|1.0.0.5|monitor||||||F|",
        "OBX|3|NA|27^^LOCAL|1.9.1.27|-3^5|uV^uV^UCUM|||||F|",
        f"OBX|4|NM|67981^MDC_ATTR_TIME_PD_SAMP^MDC|1.9.1.27.1|{period}|{unit}|||||F|",
    )
    assert [facts(piece) for piece in decode(content)] == [("27", pytest.approx(rate, rel=1e-9), "uV", [-3, 5])]


def test_settings_supply_what_a_sender_leaves_out():
    content = message("OBX|1|NA|501||4^-999^8", "OBX|2|NM|502||6", "OBX|3|NA|503||1^2")
    channels = {501: {"rate": 300, "name": "ECG", "scale": 0.5, "unit": "mV"}, 502: {"rate": 50}}
    pieces = decode(content, channels=channels, invalid="-999, -998")
    assert [facts(piece) for piece in pieces] == [("ECG", 300, "mV", [2, NAN, 4]), ("502", 50, None, [6])]
    assert pieces.refusal[1].startswith("segment 7: the waveform '503' states no rate")
    assert not hasattr(decode(content, channels=channels | {"5*": {"ignore": True}}), "refusal")
    with pytest.raises(ValidationError, match="one stream of all"):
        decoder(channels={"5*": {"name": "ECG"}})


def test_what_the_sender_states_comes_before_the_settings():
    (piece,) = decode(message(*waveform("II", [2], 500, 3)), channels={"ii": {"rate": 100, "scale": 7, "unit": "V"}})
    assert facts(piece) == ("II", 500, "mV", [6])


def channel_in_own_request(site, place, code="69121^MDC_OBS_WAVE_CTS^MDC"):
    return [
        f"OBR|2|||{code}|||{stamp(5)}|{stamp(6)}",
        f"OBX|1|NA|150016^MDC_PRESS_BLD^MDC|{place}|10^-32768^-32767^20|mm[Hg]^mm[Hg]^UCUM{'|' * 14}{site}",
        f"OBX|2|NM|68320^MDC_ATTR_SAMPLE_RATE^MDC|{place}.1|120|s^s^UCUM",
        f"OBX|3|NR|68323^MDC_ATTR_DATA_RANGE^MDC|{place}.2|-32000^32000",
        f"OBX|4|NM|197376^MDC_EVT_DATA_INVALID^MDC|{place}.2.1|-32768",
        f"OBX|5|NM|197378^MDC_EVT_DATA_MISSING^MDC|{place}.2.2|-32767",
        f"OBX|6|NM|67945^MDC_ATTR_SA_MSMT_RES^MDC|{place}.3|0.2",
    ]


@pytest.mark.parametrize(("sites", "endings"), [(["artery", "vein"],) * 2, (["", ""], ["1.13.1.1", "1.13.2.1"])])
def test_a_request_for_each_channel_and_one_code_for_two_pressures(sites, endings):
    decoding = decoder()
    snapshot = channel_in_own_request("lung", "1.13.3.1", "69122^MDC_OBS_WAVE_NONCTS^MDC")
    segments = [*channel_in_own_request(sites[0], "1.13.1.1"), *channel_in_own_request(sites[1], "1.13.2.1"), *snapshot]
    pieces = decoding(message(*segments))
    assert list(map(facts, pieces)) == [(f"MDC_PRESS_BLD {end}", 120, "mmHg", [2, NAN, NAN, 4]) for end in endings]
    assert ((to_datetime(pieces[0].start) - START).seconds, decoding.passed_over) == (5, {"snapshot": 1})


def test_an_attribute_may_come_first_and_serve_several_waveforms():
    shared = "OBX|1|NM|0^MDC_ATTR_SAMPLE_RATE|1.1.1.0.1|250"
    own = "OBX|4|NM|0^MDC_ATTR_SAMPLE_RATE|1.1.1.2.1|125"
    content = message(shared, "OBX|2|NA|^I|1.1.1.1|1^2", "OBX|3|NA|^II|1.1.1.2|1^2", own, "OBX|5|NA|^V|1.1.2.1|1^2")
    pieces = decode(content)
    assert ([piece.rate for piece in pieces], "'V' states no rate" in pieces.refusal[1]) == ([250, 125], True)


@pytest.mark.parametrize(
    ("written", "unit", "factor"),
    [
        ("10.mV/4096^10.mV/4096^UCUM", "mV", 10 / 4096),
        ("mm[Hg]/16", "mmHg", 1 / 16),
        ("10*-3.mV", "mV", 1e-3),
        ("1/4096", None, 1 / 4096),
        ("L/min", "L/min", 1),
        ("1/min", "1/min", 1),
        ("266016^mmHg^MDC", "mmHg", 1),
    ],
)
def test_a_scale_inside_the_unit(written, unit, factor):
    (piece,) = decode(message(f"OBX|1|NA|^I|1.1.1.2|4096^-8|{written}"), rate=500)
    assert facts(piece) == ("I", 500, unit, [4096 * factor, -8 * factor])


def test_a_rate_inside_the_name_and_local_time():
    content = message("OBX|1|NA|ECG_WAV^dev/ECG_II@100||0.12^^0.1|mV|-1.5^1.5||||R", zone="").replace(b".000", b"")
    (piece,) = decode(content, timezone="Asia/Seoul")
    assert facts(piece) == ("dev/ECG_II", 100, "mV", [0.12, NAN, 0.1])
    assert to_datetime(piece.start).isoformat() == "2027-01-02T01:00:00+00:00"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("20270102181539.250+0800", "10:15:39.250000"),
        ("20270102181539250+0800", "10:15:39.250000"),
        ("20270102094539-0030", "10:15:39"),
        ("202701021015+0000", "10:15:00"),
        ("20270102101560+0000", "10:16:00"),
        ("20270102121539.5", "10:15:39.500000"),
    ],
)
def test_times_and_the_headers_zone_before_the_settings(written, meant):
    content = message(f"OBR|2||||||{written}", *WAVE, zone="+0200")
    assert to_datetime(decode(content, timezone="Asia/Tokyo")[0].start).isoformat() == f"2027-01-02T{meant}+00:00"


def test_numerics_need_an_interval_and_have_their_own_time():
    content = message(
        f"OBX|1|NM|147842^HR|1.2.1.1|72|264864^MDC_DIM_BEAT_PER_MIN^MDC|||||R|||{stamp(-3)}",
        "OBX|2|NM|2327^MDC_ATTR_NU_MSMT_RES|1.2.1.1.1|0.1",
        "OBX|3|NM|^SpO2|1.3.1.1|0|%||INV|||R",
        "OBX|4|NM|^Temp|1.4.1.1||||||X",
    )
    rate, oxygen = decode(content, interval="1m", channels={"spo2": {"interval": "2s"}, "hr": {"rate": 125}})
    assert [facts(rate), facts(oxygen)] == [("HR", 1 / 60, "bpm", [72]), ("SpO2", 0.5, "%", [NAN])]
    assert (START - to_datetime(rate.start)).seconds == 3
    decoding = decoder()
    assert (decoding(content), decoding.passed_over) == ([], {"numeric_without_interval": 2})


def test_other_messages_are_passed_over_and_counted():
    decoding = decoder()
    harness = Harness(decoding).feed(message(*WAVE, kind=kind) for kind in ("ORU^R40^ORU_R40", "ADT^A08", "ACK", ""))
    assert (harness.outputs, decoding.passed_over) == ([], {"alarm": 1, "adt": 1, "other_message": 2})


def test_the_patient_is_the_record_number_however_it_is_listed():
    def session(patient):
        return decode(message(*WAVE, patient=patient))[0].session

    assert session("9^^^W^VN~700123^^^W^MR") == session("700123") != session("700124")
    assert session("") is session("^^^Hospital^PI") is session('""') is None


def test_other_delimiters_line_ends_escapes_and_character_sets():
    content = message(*WAVE, bed=r"Süd^4\T\5").decode()
    expected = [("Süd-4&5", ("II", 500, "mV", [1, 2, 3]))]
    for spelt in [
        content.replace("\r", "\r\n").encode("utf-8-sig"),
        content.replace("\r", "\n").replace("|", "#").replace("^", "$").encode(),
        content.replace("|2.6", "|2.6||||||8859/1").encode("latin-1"),
        b"\x0b" + content.encode().replace(b"Pat", b"P\xe4t") + b"\x1c\r",
    ]:
        assert [(piece.source, facts(piece)) for piece in decode(spelt)] == expected


def test_each_patient_of_a_record_keeps_to_their_bed():
    second = ["PID|||other", "PV1||I|ICU^5", f"OBR|1||||||{stamp(0)}", *WAVE]
    repeated = ["PID|||700123^^^Ward^MR", *waveform("V", [1], 500, place="2")]
    pieces = decode(b"BHS|^~\\&\r" + message(*WAVE, *repeated, *second) + message(*WAVE, bed="OR-3") + b"BTS|2\r")
    assert [piece.source for piece in pieces] == ["ICU-4-A", "ICU-4-A", "ICU-5", "OR-3"]
    assert pieces[0].session == pieces[1].session != pieces[2].session


def test_a_feed_gives_the_summaries_of_the_same_chunks_and_no_record_number():
    values = np.rint(signal(30) * 4) / 4
    harness = Harness(decoder()).feed(feed(values) + feed(values, 30, patient="700124"))
    assert list(map(timeless, harness.summaries[:3])) == list(map(timeless, run(chunks(values)).summaries))
    assert (harness.closings, len({summary.session for summary in harness.summaries})) == (["new_session"], 2)
    private = [b"70012", decode(message(*WAVE))[0].session.encode()]
    assert not any(text in output.value for output in harness.outputs if output.value for text in private)


def test_a_discharge_or_a_transfer_ends_that_patients_session_in_the_bed_left():
    patient = decode(message(*WAVE))[0].session
    assert decode(message(kind="ADT^A03")) == [Ending("ICU-4-A", patient)]
    assert decode(message(kind="ADT^A02", bed="ward^9|||ICU^4^A")) == [Ending("ICU-4-A", patient)]
    harness = Harness(decoder()).feed([*feed(signal(20)), message(kind="ADT^A03", patient="someone else")])
    assert (harness.closings, bool(harness.changelog)) == ([], True)
    assert len(harness.feed([message(kind="ADT^A03")]).closings) == 1


def test_a_numeric_and_a_waveform_of_one_name_are_different_streams():
    values = np.rint(signal(30)).astype(int).reshape(-1, RATE)
    harness = Harness(decoder(interval="1s"), length="10s").feed(
        message(*waveform("RESP", block, RATE), f"OBX|5|NM|^RESP|2.1|{block[0]}|/min", second=second)
        for second, block in enumerate(values)
    )
    assert {summary.channel: summary.rate for summary in harness.summaries} == {"RESP": RATE, "RESP (numeric)": 1}
    assert (harness.closings, harness.causes) == ([], [])


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (b"PID|||1", "HL7 header"),
        (b"MSH|^^\\&|", "HL7 header"),
        (b'{"resourceType": "Observation"}', "looks like FHIR; set feed.format to fhir"),
        (message(*WAVE, bed=""), "PV1-3"),
        (message(*WAVE, bed="x" * 9000), "more than 8,192 bytes"),
        (message(*WAVE, zone=""), "set feed.hl7.timezone"),
        (message("OBR|2||||||20271302100000+0000", *WAVE), "segment 6: OBR-7 must be a time"),
        (message("OBR|2", *WAVE), "OBR-7 must be a time"),
        (message(*waveform("II", [123.456, "x"], 500)), "decimals"),
        (message(*waveform("II", ["1~2"], 500)), "decimals"),
        (message(*waveform("II", ["1e200"], 500)), "1e100"),
        (message(*waveform("II", [1], 0)), "between samples"),
        (message(*waveform("II", [1], "fast")), "MDC_ATTR_SAMP_RATE must be a decimal"),
        (message(*waveform("II", [1], 500, 0)), "resolution is 0"),
        (message(*WAVE, "OBX|5|NM|^MDC_ATTR_WAV_ENCODING|1.7.6.1.4|2"), "signed decimals"),
        (message("OBX|1|NA|^I|1|1^2", "OBX|2|NM|^MDC_ATTR_TIME_PD_SAMP|1.1|4"), "unit of MDC_ATTR_TIME_PD_SAMP"),
        (message(*["PV1||I|a", "PV1||I|b"] * 1000), "more than 100,000 bytes"),
        (message(*WAVE * 600), "more than 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_rejected_with_its_cause(content, hint):
    with pytest.raises(Rejected, match=hint) as rejected:
        decode(content)
    assert "123.456" not in rejected.value.detail
    assert "700123" not in rejected.value.detail


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../etc", "", "Europe"])
def test_an_unknown_zone_is_refused(zone):
    with pytest.raises(ValidationError, match="time zone"):
        decoder(timezone=zone)
