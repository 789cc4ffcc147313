"""Numbers, names and tables as people read them. Standard library only, to keep the commands quick to start."""

import math
from collections.abc import Sequence


def number(value: float, digits: int = 3) -> str:
    """`value` to `digits` significant digits, with an exponent only where it is very large or small."""
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """A share that never rounds to all or nothing unless it is."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def percents(shares: Sequence[float]) -> list[str]:
    """The parts of a whole, rounded so that they add to 100%. They have a decimal if one of them is under 1%."""
    decimals = int(any(0 < share < 0.01 for share in shares))
    whole, total = 100 * 10**decimals, sum(shares)
    exact = [whole * share / (total or 1) for share in shares]
    units = [math.floor(each) for each in exact]
    by_remainder = sorted(range(len(shares)), key=lambda index: units[index] - exact[index])
    for index in by_remainder[: whole - sum(units) if total else 0]:
        units[index] += 1

    def spelt(count: int, share: float) -> str:
        if not count:
            return "<0.1%" if share else "0%"
        if count == whole:
            return "100%" if share == total else ">99.9%"
        return f"{count / 10**decimals:.{decimals}f}%"

    return [spelt(count, share) for count, share in zip(units, shares, strict=True)]


def shares_of_whole(coverages: Sequence[float], other: float, skipped: float, missing: float) -> list[float]:
    """The patterns' shares, then other, skipped and missing, all of the whole time, as a timeline shows them."""
    analysed = max(0.0, 1 - skipped - missing)
    return [*(analysed * coverage for coverage in coverages), analysed * other, skipped, missing]


def flatness(flat: bool, value_range: float) -> str:
    """What is only small beside the rest, such as a fine fibrillation, is not to be called a flat line."""
    return "" if not flat else "nearly flat" if value_range else "a flat line"


def listed(words: Sequence[str]) -> str:
    """Like `a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that a name cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def short_names(names: Sequence[str], longest: int) -> list[str]:
    """Each name in about `longest` letters. A long one keeps the place where it parts from the name most like it."""

    def shared_start(a: str, b: str) -> int:
        return next((place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))

    def shortened(name: str) -> str:
        if len(name) <= longest:
            return name
        parting = max((shared_start(name, other) for other in names if other != name), default=0)
        first = min(max(parting - longest // 2, 0), len(name) - longest)
        return "…" * (first > 0) + name[first : first + longest] + "…" * (first + longest < len(name))

    short = [shortened(name) for name in names]
    return [name if short.count(each) > 1 else each for name, each in zip(names, short, strict=True)]


def text_table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Rows in columns. `align` has a `<` or `>` for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)).rstrip()
        for row in cells
    )
