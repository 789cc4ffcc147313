"""`streamsnip label`: saved patterns on a new recording."""

import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsnip.basics.files import file_errors
from streamsnip.cli.commands.reuse.reading import Pairing, any_unit_option, pair
from streamsnip.cli.options.outputs import OutputFile
from streamsnip.cli.options.recording import Reading, recording_options

if TYPE_CHECKING:
    from streamsnip.snippets.reuse.labelling import Labelling


@click.command("label")
@click.argument("saved")
@click.argument("file")
@recording_options
@any_unit_option
@click.option("--json", "as_json", is_flag=True, help="Print the labelling as one JSON object.")
@click.option("--spans", type=OutputFile(".csv"), help="Write each run with its pattern, in order of time.")
@click.option("--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Write a figure: PNG, SVG or PDF.")
def command(
    saved: str, file: str, reading: Reading, any_unit: bool, as_json: bool, spans: Path | None, plot: Path | None
) -> None:
    """Label a recording with saved patterns, and say what fits none.

    SAVED is a .json file from `streamsnip find --save`. FILE is in any format that `find` reads, at any rate. Unless
    --channel says otherwise, the channels are those with the saved ones' names.

    \b
      streamsnip find monday.csv --length 4s --save monday.json
      streamsnip label monday.json tuesday.csv --spans tuesday-spans.csv
    """
    from streamsnip.views.reuse.text import labelling_text

    pairing = pair(saved, file, reading, any_unit)
    labelling = pairing.summary.label(pairing.values)
    click.echo(json.dumps(_as_json(labelling, pairing)) if as_json else labelling_text(labelling, pairing.info))
    if spans:
        _write_spans(spans, labelling, pairing)
    if plot:
        from streamsnip.views.common.figures import save_figure

        save_figure(labelling.plot(pairing.values, info=pairing.info), plot)


def _as_json(labelling: Labelling, pairing: Pairing) -> dict[str, Any]:
    fields = labelling.to_dict()
    if pairing.info.start:
        fields["time"] = pairing.info.start.isoformat()
        fields["other_span_times"] = list(map(pairing.times_of, labelling.other_spans))
        for pattern in fields["patterns"]:
            pattern["span_times"] = list(map(pairing.times_of, pattern["spans"]))
    return {"schema": "streamsnip.labelling/1", **fields, **pairing.facts}


def _write_spans(path: Path, labelling: Labelling, pairing: Pairing) -> None:
    """Its places count from the recording's beginning, whatever --from is, so that they join with annotations."""
    runs = [(span, "none") for span in labelling.other_spans]
    runs += [(span, pattern.name) for pattern in labelling.patterns for span in pattern.spans]
    rate, offset = labelling.rate, pairing.lead.offset
    header = ["pattern", "start", "stop", *["start_seconds", "stop_seconds"] * bool(rate)]
    with file_errors("write", path), path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header + ["start_time", "stop_time"] * bool(pairing.info.start))
        for span, name in sorted(runs):
            places = [offset + sample for sample in span]
            seconds = [round(place / rate, 6) for place in places] if rate else []
            writer.writerow([name, *places, *seconds, *pairing.times_of(span)])
