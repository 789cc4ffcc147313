"""What a view knows about a signal besides its summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class SignalInfo:
    name: str = ""
    unit: str | None = None
    start: datetime | None = None
    """The time of the first sample that was summarised."""
    first_sample: int = 0
    """That sample's index in the whole recording, where only a span of it was summarised."""
    whole_length: int | None = None
    """The samples in the whole recording, by which a view can say that it shows a part."""
    units: Mapping[str, str | None] = field(default_factory=dict)
    """Of several channels, by name. The fields above then count the samples of the summary's lead."""


UNNAMED = SignalInfo()
