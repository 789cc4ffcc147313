"""Decoders of input topics that do not carry streamsnip's own chunks."""

from streamsnip.stream.decoding import Decoder, decode_chunk
from streamsnip_connectors.feeds.settings import FeedSettings


def decoder_for(settings: FeedSettings) -> Decoder:
    if settings.format == "fhir":
        from streamsnip_connectors.feeds.fhir import FhirDecoder

        return FhirDecoder(settings.fhir)
    if settings.format == "sample":
        from streamsnip_connectors.feeds.samples import SampleDecoder

        return SampleDecoder(settings.sample)
    return decode_chunk
