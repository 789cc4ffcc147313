"""Holds a replay's summaries to saved ones."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from streamsnip.errors import InputError, StreamsnipError
from streamsnip.messages import SummaryMessage
from streamsnip_connectors.message_files import numbered_messages
from streamsnip_connectors.recordings.spool import Shelf

# Each run to Kafka has a session of its own, and the id is made from it.
_NOT_COMPARED: dict[str, Any] = {"id": True, "session": True}
# In a file from before summaries had patterns, these were worked out by other rules.
_REDEFINED_WITH_PATTERNS = {
    "snippets": {"__all__": {"level", "range", "variation_of"}},
    "latest": {"typicality": {"level", "range"}},
}
_SUMMARY = SummaryMessage.model_fields["schema_"].default


class Difference(StreamsnipError):
    """The replay's summaries are not the saved ones."""


class Expectations:
    """Compares stream by stream, since Kafka keeps no order between streams. Events in the file are passed over."""

    def __init__(self, path: Path, tolerance: float) -> None:
        self._path, self._tolerance = path, tolerance
        self._shelf = Shelf()
        self._awaited: defaultdict[tuple[str, str], deque[tuple[int, slice]]] = defaultdict(deque)
        self.met = 0
        for number, line in numbered_messages(path, str(path)):
            if summary := self._summary_in(line, number):
                self._awaited[summary.source, summary.channel].append((number, self._shelf.put(line)))
        if not self._awaited:
            raise InputError(f"{path} holds no summaries; save some with `streamsnip replay FILE > {path.name}`")

    def check(self, value: bytes) -> None:
        """Raise `Difference` unless this summary is the next that its stream should give."""
        found = SummaryMessage.model_validate_json(value)
        awaited = self._awaited[found.source, found.channel]
        if not awaited:
            raise Difference(f"{_name(found)} is not in {self._path}")
        number, place = awaited.popleft()
        expected = SummaryMessage.model_validate_json(self._shelf.get(place))
        # What was added to summaries since the file was saved cannot be held to it.
        redefined = {} if "patterns" in expected.model_fields_set else _REDEFINED_WITH_PATTERNS
        fields = [expected.model_dump(exclude=_NOT_COMPARED | redefined, exclude_unset=True), found.model_dump()]
        # A different window explains every other difference, so it is named first.
        ordered = {"window": fields[0]["window"]} | fields[0]
        if difference := next(self._differences(ordered, fields[1], ""), None):
            raise Difference(f"{_name(found)} differs from {self._path}, line {number}: {difference}")
        self.met += 1

    def check_nothing_is_left(self) -> None:
        if left := [entry for awaited in self._awaited.values() for entry in awaited]:
            number, place = min(left, key=lambda entry: entry[0])
            first = _name(SummaryMessage.model_validate_json(self._shelf.get(place)))
            raise Difference(f"{first} ({self._path}, line {number}) never came; {len(left):,} did not in all")

    def close(self) -> None:
        self._shelf.close()

    def _summary_in(self, line: bytes, number: int) -> SummaryMessage | None:
        try:
            schema = str(from_json(line)["schema"])
            if schema.startswith("streamsnip.summary/") and schema != _SUMMARY:
                raise InputError(f"{self._path}, line {number}: this streamsnip compares {_SUMMARY}, not {schema!r}")
            return SummaryMessage.model_validate_json(line) if schema == _SUMMARY else None
        except InputError:
            raise
        except ValidationError, ValueError, TypeError, KeyError:
            raise InputError(f"{self._path}, line {number}: this is not a summary or an event") from None

    def _differences(self, expected: Any, found: Any, place: str) -> Iterator[str]:
        if isinstance(expected, dict) and isinstance(found, dict):
            for name in expected:
                yield from self._differences(expected[name], found[name], f"{place}.{name}".lstrip("."))
        elif isinstance(expected, list) and isinstance(found, list):
            if len(expected) != len(found):
                yield f"{place} has {len(found):,} entries, expected {len(expected):,}"
            elif expected != found:
                for index, pair in enumerate(zip(expected, found, strict=True)):
                    yield from self._differences(*pair, f"{place}[{index}]")
        elif not self._same(expected, found):
            is_sample = ".values[" in place  # samples are patient data, and this message goes to CI logs
            yield (
                f"{place} is another value" if is_sample else f"{place} is {_shown(found)}, expected {_shown(expected)}"
            )

    def _same(self, expected: Any, found: Any) -> bool:
        if isinstance(expected, float) and isinstance(found, float):
            return math.isclose(expected, found, rel_tol=self._tolerance)
        return bool(expected == found)


def _name(summary: SummaryMessage) -> str:
    return f"the summary of {summary.source!r}, {summary.channel!r} up to {summary.window.end.isoformat()}"


def _shown(value: Any) -> str:
    if value is None or isinstance(value, dict):
        return "null" if value is None else "set"
    return str(value.isoformat()) if hasattr(value, "isoformat") else repr(value)
