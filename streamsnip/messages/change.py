"""What a change event says of the change."""

from pydantic import AwareDatetime

from streamsnip.messages.base import Aspect, Message


class ExampleMessage(Message):
    """One segment from before or after a change."""

    start: AwareDatetime
    level: float
    range: float
    values: list[float | None]


class ChangeMessage(Message):
    """What changed, with a segment from each side."""

    aspects: list[Aspect]
    unit: str | None = None
    rate: float
    before: ExampleMessage
    after: ExampleMessage
