import json
import os
from contextlib import suppress
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from streamsnip.stream.records import Rejected
from streamsnip.stream.times import to_datetime
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from testbed.broker.plugin import unavailable
from tests.stream.harness import RATE, Harness, at, chunks, encoded, run, signal, timeless


def decoder(**settings):
    return decoder_for(FeedSettings(format="FHIR", fhir=settings))


def observation(sampled=None, **fields):
    sampled = {
        "origin": {"value": 10, "unit": "mmHg"},
        "dimensions": 1,
        "data": "1 2 3",
        "period": 8,
        **(sampled or {}),
    }
    resource = {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"code": "150036", "display": "ABP"}]},
        "subject": {"reference": "Patient/a"},
        "device": {"reference": "bed-1"},
        "effectiveDateTime": at(0).isoformat(),
        "valueSampledData": {name: value for name, value in sampled.items() if value is not None},
        **fields,
    }
    return {name: value for name, value in resource.items() if value is not None}


def decode(message, key=None, **settings):
    return decoder(**settings)(encoded(message), key)


def r5(**fields):
    return observation({"period": None, "intervalUnit": "ms", **fields})


def observations(values, start=0, patient="a"):
    return [
        observation(
            {"origin": {"value": 0}, "period": 40, "data": " ".join(map(str, values[i : i + RATE]))},
            effectiveDateTime=at(start + i / RATE).isoformat(),
            subject={"reference": f"Patient/{patient}"},
        )
        for i in range(0, len(values), RATE)
    ]


def examples(release):
    """The folder of HL7's own examples, which npm installs."""
    package = f"hl7.fhir.{release}.examples"
    folders = [Path(folder) / package for folder in os.environ.get("NODE_PATH", "").split(os.pathsep)]
    return next(filter(Path.is_dir, folders), None) or unavailable(f"npm's {package} is not under NODE_PATH")


@pytest.mark.parametrize("release", ["r4", "r5"])
def test_the_specifications_own_waveforms(release):
    text = (examples(release) / "Observation-ekg.json").read_bytes()
    pieces = decode(text)
    assert [piece.channel for piece in pieces] == [f"MDC_ECG_ELEC_POTL_{lead}" for lead in ("I", "II", "III")]
    for piece, component in zip(pieces, json.loads(text)["component"], strict=True):
        assert (piece.source, piece.session, piece.rate) == ("12 lead EKG Device Metric", "Patient/f001", 100)
        assert to_datetime(piece.start).isoformat() == "2015-02-19T08:30:35+00:00"
        assert piece.values.tolist() == [int(n) * 1.612 + 2048 for n in component["valueSampledData"]["data"].split()]


@pytest.mark.parametrize("release", ["r4", "r5"])
def test_every_observation_and_bundle_of_the_specification_is_read_or_refused(release):
    paths = [path for kind in ("Observation", "Bundle") for path in examples(release).glob(f"{kind}-*.json")]
    read = {}
    for path in (path for path in paths if path.stat().st_size < 1_000_000):
        with suppress(Rejected):
            read[path.stem] = [(p.values[0], p.unit) for p in decode(path.read_bytes(), b"bed", interval="1m")]
    assert read["Observation-satO2"] == [(95, "%")]
    assert len(read) >= 5


def test_a_fhir_feed_gives_the_summaries_of_the_same_chunks():
    values = signal(30)
    harness = Harness(decoder()).feed(observations(values))
    assert list(map(timeless, harness.summaries)) == list(map(timeless, run(chunks(values)).summaries)) != []


def test_a_change_of_subject_is_a_new_session_and_a_patient_may_come_back():
    values = signal(20)
    late = observations(values, 10)[:1]
    feed = observations(values) + observations(values, 20, "b") + late + observations(values, 3600)
    harness = Harness(decoder()).feed(feed)
    sessions = [summary.session for summary in harness.summaries]
    assert (len(sessions), sessions[0] != sessions[2] != sessions[4]) == (6, True)
    assert (harness.closings, harness.causes) == (["new_session"] * 2, ["closed_session"])


RECORD_NUMBER = {"system": "http://ward.example/mrn", "value": "MRN0012345"}


def by_uuid(role, kind, **entry):
    def rewritten(resource, number):
        url = f"urn:uuid:00000000-0000-4000-8000-{number:012}"
        identifiers = [
            {"use": "temp", "value": f"t{number}"},
            {"value": "bed-1"} if role == "device" else RECORD_NUMBER,
        ]
        target = {"resourceType": kind, "id": url[9:], "identifier": identifiers[:: -1 if number % 2 else 1]}
        entries = [{"resource": resource | {role: {"reference": url}}}, {"fullUrl": url, "resource": target, **entry}]
        return {"resourceType": "Bundle", "entry": entries}

    return rewritten


def patient_by_turns(resource, number):
    """Every way to name a patient by an identifier."""
    subjects = [
        {"reference": "Patient?identifier=http://ward.example/mrn|MRN0012345"},
        {"reference": "Patient?active=true&identifier=http%3A%2F%2Fward.example%2Fmrn%7CMRN0012345"},
        {"identifier": RECORD_NUMBER},
        {"reference": f"#p{number}"},
    ]
    if number % 5 == 4:
        return by_uuid("subject", "Patient")(resource, number)
    contained = [{"resourceType": "Patient", "id": f"p{number}", "identifier": [RECORD_NUMBER]}]
    return resource | {"subject": subjects[number % 5], "contained": contained}


def sometimes_absolute(resource, number):
    server = "https://ward.example/fhir/" if number == 12 else ""
    version = "/_history/2" if number > 10 else ""
    names = {"subject": "Patient/MRN0012345", "device": "Device/bed-1"}
    return resource | {role: {"reference": server + name + version} for role, name in names.items()}


def beside_a_lead_without_data(resource, number):
    silent = {"code": {"text": "II"}, "valueSampledData": {"origin": {"value": 0}, "period": 40, "dimensions": 1}}
    return resource | {"component": [silent]}


def with_one_sparse_message(resource, number):
    step, sampled = 10 if number == 12 else 1, resource["valueSampledData"]
    offsets, data = " ".join(map(str, range(0, 1000, 40 * step))), " ".join(sampled["data"].split()[::step])
    return resource | {"valueSampledData": r5(offsets=offsets, data=data, origin={"value": 0})["valueSampledData"]}


@pytest.mark.parametrize(
    "rewritten",
    [
        by_uuid("subject", "Patient"),
        by_uuid("subject", "Patient", request={"method": "PUT", "url": "Patient/MRN0012345"}),
        by_uuid("device", "Device", request={"method": "POST", "ifNoneExist": "identifier=bed-1"}),
        patient_by_turns,
        sometimes_absolute,
        beside_a_lead_without_data,
        with_one_sparse_message,
        lambda resource, number: bundle({"resourceType": "MessageHeader"}, bundle(bundle(resource))),
    ],
)
def test_one_patient_in_one_bed_is_one_window_and_is_not_named(rewritten):
    feed = [rewritten(resource, number) for number, resource in enumerate(observations(signal(31), 0, "MRN0012345"))]
    harness = Harness(decoder()).feed(feed)
    assert (len(harness.summaries), harness.closings, harness.causes) == (3, [], [])
    assert len({(summary.source, summary.session, summary.window.start) for summary in harness.summaries}) == 1
    assert not any(b"MRN" in output.key + output.value for output in harness.outputs)


def test_a_leap_second_is_read():
    (piece,) = decode(observation(effectiveDateTime="2016-12-31T23:59:60Z"))
    assert to_datetime(piece.start).isoformat() in ("2017-01-01T00:00:00+00:00", "2016-12-31T23:59:59+00:00")


def numeric(name, quantity, **fields):
    return observation(valueSampledData=None, code={"text": name}, valueQuantity=quantity, **fields)


def test_numerics_have_the_interval_of_the_settings():
    pressures = [
        {"code": {"text": "Systolic"}, "valueQuantity": {"value": 120, "code": "mm[Hg]"}},
        {"code": {"text": "Mean"}, "valueQuantity": {"value": 20, "comparator": "<"}},
        {"code": {"text": "Diastolic"}, "dataAbsentReason": {"text": "error"}},
    ]
    message = bundle(numeric("HR", {"value": 72, "unit": "bpm"}), numeric("BP", None, component=pressures))
    rate, systolic, mean = decode(message, interval="5m", channels={"hr": {"interval": "1m"}})
    assert (rate.channel, rate.rate, rate.unit, rate.values.tolist()) == ("HR", 1 / 60, "bpm", [72])
    assert (systolic.rate, systolic.unit, systolic.values[0], np.isnan(mean.values[0])) == (
        1 / 300,
        "mm[Hg]",
        120,
        True,
    )
    assert [piece.channel for piece in decode(message, channels={"hr": {"interval": "1m"}})] == ["HR"]
    assert decode(r5(offsets="0 8 16"), interval="1m")[0].rate == 125


def test_one_a_minute_numerics_are_summarised_with_no_stream_settings():
    harness = Harness(decoder(interval="1m"))
    harness.options = {}
    harness.restart().feed(
        numeric("HR", {"value": value}, effectiveDateTime=at(60 * minute).isoformat())
        for minute, value in enumerate(signal(12))
    )
    assert (bool(harness.summaries), harness.events("unusable_settings"), harness.causes) == (True, [], [])


def test_factor_origin_marks_and_dimensions():
    first, second = decode(observation({"data": "1 -2e1 E L 3.5 U", "dimensions": 2, "factor": 2}))
    assert (first.channel, second.channel, first.unit, first.rate) == ("ABP[1]", "ABP[2]", "mmHg", 125)
    np.testing.assert_array_equal([first.values, second.values], [[12, np.nan, 17], [-30, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("interval", "unit", "rate"), [(8, "ms", 125), (0.016, "s", 62.5), (2000, "us", 500), (2, "min", 1 / 120)]
)
def test_r5_intervals(interval, unit, rate):
    assert decode(r5(interval=interval, intervalUnit=unit))[0].rate == pytest.approx(rate, rel=1e-9)


@pytest.mark.parametrize(
    ("offsets", "settings"), [("100 108 124", {}), ("100 107.1 125", {"channels": {"abp": {"rate": 125}}})]
)
def test_r5_offsets_go_on_a_grid_with_holes_missing(offsets, settings):
    (piece,) = decode(r5(offsets=offsets), **settings)
    assert (piece.rate, to_datetime(piece.start)) == (125, at(0.1))
    np.testing.assert_array_equal(piece.values, [11, 12, np.nan, 13])


@pytest.mark.parametrize(
    "time", [{"effectivePeriod": {"start": at(5).isoformat()}}, {"effectiveInstant": at(5).isoformat()}]
)
def test_other_effective_times(time):
    assert to_datetime(decode(observation(effectiveDateTime=None, **time))[0].start) == at(5)


def test_a_bundle_gives_the_waveforms_of_its_observations():
    others = [{"resourceType": "Patient", "code": 1}, observation(valueSampledData=None)]
    entries = [{"resource": resource} for resource in [*others, observation(), observation(code={"text": "CVP"})]]
    assert [piece.channel for piece in decode({"resourceType": "Bundle", "entry": [{}, *entries]})] == ["ABP", "CVP"]


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in resources]}


def test_observations_without_a_waveform_are_not_judged():
    weight = observation(valueSampledData=None, effectiveDateTime="2027-01-02", valueQuantity={"value": 70})
    harness = Harness(decoder()).feed(bundle(weight, good) for good in observations(signal(20)))
    assert (len(harness.summaries), harness.causes) == (2, [])


@pytest.mark.parametrize(
    "bad",
    [observation(status="cancelled"), observation({"origin": {}}), observation({"data": "x"}), observation(code=1)],
)
def test_a_refused_entry_is_dead_lettered_and_the_others_are_used(bad):
    feed = observations(signal(20))
    harness = Harness(decoder()).feed([*feed[:5], bundle(bad, feed[5]), *feed[6:], bundle(bad)])
    assert harness.summaries == Harness(decoder()).feed(feed).summaries != []
    assert [letter.detail[:9] for letter in harness.dead_letters] == ["entry 0: "] * 2


def test_the_source_is_the_device_else_the_key_and_the_subject_only_if_asked():
    assert decode(observation(), b"key")[0].source == "bed-1"
    assert decode(observation(), b"key", source="key")[0].source == "key"
    assert decode(observation(device=None), b"key")[0].source == "key"
    assert decode(observation(), source="subject")[0].source == "Patient/a"


def test_a_session_ignores_versions_and_does_not_spell_out_names():
    subjects = [
        {"reference": "Patient/a/_history/2"},
        {"display": "A name"},
        {"identifier": {"value": "12345678"}},
        None,
    ]
    versioned, named, numbered, absent = (decode(observation(subject=subject))[0].session for subject in subjects)
    assert (versioned, absent) == ("Patient/a", None)
    assert len({named, numbered, "A name", "12345678"}) == 4


@pytest.mark.parametrize(
    ("message", "hint"),
    [
        (b"{", "JSON"),
        (b"[]", "object"),
        ({"resourceType": "Patient"}, "Observation or Bundle"),
        (observation(valueSampledData=None), "no Observation with valueSampledData"),
        (bundle(*[observation({"data": "x"})] * 2001), "more than 2,000"),
        (bundle(*[observation({"data": "1 " * 200, "dimensions": 200})] * 11), "more than 2,000"),
        (reduce(lambda inner, _: bundle(inner), range(9), observation()), "deep"),
        (observation(modifierExtension=[{"url": "demo-mode"}]), "modifierExtension"),
        (numeric("panel", None, component=[observation(modifierExtension=[{}])]), "modifierExtension"),
        ({"resourceType": "Bundle", "entry": [{"resource": observation(), "modifierExtension": [{}]}]}, "modifier"),
        (numeric("HR", {"value": 123.456}), "set how often they come in feed.fhir.interval"),
        (observation(status="entered-in-error"), "entered-in-error"),
        (observation(effectiveDateTime=None), "effectiveDateTime"),
        (observation(effectiveDateTime="2015"), "RFC 3339"),
        (observation(code={}), "channel"),
        (observation(device=None), "feed.fhir.source to subject"),
        (observation(subject={"reference": "#patient"}), "contained"),
        (observation(component=[observation()]), "same name"),
        (observation({"data": "123.456 x"}), "decimals"),
        (observation({"data": "1 inf"}), "decimals"),
        (observation({"data": ""}), "decimals"),
        (observation({"data": "1e300", "factor": 1e300}), "1e100"),
        (observation({"dimensions": 2}), "dimensions"),
        (observation({"period": 0}), "period"),
        (observation({"period": 1e-300}), "between samples"),
        (observation({"interval": 8}), "exactly one"),
        (r5(interval=8, intervalUnit="mm"), "intervalUnit"),
        (r5(offsets="0 8"), "2 for 3"),
        (r5(offsets="0 8 8"), "rise"),
        (r5(offsets="0 8 21"), "no one rate"),
        (r5(offsets="0 1 900000000"), "too many"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_rejected_with_its_cause(message, hint):
    with pytest.raises(Rejected, match=hint) as rejected:
        decode(message)
    assert "123.456" not in rejected.value.detail
