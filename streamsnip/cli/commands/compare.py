"""`streamsnip compare`: how recordings differ, by their patterns."""

import json
from collections import Counter
from pathlib import Path

import click

from streamsnip.cli.options.outputs import OutputFile
from streamsnip.cli.options.recording import Reading, recording_options
from streamsnip.cli.options.snippets import SnippetOptions, signal_info, snippet_options


@click.command("compare")
@click.argument("files", nargs=-1, required=True, metavar="FILE FILE...")
@snippet_options
@recording_options
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as one JSON object.")
@click.option("--report", type=OutputFile(".html", ".htm"), help="Write a self-contained HTML page.")
@click.option("--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Write a figure: PNG, SVG or PDF.")
def command(
    files: tuple[str, ...],
    options: SnippetOptions,
    reading: Reading,
    as_json: bool,
    report: Path | None,
    plot: Path | None,
) -> None:
    """Show which recordings are alike, and which patterns they share.

    Each FILE is anything that `find` reads, and rates may differ. Give --channel once for all, or once for each file.

    \b
      streamsnip compare before.edf after.edf --channel ECG --length 4s
      streamsnip compare mitdb/100 icu/v564s -c MLII -c II --report both.html
    """
    from streamsnip.cli.options.progress import progress_bar
    from streamsnip.comparison import check_count, compare_recordings
    from streamsnip.views.comparison.text import comparison_text

    check_count(len(files))
    if len(reading.channels) not in (0, 1, len(files)):
        raise click.UsageError(f"give --channel once, or once for each of the {len(files)} files")
    channels = reading.channels if len(reading.channels) > 1 else [None] * len(files)
    read = [reading.signal(file, channel) for file, channel in zip(files, channels, strict=True)]
    signals = dict(zip(_distinct([signal.title for signal in read], files), read, strict=True))
    infos = {name: signal_info(signal) for name, signal in signals.items()}

    with progress_bar("Finding patterns") as progress:
        comparison = compare_recordings(
            {name: signal.values for name, signal in signals.items()},
            rate=[signal.channel.rate for signal in read],
            progress=progress,
            **options.arguments(*read),
        )
    click.echo(json.dumps(comparison.to_dict(), allow_nan=False) if as_json else comparison_text(comparison, infos))

    if report:
        from streamsnip.views.comparison.report import write_comparison_report

        write_comparison_report(report, comparison, infos)
    if plot:
        from streamsnip.views.common.figures import save_figure
        from streamsnip.views.comparison.plots import plot_comparison

        save_figure(plot_comparison(comparison, infos), plot)


def _distinct(titles: list[str], files: tuple[str, ...]) -> list[str]:
    """The titles, with their folders where they clash, and numbered where they still do."""
    counts = Counter(titles)
    names = [
        str(Path(file).parent / title) if counts[title] > 1 else title
        for title, file in zip(titles, files, strict=True)
    ]
    counts = Counter(names)
    return [f"{name} #{place}" if counts[name] > 1 else name for place, name in enumerate(names, 1)]
