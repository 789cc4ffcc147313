"""What goes out on the event topic."""

from typing import Literal

from pydantic import AwareDatetime, Field

from streamsnip.messages.base import Message
from streamsnip.messages.change import ChangeMessage

EventKind = Literal[
    "change", "gap", "silent", "resumed", "window_closed", "unusable_settings", "refused", "split", "fault"
]
CloseReason = Literal[
    "new_session", "discharged", "new_rate", "new_unit", "gap", "clock_jump", "expired", "moved", "state_lost", "fault"
]


class EventMessage(Message):
    """Something that happened to one stream."""

    schema_: Literal["streamsnip.event/1"] = Field("streamsnip.event/1", alias="schema")
    id: str
    """The same in every replay of the same input."""
    kind: EventKind
    source: str
    channel: str
    session: str | None = None
    time: AwareDatetime
    """The stream's own time. For `silent` and `window_closed`, the end of its last sample."""
    detail: str
    """One sentence for people. It never holds samples."""
    reason: CloseReason | None = None
    """Set for `window_closed`."""
    until: AwareDatetime | None = None
    """Set for `gap`, which lasted from `time` until then."""
    change: ChangeMessage | None = None
    """Set for `change`."""
