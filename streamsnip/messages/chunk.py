"""What comes in on the input topic."""

from typing import Annotated

from pydantic import Field

from streamsnip.messages.base import Label, Message, Name, Rate, Sample, Time


class Chunk(Message):
    """Consecutive samples of one stream. Its Kafka key is `source`."""

    source: Name
    """The bed or device."""
    channel: Name
    """The signal, such as ABP."""
    start: Time
    """The time of the first sample."""
    rate: Rate
    """Samples a second."""
    values: Annotated[list[Sample | None], Field(min_length=1, fail_fast=True)]
    """The samples; null is a missing one."""
    unit: Label | None = None
    session: Label | None = None
    """Names the patient's stay. A new one closes all of the source's windows."""
