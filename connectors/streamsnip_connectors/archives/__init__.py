"""Labelled archives: many series, each with a class."""

from streamsnip.shapelets.parameters import Layout
from streamsnip_connectors.archives.archive import Archive
from streamsnip_connectors.archives.opening import read_archive

__all__ = ["Archive", "Layout", "read_archive"]
