"""How streams are summarised, and the limits on what is taken in."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ByteSize, Field, field_validator, model_validator

from streamsnip.basics.durations import format_duration
from streamsnip.basics.settings import Duration, Settings, fold_names, lower_case

MOST_SNIPPETS = 20


def _count_or_auto(most: int) -> BeforeValidator:
    def check(value: object) -> int | str:
        spelt = str(value).strip().lower()
        if spelt == "auto":
            return spelt
        if spelt.isdecimal() and 1 <= int(spelt) <= most:
            return int(spelt)
        raise ValueError(f'must be a whole number from 1 to {most}, or "auto"')

    return BeforeValidator(check)


SnippetCount = Annotated[int | Literal["auto"], _count_or_auto(MOST_SNIPPETS)]
Decimation = Annotated[int | Literal["auto"], _count_or_auto(10_000)]
SearchChoice = Annotated[Literal["auto", "exhaustive", "screened"], BeforeValidator(lower_case)]


class ChannelSettings(Settings):
    """Everything that may differ between channels."""

    window: Duration = 3600.0
    """How far back a summary looks."""
    length: Duration = 4.0
    """The length of a snippet."""
    sub_length: Duration | None = None
    """The length of the pieces that MPdist compares. Half of `length` unless set."""
    k: SnippetCount = 3
    """The number of snippets."""
    every: Duration = 30.0
    """The stream time between summaries."""
    search: SearchChoice = "auto"
    decimation: Decimation = "auto"
    """The factor by which a fast channel is thinned for the analysis; 1 turns that off."""
    changes: bool = True
    """Whether to publish change events."""
    max_gap: Duration | None = None
    """With no session, a longer gap starts a new window. Unless set: 5 minutes or 30 samples, whichever is longer."""
    jitter: Duration = 0.5
    """How far a chunk's timestamp may be from the end of the chunk before it and still follow on."""
    reorder: Duration = 10.0
    """The stream time for which a chunk that is overdue is waited for."""
    silent_after: Duration = 60.0
    """The wall time without a chunk after which a stream is silent; at least three of its chunks."""
    expire_after: Duration = 86400.0
    """The time without a chunk after which a stream is forgotten; at least its window."""


class Limits(Settings):
    """What is refused. `streams` and `memory` hold for one instance, over all its partitions."""

    streams: Annotated[int, Field(ge=1)] = 1000
    """Live streams."""
    memory: Annotated[ByteSize, Field(ge=1)] = ByteSize(8 * 2**30)
    """Memory for windows. A stream reserves what its full window needs when its first chunk comes."""
    message_bytes: Annotated[ByteSize, Field(ge=1, le=1_000_000)] = ByteSize(1_000_000)
    """The size of one input message."""
    chunk_samples: Annotated[int, Field(ge=1, le=100_000)] = 100_000
    """The samples in one chunk."""


class StreamSettings(ChannelSettings):
    """The settings of every channel, and the exceptions by channel name."""

    channels: dict[str, ChannelSettings] = Field(default_factory=dict)
    """Overrides by channel name, in any letter case. What an override leaves out is inherited."""
    limits: Limits = Limits()

    def for_channel(self, channel: str) -> ChannelSettings:
        return self.channels.get(channel.casefold(), self)

    _fold_names = field_validator("channels", mode="before")(fold_names)

    @model_validator(mode="after")
    def _inherit_and_check(self) -> Self:
        _check_lengths(self, "")
        for name, override in self.channels.items():
            inherited = ChannelSettings.model_fields.keys() - override.model_fields_set
            self.channels[name] = override.model_copy(update={field: getattr(self, field) for field in inherited})
            _check_lengths(self.channels[name], f"channels.{name}: ")
        return self


def _check_lengths(settings: ChannelSettings, place: str) -> None:
    window, length = format_duration(settings.window), format_duration(settings.length)
    if settings.window < 2 * settings.length:
        raise ValueError(f"{place}window ({window}) must be at least twice length ({length})")
    if settings.sub_length is not None and settings.sub_length > settings.length:
        raise ValueError(f"{place}sub_length ({format_duration(settings.sub_length)}) exceeds length ({length})")
