"""Keeps jobs inside the archive root."""

import os
from pathlib import Path

from streamsnip.errors import InputError


def archive_under(root: Path, name: str) -> Path:
    """The file or folder that `name` leads to, links followed. The error never tells what lies outside the root."""
    try:
        path = (root / name).resolve()
        if ".." not in Path(name).parts and path.is_relative_to(root.resolve()) and (path.is_file() or path.is_dir()):
            return path
    except OSError, ValueError, RuntimeError:  # A name too long, a NUL in it, a loop of links.
        pass
    raise InputError(f"there is no file {name[:200]!r} under the daemon's jobs.root; give a path from that folder down")


def check_links(root: Path, path: Path, name: str) -> None:
    """A recording may name other files of its folder, so no link anywhere in a folder may lead out of the root."""
    for entry in path.rglob("*") if path.is_dir() else ():
        if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root.resolve()):
            raise InputError(f"{name[:200]}: {entry.relative_to(path)} is a link out of the daemon's jobs.root")
