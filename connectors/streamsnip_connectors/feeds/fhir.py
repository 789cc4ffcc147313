"""FHIR R4 and R5 Observations with SampledData, alone or in a Bundle."""

import hashlib
from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError

from streamsnip.messages import LONGEST_NAME
from streamsnip.stream.decoding import PartlyRead, Piece, rejection
from streamsnip.stream.records import Cause, Rejected
from streamsnip.stream.times import SECOND, to_micros
from streamsnip_connectors.feeds.fhir_resources import Bundle, CodeableConcept, Message, Observation, Reference
from streamsnip_connectors.feeds.names import checked_name, key_name
from streamsnip_connectors.feeds.sampled_data import read_waveform
from streamsnip_connectors.feeds.settings import FhirFeed

_MESSAGE: TypeAdapter[Observation | Bundle] = TypeAdapter(Message)
_MOST_PIECES = 256
_MOST_SAMPLES = 500_000


class FhirDecoder:
    def __init__(self, settings: FhirFeed) -> None:
        self._settings = settings

    def __call__(self, value: bytes, key: bytes | None = None) -> list[Piece]:
        try:
            message = _MESSAGE.validate_json(value)
        except ValidationError as error:
            if error.errors()[0]["type"].startswith("union_tag"):
                raise Rejected(Cause.INVALID, "resourceType: must be Observation or Bundle") from None
            raise rejection(error) from None
        pieces = self._bundled(message, key) if isinstance(message, Bundle) else self._read(message, key, earlier=[])
        if not pieces:
            raise Rejected(Cause.INVALID, "it holds no Observation with valueSampledData")
        return pieces

    def _bundled(self, bundle: Bundle, key: bytes | None) -> list[Piece]:
        pieces: list[Piece] = []
        refusal = None
        entries = [(number, entry) for number, entry in enumerate(bundle.entry) if entry.has_waveform]
        _check_count(len(entries))
        for number, entry in entries:
            try:
                pieces += self._read(_observation(entry.resource), key, earlier=pieces)
            except Rejected as rejected:
                if rejected.cause is Cause.TOO_LARGE:
                    raise
                refusal = refusal or Rejected(rejected.cause, f"entry {number}: {rejected.detail}")
        if refusal and not pieces:
            raise refusal
        return PartlyRead(pieces, refusal) if refusal else pieces

    def _read(self, observation: Observation, key: bytes | None, earlier: list[Piece]) -> list[Piece]:
        """`earlier` are the message's pieces so far, which count towards its limits."""
        pieces = []
        for piece in self._pieces(observation, key, _MOST_SAMPLES - sum(len(piece.values) for piece in earlier)):
            pieces.append(piece)
            _check_count(len(earlier) + len(pieces))
        return pieces

    def _pieces(self, observation: Observation, key: bytes | None, room: int) -> Iterator[Piece]:
        parts = [(p.code, p.value_sampled_data) for p in (observation, *observation.component) if p.value_sampled_data]
        if not parts:
            return
        if observation.status in ("entered-in-error", "cancelled"):
            raise Rejected(Cause.INVALID, f"status: the Observation is {observation.status}")
        time = observation.effective_date_time or observation.effective_instant or observation.effective_period.start
        if time is None:
            raise Rejected(Cause.INVALID, "it needs effectiveDateTime, effectiveInstant or effectivePeriod.start")
        session = _session(observation.subject)
        source = checked_name(self._source(observation.device, key) or session, "source", "device, key or subject")
        names = [_channel(code) for code, _ in parts]
        if len(set(names)) < len(names):
            raise Rejected(Cause.INVALID, "two of its waveforms have codes of the same name")
        for name, (_, sampled) in zip(names, parts, strict=True):
            lead, rate, values = read_waveform(sampled, self._settings.rate_of(name), room)
            room -= values.size
            start = to_micros(time) + round(lead * SECOND)
            unit = sampled.origin.unit or sampled.origin.code or self._settings.unit_of(name)
            for number, column in enumerate(values.T, 1):
                channel = name if sampled.dimensions == 1 else f"{name}[{number}]"
                yield Piece(source, channel, start, rate, column.copy(), unit, session, names_patient=True)

    def _source(self, device: Reference, key: bytes | None) -> str | None:
        if self._settings.source == "device" and (name := _target(device) or device.identifier.value or device.display):
            return name
        return None if self._settings.source == "subject" else key_name(key)


def _check_count(waveforms: int) -> None:
    if waveforms > _MOST_PIECES:
        raise Rejected(Cause.TOO_LARGE, f"it holds more than {_MOST_PIECES} waveforms")


def _observation(resource: object) -> Observation:
    try:
        return Observation.model_validate(resource)
    except ValidationError as error:
        raise rejection(error) from None


def _channel(code: CodeableConcept) -> str:
    name = next((coding.display or coding.code for coding in code.coding), "") or code.text
    return checked_name(name, "channel", "code.coding or code.text")


def _target(reference: Reference) -> str:
    """The resource that is pointed at, whichever version of it. A contained one is known only within its message."""
    return "" if reference.reference.startswith("#") else reference.reference.partition("/_history/")[0]


def _session(subject: Reference) -> str | None:
    target = _target(subject)
    if 0 < len(target) <= LONGEST_NAME:
        return target
    # Sessions are published, and these may be a patient's name or national number.
    private = target or (subject.identifier.value and f"{subject.identifier.system}|{subject.identifier.value}")
    private = private or subject.display
    if not private and subject.reference:
        raise Rejected(Cause.INVALID, "subject: a contained patient cannot be told from the next; add an identifier")
    return hashlib.blake2b(private.encode(), digest_size=12).hexdigest() if private else None
