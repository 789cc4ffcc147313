"""A pattern is a snippet together with its variations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


class Ranked(Protocol):
    """A snippet, from the library or from a message."""

    @property
    def coverage(self) -> float: ...
    @property
    def variation_of(self) -> int | None: ...


@dataclass(frozen=True)
class Pattern:
    members: tuple[int, ...]
    """Indices of snippets: the one that stands for the pattern, then its variations."""
    coverage: float

    @property
    def leader(self) -> int:
        return self.members[0]


def patterns_of(snippets: Sequence[Ranked]) -> list[Pattern]:
    """The patterns in the order in which they were first picked."""
    groups: list[list[int]] = []
    for index, snippet in enumerate(snippets):
        group = next((group for group in groups if snippet.variation_of in group), None)
        if group is None:
            groups.append([index])
        else:
            group.append(index)
    return [Pattern(tuple(group), sum(snippets[index].coverage for index in group)) for group in groups]
