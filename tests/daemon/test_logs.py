import io
import json
import logging
import sys
import threading

import numpy as np
import pytest

from streamsnip.daemon.monitoring.logs import BURST, PERIOD_SECONDS, LogSettings, configure_logs
from streamsnip.errors import InputError

log = logging.getLogger("streamsnip.test")


@pytest.fixture
def start(monkeypatch):
    """Configures the logs, and gives a function that returns the lines so far."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    levels = {name: logging.getLogger(name).level for name in ("", "streamsnip", "streamsnip_connectors")}

    def configure(**settings):
        stream = io.StringIO()
        configure_logs(LogSettings(**settings), stream)
        return lambda: stream.getvalue().splitlines()

    yield configure
    logging.captureWarnings(False)
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


def test_a_record_is_a_line_of_json_with_its_facts(start):
    lines = start()
    log.debug("hidden")
    log.info("restored", extra={"partition": 3, "gained": [1, 2], "share": float("nan"), "level": "forged"})
    (record,) = map(json.loads, lines())
    assert record.pop("time").endswith("Z")
    facts = {"partition": 3, "gained": [1, 2], "share": "nan"}
    assert record == {"level": "info", "logger": "streamsnip.test", "message": "restored", **facts}


@pytest.mark.parametrize("style", ["json", "text"])
def test_samples_stay_out_even_at_debug(start, style):
    lines = start(level="DEBUG", format=style)
    log.debug("facts", extra={"value": b"[81.25]", "array": np.array([81.25]), "values": [81.25]})
    logging.getLogger("kafka.producer.kafka").debug("Sending %s", "81.25")
    try:
        float("81.25 mmHg")
    except ValueError as error:
        log.exception("failed")
        logging.getLogger("kafka").error("failed: %s on %r", error, b"81.25")
    thread = threading.Thread(target=float, args=["81.25 mmHg"])
    thread.start()
    thread.join()
    assert len(lines()) == 4
    assert all("ValueError" in line for line in lines()[1:])
    assert "test_samples_stay_out_even_at_debug" in lines()[1]
    assert "81.25" not in "".join(lines())


def test_our_own_errors_keep_their_text(start):
    lines = start()
    log.error("failed", extra={"error": InputError("no such topic")})
    assert json.loads(lines()[0])["error"] == "InputError: no such topic"


@pytest.mark.parametrize("style", ["json", "text"])
def test_a_name_cannot_forge_a_line_or_drive_a_terminal(start, style):
    lines = start(format=style)
    log.info("stream %s", "a\n\x1b[2J\x9b", extra={"stream": "a\n\x1b[2J\x9b"})
    (line,) = lines()
    assert line.isprintable()


def test_a_flood_is_cut_short_and_counted(start):
    lines = start()
    for second in [0] * 500 + [PERIOD_SECONDS]:
        log.handle(logging.makeLogRecord({"name": log.name, "levelno": 30, "levelname": "WARNING", "created": second}))
    assert len(lines()) == BURST + 1
    assert json.loads(lines()[-1])["suppressed"] == 500 - BURST
