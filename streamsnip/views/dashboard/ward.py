"""Every stream on the dashboard: messages in, JSON for the page out."""

import json
import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.views.dashboard import contents
from streamsnip.views.dashboard.scale import Scale
from streamsnip.ward.history.reading import HistoryReader
from streamsnip.ward.names import UnknownName
from streamsnip.ward.stream_state import StreamState

MOST_STREAMS = 2000
FORGET_AFTER = 24 * 3600.0
_SWEEP_SECONDS = 600.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Entry:
    state: StreamState
    scale: Scale
    brief: str
    """As JSON, encoded once for all the pages that ask."""
    version: int
    expires_at: float


class Ward:
    """Any thread may add messages or read. Readers never wait for a writer."""

    def __init__(self, history: HistoryReader, title: str = "Ward", clock: Callable[[], float] = time.time) -> None:
        self.history = history
        self.title = title
        self.problem: str | None = None
        """Why no messages are arriving, if that is known. The page shows it across the top."""
        self.unreadable = 0
        """How many messages could not be shown."""
        self.clock = clock
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._version = 0
        self._edition = secrets.token_hex(8)
        self._swept_at = clock()
        self._writing = threading.Lock()

    def add(self, message: SummaryMessage | EventMessage, sent_at: float | None = None) -> None:
        """`sent_at` is when the daemon published the message, in Unix seconds. By default, now."""
        now = self.clock()
        sent_at = now if sent_at is None else min(sent_at, now)
        key = (message.source, message.channel)
        with self._writing:
            known = self._entries.get(key)
            state, scale = (known.state, known.scale) if known else (StreamState(*key), Scale())
            try:
                if isinstance(message, SummaryMessage):
                    scale = (scale if state.is_continued_by(message) else Scale()).after(message)
                state = state.after(message, sent_at)
                brief = _encoded(contents.brief(state, scale))
            except (ValueError, LookupError, ArithmeticError) as error:
                # Anyone may write to a topic. A message that contradicts itself must not stop the other streams.
                self.unreadable += 1
                log.warning("cannot show a message of %.200r %.200r: %s", *key, type(error).__name__)
                return
            expires_at = max(now, state.freshness.stale_at if state.freshness else now) + FORGET_AFTER
            self._entries[key] = _Entry(state, scale, brief, self._version + 1, expires_at)
            self._version += 1
            if len(self._entries) > MOST_STREAMS or now > self._swept_at + _SWEEP_SECONDS:
                self._sweep(now)

    def changes(self, edition: str = "", since: int = 0) -> str:
        """JSON with the signals that changed after version `since`: all of them, if the reader's edition is another."""
        heading = {
            "edition": self._edition,
            "version": self._version,
            "now": self.clock(),
            "title": self.title,
            "problem": self.problem,
            "unreadable": self.unreadable,
        }
        since = since if edition == heading["edition"] else 0
        signals = ",".join(entry.brief for entry in self._entries.copy().values() if entry.version > since)
        return f'{{"signals":[{signals}],{json.dumps(heading)[1:]}'

    def states(self) -> list[StreamState]:
        return [entry.state for entry in self._entries.copy().values()]

    def bed(self, source: str) -> str:
        """JSON with each of the bed's signals in detail."""
        entries = [entry for entry in self._entries.copy().values() if entry.state.source == source]
        return _encoded([contents.detail(entry.state, entry.scale) for entry in entries])

    def past(self, source: str, seconds: float) -> str:
        """JSON with the present patient's signals, that far back from the newest sample. It may wait for Kafka."""
        ends = [state.summary.window.end for state in self.states() if state.source == source and state.summary]
        try:
            signals = self.history(source, since=max(ends) - timedelta(seconds=seconds)).signals if ends else []
        except UnknownName:
            signals = []
        return _encoded([contents.past(signal) for signal in signals if signal.current])

    def _sweep(self, now: float) -> None:
        """Forget the streams that are long gone, and the quietest if there are too many."""
        self._swept_at = now
        kept = [item for item in self._entries.items() if item[1].expires_at > now]
        if len(kept) > MOST_STREAMS:
            # A tenth at once, since each new edition makes every page fetch every signal again.
            kept = sorted(kept, key=lambda item: -item[1].version)[: MOST_STREAMS * 9 // 10]
        if len(kept) < len(self._entries):
            self._entries = dict(kept)
            self._edition = secrets.token_hex(8)


def _encoded(content: object) -> str:
    return json.dumps(content, allow_nan=False, separators=(",", ":"))
