"""Options that several commands share, handed to each as one object."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def option_group(parameter: str, group: type, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """A decorator that adds `options`, and passes their values as the dataclass `group` in `parameter`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(*arguments: Any, **values: Any) -> Any:
            members = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            return command(*arguments, **values, **{parameter: group(**members)})

        return functools.reduce(lambda decorated, option: option(decorated), reversed(options), gathered)  # type: ignore[arg-type,return-value]

    return decorate


class PositiveNumber(click.ParamType):
    """A finite number above zero, with or without its unit: `125` or `125Hz`."""

    def __init__(self, unit: str, examples: str = "125 or 62.5") -> None:
        self.name = unit
        self.examples = examples

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            number = float(str(value).lower().removesuffix(self.name.lower()))
        except ValueError:
            number = math.nan
        if not 0 < number < math.inf:
            self.fail(f"{value!r} is not a number above zero, like {self.examples}", param, ctx)
        return number
