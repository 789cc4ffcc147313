"""What holds for every format: framing, the hint at another format, and that no input is a fault."""

import json
import os
import random
import re

import numpy as np
import pytest

from streamsnip.messages import LONGEST_NAME
from streamsnip.stream.decoding import Piece, decode_within_limits
from streamsnip.stream.records import Inbound, Rejected
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.times import to_datetime
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.listener.intake import take_in
from testbed.hl7_messages import message, waveform
from tests.connectors.feeds.test_fhir import by_uuid, numeric, observation, patient_by_turns, r5
from tests.connectors.feeds.test_hl7 import channel_in_own_request
from tests.connectors.feeds.test_samples import GOOD
from tests.stream.harness import chunk, encoded

EXAMPLES = {
    "chunk": [chunk(0, [1, 2], unit="mV", session="a"), chunk(0, [1]) | {"start": 1798884000000}],
    "sample": [GOOD, GOOD | {"time": 1798884000000}],
    "fhir": [
        observation(),
        r5(offsets="0 8 24"),
        by_uuid("subject", "Patient", request={"method": "POST", "ifNoneExist": "identifier=a|b"})(observation(), 1),
        patient_by_turns(numeric("HR", {"value": 72}, component=[observation()]), 3),
    ],
    "hl7": [
        message(*waveform("II", [1, 2], 500), "OBX|5|NM|^HR|2|72|bpm", *channel_in_own_request("artery", "1.2")),
        message("OBX|1|NA|27^a@100|1|1^2|10.mV/4096", "OBX|2|NM|^MDC_ATTR_TIME_PD_SAMP|1.1|3.333|ms", zone=""),
        message(kind="ADT^A03") + message(kind="ORU^R40"),
    ],
}
SETTINGS = {
    "chunk": {"time_unit": "ms"},
    "sample": {"time_unit": "ms"},
    "fhir": {"interval": "1m"},
    "hl7": {"interval": "1m", "timezone": "Europe/London"},
}


def decoder(format, **settings):
    return decoder_for(FeedSettings(format=format, **{format: settings}))


@pytest.mark.parametrize(("sent", "set"), [(sent, set) for sent in EXAMPLES for set in EXAMPLES if sent != set])
def test_a_message_in_another_format_says_so(sent, set):
    with pytest.raises(Rejected, match=f"this looks like .*; set feed.format to {sent}$"):
        decoder(set)(encoded(EXAMPLES[sent][0]), b"bed")


@pytest.mark.parametrize("format", ["chunk", "sample", "fhir"])
@pytest.mark.parametrize("frame", [b"\0\0\0\0\x0a", b"\3\0" + bytes(range(16))])
def test_json_in_a_schema_registrys_framing(format, frame):
    content = encoded(EXAMPLES[format][0])
    assert repr(decoder(format)(frame + content)) == repr(decoder(format)(content))
    with pytest.raises(Rejected, match="Avro or Protobuf"):
        decoder(format)(frame + b"\x0abed-1\x06ABP")


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        (1798884000.25, "s"),
        (1798884000250, "MS"),
        ("1798884000250000", "us"),
        (1798884000250000000, "ns"),
        ("2027-01-02T10:00:00.25Z", "ms"),
    ],
)
def test_a_chunks_start_as_a_number_since_1970(start, unit):
    (piece,) = decoder("chunk", time_unit=unit)(encoded(chunk(0, [1]) | {"start": start}))
    assert to_datetime(piece.start).isoformat() == "2027-01-02T10:00:00.250000+00:00"


@pytest.mark.parametrize(("unit", "hint"), [(None, "set feed.chunk.time_unit"), ("s", "check feed.chunk.time_unit")])
def test_the_unit_of_a_number_is_never_guessed(unit, hint):
    with pytest.raises(Rejected, match=hint):
        decoder("chunk", time_unit=unit)(encoded(chunk(0, [1]) | {"start": 1798884000250}))


WORDS = [
    "",
    " ",
    "0",
    "-1",
    "1e-320",
    "1e400",
    "9" * 400,
    "nan",
    "٣",
    "²",
    "\0",
    "é",
    "#",
    "urn:",
    "?",
    "0001",
    "E",
    "@0",
]
JSON_VALUES = [*WORDS, None, True, 0, -1, 1e-320, 1e308, 10**400, np.nan, [], {}, [[]], [None], [{}], "0 1e308 -1e308"]
HL7_WORDS = [*WORDS, *'|^~\\&\r.\x0b\x1c"', "MSH", "\rPID|", "\rPV1", "\rOBX", "\rMSH|", r"\.sp99999999999\ "]


def with_a_value_replaced(content, chance):
    if not isinstance(content, dict | list) or not content or chance.random() < 0.1:
        return chance.choice(JSON_VALUES)
    place, copy = chance.choice(list(content) if isinstance(content, dict) else range(len(content))), content.copy()
    copy[place] = with_a_value_replaced(content[place], chance)
    return copy


def damaged(example, chance):
    if isinstance(example, dict):
        content = json.dumps(with_a_value_replaced(example, chance)).encode()
    else:
        words = re.split(r"([|^\r])", example.decode())
        for _ in range(chance.randint(1, 3)):
            words[chance.randrange(len(words))] = chance.choice(HL7_WORDS)
        content = "".join(words).encode()
    if chance.random() < 0.2:
        cut = chance.randrange(len(content))
        content = content[:cut] + chance.randbytes(chance.randint(0, 2)) + content[cut + chance.choice([0, 1, 9999]) :]
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", EXAMPLES)
def test_a_damaged_message_is_refused_or_gives_sound_pieces(format):
    rounds = int(os.environ.get("FUZZ_ROUNDS", 3000))
    chance, decoding, settings = random.Random(format), decoder(format, **SETTINGS[format]), StreamSettings()
    read = 0
    for _ in range(rounds):
        content = damaged(chance.choice(EXAMPLES[format]), chance)
        if format == "hl7":
            answer = take_in(content).answer
            assert b"\x1c\r" not in answer
            assert answer.count(b"\r") == 2
        try:
            parts = decode_within_limits(decoding, Inbound(b"bed", content), settings)
        except Rejected as rejected:
            assert len(rejected.detail.encode()) < 2000  # noqa: PT017
            continue
        read += 1
        for piece in (part for part in parts if isinstance(part, Piece)):
            assert all(0 < len(name.encode().decode()) <= LONGEST_NAME for name in (piece.source, piece.channel))
            assert (len(piece.values) > 0, np.isinf(piece.values).any(), 1e-6 <= piece.rate <= 1e5) == (1, 0, 1)
    assert 0.02 < read / rounds < 0.98
