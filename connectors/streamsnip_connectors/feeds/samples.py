"""JSON with one timestamped sample a message, under field names of the user's choosing."""

from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, AliasPath, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from streamsnip.messages import Label, Rate, Sample
from streamsnip.stream.decoding import Piece, rejection
from streamsnip.stream.records import Cause, Rejected
from streamsnip.stream.times import to_micros
from streamsnip_connectors.feeds.epoch_times import time_of
from streamsnip_connectors.feeds.names import checked_name, key_name
from streamsnip_connectors.feeds.settings import SampleFeed


def _not_boolean(number: object) -> object:
    """Pydantic would read a device's `false`, for no reading, as a measured 0."""
    if isinstance(number, bool):
        raise ValueError("must be a number or null, not true or false")
    return number


class SampleDecoder:
    def __init__(self, settings: SampleFeed) -> None:
        self._settings = settings
        types: dict[str, Any] = {
            "time": Any,
            "value": Annotated[Sample | None, BeforeValidator(_not_boolean)],
            "rate": Annotated[Rate | None, BeforeValidator(_not_boolean)],
            **dict.fromkeys(("source", "channel", "unit", "session"), Label | None),
        }
        fields: dict[str, Any] = {}
        for name, path in settings.fields:
            default: Any = ... if name in ("time", "value") else None
            steps = [int(step) if step.isdecimal() else step for step in path.split(".")[1:]]
            places = AliasChoices(path, AliasPath(path.partition(".")[0], *steps))
            fields[name] = types[name], Field(default, validation_alias=places)
        config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True)
        self._validate = create_model("Reading", __config__=config, **fields).__pydantic_validator__.validate_json

    def __call__(self, value: bytes, key: bytes | None = None) -> list[Piece]:
        try:
            reading = self._validate(value)
        except ValidationError as error:
            raise rejection(error) from None
        settings = self._settings
        source = reading.source or settings.source or key_name(key)
        source = checked_name(source, "source", "the field that feed.sample.fields.source names, or the record's key")
        channel = reading.channel or settings.channel
        channel = checked_name(channel, "channel", "feed.sample.channel, or the field that fields.channel names")
        rate = reading.rate or settings.rate_of(channel)
        if not rate:
            raise Rejected(
                Cause.INVALID, f"the rate of {channel!r} is not known; set its rate or interval in feed.sample"
            )
        values = np.array([reading.value], np.float64)
        unit = reading.unit or settings.unit_of(channel)
        return [Piece(source, channel, self._micros(reading.time), rate, values, unit, reading.session or None)]

    def _micros(self, time: object) -> int:
        try:
            return to_micros(time_of(time, self._settings.time_unit, "feed.sample.time_unit"))
        except ValueError as error:
            raise Rejected(Cause.INVALID, f"{self._settings.fields.time}: {error}") from None
