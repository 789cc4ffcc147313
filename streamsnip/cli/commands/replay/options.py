"""The options of `replay`, in groups."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from streamsnip.cli.options.groups import PositiveNumber, option_group
from streamsnip.cli.options.recording import Reading
from streamsnip.cli.options.service import DURATION
from streamsnip.cli.options.snippets import count_or_auto
from streamsnip.errors import InputError

if TYPE_CHECKING:
    from streamsnip.stream.settings import StreamSettings
    from streamsnip_connectors.replay.plan import ReplayPlan

_LONGEST_LABEL = 100


class Speed(PositiveNumber):
    """A multiple of real time, like `10` or `10x`, or `max`."""

    def __init__(self) -> None:
        super().__init__("x", examples="1, 10x or max")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        return math.inf if str(value).lower() == "max" else super().convert(value, param, ctx)


class Chance(click.ParamType):
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            share = math.nan
        if not 0 <= share <= 1:
            self.fail(f"{value!r} is not a share; write it like 5% or 0.05", param, ctx)
        return share


def _label(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not (0 < len(value) <= _LONGEST_LABEL and value.isprintable()):
        raise click.BadParameter(f"it must be 1 to {_LONGEST_LABEL} printable characters")
    return value


@dataclass(frozen=True)
class ReplayOptions:
    """What is sent, apart from what is read."""

    chunk: float
    source: str | None
    session: str | None
    beds: int
    now: bool
    jitter: float | None
    loss: float
    repeats: float
    reorder: float
    seed: int

    def plan(self, reading: Reading) -> ReplayPlan:
        from streamsnip_connectors.replay.disturbances import Disturbances
        from streamsnip_connectors.replay.plan import ReplayPlan

        return ReplayPlan(
            reading.channels,
            reading.start,
            reading.stop,
            reading.hints,
            self.chunk,
            self.source,
            self.session,
            self.beds,
            self.now,
            Disturbances(self.jitter or 0.0, self.loss, self.repeats, self.reorder, self.seed),
        )


replay_options = option_group(
    "options",
    ReplayOptions,
    click.option("--chunk", type=DURATION, default="1s", help="How much of a recording goes in one message."),
    click.option("--source", callback=_label, help="The bed's name.  [default: the file's]"),
    click.option("--session", callback=_label, help="The session.  [default: a new one with --to-kafka]"),
    click.option("--beds", type=click.IntRange(1, 10_000), default=1, help="Send every chunk from this many beds."),
    click.option("--now", is_flag=True, help="Shift all times so that the first is now."),
    click.option("--jitter", type=DURATION, help="Move each timestamp by up to this much, either way."),
    click.option("--loss", type=Chance(), default="0%", help="Drop this share of the messages."),
    click.option("--repeats", type=Chance(), default="0%", help="Send this share twice."),
    click.option("--reorder", type=Chance(), default="0%", help="Let later messages overtake this share."),
    click.option("--seed", type=int, default=0, help="The same seed gives the same faults."),
)


@dataclass(frozen=True)
class Overrides:
    """Stream settings given on the command line. They hold for every channel."""

    length: float | None
    k: int | str | None
    window: float | None
    every: float | None

    @property
    def given(self) -> dict[str, Any]:
        values = {name: value for name, value in vars(self).items() if value is not None}
        return {name: value if name == "k" else f"{value:f}s" for name, value in values.items()}

    def applied_to(self, settings: StreamSettings) -> StreamSettings:
        from pydantic import ValidationError

        from streamsnip.basics.validation import problems_of

        if not self.given:
            return settings
        fields = settings.model_dump(exclude_unset=True) | self.given  # What is unset follows each channel's rate.
        fields["channels"] = {name: channel | self.given for name, channel in fields.get("channels", {}).items()}
        try:
            return type(settings).model_validate(fields)
        except ValidationError as error:
            first = problems_of(error)[0]
            raise InputError(" ".join([*first.path[-1:], first.message])) from None


override_options = option_group(
    "overrides",
    Overrides,
    click.option("--length", "-l", type=DURATION, help="Of a snippet, instead of streams.length (4s unless set)."),
    click.option("-k", callback=count_or_auto, metavar="N|auto", help="Snippets, instead of streams.k (3)."),
    click.option("--window", type=DURATION, help="Instead of streams.window (1h)."),
    click.option("--every", type=DURATION, help="The time between summaries, instead of streams.every (30s)."),
)
