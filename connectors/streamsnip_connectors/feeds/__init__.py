"""Decoders of the input topic, one for each `feed.format`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from streamsnip.stream.decoding import Decoder, Ending, Piece, decode_chunk, decode_discharge
from streamsnip.stream.records import Cause, Rejected
from streamsnip_connectors.feeds.settings import FeedSettings

HL7_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:MSH|FHS|BHS)[^\w\s]{4}")

# A zero and the schema's id (Confluent, Karapace, Apicurio), or AWS Glue's version, "not compressed" and id.
_REGISTRY_FRAME = re.compile(rb"\x00.{4}|\x03\x00.{16}", re.DOTALL)
_LOOKS = {
    "hl7": ("HL7", HL7_OPENING),
    "fhir": ("FHIR", re.compile(rb'(?=.*?"resourceType"\s*:)', re.DOTALL)),
    "chunk": ("a chunk", re.compile(rb'(?=.*?"values"\s*:\s*\[)(?=.*?"start"\s*:)', re.DOTALL)),
    "sample": ("one sample", re.compile(rb'(?=.*?"value"\s*:\s*[-\d])(?!.*?"values"\s*:)', re.DOTALL)),
}


class FeedDecoder:
    """Decodes the configured format, and says so when a message is plainly in another."""

    def __init__(self, settings: FeedSettings) -> None:
        self.format = settings.format
        self.passed_over: Counter[str] = Counter()
        """What was sound but gave no samples, by a few fixed kinds."""
        self._decode = self._decoder_of(settings)

    def __call__(self, value: bytes, key: bytes | None = None) -> Sequence[Piece | Ending]:
        content = unframed(value)
        try:
            return self._decode(content, key)
        except Rejected as rejected:
            hint = self._hint(content, framed=content is not value)
            if hint is None:
                raise
            # That HL7 or Avro is not JSON is of no use to know.
            detail = hint if rejected.cause is Cause.MALFORMED else f"{rejected.detail}; {hint}"
            raise Rejected(rejected.cause, detail) from None

    def parts_in(self, value: bytes | None, key: bytes | None) -> Sequence[Piece | Ending]:
        """What the daemon would take from a record: nothing, if it is refused."""
        try:
            return [ending] if (ending := decode_discharge(value or b"")) else self(value or b"", key)
        except Rejected:
            return []

    def pieces_in(self, value: bytes | None, key: bytes | None) -> list[Piece]:
        return [part for part in self.parts_in(value, key) if isinstance(part, Piece)]

    def is_from(self, sources: Collection[str], value: bytes | None, key: bytes | None) -> bool:
        """Whether the record names one of the sources, in any letter case. If it cannot be read, its key decides."""
        named = {part.source for part in self.parts_in(value, key)} or {(key or b"").decode(errors="replace")}
        return not {name.casefold() for name in named}.isdisjoint(source.strip().casefold() for source in sources)

    def _decoder_of(self, settings: FeedSettings) -> Decoder:
        if settings.format == "fhir":
            from streamsnip_connectors.feeds.fhir.decoder import FhirDecoder

            return FhirDecoder(settings.fhir, self.passed_over)
        if settings.format == "hl7":
            from streamsnip_connectors.feeds.hl7v2.decoder import Hl7Decoder

            return Hl7Decoder(settings.hl7, self.passed_over)
        if settings.format == "sample":
            from streamsnip_connectors.feeds.samples import SampleDecoder

            return SampleDecoder(settings.sample)
        from streamsnip_connectors.feeds.epoch_times import chunk_model

        model = chunk_model(settings.chunk.time_unit)
        return lambda value, key: decode_chunk(value, key, model)

    def _hint(self, content: bytes, framed: bool) -> str | None:
        for format, (name, look) in _LOOKS.items():
            if look.match(content):
                return None if format == self.format else f"this looks like {name}; set feed.format to {format}"
        if framed and not content.lstrip().startswith(b"{"):
            return "this looks like Avro or Protobuf in a schema registry's framing; only JSON is read"
        return None


def decoder_for(settings: FeedSettings) -> FeedDecoder:
    return FeedDecoder(settings)


def unframed(value: bytes) -> bytes:
    """Without the bytes by which a schema registry's serialiser names the schema. No text begins like them."""
    frame = _REGISTRY_FRAME.match(value)
    return value[frame.end() :] if frame else value
