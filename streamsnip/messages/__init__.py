"""The wire contract: the chunks that come in, and the summaries and events that go out.

All are UTF-8 JSON with no NaN or Infinity. Readers ignore fields that they do not know.
"""

from streamsnip.messages.base import (
    FASTEST_RATE,
    LARGEST_VALUE,
    LONGEST_NAME,
    SLOWEST_RATE,
    Aspect,
    Label,
    Message,
    Name,
    Rate,
    Sample,
    Time,
    parse_time,
    stream_key,
    tidy_name,
)
from streamsnip.messages.change import ChangeMessage, ExampleMessage
from streamsnip.messages.chunk import Chunk
from streamsnip.messages.discharge import Discharge
from streamsnip.messages.event import CloseReason, EventKind, EventMessage
from streamsnip.messages.summary import (
    MOST_REGIMES,
    LatestMessage,
    PatternMessage,
    RegimeMessage,
    SnippetMessage,
    SpanMessage,
    SummaryMessage,
    TypicalityMessage,
    WindowMessage,
)

__all__ = [
    "FASTEST_RATE",
    "LARGEST_VALUE",
    "LONGEST_NAME",
    "MOST_REGIMES",
    "SLOWEST_RATE",
    "Aspect",
    "ChangeMessage",
    "Chunk",
    "CloseReason",
    "Discharge",
    "EventKind",
    "EventMessage",
    "ExampleMessage",
    "Label",
    "LatestMessage",
    "Message",
    "Name",
    "PatternMessage",
    "Rate",
    "RegimeMessage",
    "Sample",
    "SnippetMessage",
    "SpanMessage",
    "SummaryMessage",
    "Time",
    "TypicalityMessage",
    "WindowMessage",
    "parse_time",
    "stream_key",
    "tidy_name",
]
