"""ORU^R01 waveforms and numerics, and the ADT messages that take a patient out of a bed."""

import hashlib
import logging
from collections import Counter, defaultdict
from zoneinfo import ZoneInfo

from streamsnip.messages import LONGEST_NAME
from streamsnip.stream.decoding import FASTEST_NUMERIC, Ending, Piece
from streamsnip.stream.records import Cause, Rejected
from streamsnip_connectors.feeds.hl7v2.messages import Hl7Message, messages_in
from streamsnip_connectors.feeds.hl7v2.observations import Obx, signals_in
from streamsnip_connectors.feeds.hl7v2.samples import RATE_IN_NAME, stated_rate, values_and_unit
from streamsnip_connectors.feeds.hl7v2.times import micros_of, zone_in
from streamsnip_connectors.feeds.names import checked_name, key_name
from streamsnip_connectors.feeds.parts import Parts
from streamsnip_connectors.feeds.settings import Hl7Feed

log = logging.getLogger(__name__)

_SNAPSHOT = {"69122", "MDC_OBS_WAVE_NONCTS"}


class Hl7Decoder:
    def __init__(self, settings: Hl7Feed, passed_over: Counter[str]) -> None:
        self._settings, self._passed_over = settings, passed_over
        self._zone = ZoneInfo(settings.timezone) if settings.timezone else None

    def __call__(self, value: bytes, key: bytes | None = None) -> list[Piece | Ending]:
        parts = Parts()
        for message in messages_in(value):
            with parts.reading(""):
                if message.is_result:
                    self._read(message, key, parts)
                elif message.ends_stay and message.bed:
                    parts.add(Ending(checked_name(message.bed, "source", "PV1-3"), _patient(message)))
                else:
                    self._passed_over[message.kind] += 1
        return parts.result()

    def _read(self, message: Hl7Message, key: bytes | None, parts: Parts) -> None:
        signals = [obx for obx in signals_in(message) if obx.fields[5]]
        if not signals:
            self._passed_over["no_samples"] += 1
            return
        source = checked_name(message.bed or key_name(key), "source", "PV1-3, or the record's key")
        patient, names = _patient(message), _names(message, signals)
        # In HL7, the zone of MSH-7 holds for every time in the message that has none.
        zone = zone_in(message.components(message.field("MSH", 7), 1)[0]) or self._zone
        for obx, name in zip(signals, names, strict=True):
            with parts.reading(f"segment {obx.line}: "):
                facts = self._settings.facts_of(name)
                if facts.ignore:
                    self._passed_over["ignored"] += 1
                elif not _SNAPSHOT.isdisjoint(message.components(obx.request[4], 2)):
                    self._passed_over["snapshot"] += 1
                elif found := self._rate(message, obx, name):
                    rate, waveform = found
                    times = {"OBR-7": obx.request[7], "OBX-14": obx.fields[14]}
                    place = "OBX-14" if times["OBX-14"] and not (waveform and times["OBR-7"]) else "OBR-7"
                    start = micros_of(times[place].partition(message.component_mark)[0], zone, place)
                    values, unit = values_and_unit(message, obx, facts, waveform)
                    channel = checked_name(facts.name or name, "channel", "OBX-3")
                    piece = Piece(source, channel, start, rate, values, unit[:LONGEST_NAME] or facts.unit, patient)
                    piece.names_patient = True
                    parts.add(piece)

    def _rate(self, message: Hl7Message, obx: Obx, name: str) -> tuple[float, bool] | None:
        """The rate, and whether the signal is a waveform. None for a numeric that is passed over."""
        settings = self._settings
        if obx.is_waveform:
            if rate := stated_rate(message, obx) or settings.waveform_rate_of(name):
                return rate, True
            advice = "set its rate, or ignore, in feed.hl7.channels"
            raise Rejected(Cause.INVALID, f"the waveform {name[:LONGEST_NAME]!r} states no rate; {advice}")
        # Where channels have only ids, none names two signals, and a block of one sample may come as NM.
        if obx.name.isdecimal() and (own := settings.facts_of(name).own_rate or 0) > FASTEST_NUMERIC:
            return own, True
        if rate := settings.numeric_rate_of(name):
            return rate, False
        if not self._passed_over["numeric_without_interval"]:
            log.warning("numerics state no rate, and are passed over; set how often they come in feed.hl7.interval")
        self._passed_over["numeric_without_interval"] += 1
        return None


def _names(message: Hl7Message, signals: list[Obx]) -> list[str]:
    """One code may serve several pressures. The site (OBX-20) tells them apart, or else their place in the device."""
    names = []
    for obx in signals:
        code, text = message.components(obx.fields[20], 2)
        names.append(f"{RATE_IN_NAME.sub('', obx.name)} {text or code}".strip())
    paths = defaultdict(set)
    for obx, name in zip(signals, names, strict=True):
        paths[name, obx.is_waveform].add(obx.path)
    return [
        f"{name} {obx.fields[4]}".strip() if len(paths[name, obx.is_waveform]) > 1 else name
        for obx, name in zip(signals, names, strict=True)
    ]


def _patient(message: Hl7Message) -> str | None:
    patient = message.patient
    return patient and hashlib.blake2b(patient.encode(), digest_size=12).hexdigest()
