"""A summary in words, and for the terminal. `find` prints this, so it imports nothing heavier than NumPy."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from streamsnip.basics.durations import format_duration
from streamsnip.basics.letters import letters
from streamsnip.snippets.results import Summary
from streamsnip.views.common.characters import example_sparklines, marked_name, terminal_bar
from streamsnip.views.common.timing import Timing
from streamsnip.views.common.wording import counted, flatness, listed, number, printable, text_table
from streamsnip.views.signal_info import UNNAMED, SignalInfo
from streamsnip.views.summary.account import Account, Share
from streamsnip.views.summary.from_summary import account_of

_BAR_COLUMNS = 72
_PATTERNS_IN_HEADLINE = 4
_CHANNELS_NAMED = 6


def summary_text(summary: Summary, info: SignalInfo = UNNAMED) -> str:
    account = account_of(summary, None, info)
    heading = printable(f"{info.name}: " if info.name else "") + facts(summary, account.timing)
    paragraphs = ["\n".join([heading, *account.notes])]
    if summary.patterns:
        paragraphs += [" ".join(filter(None, [headline(account), ending(summary, account)])), account_text(account)]
    if summary.snippets:
        distances = [number(snippet.distance) for snippet in summary.snippets]
        table = _table(account, attrgetter("snippets"), ["snippet", "shape", "nearest", "distance"], distances)
        paragraphs += [table, timeline(account, account.snippets)]
    return "\n\n".join(paragraphs)


def account_text(account: Account) -> str:
    """The table of the patterns and of what is left, over the bar of when each held."""
    times = [account.time_in(part) for part in account.parts]
    table = _table(account, attrgetter("parts"), ["pattern", "example", "share", "time"], times)
    return f"{table}\n\n{timeline(account, account.lanes)}"


def headline(account: Account) -> str:
    """Who holds how much of the time, in a sentence or two that leave none of it out."""
    patterns = [part for part in account.parts if part.pattern]
    names = [f"{each.name} ({flatness(True, each.range)})" if each.flat else each.name for each in account.patterns]
    if not patterns:
        return "No patterns."
    clauses = [f"Pattern {names[0]} accounts for {patterns[0].percent} of the time"]
    named = len(patterns) if len(patterns) <= _PATTERNS_IN_HEADLINE else _PATTERNS_IN_HEADLINE - 1
    clauses += [f"{name} for {part.percent}" for name, part in zip(names[1:named], patterns[1:], strict=False)]
    if rarer := patterns[named:]:
        time = account.timing.duration(sum(part.share for part in rarer) * (account.stop - account.start))
        clauses.append(f"{len(rarer)} rarer ones for {time} in all")
    left = [
        f"{part.percent} {'fits no pattern' if part.name == 'Other' else f'is {part.name.lower()}'}"
        for part in account.parts
        if not part.pattern
    ]
    return f"{listed(clauses)}." + (f" Of the whole, {listed(left)}." if left else "")


def ending(summary: Summary, account: Account) -> str:
    """The verdict on the newest samples, where it is that they changed."""
    latest = summary.latest
    if latest is None or latest.state != "changed":
        return ""
    what = "a stretch that fits no pattern" if latest.pattern is None else f"pattern {letters(latest.pattern)}"
    return f"It ends changed: in {what} since {account.place(latest.since)}."


def extent(samples: float, timing: Timing) -> str:
    rate = timing.rate
    pace = "" if not rate else f" at {rate:.6g} Hz" if rate >= 1 else f", a sample every {format_duration(1 / rate)}"
    return timing.duration(samples) + pace


def facts(summary: Summary, timing: Timing) -> str:
    """What was summarised and how, in one line."""
    in_samples = f" ({counted(summary.length, 'sample')})" if summary.rate else ""
    parts = [extent(summary.stop - summary.start, timing), f"examples of {timing.duration(summary.length)}{in_samples}"]
    if used := [printable(each.name) for each in summary.channels if not each.left_out]:
        names = listed(used) if len(used) <= _CHANNELS_NAMED else f"{len(used)} channels"
        parts.insert(0, f"{names} together" if len(used) > 1 else f"{names} alone")
    if not summary.normalize:
        parts.append("snippets not normalised")
    if summary.decimation > 1:
        parts.append(f"decimated by {summary.decimation}")
    return ", ".join([*parts, f"{summary.search} search"])


def timeline(account: Account, parts: Sequence[Share]) -> str:
    """A bar of the parts' marks, over the times of its ends."""
    marks, spans = [part.mark for part in parts], [part.spans for part in parts]
    bar = terminal_bar(marks, spans, account.start, account.stop, _BAR_COLUMNS)
    first, last = account.timing.place(account.start), account.timing.place(account.stop)
    return f"{bar}\n{first} {last.rjust(len(bar) - len(first) - 1)}"


def _table(
    account: Account, parts_of: Callable[[Account], Sequence[Share]], headings: list[str], fourth_column: list[str]
) -> str:
    """A row for each part and, under that, one for each of several channels."""
    looks = [_looks(each, parts_of(each)) for each in account.traces]
    rows = [[*headings, "taken at", f"level ({account.unit})" if account.unit else "level", "range", ""]]
    for index, (part, fourth) in enumerate(zip(parts_of(account), fourth_column, strict=True)):
        if not part.pattern:
            rows.append([part.mark, part.name.lower(), part.percent, fourth, "", "", "", part.remark])
            continue
        shape, level, extent, _ = ("",) * 4 if account.channels else looks[0][index]
        name, place = marked_name(part.name, part.mark), account.place(part.pattern.example.start)
        rows.append([name, shape, part.percent, fourth, place, level, extent, part.remark])
        for channel, own in zip(account.channels, looks, strict=False):
            rows.append([f"  {channel.label}", own[index][0], "", "", "", *own[index][1:]])
    return text_table(rows, "<<>>>>><")


def _looks(account: Account, parts: Sequence[Share]) -> list[tuple[str, str, str, str]]:
    """The shape, level, range and remark of each part that has an example."""
    patterns = [part.pattern for part in parts if part.pattern]
    shapes = example_sparklines([each.example.values for each in patterns], [each.flat for each in patterns])
    return [
        (shape, account.amount(each.level), account.amount(each.range), part.remark)
        for shape, each, part in zip(shapes, patterns, parts, strict=False)
    ]
