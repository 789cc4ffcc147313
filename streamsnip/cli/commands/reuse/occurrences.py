"""`streamsnip occurrences`: every place where a saved snippet occurs."""

import json

import click

from streamsnip.cli.commands.reuse.reading import any_unit_option, pair
from streamsnip.cli.options.recording import Reading, recording_options
from streamsnip.errors import InputError


@click.command("occurrences")
@click.argument("saved")
@click.argument("file")
@click.option("--snippet", type=click.IntRange(1), default=1, metavar="N", help="Its number, as `find` prints it.")
@click.option(
    "--max-distance",
    type=click.FloatRange(0),
    metavar="MPDIST",
    help="Go by MPdist up to this, and not by the rule that tells patterns apart.",
)
@recording_options
@any_unit_option
@click.option("--json", "as_json", is_flag=True, help="Print the occurrences as one JSON object.")
def command(
    saved: str, file: str, snippet: int, max_distance: float | None, reading: Reading, any_unit: bool, as_json: bool
) -> None:
    """Find every occurrence of a saved snippet in a recording.

    SAVED and FILE are as for `streamsnip label`.

    \b
      streamsnip occurrences monday.json tuesday.csv --snippet 2
    """
    from streamsnip.views.reuse.text import occurrences_text

    pairing = pair(saved, file, reading, any_unit)
    if snippet > len(pairing.summary.snippets):
        raise InputError(f"there is no snippet {snippet}: {saved} holds {len(pairing.summary.snippets)}")
    found = pairing.summary.occurrences(pairing.values, snippet - 1, max_distance=max_distance)
    if not as_json:
        click.echo(occurrences_text(found, snippet - 1, pairing.timing, len(pairing.lead.values)))
        return
    listed = [
        each.to_dict() | dict(zip(("start_time", "stop_time"), pairing.times_of((each.start, each.stop)), strict=False))
        for each in found
    ]
    facts = {"snippet": snippet - 1, "rate": pairing.timing.rate, **pairing.facts}
    click.echo(json.dumps({"schema": "streamsnip.occurrences/1", "occurrences": listed, **facts}))
