"""`streamsnip find`: the patterns and snippets of one recording."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsnip.basics.letters import letters
from streamsnip.cli.options.outputs import OutputFile
from streamsnip.cli.options.recording import Reading, recording_options
from streamsnip.cli.options.snippets import SnippetOptions, recorded, signal_info, snippet_options

if TYPE_CHECKING:
    from streamsnip.snippets.results import Summary
    from streamsnip_connectors.recordings import Signal


@click.command("find")
@click.argument("file")
@snippet_options
@recording_options
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
@click.option("--report", type=OutputFile(".html", ".htm"), help="Write one HTML page to explore it in.")
@click.option("--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Write a figure: PNG, SVG or PDF.")
@click.option("--icon", type=OutputFile(".png", ".svg"), help="Write a 256 × 256 thumbnail.")
@click.option("--save", type=OutputFile(".json"), help="Save the summary, for `label`, `occurrences` and `profiles`.")
def command(
    file: str,
    options: SnippetOptions,
    reading: Reading,
    as_json: bool,
    report: Path | None,
    plot: Path | None,
    icon: Path | None,
    save: Path | None,
) -> None:
    """Find the patterns and snippets of one recording.

    FILE is WFDB, EDF, BDF, CSV, TSV, plain numbers, Excel, Parquet, NumPy, MATLAB, HDF5, JSON Lines of chunks, or - for
    standard input. Several --channel options give joint patterns, at any mix of rates.

    \b
      streamsnip find mitdb/207 --channel MLII --length 4s -k 4
      streamsnip find icu/v564s -c II -c ABP --length 4s
      streamsnip find pressure.csv --from 10m --to 70m --report pressure.html
    """
    from streamsnip.views.summary.text import summary_text

    signals = reading.signals(file)
    summary = options.summarise(*signals)
    signal = next((each for each in signals if each.channel.name == summary.lead), signals[0])
    info, fields = signal_info(signal, signals), _as_json(summary, signal, signals)
    if options.length == "auto":
        click.echo(f"Picked a length of {summary.length:,} samples; set another with --length.", err=True)
    if as_json and summary.length > len(signal.values):  # the text says so itself
        click.echo(f"A snippet of {summary.length:,} samples is longer than the {len(signal.values):,} read.", err=True)
    click.echo(json.dumps(fields, allow_nan=False) if as_json else summary_text(summary, info))

    if save:
        from streamsnip.snippets.reuse.saving import write_fields

        write_fields(fields, save)
    if report:
        from streamsnip.views.report import write_report

        write_report(report, summary, recorded(signals), info)
    if plot:
        from streamsnip.views.common.figures import save_figure

        save_figure(summary.plot(recorded(signals), info=info), plot)
    if icon:
        from streamsnip.views.summary.icon import write_icon

        write_icon(icon, summary)


def _as_json(summary: Summary, signal: Signal, among: list[Signal]) -> dict[str, Any]:
    """The summary's fields, whose indices count from `offset`, and what the recording says about the signal."""
    channel = signal.channel
    fields = summary.to_dict()
    for place, pattern in enumerate(fields["patterns"]):
        pattern["name"] = letters(place)
        if summary.channels:
            pattern["set_apart_by"] = summary.patterns[place].set_apart_by
    if channel.time_of(0):

        def time_of(sample: int) -> str | None:
            time = channel.time_of(signal.offset + sample)
            return time.isoformat() if time else None

        for example in (*fields["patterns"], *fields["snippets"]):
            example["time"] = time_of(example["start"])
        for pattern in fields["patterns"]:
            pattern["span_times"] = [[time_of(start), time_of(stop)] for start, stop in pattern["spans"]]
        if fields["latest"]:
            fields["latest"]["since_time"] = time_of(fields["latest"]["since"])
    if summary.channels:
        fields["units"] = {each.channel.name: each.channel.unit for each in among}
    leading = {name: fields[name] for name in ("patterns", "other", "other_spans", "skipped", "missing")}
    return {**leading, **fields, "channel": channel.name, "unit": channel.unit, "offset": signal.offset}
