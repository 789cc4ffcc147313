"""Pydantic's errors in plain words. They never quote the input, which may be samples or a secret."""

from typing import NamedTuple

from pydantic import ValidationError


class Problem(NamedTuple):
    path: tuple[str, ...]
    kind: str
    """Pydantic's name for the error, such as "missing"."""
    message: str

    def describe(self, whole: str) -> str:
        """The place and the cause. `whole` names the place of a problem that is in no one field."""
        return f"{'.'.join(self.path) or whole}: {self.message}"


def problems_of(error: ValidationError) -> list[Problem]:
    return [
        Problem(tuple(map(str, found["loc"])), found["type"], found["msg"].removeprefix("Value error, "))
        for found in error.errors(include_url=False, include_input=False, include_context=False)
    ]
