"""The colours of every picture and page: mostly Okabe and Ito's, and safe for red-green colour blindness."""

# Ordered so that the first few, which are used most, differ most.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#332288", "#D55E00", "#56B4E9", "#661100")
# On the dashboard's dark ground the lighter ones lead, and white stands in for the darkest.
COLOURS_ON_DARK = ("#56B4E9", "#E69F00", "#00B887", "#CC79A7", "#F0E442", "#3D7FE0", "#D55E00", "#E8ECF1")
INK = "#1B2430"
MUTED = "#5B6675"
RULE = "#DDE2E9"
UNASSIGNED = "#A9B1BC"
SNIPPET = "#47566B"
FURTHER_PATTERN = "#8C7A5B"


def colour(index: int) -> str:
    """The colour of pattern or class `index`. Past the eighth they repeat, so label whatever you colour."""
    return COLOURS[index % len(COLOURS)]


def pattern_colour(index: int) -> str:
    """Past the eighth, patterns share one plain colour, since a repeated one would say that two are the same."""
    return COLOURS[index] if index < len(COLOURS) else FURTHER_PATTERN


def tint(hex_colour: str, share: float) -> str:
    """`hex_colour` with that share of white mixed in."""
    channels = bytes.fromhex(hex_colour[1:])
    return "#" + bytes(round(channel + (255 - channel) * share) for channel in channels).hex().upper()
