"""Structured logs, one line a record, that hold no samples and no secrets.

Log a fixed message and put the facts in `extra`: `log.info("restored", extra={"partition": 3})`.
"""

import json
import logging
import math
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import PurePath
from types import TracebackType
from typing import Annotated, Any, Literal, TextIO

from pydantic import BeforeValidator

from streamsnip.basics.settings import Settings, lower_case
from streamsnip.errors import StreamsnipError

BURST = 20
"""How many warnings or errors from one line of code are written in one period."""
PERIOD_SECONDS = 60.0
LONGEST_TEXT = 2000

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_OUR_PACKAGES = ("streamsnip", "streamsnip_connectors")


class LogSettings(Settings):
    level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lower_case)] = "info"
    """For streamsnip's own records. Libraries never go below warning: their debug output quotes messages."""
    format: Annotated[Literal["auto", "json", "text"], BeforeValidator(lower_case)] = "auto"
    """`auto` is text on a terminal and JSON elsewhere."""


def configure_logs(settings: LogSettings, stream: TextIO | None = None) -> None:
    """Send this process's logs, warnings and uncaught exceptions to `stream`, by default standard error."""
    stream = stream or sys.stderr
    handler = logging.StreamHandler(stream)
    as_text = settings.format == "text" or (settings.format == "auto" and stream.isatty())
    handler.setFormatter(_TextLines() if as_text else _JsonLines())
    handler.addFilter(_is_news)
    handler.addFilter(_Throttle())
    level = logging.getLevelNamesMapping()[settings.level.upper()]
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for package in _OUR_PACKAGES:
        logging.getLogger(package).setLevel(level)
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda caught: _log_uncaught(caught.exc_type, caught.exc_value, caught.exc_traceback)


def _log_uncaught(kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
    if not issubclass(kind, SystemExit):
        logging.getLogger(__name__).critical("uncaught exception", exc_info=error)


def _is_news(record: logging.LogRecord) -> bool:
    """kafka-python calls it an error to wait for an open transaction, and warns whenever it has waited for a core."""
    if record.name == "kafka.net.selector":
        return "blocking the event loop" not in str(record.msg)
    return not any(type(arg).__name__ == "UnstableOffsetCommitError" for arg in record.args or ())


class _Throttle(logging.Filter):
    """Keeps a broken feed or an absent broker from flooding the log. The next record let through has the count."""

    def __init__(self) -> None:
        super().__init__()
        self._periods: dict[tuple[str, int], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        place = (record.pathname, record.lineno)
        burst = BURST if record.name.partition(".")[0] in _OUR_PACKAGES else 1
        start, count = self._periods.get(place, (record.created, 0))
        if not 0 <= record.created - start < PERIOD_SECONDS:
            if count > burst:
                record.suppressed = count - burst
            start, count = record.created, 0
        self._periods[place] = (start, count + 1)
        return count < burst


def _describe(error: BaseException) -> str:
    """The type, and the text only where it is known not to quote data, as a failed parse or lookup would."""
    safe = isinstance(error, StreamsnipError | OSError | MemoryError) or type(error).__module__ == "kafka.errors"
    name = type(error).__name__
    return f"{name}: {str(error).removeprefix(f'{name}: ')[:LONGEST_TEXT]}" if safe else name


def _plain(fact: object) -> object:
    """Bytes, arrays, lists of floats and models could all be samples, so only their type is written."""
    if fact is None or isinstance(fact, int) or (isinstance(fact, float) and math.isfinite(fact)):
        return fact
    if isinstance(fact, BaseException):
        return _describe(fact)
    if isinstance(fact, str | float | PurePath | datetime):
        return str(fact)[:LONGEST_TEXT]
    if isinstance(fact, list | tuple | set) and all(isinstance(item, int | str) for item in fact):
        return [_plain(item) for item in fact]
    return f"<{type(fact).__name__}>"


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    if isinstance(record.args, tuple):
        hidden = (BaseException, bytes, bytearray, memoryview)
        record.args = tuple(_plain(arg) if isinstance(arg, hidden) else arg for arg in record.args)
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _plain(record.msg if isinstance(record.msg, BaseException) else record.getMessage()),
    }
    fields |= {name: _plain(fact) for name, fact in vars(record).items() if name not in {*_BUILT_IN, *fields}}
    if record.exc_info and (error := record.exc_info[1]):
        frames = traceback.extract_tb(error.__traceback__)
        fields["error"] = _describe(error)
        fields["traceback"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return fields


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class _TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        time, level, _, message = (fields.pop(name) for name in ("time", "level", "logger", "message"))
        # JSON's quoting keeps line breaks and terminal escapes in a name from taking effect.
        facts = "".join(f" {name}={json.dumps(fact)}" for name, fact in fields.items())
        return f"{time} {level:<7} {message if message.isprintable() else json.dumps(message)}{facts}"
