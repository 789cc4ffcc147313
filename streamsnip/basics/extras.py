"""Imports of the libraries that are optional extras."""

from importlib import import_module
from types import ModuleType

from streamsnip.errors import StreamsnipError


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise StreamsnipError(
            f'{module} is not installed. Add the "{extra}" extra: run pip install ".[{extra}]" in a streamsnip checkout'
        ) from error
