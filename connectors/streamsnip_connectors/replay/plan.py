"""From a file and the user's wishes to the messages of a replay."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from streamsnip.errors import InputError
from streamsnip.messages import LONGEST_NAME
from streamsnip_connectors.capture import Capture, is_capture
from streamsnip_connectors.feeds import decoder_for
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.message_files import feed_of
from streamsnip_connectors.recordings import Hints, account_of, span_of
from streamsnip_connectors.recordings.opening import STANDARD_INPUT, locate
from streamsnip_connectors.recordings.spans import check_rate
from streamsnip_connectors.replay import edits
from streamsnip_connectors.replay.cutting import cut_into_chunks
from streamsnip_connectors.replay.disturbances import Disturbances, disturbed
from streamsnip_connectors.replay.saved_messages import captured, from_text, selected
from streamsnip_connectors.replay.sending import Sending


@dataclass(frozen=True)
class ReplayPlan:
    """The defaults replay everything, unchanged."""

    channels: Sequence[str] = ()
    start: str | None = None
    stop: str | None = None
    hints: Hints = Hints()  # noqa: RUF009
    chunk_seconds: float = 1.0
    source: str | None = None
    session: str | None = None
    beds: int = 1
    now: bool = False
    disturbances: Disturbances = Disturbances()  # noqa: RUF009


class Replay:
    """An open file. `feed` is what saved messages are written in."""

    def __init__(
        self, path: str, cleanup: ExitStack, feed: FeedSettings | None = None, part: str | None = None
    ) -> None:
        self._file, self._cleanup = locate(path, cleanup, part), cleanup
        self._source = "stdin" if path == STANDARD_INPUT else Path(self._file.path).stem[: LONGEST_NAME // 2]
        self.capture = Capture(self._file.path) if is_capture(self._file.path) else None
        self.holds_messages = self._file.holds_messages
        self.feed = feed_of(self._file.path, self._file.name, feed) if self.holds_messages else FeedSettings()
        self.decoder = decoder_for(self.feed)
        self.remarks: list[str] = []
        """What `sendings` read of a recording, and what it left out."""

    @property
    def holds_chunks(self) -> bool:
        """Whether the messages are streamsnip's own chunks, the only ones that can be edited."""
        return self.feed.format == "chunk"

    def place_of(self, headers: Mapping[str, bytes]) -> str:
        """Where in the file the message of a dead letter is."""
        offset = int(headers["offset"])
        if self.capture:
            return f"partition {int(headers['partition'])}, offset {offset}"
        return f"line {offset}" if self.holds_messages else f"chunk {offset + 1}"

    def sendings(self, plan: ReplayPlan) -> Iterator[Sending]:
        sendings = self._saved(plan) if self.holds_messages else self._cut(plan)
        if plan.session:
            sendings = edits.with_session(sendings, plan.session)
        if plan.now:
            sendings = edits.shifted_to_now(sendings)
        if plan.beds > 1:
            sendings = edits.fanned_out(sendings, plan.beds)
        if plan.disturbances != Disturbances(seed=plan.disturbances.seed):
            sendings = disturbed(sendings, plan.disturbances)
        return iter(sendings)

    def _cut(self, plan: ReplayPlan) -> Iterable[Sending]:
        recording = self._cleanup.enter_context(self._file.open(plan.hints))
        channels = [recording.channel(choice) for choice in plan.channels]
        if not channels:
            channels = [channel for channel in recording.channels if not channel.refusal] or list(recording.channels)
            self.remarks += [f"Left out: {each.refusal}" for each in recording.channels if each not in channels]
        by_sample = any(place and place.strip().isdecimal() and int(place) for place in (plan.start, plan.stop))
        if by_sample and len({channel.rate for channel in channels}) > 1:
            raise InputError("the channels differ in rate, so give --from and --to as durations, like 10m")
        for channel in channels:
            check_rate(recording.name, channel, plan.hints)
        spans = {channel: span_of(channel, plan.start, plan.stop) for channel in channels}
        self.remarks += [
            account_of(recording.name, channel, recording.blocks(channel, span.start, span.stop), span.start)
            for channel, span in spans.items()
        ]
        return cut_into_chunks(recording, spans, plan.source or self._source, plan.chunk_seconds)

    def _saved(self, plan: ReplayPlan) -> Iterable[Sending]:
        if plan.hints.rate or plan.hints.start:
            raise InputError(
                f"the messages in {self._file.name} carry their own rates and times; leave out --rate and --start"
            )
        sendings = captured(self.capture) if self.capture else from_text(self._file.path, self._file.name, self.decoder)
        if plan.channels or plan.start or plan.stop:
            sendings = selected(sendings, self.decoder, plan.channels, plan.start, plan.stop)
        if plan.source or plan.session or plan.now or plan.beds > 1 or plan.disturbances.jitter:
            if not self.holds_chunks:
                raise InputError(
                    "--source, --session, --now, --beds and --jitter edit chunks, so feed.format must be chunk"
                )
            sendings = edits.opened(sendings, self.decoder)
        return edits.with_source(sendings, plan.source) if plan.source else sendings
