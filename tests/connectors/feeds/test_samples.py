import numpy as np
import pytest
from pydantic import ValidationError

from streamsnip.stream.records import Rejected
from streamsnip.stream.times import to_datetime
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from tests.stream.harness import RATE, Harness, at, chunks, encoded, run, signal

GOOD = {"source": "bed-1", "channel": "HR", "time": "2027-01-02T10:00:00.5Z", "value": 72, "rate": 1}


def decoder(**settings):
    return decoder_for(FeedSettings(format="sample", sample=settings))


def test_one_sample_messages_give_the_summaries_of_the_same_chunks():
    values = signal(30)
    values[100:120] = np.nan
    fields = {"source": "device.id", "channel": "metric", "time": "ts", "value": "readings.0"}
    feed = [
        {"device": {"id": "bed-1"}, "metric": "ABP", "ts": at(index / RATE).isoformat(), "readings": [value]}
        for index, value in enumerate(values.tolist())
        if not np.isnan(value)
    ]
    harness = Harness(decoder(fields=fields, channels={"abp": {"interval": "40ms", "unit": "mmHg"}})).feed(feed)
    assert harness.summaries == run(chunks(values, unit="mmHg")).summaries != []


@pytest.mark.parametrize(
    ("time", "unit"),
    [
        (1798884000.5, "s"),
        (1798884000500, "ms"),
        ("1798884000500", "MS"),
        (1798884000500000000, "ns"),
        (GOOD["time"], "s"),
    ],
)
def test_times_may_be_numbers_of_a_stated_unit(time, unit):
    (piece,) = decoder(time_unit=unit)(encoded({**GOOD, "time": time}), None)
    assert to_datetime(piece.start).isoformat() == "2027-01-02T10:00:00.500000+00:00"


def test_what_a_message_leaves_out_comes_from_the_key_and_the_settings():
    (piece,) = decoder(channel="HR", rate=2, unit="bpm")(encoded({"time": GOOD["time"], "value": None}), b"bed-7")
    assert (piece.source, piece.channel, piece.rate, piece.unit) == ("bed-7", "HR", 2, "bpm")
    assert np.isnan(piece.values).all()


def test_numbers_may_be_names_and_values_may_be_quoted():
    (piece,) = decoder(fields={"value": "a.b"})(encoded({**GOOD, "source": 12, "session": 7, "a.b": "81.5"}), None)
    assert (piece.source, piece.session, piece.values.tolist()) == ("12", "7", [81.5])


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({"rate": None}, "rate of 'HR' is not known"),
        ({"channel": None}, "channel"),
        ({"source": ""}, "source"),
        ({"time": 1798884000}, "time_unit"),
        ({"time": float("inf")}, "time: must be"),
        ({"time": "2027-01-02 10:00"}, "timezone"),
        ({"value": "81,2"}, "value"),
        ({"value": False}, "value: must be a number"),
        ({"rate": True}, "rate: must be a number"),
        ({"value": [1, 2]}, "value"),
        ({"value": float("nan")}, "null"),
    ],
)
def test_what_cannot_be_read_is_rejected_with_its_cause(change, hint):
    with pytest.raises(Rejected, match=hint):
        decoder()(encoded({**GOOD, **change}), None)


def test_a_missing_field_is_named_as_the_user_named_it():
    with pytest.raises(Rejected, match="reading: Field required"):
        decoder(fields={"value": "reading"})(encoded(GOOD), None)


def test_settings_for_a_format_that_is_not_chosen_are_refused():
    with pytest.raises(ValidationError, match="set format to sample"):
        FeedSettings(sample={"rate": 1})
