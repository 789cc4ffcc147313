"""How streams are summarised, and the limits on what is taken in."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ByteSize, Field, FiniteFloat, field_validator, model_validator

from streamsnip.basics.durations import format_duration
from streamsnip.basics.settings import Duration, Settings, fold_names, lower_case
from streamsnip.messages import tidy_name

MOST_SNIPPETS = 20

_LENGTH = 4.0
_FEWEST_USABLE = 5
_FEWEST_SAMPLES = 20  # In a snippet whose length the user has not set.
_FEWEST_SEGMENTS = 36  # In a window whose length the user has not set: 12 h of one sample a minute.


def _count_or_auto(most: int) -> BeforeValidator:
    def check(value: object) -> int | str:
        spelt = str(value).strip().lower()
        if spelt == "auto":
            return spelt
        if spelt.isdecimal() and 1 <= int(spelt) <= most:
            return int(spelt)
        raise ValueError(f'must be a whole number from 1 to {most}, or "auto"')

    return BeforeValidator(check)


def _listed(values: object) -> object:
    """One number, or several with commas as an environment variable gives them."""
    if isinstance(values, str):
        return [value.strip() for value in values.strip("[] ").split(",") if value.strip()]
    return [values] if isinstance(values, int | float) else values


def fold_channel_names(channels: object) -> object:
    """Key overrides by their names as `override_for` looks them up."""
    if not isinstance(channels, dict):
        return fold_names(channels)
    tidied = {tidy_name(str(name)): override for name, override in channels.items()}
    if "" in tidied or len(tidied) < len(channels):
        raise ValueError("a name is blank, or is listed twice; spaces around a name do not count")
    return fold_names(tidied)


def override_for[T](channels: Mapping[str, T], channel: str) -> T | None:
    """The override of that name, or else of the most particular pattern that matches it."""
    name = tidy_name(channel).casefold()
    if name in channels:
        return channels[name]
    # Brackets are part of names, as in FHIR's "ECG[1]".
    matching = sorted(pattern for pattern in channels if fnmatchcase(name, pattern.replace("[", "[[]")))
    if not matching:
        return None
    return channels[max(matching, key=lambda pattern: (len(re.sub(r"[*?]", "", pattern)), pattern.count("?")))]


InvalidValues = Annotated[tuple[FiniteFloat, ...], BeforeValidator(_listed)]
SnippetCount = Annotated[int | Literal["auto"], _count_or_auto(MOST_SNIPPETS)]
Decimation = Annotated[int | Literal["auto"], _count_or_auto(10_000)]
SearchChoice = Annotated[Literal["auto", "exhaustive", "screened"], BeforeValidator(lower_case)]


class ChannelSettings(Settings):
    """Everything that may differ between channels."""

    window: Duration = 3600.0
    """How far back a summary looks. Unless set, longer on a slow channel."""
    length: Duration = _LENGTH
    """The length of a snippet. Unless set, at least 20 samples."""
    sub_length: Duration | None = None
    """The length of the pieces that MPdist compares. Half of `length` unless set."""
    k: SnippetCount = 3
    """The number of snippets."""
    every: Duration = 30.0
    """The stream time between summaries. Unless set, at least one sample."""
    search: SearchChoice = "auto"
    decimation: Decimation = "auto"
    """The factor by which a fast channel is thinned for the analysis; 1 turns that off."""
    changes: bool = True
    """Whether to publish change events."""
    max_gap: Duration | None = None
    """With no session, a longer gap starts a new window. Unless set: 1 minute or 3 samples, whichever is longer."""
    invalid: InvalidValues = ()
    """Values that mean "no reading", such as an SpO2 of 0. They become missing samples."""
    jitter: Duration = 0.5
    """How far a chunk's timestamp may be from the end of the chunk before it and still follow on."""
    reorder: Duration = 10.0
    """The stream time for which a chunk that is overdue is waited for."""
    silent_after: Duration = 60.0
    """The wall time without a chunk after which a stream is silent; at least three of its chunks."""
    expire_after: Duration = 86400.0
    """The time without a chunk after which a stream is forgotten; at least its window."""

    def at_rate(self, rate: float) -> Self:
        """With the times that the user has not set made to suit a channel too slow for their defaults."""
        given, length = self.model_fields_set, _FEWEST_SAMPLES / rate
        # A settings file may spell the default out, which is no choice where it cannot work.
        chosen = "length" in given and (self.length != _LENGTH or round(_LENGTH * rate) >= _FEWEST_USABLE)
        if length <= self.length or chosen:
            return self
        window = self.window if "window" in given else max(self.window, _FEWEST_SEGMENTS * length)
        every = self.every if "every" in given else max(self.every, 1 / rate)
        length = max(min(length, window / 4), self.length)
        return self.model_copy(update={"window": window, "length": length, "every": every})


class Limits(Settings):
    """What is refused. `streams` and `memory` hold for one instance, over all its partitions."""

    streams: Annotated[int, Field(ge=1)] = 1000
    """Live streams."""
    memory: Annotated[ByteSize, Field(ge=1)] = ByteSize(16 * 2**30)
    """Memory for windows. A stream reserves what its full window needs as its first seconds come."""
    source_streams: Annotated[int, Field(ge=1)] | None = None
    """The live streams of one source. Unless set, a quarter of `streams` and at least 32."""
    source_memory: Annotated[ByteSize, Field(ge=1)] | None = None
    """The memory for one source's windows. Unless set, a quarter of `memory` and at least 512 MiB."""
    message_bytes: Annotated[ByteSize, Field(ge=1, le=1_000_000)] = ByteSize(1_000_000)
    """The size of one input message."""
    chunk_samples: Annotated[int, Field(ge=1, le=100_000)] = 100_000
    """The samples in one chunk."""


class StreamSettings(ChannelSettings):
    """The settings of every channel, and the exceptions by channel name."""

    channels: dict[str, ChannelSettings] = Field(default_factory=dict)
    """Overrides by channel name, in any letter case, with * and ? as wildcards. The rest is inherited."""
    limits: Limits = Limits()

    def for_channel(self, channel: str) -> ChannelSettings:
        return override_for(self.channels, channel) or self

    _fold_names = field_validator("channels", mode="before")(fold_channel_names)

    @model_validator(mode="after")
    def _inherit_and_check(self) -> Self:
        _check_lengths(self, "")
        for name, override in self.channels.items():
            inherited = (ChannelSettings.model_fields.keys() & self.model_fields_set) - override.model_fields_set
            self.channels[name] = override.model_copy(update={field: getattr(self, field) for field in inherited})
            _check_lengths(self.channels[name], f"channels.{name}: ")
        return self


def _check_lengths(settings: ChannelSettings, place: str) -> None:
    window, length = format_duration(settings.window), format_duration(settings.length)
    if settings.window < 2 * settings.length:
        raise ValueError(f"{place}window ({window}) must be at least twice length ({length})")
    if settings.sub_length is not None and settings.sub_length > settings.length:
        raise ValueError(f"{place}sub_length ({format_duration(settings.sub_length)}) exceeds length ({length})")
