"""Finding a bed or a channel by the name that someone typed."""

from collections.abc import Collection

from streamsnip.errors import InputError

_MOST_LISTED = 20


class UnknownName(InputError):
    """No such bed or channel has published anything."""


def find_name(what: str, typed: str, names: Collection[str]) -> str:
    """`typed` itself, or else the only name that differs from it in letter case."""
    matches = [typed] if typed in names else [name for name in names if name.casefold() == typed.casefold()]
    if len(matches) == 1:
        return matches[0]
    known = [repr(name) for name in sorted(matches or names)]
    listing = ", ".join(known[:_MOST_LISTED]) + (", …" if len(known) > _MOST_LISTED else "")
    raise UnknownName(f"there is no {what} {typed!r:.220}; there {f'are: {listing}' if known else 'is none yet'}")
