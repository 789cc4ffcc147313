"""Which of an archive's channels the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from streamsnip.errors import InputError
from streamsnip_connectors.archives.archive import list_channels
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.stacking import signal_name

_EVERY_CHANNEL = "all"


@dataclass(frozen=True)
class ChannelChoice:
    """`mined` are the channels of a result that is being applied. They count where the user names none."""

    wanted: Sequence[str]
    mined: Sequence[str] = ()

    def among(self, present: Sequence[str], name: str) -> list[bool]:
        """Which of the channels of the file `name` are taken."""
        if _EVERY_CHANNEL in map(folded, self.wanted) or (len(present) < 2 and not self.wanted):
            return [True] * len(present)
        chosen = set(map(folded, self.wanted or self.mined))
        taken = [folded(channel) in chosen for channel in present]
        if not self.wanted and not any(taken):
            raise InputError(
                f"{name} has several channels: {list_channels(list(present))}. Pick one with --channel NAME, or take "
                f"them one at a time, under one correction, with --channel {_EVERY_CHANNEL}"
            )
        return taken

    def check_found(self, present: Sequence[str], name: str) -> None:
        """Each channel that the user named must be somewhere in the archive."""
        known = {_EVERY_CHANNEL, *map(folded, present)}
        for channel in self.wanted:
            if folded(channel) not in known:
                has = list_channels(list(present)) or "no column of channels that is known by its title"
                advice = "" if present else ". Name it with --channel-column, or pick a column with --value-column"
                raise InputError(f"{name} has no channel {quoted(channel)}; it has {has}{advice}")


def folded(channel: str) -> str:
    """One spelling for `HR` and `hr`, and for the codes 220045 and 220045.0."""
    return signal_name(channel).casefold()
