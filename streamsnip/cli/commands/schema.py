"""`streamsnip schema`: the messages' contract, for other languages' tools."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamsnip.basics.files import file_errors
from streamsnip.cli.options.service import config_options

if TYPE_CHECKING:
    from streamsnip.config import Config

NAMES = ("asyncapi", "chunk", "discharge", "summary", "event", "job-order", "job-report")


@click.command()
@click.argument("name", type=click.Choice(NAMES, case_sensitive=False), required=False)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write NAME.json into this folder instead; without NAME, every document.",
)
@config_options
def command(name: str | None, output: Path | None, config: Config) -> None:
    """Print the AsyncAPI document of all topics, or the JSON Schema of one message. Needs no broker."""
    from streamsnip_connectors.schemas import asyncapi, json_schema

    def text(of: str) -> str:
        return json.dumps(asyncapi(config.kafka) if of == "asyncapi" else json_schema(of), indent=2) + "\n"

    if output is None:
        click.echo(text(name or "asyncapi"), nl=False)
        return
    with file_errors("write", output):
        output.mkdir(parents=True, exist_ok=True)
        for each in [name] if name else NAMES:
            (output / f"{each}.json").write_text(text(each))
            click.echo(output / f"{each}.json")
