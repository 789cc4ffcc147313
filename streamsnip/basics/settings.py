"""The base of all settings, and the kinds of value that several sections take."""

from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from streamsnip.basics.durations import parse_duration

LONGEST_DURATION = 3650 * 86400.0


def _seconds(value: object) -> float:
    seconds = value.total_seconds() if isinstance(value, timedelta) else parse_duration(str(value))
    if not 0.001 <= seconds <= LONGEST_DURATION:
        raise ValueError("must be between 1ms and 3650d")
    return seconds


def lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def fold_names(channels: object) -> object:
    """Key a mapping by channel names without their letter case."""
    if not isinstance(channels, dict):
        return {} if channels is None else channels
    folded = {str(name).casefold(): override or {} for name, override in channels.items()}
    if len(folded) < len(channels):
        names = [str(name).casefold() for name in channels]
        raise ValueError(f"{max(names, key=names.count)!r} is listed twice; letter case does not count")
    return folded


Duration = Annotated[
    float,
    BeforeValidator(_seconds, json_schema_input_type=str),
    PlainSerializer(lambda seconds: f"{seconds:f}".rstrip("0").rstrip(".") + "s"),
]
"""Seconds, written with a unit: `4s`, `1h`."""


class Settings(BaseModel):
    """The base of all settings: a misspelt key is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, use_attribute_docstrings=True)
