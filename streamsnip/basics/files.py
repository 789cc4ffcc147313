"""Saying which file could not be read or written, and why."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamsnip.errors import InputError


@contextmanager
def file_errors(verb: str, name: object) -> Iterator[None]:
    """Turn the system's refusal into "cannot read x.csv: Permission denied"."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {name}: {error.strerror or error}") from error
