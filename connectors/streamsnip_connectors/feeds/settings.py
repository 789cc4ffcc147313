"""What the input topic's messages look like."""

from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from streamsnip.basics.settings import Duration, Settings, lower_case
from streamsnip.messages import FASTEST_RATE, SLOWEST_RATE, Label, Name, Rate
from streamsnip.stream.decoding import FASTEST_NUMERIC
from streamsnip.stream.settings import InvalidValues, fold_channel_names, override_for

TimeUnit = Annotated[Literal["s", "ms", "us", "ns"] | None, BeforeValidator(lower_case)]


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

    @property
    def own_rate(self) -> float | None:
        return 1 / self.interval if self.interval else self.rate


class _Feed(ChannelFacts):
    channels: dict[str, ChannelFacts] = Field(default_factory=dict)
    """Rates and units by channel name, in any letter case, with * and ? as wildcards."""

    _fold_names = field_validator("channels", mode="before")(fold_channel_names)

    def rate_of(self, channel: str) -> float | None:
        return next(iter(self._rates_for(channel)), None)

    def waveform_rate_of(self, channel: str) -> float | None:
        return next((rate for rate in self._rates_for(channel) if rate > FASTEST_NUMERIC), None)

    def numeric_rate_of(self, channel: str) -> float | None:
        """A waveform and a numeric may share a name, so a configured rate is for the kind that it suits."""
        return next((rate for rate in self._rates_for(channel) if rate <= FASTEST_NUMERIC), None)

    @property
    def reads_numerics(self) -> bool:
        return any(map(self.numeric_rate_of, ("", *self.channels)))

    def unit_of(self, channel: str) -> str | None:
        return (override_for(self.channels, channel) or self).unit or self.unit

    def _rates_for(self, channel: str) -> list[float]:
        return [rate for facts in (override_for(self.channels, channel) or self, self) if (rate := facts.own_rate)]


class ChunkFeed(Settings):
    """streamsnip's own JSON chunk."""

    time_unit: TimeUnit = None
    """The unit of a `start` that is a number since 1970."""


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
    time_unit: TimeUnit = None
    """The unit of times that are numbers since 1970."""


class FhirFeed(_Feed):
    """FHIR R4 or R5 Observations."""

    source: Annotated[Literal["device", "key", "subject"], BeforeValidator(lower_case)] = "device"
    """What names the source. Where there is no device, the record's key does."""


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError("must be the name of a time zone, like Europe/London or UTC") from None
    return name


class _Counts(ChannelFacts):
    invalid: InvalidValues = ()
    """Values that mean "no measurement", as they are sent, beside those that the sender names."""


class Hl7Channel(_Counts):
    name: Name | None = None
    """What to call a channel that the sender only numbers."""
    scale: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """The units in one count, for a waveform that does not say."""
    ignore: bool = False


class Hl7Feed(_Feed, _Counts):
    """HL7 version 2 results, ORU^R01."""

    channels: dict[str, Hl7Channel] = Field(default_factory=dict)  # type: ignore[assignment]
    """By the name in OBX-3, in any letter case, with * and ? as wildcards."""
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    """The zone of times that have none."""

    @model_validator(mode="after")
    def _names_stay_apart(self) -> Self:
        if shared := [pattern for pattern, own in self.channels.items() if own.name and set(pattern) & set("*?")]:
            raise ValueError(f"channels.{shared[0]} has a name, which would make one stream of all that it matches")
        return self

    def facts_of(self, channel: str) -> Hl7Channel:
        own = override_for(self.channels, channel) or _UNLISTED
        if not (self.unit or self.invalid):
            return own
        return own.model_copy(update={"unit": own.unit or self.unit, "invalid": own.invalid + self.invalid})


_UNLISTED = Hl7Channel()


class FeedSettings(Settings):
    format: Annotated[Literal["chunk", "fhir", "hl7", "sample"], BeforeValidator(lower_case)] = "chunk"
    chunk: ChunkFeed = ChunkFeed()
    fhir: FhirFeed = FhirFeed()
    hl7: Hl7Feed = Hl7Feed()
    sample: SampleFeed = SampleFeed()

    @model_validator(mode="after")
    def _nothing_unused(self) -> Self:
        for name, field in type(self).model_fields.items():
            if name not in ("format", self.format) and getattr(self, name).model_dump() != field.default.model_dump():
                raise ValueError(f"{name} is set, but format is {self.format}; set format to {name}")
        return self
