"""One message of a replay, on its way from the file to the loop or to Kafka."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic_core import to_json


@dataclass(slots=True)
class Sending:
    at: float
    """When a live feed would have sent it, in seconds from the first message."""
    key: bytes | None
    content: dict[str, Any] | bytes | None
    """A chunk's fields, with `start` as a datetime; a discharge's; or bytes that are passed on as they are."""
    offset: int = 0
    partition: int | None = None
    timestamp: int = 0
    headers: Sequence[tuple[str, bytes | None]] = ()

    @property
    def value(self) -> bytes | None:
        return to_json(self.content, inf_nan_mode="null") if isinstance(self.content, dict) else self.content

    @property
    def stream(self) -> Hashable:
        return (self.content["source"], self.content.get("channel")) if isinstance(self.content, dict) else self.key

    def with_fields(self, **fields: Any) -> Self:
        """A chunk with some fields changed. One with a new source goes wherever its new key takes it."""
        assert isinstance(self.content, dict)
        changed = replace(self, content=self.content | fields)
        if "source" in fields:
            changed.key, changed.partition = fields["source"].encode(), None
        return changed
