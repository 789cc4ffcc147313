"""Picks the reader for an archive."""

from pathlib import Path
from typing import TYPE_CHECKING

from streamsnip.errors import InputError
from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.channels import ChannelChoice
from streamsnip_connectors.archives.delimited import read_delimited
from streamsnip_connectors.archives.folders import read_folder
from streamsnip_connectors.archives.parquet import read_parquet
from streamsnip_connectors.archives.steps import at_one_step
from streamsnip_connectors.archives.ts_files import read_ts

if TYPE_CHECKING:
    from streamsnip.shapelets.results import ShapeletResult

_READERS = {".ts": read_ts, ".parquet": read_parquet, ".pq": read_parquet}


def read_archive(
    path: str | Path,
    layout: Layout | None = None,
    *,
    labelled: bool = True,
    name: str | None = None,
    like: ShapeletResult | None = None,
) -> Archive:
    """Read delimited text, UCR's .ts, Parquet, or a folder of recordings.

    `name` is what messages call the file, and gives its format. `like` is a result that is to be applied: its channels
    and its step are taken, unless `layout` gives others.
    """
    name, path, layout = name or str(path), Path(path), layout or Layout()
    if layout.labels_file and not path.is_dir():
        raise InputError(f"--labels goes with a folder of recordings, and {name} is none")
    reader = read_folder if path.is_dir() else _READERS.get(Path(name).suffix.lower(), read_delimited)
    archive = reader(path, name, layout, labelled, ChannelChoice(layout.channels, like.channels if like else ()))
    return at_one_step(archive, layout.step or (like.step if like and archive.clocks else None), name)
