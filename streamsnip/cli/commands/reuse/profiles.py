"""`streamsnip profiles`: the MPdist profiles of saved snippets."""

from pathlib import Path

import click

from streamsnip.basics.files import file_errors
from streamsnip.cli.commands.reuse.reading import any_unit_option, pair
from streamsnip.cli.options.outputs import OutputFile
from streamsnip.cli.options.recording import Reading, recording_options
from streamsnip.errors import InputError


@click.command("profiles")
@click.argument("saved")
@click.argument("file")
@recording_options
@any_unit_option
@click.option("--output", "-o", type=OutputFile(".csv", ".npy"), help="Write a row a position, a column a snippet.")
@click.option("--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Write a figure: PNG, SVG or PDF.")
def command(saved: str, file: str, reading: Reading, any_unit: bool, output: Path | None, plot: Path | None) -> None:
    """Write the MPdist from each saved snippet to each position of a recording.

    SAVED and FILE are as for `streamsnip label`.

    \b
      streamsnip profiles monday.json monday.csv --output profiles.csv --plot profiles.png
    """
    if not (output or plot):
        raise click.UsageError("give --output, --plot or both")
    import numpy as np

    pairing = pair(saved, file, reading, any_unit)
    profiles = pairing.summary.profiles(pairing.values)
    if np.isnan(profiles).all():
        raise InputError(f"{file} has no stretch as long as a snippet that is free of missing data")
    if output:
        with file_errors("write", output), output.open("wb") as out:
            if output.suffix.lower() == ".npy":
                np.save(out, profiles.T)
            else:
                header = ",".join(["start", *(f"snippet_{rank}" for rank in range(1, len(profiles) + 1))])
                table = np.column_stack([pairing.lead.offset + np.arange(profiles.shape[1]), *profiles])
                np.savetxt(out, table, ["%d", *["%.7g"] * len(profiles)], ",", header=header, comments="")
    if plot:
        from streamsnip.views.common.figures import save_figure
        from streamsnip.views.reuse.plots import plot_profiles

        save_figure(plot_profiles(profiles, pairing.timing, pairing.info.name), plot)
