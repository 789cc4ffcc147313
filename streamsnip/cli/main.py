"""The `streamsnip` command."""

from importlib import import_module
from typing import Any

import click

from streamsnip.errors import StreamsnipError

COMMANDS = {
    "demo": "demo.command",
    "find": "find",
    "compare": "compare",
    "label": "reuse.label",
    "occurrences": "reuse.occurrences",
    "profiles": "reuse.profiles",
    "replay": "replay.command",
    "run": "run",
    "tail": "tail",
    "history": "history",
    "dashboard": "dashboard",
    "listen": "listen",
    "record": "record",
    "discharge": "discharge",
    "resend": "resend",
    "mine": "mine.command",
    "apply": "apply",
    "schema": "schema",
}


class Commands(click.Group):
    """Loads each command's module on demand, and prints users' errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"streamsnip.cli.commands.{COMMANDS[cmd_name]}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StreamsnipError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError:
            raise click.ClickException("there is not enough memory for this input") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="streamsnip")
def main() -> None:
    """What did the last hour look like? Snippets of live and recorded signals, and significant shapelets."""
