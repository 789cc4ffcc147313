"""Where an HL7 message begins and ends, and what it says of itself: its type, its bed and its patient."""

import re
from collections.abc import Iterator
from typing import Any

import hl7

from streamsnip.stream.records import Cause, Rejected

ENVELOPES = (b"FHS", b"BHS", b"BTS", b"FTS")
PADDING = b" \t\x0b\x1c\x00\x1a"
"""MLLP's framing, which files of received messages often keep, and what editors leave."""

_HEADER = re.compile(rb"MSH([^\w\s])([^\w\s]{4,5}?)\1")
_CHARACTER_SET = re.compile(rb"8859/(1|[2-9]|15)\b")
_PARSED = (b"MSH", b"PID", b"PV1")
_LONGEST_PARSED = 8192
_MOST_PARSED = 100_000
_LEAVING: dict[tuple[str, ...], int] = {("ADT", "A03"): 3, ("ADT", "A02"): 6}
"""A discharge and a transfer, and the PV1 field that names the bed which is left."""
_RECORD_NUMBERS = ("MR", "PI")


class Hl7Message:
    """One patient's segments, under their MSH.

    The library parses MSH, PID and PV1. It would make several objects of every sample, so the other segments stay
    lines, to be cut at the delimiters that it found.
    """

    def __init__(self, lines: list[bytes]) -> None:
        header = _HEADER.match(lines[0])
        if not header or len(set(header[1] + header[2])) <= len(header[2]) or not header[0].isascii():
            raise Rejected(Cause.MALFORMED, r"it does not begin with an HL7 header, like MSH|^~\&|")
        self.lines = lines
        named = _CHARACTER_SET.search(b"".join(lines[0].split(header[1])[17:18]))
        self.encoding = f"iso8859-{int(named[1])}" if named else "utf-8"
        firsts = {line[:3]: line for line in reversed(lines) if line[:3] in _PARSED and line[3:4] == header[1]}
        if max(map(len, firsts.values())) > _LONGEST_PARSED:
            raise Rejected(Cause.TOO_LARGE, f"its MSH, PID or PV1 has more than {_LONGEST_PARSED:,} bytes")
        self.parsed_bytes = sum(map(len, firsts.values()))
        present = [name for name in _PARSED if name in firsts]
        self.parsed = hl7.parse(self.text_of(b"\r".join(firsts[name] for name in present)))
        self._segments: dict[str, Any] = dict(zip(map(bytes.decode, present), self.parsed, strict=True))
        self.field_mark, self.repeat_mark, self.component_mark, self._subcomponent_mark = self.parsed.separators[1:]
        self._escapes = dict(zip("FRSTE", self.parsed.separators[1:] + self.parsed.esc, strict=True))
        self._escaped = re.compile("{0}([FRSTE]){0}".format(re.escape(self.parsed.esc)))
        self.type = tuple(self.components(self.field("MSH", 9), 2))

    @property
    def is_result(self) -> bool:
        return self.type == ("ORU", "R01")

    @property
    def ends_stay(self) -> bool:
        return self.type in _LEAVING

    @property
    def kind(self) -> str:
        """One of a few words, for counting what is passed over."""
        return "alarm" if self.type == ("ORU", "R40") else "adt" if self.type[0] == "ADT" else "other_message"

    @property
    def bed(self) -> str:
        """The point of care, room, bed and facility, as far as they are given."""
        return "-".join(filter(None, self.components(self.field("PV1", _LEAVING.get(self.type, 3)), 4)))

    @property
    def patient(self) -> str | None:
        """The record number, or else the first identifier."""
        listed = [self.components(each, 5) for each in self.field("PID", 3).split(self.repeat_mark)]
        given = [identifier for identifier in listed if identifier[0]]
        return min(given, key=lambda identifier: identifier[4] not in _RECORD_NUMBERS)[0] if given else None

    def field(self, segment: str, number: int) -> str:
        """A field of MSH, PID or PV1, as it is written."""
        fields = self._segments.get(segment, ())
        return str(fields[number]) if number < len(fields) else ""

    def components(self, field: str, count: int) -> list[str]:
        """The text of the first `count` components of a field's first repetition. `""` is HL7's null."""
        written = field.partition(self.repeat_mark)[0].split(self.component_mark, count)[:count]
        texts = [component.partition(self._subcomponent_mark)[0].strip() for component in written]
        # The library's `unescape` logs the field, and lets an escape ask for any number of spaces.
        texts = [self._escaped.sub(lambda found: self._escapes[found[1]], text) for text in texts]
        return ["" if text == '""' else text for text in texts] + [""] * (count - len(texts))

    def text_of(self, content: bytes) -> str:
        """A name in an undeclared character set must not cost the samples, nor become another name."""
        return content.decode(self.encoding, "backslashreplace")


def messages_in(value: bytes) -> Iterator[Hl7Message]:
    """The messages of a record or a batch. One about several patients or beds gives one for each."""
    parsed = 0
    for message in map(Hl7Message, _groups(value)):
        if (parsed := parsed + message.parsed_bytes) > _MOST_PARSED:
            raise Rejected(Cause.TOO_LARGE, f"its messages' MSH, PID and PV1 have more than {_MOST_PARSED:,} bytes")
        yield message


def _groups(value: bytes) -> Iterator[list[bytes]]:
    lines: list[bytes] = []
    subject: dict[bytes, list[bytes]] = {}
    for line in value.removeprefix(b"\xef\xbb\xbf").splitlines():
        line = line.strip(PADDING)
        name = line[:3]
        if not line or name in ENVELOPES:
            continue
        # Some gateways repeat the PID among the observations. Only another PID-3 or PV1-3 begins a new group.
        about = line.split(line[3:4] or b"|", 4)[3:4] if name in (b"PID", b"PV1") else []
        if lines and (name == b"MSH" or subject.get(name, about) != about):
            yield lines
            kept = () if name == b"MSH" else (b"MSH",) if name == b"PID" else (b"MSH", b"PID")
            lines = list({earlier[:3]: earlier for earlier in lines if earlier[:3] in kept}.values())
            subject = {each: subject[each] for each in kept if each in subject}
        if name in (b"PID", b"PV1"):
            subject[name] = about
        lines.append(line)
    yield lines or [b""]
