"""FHIR Observations with waveforms (SampledData) or numerics (Quantity), alone or in Bundles."""

from collections import ChainMap, Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import from_json

from streamsnip.messages import parse_time
from streamsnip.stream.decoding import Ending, Piece
from streamsnip.stream.records import Cause, Rejected
from streamsnip.stream.times import SECOND, to_micros
from streamsnip_connectors.feeds.fhir.references import Entries, device_name, patient_name
from streamsnip_connectors.feeds.fhir.resources import Component, Observation, listed, validated
from streamsnip_connectors.feeds.fhir.sampled_data import Waveform, read_waveform
from streamsnip_connectors.feeds.names import checked_name, key_name
from streamsnip_connectors.feeds.parts import Parts, scaled
from streamsnip_connectors.feeds.settings import FhirFeed

_DEEPEST = 8
_NUMERICS = ("valueQuantity", "valueInteger")


class FhirDecoder:
    def __init__(self, settings: FhirFeed, passed_over: Counter[str]) -> None:
        self._settings, self._passed_over = settings, passed_over

    def __call__(self, value: bytes, key: bytes | None = None) -> list[Piece | Ending]:
        try:
            message = from_json(value)
        except ValueError as error:
            raise Rejected(Cause.MALFORMED, f"Invalid JSON: {error}") from None
        if _type_of(message) not in ("Observation", "Bundle"):
            raise Rejected(Cause.INVALID, "it must be an object whose resourceType is Observation or Bundle")
        parts, waveforms, numerics = Parts(), False, False
        for place, resource, entries in _observations(message, "", ChainMap(), 0):
            waveform, numeric = _holds(resource, "valueSampledData"), _holds(resource, *_NUMERICS)
            waveforms, numerics = waveforms or waveform, numerics or numeric
            if waveform or (numeric and self._settings.reads_numerics):
                with parts.reading(place):
                    self._read(resource, entries, key, parts, place)
            elif numeric:
                self._passed_over["numeric_without_interval"] += 1
        pieces = parts.result()
        if pieces or waveforms or (numerics and self._settings.reads_numerics):
            return pieces
        if numerics:
            raise Rejected(Cause.INVALID, "numerics state no rate; set how often they come in feed.fhir.interval")
        raise Rejected(Cause.INVALID, "it holds no Observation with valueSampledData or valueQuantity")

    def _read(self, resource: dict[str, Any], entries: Entries, key: bytes | None, parts: Parts, place: str) -> None:
        observation = validated(Observation, resource)
        signals = [part for part in (observation, *observation.component) if self._is_wanted(part)]
        if not signals:
            return
        if observation.status in ("entered-in-error", "cancelled"):
            raise Rejected(Cause.INVALID, f"status: the Observation is {observation.status}")
        if observation.modifier_extension:
            raise _modified()
        start = _start(observation)
        contained = {f"#{each.get('id')}": each for each in listed(resource, "contained")}
        entries = ChainMap({url: {"fullUrl": url, "resource": each} for url, each in contained.items()}, entries)  # type: ignore[arg-type]
        patient = patient_name(observation.subject, entries)
        source = self._source(observation, entries, key, patient)
        if len({(part.code.name, part.is_waveform) for part in signals}) < len(signals):
            raise Rejected(Cause.INVALID, "two of its components have codes of the same name")
        for part in signals:
            with parts.reading(place):
                name = checked_name(part.code.name, "channel", "code.coding or code.text")
                if part.modifier_extension:
                    raise _modified()
                lead, rate, values, inferred = self._samples(part, name, parts.room)
                unit = part.unit or self._settings.unit_of(name)
                for number, column in enumerate(values.T, 1):
                    channel = name if values.shape[1] == 1 else f"{name}[{number}]"
                    piece = Piece(source, channel, start + round(lead * SECOND), rate, column.copy(), unit, patient)
                    piece.names_patient, piece.rate_inferred = True, inferred
                    parts.add(piece)

    def _is_wanted(self, part: Component) -> bool:
        if part.is_waveform or part.numeric is None:
            return part.is_waveform
        if self._settings.numeric_rate_of(part.code.name):
            return True
        self._passed_over["numeric_without_interval"] += 1
        return False

    def _samples(self, part: Component, name: str, room: int) -> Waveform:
        settings = self._settings
        if part.value_sampled_data and part.is_waveform:
            return read_waveform(part.value_sampled_data, settings.waveform_rate_of(name), settings.rate_of(name), room)
        value = scaled(np.array([[part.numeric]], np.float64), 1, 0, "valueQuantity")
        return Waveform(0.0, settings.numeric_rate_of(name) or 0, value)

    def _source(self, observation: Observation, entries: Entries, key: bytes | None, patient: str | None) -> str:
        if self._settings.source == "subject":
            return checked_name(patient, "source", "subject")
        name = self._settings.source == "device" and device_name(observation.device, entries)
        where = "device or the record's key, or set feed.fhir.source to subject, which publishes it"
        return checked_name(name or key_name(key), "source", where)


def _observations(
    resource: Any, place: str, entries: ChainMap[str, Any], depth: int
) -> Iterator[tuple[str, dict[str, Any], Entries]]:
    """Each with its place, and the entries that it may refer to."""
    if _type_of(resource) == "Observation":
        yield place and f"entry {place}: ", resource, entries
    elif _type_of(resource) == "Bundle":
        if depth == _DEEPEST:
            raise Rejected(Cause.TOO_LARGE, f"its Bundles lie more than {_DEEPEST} deep")
        own = listed(resource, "entry")
        entries = entries.new_child({entry["fullUrl"]: entry for entry in own if isinstance(entry.get("fullUrl"), str)})
        for number, entry in enumerate(own):
            if entry.get("modifierExtension") and entry.get("resource"):
                raise _modified()
            yield from _observations(entry.get("resource"), f"{place}.{number}".lstrip("."), entries, depth + 1)


def _type_of(resource: Any) -> object:
    return resource.get("resourceType") if isinstance(resource, dict) else None


def _holds(resource: dict[str, Any], *values: str) -> bool:
    return any(part.get(value) is not None for part in (resource, *listed(resource, "component")) for value in values)


def _start(observation: Observation) -> int:
    time = observation.effective_date_time or observation.effective_instant or observation.effective_period.start
    if time is None:
        raise Rejected(Cause.INVALID, "it needs effectiveDateTime, effectiveInstant or effectivePeriod.start")
    try:
        return to_micros(parse_time(time))
    except ValueError as error:
        raise Rejected(Cause.INVALID, f"its effective time {error}") from None


def _modified() -> Rejected:
    return Rejected(Cause.INVALID, "modifierExtension: it may change what the values mean, and streamsnip knows none")
