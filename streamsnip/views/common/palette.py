"""The colours of every picture and page: mostly Okabe and Ito's, and safe for red-green colour blindness."""

from collections.abc import Sequence

from streamsnip.snippets.patterns.families import Ranked, patterns_of

# Ordered so that the first few, which are used most, differ most.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#332288", "#D55E00", "#56B4E9", "#661100")
# On the dashboard's dark ground the lighter ones lead, and white stands in for the darkest.
COLOURS_ON_DARK = ("#56B4E9", "#E69F00", "#00B887", "#CC79A7", "#F0E442", "#3D7FE0", "#D55E00", "#E8ECF1")
INK = "#1B2430"
MUTED = "#5B6675"
RULE = "#DDE2E9"
UNASSIGNED = "#A9B1BC"


def colour(index: int) -> str:
    """The colour of pattern or class `index`. Past the eighth they repeat, so label whatever you colour."""
    return COLOURS[index % len(COLOURS)]


def colour_on_dark(index: int) -> str:
    return COLOURS_ON_DARK[index % len(COLOURS_ON_DARK)]


def tint(hex_colour: str, share: float) -> str:
    """`hex_colour` with that share of white mixed in."""
    channels = bytes.fromhex(hex_colour[1:])
    return "#" + bytes(round(channel + (255 - channel) * share) for channel in channels).hex().upper()


def snippet_colours(snippets: Sequence[Ranked]) -> list[str]:
    """A colour for each snippet. A variation has its pattern's colour, a little paler."""
    colours = {
        index: tint(colour(slot), 0.5 * (1 - 0.5**place))
        for slot, pattern in enumerate(patterns_of(snippets))
        for place, index in enumerate(pattern.members)
    }
    return [colours[index] for index in range(len(snippets))]
