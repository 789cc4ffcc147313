"""`streamsnip apply`: saved shapelets on new series."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsnip.cli.commands.mine.options import layout_options, positive_option
from streamsnip.cli.options.outputs import OutputFile
from streamsnip.errors import InputError
from streamsnip.shapelets.parameters import Layout

if TYPE_CHECKING:
    from streamsnip.shapelets.applying import Matches
    from streamsnip_connectors.archives import Archive


@click.command("apply")
@click.argument("result")
@click.argument("archive")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Apply only the N best.")
@click.option("--all", "every", is_flag=True, help="Apply near-copies too, not only the leading shapelets.")
@click.option("--unlabelled", is_flag=True, help="The archive has no labels.")
@click.option("--no-strata", is_flag=True, help="Test without strata, though the shapelets were mined given some.")
@positive_option
@layout_options
@click.option("--json", "as_json", is_flag=True, help="Print everything as one JSON object.")
@click.option("--distances", type=OutputFile(".csv"), help="Write the distance matrix, a series a row.")
@click.option("--matches", "places", type=OutputFile(".csv"), help="Write where each shapelet matches.")
def command(
    result: str,
    archive: str,
    top: int | None,
    every: bool,
    unlabelled: bool,
    no_strata: bool,
    positive: str | None,
    layout: Layout,
    as_json: bool,
    distances: Path | None,
    places: Path | None,
) -> None:
    """Look for saved shapelets in new series, and test them there.

    RESULT is a .json file from `streamsnip mine --output`. ARCHIVE is in any format that `mine` reads.

    \b
      streamsnip apply found.json held_out.csv
      streamsnip apply found.json new.csv --unlabelled --distances features.csv
    """
    from streamsnip.shapelets.saving import load_shapelets, save_distances, save_matches
    from streamsnip.views.common.wording import printable
    from streamsnip.views.shapelets.text import matches_text
    from streamsnip_connectors.archives import read_archive

    found = load_shapelets(result)
    if not found.shapelets:
        raise InputError(f"{result} holds no shapelets: none was significant")
    new = read_archive(archive, layout, labelled=not unlabelled, like=found)
    click.echo(printable(new.account), err=True)
    chosen = (found.shapelets if every else found.leading)[:top]
    details: dict[str, Any] = new.details | ({"strata": False} if no_strata else {})
    matches = found.apply(new.series, new.labels, shapelets=chosen, positive=positive, **details)
    if distances:
        save_distances(matches, distances, new.names, new.labels)
    if places:
        save_matches(matches, places, new.names, new.labels)
    click.echo(json.dumps(_as_json(matches, new), allow_nan=False) if as_json else matches_text(matches))


def _as_json(matches: Matches, archive: Archive) -> dict[str, Any]:
    return {
        "schema": "streamsnip.matches/1",
        "shapelets": [shapelet.to_dict() for shapelet in matches.shapelets],
        "held_out": matches.held_out and [test.to_dict() for test in matches.held_out],
        "names": archive.names,
        "labels": archive.labels,
        "channels": archive.channels,
        "distances": [[None if math.isnan(value) else value for value in row] for row in matches.distances.tolist()],
        "starts": [[None if start < 0 else start for start in row] for row in matches.starts.tolist()],
        "within": matches.within.tolist(),
    }
