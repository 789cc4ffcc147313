"""What the commands that talk to Kafka share: their settings, durations, and a clean stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click

from streamsnip.basics.durations import parse_duration
from streamsnip.errors import InputError


class _Duration(click.ParamType):
    """Seconds, written with a unit."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            seconds = parse_duration(str(value))
        except InputError as error:
            self.fail(str(error), param, ctx)
        if not 0 < seconds <= 36_500 * 86_400:
            self.fail(f"{value!r} must be above zero and at most 100 years", param, ctx)
        return seconds


DURATION = _Duration()


def config_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --config and --bootstrap, and passes the loaded settings to the command as `config`."""

    @click.option(
        "--config",
        "config_path",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        envvar="STREAMSNIP_CONFIG",
        show_envvar=True,
        help="The settings, in YAML. Without it, the defaults and STREAMSNIP_* variables apply.",
    )
    @click.option(
        "--bootstrap",
        metavar="HOST:PORT",
        help="The Kafka broker, instead of kafka.bootstrap (localhost:9092 unless set).",
    )
    @wraps(command)
    def with_config(*args: Any, config_path: Path | None, bootstrap: str | None, **options: Any) -> None:
        from streamsnip.config import load_config

        overrides = {} if bootstrap is None else {"kafka": {"bootstrap": bootstrap}}
        command(*args, config=load_config(config_path, overrides), **options)

    return with_config


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets. A second signal acts as it normally would."""
    stop = threading.Event()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def ask_to_stop(*signal_and_frame: object) -> None:
        restore()
        stop.set()

    for number in usual:
        signal.signal(number, ask_to_stop)
    try:
        yield stop
    finally:
        restore()
