"""Saved patterns on other recordings: what fits, and what is said to fit none. Scores, not timings."""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.signal import resample_poly

from benchmarks.figures import Figure, report
from benchmarks.labelled import ALARM_SECOND, Record, alarm_records, rhythm_records
from streamsnip import Summary, find_snippets


def summary_of(values: np.ndarray, rate: float) -> Summary:
    return find_snippets(values, "4s", 1, rate=rate, decimation="auto")


def agreement(summary: Summary, values: np.ndarray) -> float:
    labels = summary.label(values).labels
    spans = [(-1, summary.other_spans), *enumerate(pattern.spans for pattern in summary.patterns)]
    return np.concatenate([labels[start:stop] == label for label, own in spans for start, stop in own]).mean()


def rhythm_scores(record: Record, another: Record) -> Iterator[tuple[str, float]]:
    values, rate, half = record.values, round(record.rate), len(record.values) // 2
    yield "Time that gets its own pattern back", agreement(summary_of(values, rate), values)
    first, second = summary_of(values[:half], rate), values[half:]
    labelling = first.label(second)
    kind = "steady" if record.steady else "varied"
    yield f"Second half that fits none of the first's patterns, {kind} records", labelling.other
    slow = first.label(resample_poly(second, 125, rate, padtype="line"), rate=125).labels
    same = slow == labelling.labels[np.arange(len(slow)) * rate // 125]
    yield "Second half that keeps its label at 125 Hz", same.mean()
    yield "Another patient's time that fits none", first.label(another.values[half:]).other

    random, planted, episode = np.random.default_rng(0), second.copy(), slice(100 * rate, 110 * rate)
    planted[episode] = np.median(second) + random.normal(0, 0.01, 10 * rate)
    labels = first.label(planted).labels[episode]
    yield "A planted asystole of 10 s: time that fits none", np.mean(labels == -1)
    yield "Noise of the ECG's size: time that fits none", first.label(random.permutation(second[: 60 * rate])).other


def alarm_scores(record: Record) -> Iterator[tuple[str, float]]:
    rate, end = record.rate, round(ALARM_SECOND * record.rate)
    summary = summary_of(record.values[: end // 2], rate)
    if summary.patterns:
        labels, last = summary.label(record.values[end // 2 : end]).labels, round(12 * rate)
        yield "True alarms with 2 s of the last 12 that fit none", np.sum(labels[-last:] == -1) >= 2 * rate
        yield "The same test a minute earlier", np.sum(labels[-6 * last : -5 * last] == -1) >= 2 * rate


def figures(quick: bool) -> Iterator[Figure]:
    records, scores = rhythm_records()[: 2 if quick else None], defaultdict(list)
    rows = [
        *map(rhythm_scores, records, [records[-1], *records[:-1]], strict=True),
        *map(alarm_scores, alarm_records()[: 2 if quick else None]),
    ]
    for name, score in (each for row in rows for each in row):
        scores[name].append(score)
    for name, own in scores.items():
        ends = f"{min(own):.2f} to {max(own):.2f} over " if isinstance(own[0], float) else ""
        yield Figure(name, f"{np.mean(own):.2f} ({ends}{len(own)} records)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two records of each kind")
    report(figures(parser.parse_args().quick))
