"""The one verdict on the newest stretch of a window."""

from streamsnip.snippets.results import State, Summary


def verdict(summary: Summary) -> tuple[int | None, int, State, int | None]:
    """The present pattern, where its run began, and whether it is another than held most of the window before."""
    spans = {index: pattern.spans for index, pattern in enumerate(summary.patterns)} | {None: summary.other_spans}
    runs = sorted((span, owner) for owner, own in spans.items() for span in own)
    present = runs[-1][1]
    while len(runs) > 1 and runs[-2][1] == present:  # A gap does not end a run.
        runs.pop()
    since = runs[-1][0][0]
    held = {owner: sum(stop - start for start, stop in own if stop <= since) for owner, own in spans.items()}
    usual = max([present, *held], key=held.__getitem__)
    return present, since, "unchanged" if usual == present else "changed", usual
