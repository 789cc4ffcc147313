"""Joins the simulated beds, the daemon's loop, the dashboard and the terminal."""

import math
import textwrap
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import islice
from threading import Event

import click

from streamsnip.basics.durations import format_duration
from streamsnip.cli.options.service import stop_on_signals
from streamsnip.daemon.local import run_local
from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip.stream.records import Inbound, Kind, Outbound
from streamsnip.stream.settings import StreamSettings
from streamsnip.views.common.wording import counted
from streamsnip.views.dashboard.server import serve_dashboard
from streamsnip.views.dashboard.ward import Ward
from streamsnip.views.terminal.demo_board import Board
from streamsnip.ward.history.memory import KeptMessages
from streamsnip_connectors.replay.pacing import paced
from streamsnip_connectors.replay.sending import Sending
from streamsnip_connectors.simulation.beds import BEDS, bed_name, simulated_seconds

# A short window, so that an episode takes a visible share of it and leaves it again while one watches.
SETTINGS = StreamSettings.model_validate({"window": "15m", "silent_after": "3s"})
_WARM_UP_SECONDS = 200


def run_demo(duration: float | None, speed: float, beds: int, port: int | None, dashboard: bool, seed: int) -> None:
    pace = "flat out" if speed == math.inf else f"at {speed:g}× real time"
    window = format_duration(SETTINGS.window)
    heading = [f"The last {window} of {counted(beds, 'simulated bed')}, {pace}. Ctrl-C stops."]
    stories = ", ".join(f"{bed.story} in {bed_name(index)}" for index, bed in enumerate(BEDS[:beds]))
    heading += textwrap.wrap(f"Watch for {stories}.", 79, break_on_hyphens=False)
    kept = KeptMessages()
    ward = Ward(kept.history, "Simulated beds")
    with ExitStack() as cleanup:
        stop = cleanup.enter_context(stop_on_signals())
        if dashboard:
            heading.append(f"Dashboard: {cleanup.enter_context(serve_dashboard(ward, port=port))}")
        click.echo("\n".join(heading))
        _warm_up(stop)

        start = datetime.now(UTC).replace(microsecond=0)
        board = Board(start)

        def publish(output: Outbound) -> None:
            if output.kind is not Kind.DEAD_LETTER and output.value:
                model = SummaryMessage if output.kind is Kind.SUMMARY else EventMessage
                message = model.model_validate_json(output.value)
                for reader in (kept, ward, board):
                    reader.add(message)

        sendings = paced(_sendings(start, beds, seed, duration), speed, stop)
        records = (Inbound(each.key, each.value, timestamp=round(time.time() * 1000)) for each in sendings)
        run_local(records, publish, SETTINGS, ticks=True, stop=stop)
        board.show()
    click.echo("Stopped. Try a recording of your own with `streamsnip find FILE` or `streamsnip replay FILE`.")


def _warm_up(stop: Event) -> None:
    """Compile and import all that a stream needs, or the first episodes would pass while the loop stands still."""
    sendings = _sendings(datetime.now(UTC), beds=1, seed=0, duration=_WARM_UP_SECONDS)
    run_local((Inbound(each.key, each.value) for each in sendings), lambda output: None, SETTINGS, stop=stop)


def _sendings(start: datetime, beds: int, seed: int, duration: float | None) -> Iterator[Sending]:
    seconds = islice(simulated_seconds(start, beds, seed), math.ceil(duration) if duration else None)
    for second, chunks in enumerate(seconds, 1):
        for chunk in chunks:
            yield Sending(second, chunk.source.encode(), chunk.to_bytes())
