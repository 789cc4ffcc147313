"""The one way from a result up to its views. It is lazy, so computing a result never waits for Matplotlib."""

from importlib import import_module
from typing import Any


def view(name: str) -> Any:
    """The module `streamsnip.views.<name>`."""
    return import_module(f"streamsnip.views.{name}")
