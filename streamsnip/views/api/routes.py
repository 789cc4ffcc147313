"""The API's addresses, for Tornado."""

import asyncio
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

from tornado.httputil import responses
from tornado.web import Finish, RequestHandler

from streamsnip.errors import InputError, StreamsnipError
from streamsnip.messages import Message
from streamsnip.views.api import answers
from streamsnip.views.api.description import PREFIX, openapi
from streamsnip.ward.history.reading import SHIFT, HistoryReader
from streamsnip.ward.names import UnknownName
from streamsnip.ward.stream_state import StreamState

MOST_HISTORIES = 16
"""Asked for and not yet answered. Each reads from Kafka, two at a time."""


def api_routes(
    guard: type[RequestHandler],
    states: Callable[[], Iterable[StreamState]],
    history: HistoryReader,
    problem: Callable[[], str | None] = lambda: None,
    clock: Callable[[], float] = time.time,
) -> list[tuple[str, type[RequestHandler]]]:
    """Every handler derives from `guard`, which decides who may ask. `problem` says why `states` may be out of date."""
    readers = ThreadPoolExecutor(2, "history")
    waiting: set[RequestHandler] = set()

    class Api(guard):  # type: ignore[valid-type,misc]
        def answer(self, make: Callable[[], Message]) -> None:
            try:
                self.send_json(make())
            except StreamsnipError as error:
                status = 404 if isinstance(error, UnknownName) else 400 if isinstance(error, InputError) else 503
                self.refuse(status, str(error))

        def refuse(self, status: int, reason: str) -> NoReturn:
            self.set_status(status)
            self.send_json(answers.Refusal(error=reason))
            raise Finish

        def write_error(self, status_code: int, **details: Any) -> None:
            if status_code == 405:
                self.set_header("Allow", "GET")
            self.send_json(answers.Refusal(error=responses[status_code]))

        def send_json(self, content: Message) -> None:
            self.set_header("Content-Type", "application/json")
            self.write(content.to_bytes())

    def present() -> Iterable[StreamState]:
        if cause := problem():  # Half a ward must not pass for the whole.
            raise StreamsnipError(cause)
        return states()

    class Description(Api):
        def get(self) -> None:
            self.write(openapi())

    class Beds(Api):
        def get(self) -> None:
            self.answer(lambda: answers.beds(present(), clock()))

    class Summaries(Api):
        def get(self, source: str) -> None:
            self.answer(lambda: answers.summaries(present(), source, clock()))

    class Events(Api):
        def get(self, source: str) -> None:
            self.answer(lambda: answers.events(present(), source))

    class History(Api):
        async def get(self, source: str) -> None:
            if unknown := self.request.query_arguments.keys() - {"since", "until", "channel"}:
                self.refuse(400, f"there is no parameter {min(unknown)!r:.80}; there are since, until and channel")
            # `get_arguments` would blank the control characters in a name.
            channels = [self.decode_argument(name) for name in self.request.query_arguments.get("channel", [])]
            since, until = (self.get_query_argument(name, None) for name in ("since", "until"))
            if len(waiting) >= MOST_HISTORIES:
                self.refuse(503, "too many histories are being read; try again soon")
            waiting.add(self)
            reading = asyncio.wrap_future(readers.submit(history, source, since or SHIFT, until or None, channels))
            await asyncio.wait([reading])
            waiting.remove(self)
            self.answer(reading.result)

    class Unknown(Api):
        def get(self) -> None:
            self.refuse(404, f"there is no such address; {PREFIX}/openapi.json lists them")

    bed = f"{PREFIX}/beds/([^/]+)"
    return [
        (rf"{PREFIX}/openapi\.json", Description),
        (f"{PREFIX}/beds", Beds),
        (f"{bed}/summaries", Summaries),
        (f"{bed}/events", Events),
        (f"{bed}/history", History),
        (f"{PREFIX}(?:/.*)?", Unknown),
    ]
