"""What the input topic's messages look like."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from streamsnip.basics.settings import Duration, Settings, fold_names, lower_case
from streamsnip.messages import FASTEST_RATE, SLOWEST_RATE, Label, Name, Rate


class ChannelFacts(Settings):
    """What a feed's messages may leave unsaid."""

    rate: Rate | None = None
    """Samples a second."""
    interval: Duration | None = None
    """The time between samples, in place of `rate`."""
    unit: Label | None = None

    @model_validator(mode="after")
    def _one_rate(self) -> Self:
        if self.rate and self.interval:
            raise ValueError("set rate or interval, not both")
        if self.interval and not SLOWEST_RATE <= 1 / self.interval <= FASTEST_RATE:
            raise ValueError("interval must be at most 11d")
        return self


class _Feed(ChannelFacts):
    channels: dict[str, ChannelFacts] = Field(default_factory=dict)
    """Rates and units by channel name, in any letter case."""

    _fold_names = field_validator("channels", mode="before")(fold_names)

    def rate_of(self, channel: str) -> float | None:
        own = self.channels.get(channel.casefold())
        facts = own if own and (own.rate or own.interval) else self
        return 1 / facts.interval if facts.interval else facts.rate

    def unit_of(self, channel: str) -> str | None:
        return self.channels.get(channel.casefold(), self).unit or self.unit


class SampleFields(Settings):
    """Where a one-sample message keeps each fact. Dots reach into nested objects: `device.id`."""

    source: Name = "source"
    channel: Name = "channel"
    time: Name = "time"
    value: Name = "value"
    rate: Name = "rate"
    unit: Name = "unit"
    session: Name = "session"


class SampleFeed(_Feed):
    """JSON with one timestamped sample a message."""

    fields: SampleFields = SampleFields()
    source: Name | None = None
    """The source of messages that name none. Unless set, the record's key."""
    channel: Name | None = None
    """The channel of messages that name none."""
    time_unit: Annotated[Literal["s", "ms", "us", "ns"] | None, BeforeValidator(lower_case)] = None
    """The unit of times that are numbers since 1970."""


class FhirFeed(_Feed):
    """FHIR R4 or R5 Observations with SampledData."""

    source: Annotated[Literal["device", "key", "subject"], BeforeValidator(lower_case)] = "device"
    """What names the source. Where it is absent, the next in this list does."""


class FeedSettings(Settings):
    format: Annotated[Literal["chunk", "fhir", "sample"], BeforeValidator(lower_case)] = "chunk"
    fhir: FhirFeed = FhirFeed()
    sample: SampleFeed = SampleFeed()

    @model_validator(mode="after")
    def _nothing_unused(self) -> Self:
        for name, defaults in (("fhir", FhirFeed()), ("sample", SampleFeed())):
            if name != self.format and getattr(self, name).model_dump() != defaults.model_dump():
                raise ValueError(f"{name} is set, but format is {self.format}; set format to {name}")
        return self
