"""What ends a session, on the input topic."""

from typing import Literal

from pydantic import ConfigDict, Field

from streamsnip.messages.base import Message, Name


class Discharge(Message):
    """Ends a source's session at once. A misspelt field is refused, since ignoring it could end the wrong one."""

    model_config = ConfigDict(extra="forbid")

    schema_: Literal["streamsnip.discharge/1"] = Field("streamsnip.discharge/1", alias="schema")
    source: Name
    """The bed or device."""
    session: Name | None = None
    """End the session only if it is this one, so that a discharge that comes late spares the next patient."""
