"""A labelling, and a snippet's occurrences, for the terminal."""

from collections.abc import Sequence

from streamsnip.snippets.reuse.labelling import Labelling
from streamsnip.snippets.reuse.occurrences import Occurrence
from streamsnip.views.common.characters import example_sparklines
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.traces import longest_spans
from streamsnip.views.common.wording import counted, listed, number, percent, printable, text_table
from streamsnip.views.reuse.accounts import labelled_account
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account
from streamsnip.views.summary.text import extent, timeline

_MOST_LISTED = 5


def labelling_text(labelling: Labelling, info: SignalInfo = UNNAMED) -> str:
    account, saved = labelled_account(labelling, info), labelling.summary.patterns
    heading = printable(f"{info.name}: " if info.name else "") + extent(labelling.stop, account.timing)
    if not (labelling.other_spans or any(each.spans for each in labelling.patterns)):
        return f"{heading}\n{headline(labelling, account)}"
    shapes = example_sparklines([each.values for each in saved], [each.flat for each in saved])
    example = f"saved example ({labelling.summary.lead})" if labelling.summary.channels else "saved example"
    rows = [["pattern", example, "share", "time", "runs", "saved share", ""]]
    for place, part in enumerate(account.parts):
        shape, before = (shapes[place], percent(saved[place].coverage)) if part.pattern else (part.name.lower(), "")
        time, runs = (account.time_in(part), f"{len(part.spans):,}") if part.spans else ("", "")
        rows.append([part.mark, shape, part.percent, time, runs, before, part.remark])
    paragraphs = [heading, headline(labelling, account), text_table(rows, "<<>>>><"), timeline(account, account.lanes)]
    return "\n\n".join(filter(None, [*paragraphs, _longest_unfitting(account)]))


def headline(labelling: Labelling, account: Account) -> str:
    occurring = [each.name for each in labelling.patterns if each.spans]
    if not occurring and not labelling.other_spans:
        return (
            f"Nothing was labelled: no {account.timing.duration(labelling.length)} in a row are free of missing data."
        )
    if not occurring:
        return "Nothing fits the saved patterns. If it should, check that the channel and its unit are the same."
    whole = "the analysed time" if account.unanalysed else "the time"
    fitting = f"{percent(1 - labelling.other)} of {whole} fits the saved patterns ({listed(occurring)})"
    return f"{fitting}, and {percent(labelling.other)} fits none." if labelling.other_spans else f"{fitting}."


def occurrences_text(occurrences: Sequence[Occurrence], snippet: int, timing: Timing, size: int) -> str:
    """`size` is the samples that were searched."""
    if not occurrences:
        return f"Snippet {snippet + 1} does not occur."
    held = sum(each.stop - each.start for each in occurrences)
    rows = [["from", "for", "nearest at", "MPdist"]] + [
        [
            timing.place(each.start),
            timing.duration(each.stop - each.start),
            timing.place(each.nearest),
            number(each.distance),
        ]
        for each in occurrences
    ]
    total = f"{timing.duration(held)} in all ({percent(held / size)})"
    return (
        f"Snippet {snippet + 1} occurs {counted(len(occurrences), 'time')}, for {total}.\n\n{text_table(rows, '<><>')}"
    )


def _longest_unfitting(account: Account) -> str:
    spans = sorted(longest_spans(account.other_spans, _MOST_LISTED))
    runs = [f"{account.place(start)} for {account.timing.duration(stop - start)}" for start, stop in spans]
    if rest := len(account.other_spans) - len(spans):
        runs.append(counted(rest, "shorter run"))
    return f"Fits none: {listed(runs)}." if runs else ""
