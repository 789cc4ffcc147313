"""Where a history's messages come from: Kafka's topics, or memory. All times here are send times, in Unix seconds."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from streamsnip.messages import SummaryMessage
from streamsnip.ward.stream_state import SentEvent, StreamName


class SentSummary(NamedTuple):
    message: SummaryMessage
    sent_at: float

    @property
    def start(self) -> float:
        """Of its window, in the signal's time; likewise `end` and `opened`."""
        return self.message.window.start.timestamp()

    @property
    def end(self) -> float:
        return self.message.window.end.timestamp()

    @property
    def opened(self) -> float:
        return (self.message.window.opened or self.message.window.start).timestamp()

    @property
    def window(self) -> tuple[object, ...]:
        """Equal for the summaries of one window."""
        return self.message.session, self.message.window.opened, self.message.unit, self.message.rate


class MessageStore(Protocol):
    def streams(self) -> Mapping[StreamName, float | None]:
        """Every stream held, with the time of its newest summary; None where that summary's window has closed."""

    def events(self, stream: StreamName, first: float) -> Iterator[SentEvent]:
        """From `first` on, oldest first."""

    def summaries(
        self, stream: StreamName, first: float, last: float, backwards: bool = False
    ) -> Iterator[SentSummary]:
        """From `first` to `last`, both included. They are read only as they are asked for."""
