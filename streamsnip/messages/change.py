"""What a change event says of the change."""

from pydantic import AwareDatetime

from streamsnip.messages.base import Aspect, Message


class ExampleMessage(Message):
    """One segment from before or after a change."""

    start: AwareDatetime
    pattern: str | None = None
    """The name of its pattern, or null if it fits none. A slight change has one name on both sides."""
    level: float
    range: float
    values: list[float | None]


class ChangeMessage(Message):
    """What changed, with a segment from each side."""

    aspects: list[Aspect]
    size: float | None = None
    """How unlike the two sides are, where 1 is the most that one pattern allows. Rank changes by it."""
    unit: str | None = None
    rate: float
    before: ExampleMessage
    after: ExampleMessage
