"""Patterns against experts' labels, and on episodes written into real signals. Scores, not timings."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from benchmarks.figures import DATA, Figure, report
from benchmarks.labelled import ALARM_SECOND, HALVES, Record, alarm_records, commonest, rhythm_records
from benchmarks.signals import read_channel
from streamsnip import Pattern, find_snippets
from testbed.episodes import EPISODES, Backdrop, holder, noisy_trend

SERIOUS = {b"VT", b"VFL", b"IVR", b"SVTA", b"AFL", b"NOD", b"BII"}
AT_LEAST = {
    "Rhythms shown": 0.7,
    "Serious rhythms shown": 0.9,
    "Rhythms painted": 0.5,
    "Serious rhythms painted": 0.7,
    "Steady records that read as one": 0.85,
    "Alarms with an example": 0.85,
    "Alarms set apart": 0.9,
}
AT_MOST = {"Patterns in a steady record": 5, "Other moments set apart": 0.15}

Finder = Callable[[Record], Sequence[Pattern]]


@cache
def patterns_of(record: Record) -> list[Pattern]:
    return find_snippets(record.values, "4s", rate=record.rate, decimation="auto").patterns


def score_rhythms(records: list[Record]) -> dict[str, float]:
    """Over each record's other rhythms that last 4 s: whether an example is of it, and how much such patterns hold."""
    rows = []
    for record in records:
        patterns, truth = patterns_of(record), record.rhythms
        examples = [truth[pattern.start :][: len(pattern.values)] for pattern in patterns]
        edges = np.flatnonzero(np.r_[True, truth[1:] != truth[:-1], True])
        for rhythm in set(truth[edges[:-1][np.diff(edges) >= 4 * record.rate]]) - {commonest(truth)}:
            spans = [
                span for p, e in zip(patterns, examples, strict=True) if commonest(e) == rhythm for span in p.spans
            ]
            painted = sum(np.sum(truth[start:stop] == rhythm) for start, stop in spans) / np.sum(truth == rhythm)
            rows.append((any(np.mean(example == rhythm) >= 0.5 for example in examples), painted, rhythm in SERIOUS))
    shown, painted, serious = map(np.array, zip(*rows, strict=True))
    steady = [patterns_of(record) for record in records if record.steady]
    return {
        "Rhythms shown": shown.mean(),
        "Serious rhythms shown": shown[serious].mean(),
        "Rhythms painted": painted.mean(),
        "Serious rhythms painted": painted[serious].mean(),
        "Steady records that read as one": np.mean([patterns[0].coverage >= 0.9 for patterns in steady]),
        "Patterns in a steady record": np.mean([len(patterns) for patterns in steady]),
    }


def score_alarms(records: list[Record], find: Finder = patterns_of) -> dict[str, float]:
    """A moment is set apart if 2 s of the 12 before it are in a pattern other than the commonest."""
    rows = []
    for record in records:
        rarer = find(record)[1:]
        spans = np.array([span for pattern in rarer for span in pattern.spans]).reshape(-1, 2) / record.rate
        apart = [np.diff(spans.clip(end - 12, end)).sum() >= 2 for end in (ALARM_SECOND, 60, 120, 180, 240)]
        shown = any((pattern.start + len(pattern.values)) / record.rate > ALARM_SECOND - 14 for pattern in rarer)
        rows.append((shown, apart[0], np.mean(apart[1:])))
    names = "Alarms with an example", "Alarms set apart", "Other moments set apart"
    return dict(zip(names, np.mean(rows, axis=0), strict=True))


def scores() -> Iterator[Figure]:
    for score, records in ((score_rhythms, rhythm_records()), (score_alarms, alarm_records())):
        whole, tuning, other = (score([each for each in records if each.half in halves]) for halves in HALVES.values())
        for name, value in whole.items():
            measured = f"{value:.3f} (tuning half {tuning[name]:.2f}, other half {other[name]:.2f})"
            if name in AT_LEAST:
                yield Figure(name, measured, f"at least {AT_LEAST[name]}", value >= AT_LEAST[name])
            else:
                yield Figure(name, measured, f"at most {AT_MOST[name]}", value <= AT_MOST[name])


def episodes() -> Iterator[Figure]:
    backdrops = {
        "ECG": Backdrop(*read_channel("mitdb/100", "MLII", 0, 216_000), silence=-0.3),
        "ICU ECG": Backdrop(*read_channel("icu/s00001/3975656_0006", "V", 0, 75_000), silence=0),
        "Pressure": Backdrop(*read_channel("icu/03700181", "ABP"), silence=12),
        "Heart-rate trend": noisy_trend(),
    }
    for name, backdrop in backdrops.items():
        errors = []
        for episode in EPISODES:
            for share in (0.01, 0.1, 0.55) if episode != "halved" or "ECG" not in name else ():
                values, span = backdrop.with_episode(episode, share)
                pattern = holder(find_snippets(values, backdrop.length, rate=backdrop.rate, decimation="auto"), span)
                errors.append(abs(pattern.coverage - share) / max(0.003, 0.05 * share) if pattern else np.inf)
        right = sum(error <= 1 for error in errors)
        title = f"{name}: episodes that are a pattern of their own, within 5% of their share or 0.3 points"
        yield Figure(title, f"{right} of {len(errors)}", "all", right == len(errors))


def case_studies() -> Iterator[Figure]:
    gait, lengths = np.loadtxt(DATA / "cases" / "walk-jog-run.txt"), (80, 100, 120, 160, 200, 240, 320, 400, "auto")
    apart = [
        len({id(holder(summary, span)) for span in ((400, 3500), (3800, 6800), (6900, 9600))}) == 3
        for summary in (find_snippets(gait, length) for length in lengths)
    ]
    missed = ", ".join(str(length) for length, right in zip(lengths, apart, strict=True) if not right)
    measured = f"{sum(apart)} of {len(apart)} lengths" + (f"; not {missed}" if missed else "")
    yield Figure("Walk, jog and run are three patterns", measured, "at 120 and auto", apart[2] and apart[-1])
    demand = np.loadtxt(DATA / "cases" / "italianpowerdemand.csv")
    owners = np.full(len(demand), -1)
    for index, pattern in enumerate(find_snippets(demand, 200).patterns):
        for start, stop in pattern.spans:
            owners[start:stop] = index
    months = (np.datetime64("1995-01-01T00") + np.arange(len(demand))).astype("datetime64[M]").astype(int) % 12 + 1
    shares = np.mean(owners[np.isin(months, (12, 1, 2))] == 0), np.mean(owners[np.isin(months, (6, 7, 8))] > 0)
    title = "Power demand: winter in the commonest pattern, and summer in others"
    yield Figure(title, f"{shares[0]:.0%} and {shares[1]:.0%}", "90% each", min(shares) >= 0.9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Only the case studies")
    parts = (case_studies,) if parser.parse_args().quick else (scores, episodes, case_studies)
    report(figure for part in parts for figure in part())
