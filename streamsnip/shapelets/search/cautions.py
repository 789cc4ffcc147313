"""What a reader should know before believing a result."""

from collections.abc import Iterator

from streamsnip.shapelets.search.running import ChannelSearch

CHI2_FAILS = "χ² is known to fail on unbalanced cohorts"


def cautions(channels: list[ChannelSearch]) -> list[str]:
    notes = list(_about_chi2(channels))
    for channel in channels:
        place = f"{channel.name}: " if len(channels) > 1 else ""
        notes += [place + note for note in _about_channel(channel)]
    return notes


def _about_chi2(channels: list[ChannelSearch]) -> Iterator[str]:
    """Past two to one, χ² gives the far tail of a small margin a much lower p than its true chance."""
    parameters = channels[0].search.parameters
    if parameters.test == "chi2" and parameters.correction != "westfall-young":
        # Where there are strata, an exact test follows.
        sizes = [one.class_sizes[length] for one in channels for length, count in one.strata.items() if count == 1]
        smaller, larger = min(map(sorted, sizes), key=lambda pair: pair[0] / pair[1], default=(1, 1))
        if larger > 2 * smaller:
            yield (
                f"{CHI2_FAILS} like this one ({smaller:,} against {larger:,}): it finds false "
                "shapelets far more often than α. Use Fisher's exact test, or the Westfall–Young correction."
            )


def _about_channel(channel: ChannelSearch) -> Iterator[str]:
    search = channel.search
    taking_part = sum(channel.class_sizes[search.parameters.lengths[0]])
    if channel.strata and 2 * channel.comparable < taking_part:
        remedies = {
            "length": "crop every series to its first or last points" * search.stratifier.by_length,
            "stratum": "use coarser strata" * (search.strata is not None),
        }
        alike = " and ".join(what for what, remedy in remedies.items() if remedy)
        yield (
            f"{channel.comparable:,} of {taking_part:,} subjects have one of the other class of like {alike} to be "
            f"compared with, so little or nothing can be found. To compare more, "
            f"{', or '.join(filter(None, remedies.values()))}."
        )
    if unmined := [length for length in channel.class_sizes if length not in channel.strata]:
        yield f"Lengths from {unmined[0]:,} on were not mined: one class has no window that long."
