"""The signals among a result's OBX segments, each with the attributes that belong to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from streamsnip_connectors.feeds.hl7v2.messages import Hl7Message
from streamsnip_connectors.feeds.parts import check_count

_FIELDS = 21
_ATTRIBUTES = ("MDC_ATTR_", "MDC_EVT_")
_DEEPEST = 12
# One OBR or attribute may serve many signals, so these keep the work in proportion to the message.
_LONGEST_FIELD = 500
_MOST_SHARED = 32


@dataclass(slots=True)
class Obx:
    line: int
    """The segment's place in the message, counting from 1."""
    fields: list[str]
    """As written: `fields[5]` is OBX-5."""
    request: list[str]
    """The fields of its OBR."""
    code: str
    text: str
    attributes: list[Obx] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.text or self.code

    @property
    def is_waveform(self) -> bool:
        return self.fields[2] == "NA"

    @property
    def path(self) -> tuple[str, ...]:
        """Its place in the device: OBX-4."""
        return tuple(self.fields[4].split(".", _DEEPEST)) if self.fields[4] else ()


def signals_in(message: Hl7Message) -> Iterator[Obx]:
    """The waveforms (NA) and numerics (NM), in order."""
    group: list[Obx] = []
    request = [""] * _FIELDS
    for number, line in enumerate(message.lines, 1):
        if line[:3] not in (b"OBR", b"OBX"):
            continue
        written = message.text_of(line).split(message.field_mark, _FIELDS)
        fields = [text.strip()[: None if place == 5 else _LONGEST_FIELD] for place, text in enumerate(written)]
        fields += [""] * (_FIELDS - len(fields))
        if line.startswith(b"OBR"):
            yield from _with_attributes(group)
            group, request = [], fields
        elif fields[2] in ("NA", "NM", "ST"):
            code, text = message.components(fields[3], 2)
            group.append(Obx(number, fields, request, code, text))
            check_count(len(group))
    yield from _with_attributes(group)


def _with_attributes(group: list[Obx]) -> list[Obx]:
    """An attribute extends its signal's OBX-4, or that of a part of the device, for all the signals below it."""
    signals: list[Obx] = []
    unowned: list[Obx] = []
    newest: dict[tuple[str, ...], Obx] = {}
    for obx in group:
        path = obx.path
        owner = next((newest[path[:end]] for end in range(len(path) - 1, 0, -1) if path[:end] in newest), None)
        if not obx.is_waveform and obx.name.upper().startswith(_ATTRIBUTES):
            owner = owner or newest.get(path) or (signals[-1] if signals and not path else None)
            (owner.attributes if owner else unowned).append(obx)
        elif obx.is_waveform or (obx.fields[2] == "NM" and not (owner and owner.is_waveform)):
            signals.append(obx)
            newest[path] = obx
    shared: dict[tuple[str, ...], list[Obx]] = {}
    for attribute in unowned:
        scope = attribute.path[:-1]
        while scope[-1:] == ("0",):
            scope = scope[:-1]
        shared.setdefault(scope, []).append(attribute)
    for signal in signals if shared else ():
        path = signal.path
        nearest_first = chain.from_iterable(shared.get(path[:end], ()) for end in range(len(path), -1, -1))
        signal.attributes += islice(nearest_first, _MOST_SHARED)
    return signals
