import json
import os
from pathlib import Path

import numpy as np
import pytest

from streamsnip.stream.records import Rejected
from streamsnip.stream.times import to_datetime
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from tests.stream.harness import RATE, Harness, at, chunks, encoded, run, signal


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


@pytest.mark.parametrize("release", ["r4", "r5"])
def test_the_specifications_own_example(release):
    folder = os.environ.get("STREAMSNIP_FHIR_EXAMPLES")
    if not folder:
        pytest.skip("set STREAMSNIP_FHIR_EXAMPLES to a folder with HL7's Observation-ekg.json under r4/ and r5/")
    text = next((Path(folder) / release).rglob("Observation-ekg.json")).read_bytes()
    pieces = decode(text)
    assert [piece.channel for piece in pieces] == [f"MDC_ECG_ELEC_POTL_{lead}" for lead in ("I", "II", "III")]
    for piece, component in zip(pieces, json.loads(text)["component"], strict=True):
        assert (piece.source, piece.session, piece.rate) == ("12 lead EKG Device Metric", "Patient/f001", 100)
        assert to_datetime(piece.start).isoformat() == "2015-02-19T08:30:35+00:00"
        assert piece.values.tolist() == [int(n) * 1.612 + 2048 for n in component["valueSampledData"]["data"].split()]


def test_a_fhir_feed_gives_the_summaries_of_the_same_chunks():
    values = signal(30)
    harness = Harness(decoder()).feed(observations(values))
    assert harness.summaries == run(chunks(values, session="Patient/a")).summaries != []


def test_a_change_of_subject_is_a_new_session_and_a_patient_may_come_back():
    values = signal(20)
    late = observations(values, 40)[:1]
    feed = observations(values) + observations(values, 20, "b") + late + observations(values, 3600)
    harness = Harness(decoder()).feed(feed)
    assert [summary.session[-1] for summary in harness.summaries] == list("aabbaa")
    assert (harness.closings, harness.causes) == (["new_session"] * 2, ["closed_session"])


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
    [observation(status="cancelled"), observation({"data": None}), observation({"data": "x"}), observation(code=1)],
)
def test_a_refused_entry_is_dead_lettered_and_the_others_are_used(bad):
    feed = observations(signal(20))
    harness = Harness(decoder()).feed([*feed[:5], bundle(bad, feed[5]), *feed[6:], bundle(bad)])
    assert harness.summaries == Harness(decoder()).feed(feed).summaries != []
    assert [letter.detail[:9] for letter in harness.dead_letters] == ["entry 0: "] * 2


def test_the_source_is_the_device_else_the_key_else_the_subject():
    assert decode(observation(), b"key")[0].source == "bed-1"
    assert decode(observation(), b"key", source="key")[0].source == "key"
    assert decode(observation(device=None), b"key")[0].source == "key"
    assert decode(observation(device=None))[0].source == "Patient/a"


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
        (bundle(*[observation({"data": "x"})] * 257), "more than 256"),
        (bundle(*[observation({"data": "1 " * 200, "dimensions": 200})] * 2), "more than 256"),
        (observation(status="entered-in-error"), "entered-in-error"),
        (observation(effectiveDateTime=None), "effectiveDateTime"),
        (observation(effectiveDateTime="2015"), "RFC 3339"),
        (observation(code={}), "channel"),
        (observation(device=None, subject=None), "source"),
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
