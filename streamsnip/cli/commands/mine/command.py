"""`streamsnip mine`: the significant shapelets of a labelled archive, here or as a job for the daemon."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsnip.cli.commands.mine.options import layout_options, parameter_options
from streamsnip.cli.options.groups import option_group
from streamsnip.cli.options.outputs import OutputFile
from streamsnip.cli.options.progress import progress_bar
from streamsnip.cli.options.service import DURATION, config_options
from streamsnip.shapelets.parameters import Layout, Parameters

if TYPE_CHECKING:
    from streamsnip.config import Config
    from streamsnip.shapelets.results import ShapeletResult


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    files: tuple[Path, ...]
    report: Path | None
    plot: Path | None
    top: int


output_options = option_group(
    "outputs",
    Outputs,
    click.option("--json", "as_json", is_flag=True, help="Print the whole result as one JSON object."),
    click.option(
        "--output",
        "-o",
        "files",
        multiple=True,
        type=OutputFile(".json", ".csv"),
        help="Save every significant shapelet: .json, which `apply` reads, or .csv.",
    ),
    click.option("--report", type=OutputFile(".html", ".htm"), help="Write a self-contained HTML page."),
    click.option("--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Write a figure: PNG, SVG or PDF."),
    click.option("--top", type=click.IntRange(1, 50), default=10, help="How many leading shapelets to show."),
)


def _config_for_jobs(command: Callable[..., None]) -> Callable[..., None]:
    """Mining here needs no settings, and does not wait for their models to be imported."""
    with_config = config_options(command)

    @wraps(with_config)
    def choose(config_path: Path | None, bootstrap: str | None, **options: Any) -> None:
        if options["submit"] or options["cancel"]:
            with_config(config_path=config_path, bootstrap=bootstrap, **options)
        else:
            command(config=None, **options)

    return choose


def _unless_cancelling(command: Callable[..., None]) -> Callable[..., None]:
    """--cancel needs no archive and no length, so it goes before those are checked."""

    @wraps(command)
    def choose(cancel: str | None, **options: Any) -> None:
        if cancel:
            from streamsnip.cli.commands.mine.submission import cancel_job

            cancel_job(options["config"].kafka, cancel)
        elif options["archive"] is None:
            raise click.UsageError("name an ARCHIVE")
        elif not options["lengths"]:
            raise click.UsageError("give the shapelets' length in points, like --length 15 or --length 4-6")
        else:
            command(**options)

    return choose


@click.command("mine")
@click.argument("archive", required=False)
@_config_for_jobs
@_unless_cancelling
@parameter_options
@layout_options
@output_options
@click.option("--scheduler", metavar="ADDRESS", help="Mine on the Dask cluster with this scheduler.")
@click.option("--submit", is_flag=True, help="Send it to the daemon as a job. ARCHIVE is then under its jobs.root.")
@click.option("--wait", is_flag=True, help="Wait for the job and show its result. Any output option implies it.")
@click.option("--timeout", type=DURATION, help="Stop waiting after this long. The job goes on.")
@click.option("--job-id", metavar="ID", help="The job's id; random unless given. An id runs only once.")
@click.option("--cancel", metavar="ID", help="Stop a job that is waiting or running.")
def command(
    archive: str,
    config: Config | None,
    parameters: Parameters,
    layout: Layout,
    outputs: Outputs,
    scheduler: str | None,
    submit: bool,
    wait: bool,
    timeout: float | None,
    job_id: str | None,
) -> None:
    """Mine a labelled archive for significant shapelets.

    ARCHIVE has a series a row with its label first (CSV, TSV), is a UCR .ts file, has a reading a row with id, time,
    value and label (CSV, Parquet), or is a folder of recordings with labels.csv.

    \b
      streamsnip mine stays.csv --length 4-6 --last 24 --report stays.html
      streamsnip mine chart.csv --length 6 --channel all --step 1h --strata site --distance centred --holdout
      streamsnip mine stays.csv --length 4-6 --submit --wait --config config.yaml
    """
    if config is None:
        if wait or timeout or job_id:
            raise click.UsageError("--wait, --timeout and --job-id go with --submit")
        _show(*_mine_here(archive, parameters, layout, scheduler), outputs, archive)
        return
    if scheduler:
        raise click.UsageError("a job's cluster is the daemon's choice: set jobs.scheduler in its settings")

    from streamsnip.cli.commands.mine.submission import submit_job, wait_for_job

    request = submit_job(config.kafka, job_id, archive, parameters, layout)
    if wait or timeout or outputs.as_json or outputs.files or outputs.report or outputs.plot:
        click.echo(f"Submitted job {request.id}; waiting for it.", err=True)
        _show(*wait_for_job(config.kafka, request, timeout), outputs, archive)
    else:
        click.echo(request.id)


def _mine_here(path: str, parameters: Parameters, layout: Layout, scheduler: str | None) -> tuple[ShapeletResult, str]:
    from streamsnip.views.common.wording import printable
    from streamsnip_connectors.archives import read_archive

    archive = read_archive(path, layout)
    click.echo(printable(archive.account), err=True)

    from streamsnip.shapelets.mining import mine

    with progress_bar("Mining") as progress:
        result = mine(
            archive.series, archive.labels, parameters, cluster=scheduler, progress=progress, **archive.details
        )
    return result, archive.account


def _show(result: ShapeletResult, account: str | None, outputs: Outputs, archive: str) -> None:
    from streamsnip.views.common.wording import printable
    from streamsnip.views.shapelets.text import result_text

    for path in outputs.files:
        result.save(path)
    if outputs.as_json:
        for note in result.notes:
            click.echo(printable(note), err=True)
    click.echo(json.dumps(result.to_dict(), allow_nan=False) if outputs.as_json else result_text(result, outputs.top))
    if outputs.report:
        from streamsnip.views.shapelets.report import write_report

        title = Path(archive).resolve().name  # A page is passed on, so it names no folders.
        write_report(outputs.report, result, title, outputs.top, account and account.replace(archive, title, 1))
    if outputs.plot:
        from streamsnip.views.common.figures import save_figure

        save_figure(result.plot(top=outputs.top), outputs.plot)
