"""How many real changes raise an event, how soon, and how often a steady signal raises one. Counts, not timings."""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.labelled import HALVES, Record, rhythm_records
from benchmarks.mixedbag import Case, mixedbag
from benchmarks.signals import read_channel
from benchmarks.streaming import START, as_record, commit, new_streams
from streamsnip.messages import EventMessage
from streamsnip.stream.records import Kind

MIXEDBAG_RATE = 125.0  # The files state none. At this rate nothing is decimated.
FLUTTER_SECONDS = 131


class Flag(NamedTuple):
    """A change event. Times are seconds of signal."""

    published: float
    onset: float
    aspects: list[str]


def flagged(values: np.ndarray, rate: float, length: int | None = None) -> list[Flag]:
    length = length or round(4 * rate)
    streams = new_streams(length=f"{length / rate:f}s", every="30d")
    events = []
    for start in range(0, len(values) - length + 1, length):
        for output in commit(streams, [as_record(values[start : start + length], rate, start / rate)]):
            if output.kind is Kind.EVENT:
                event = EventMessage.model_validate_json(output.value)
                events.append(Flag((start + length) / rate, (event.time - START).total_seconds(), event.change.aspects))
    return events


def mixedbag_figures(cases: list[Case]) -> Iterator[Figure]:
    found, by_shape, early = {}, 0, 0
    for case in cases:
        events = flagged(case.values[: case.true_split + 10 * case.length], MIXEDBAG_RATE, case.length)
        # An event counts only if a whole segment of the new behaviour had come.
        timely = [e.aspects for e in events if round(e.published * MIXEDBAG_RATE) >= case.true_split + case.length]
        found[case.name] = bool(timely)
        by_shape += any("shape" in aspects for aspects in timely)
        early += len(events) - len(timely)
    hits, held_out = sum(found.values()), [found[case.name] for case in cases if not case.tuning]
    measured = f"{hits} of {len(cases)} ({hits / len(cases):.0%}), {by_shape} by shape"
    yield Figure("MixedBag changes flagged within 10 segments", measured, "at least 80%", hits >= 0.8 * len(cases))
    yield Figure("The same, on the half that was not tuned on", f"{sum(held_out)} of {len(held_out)}")
    segments = sum(case.true_split // case.length for case in cases)
    yield Figure("MixedBag events before the change", f"{early} in {segments:,} segments")


def rhythm_figures(records: list[Record]) -> Iterator[Figure]:
    """A change between two rhythms that each last 12 s is flagged by a later event whose time is within 12 s of it."""
    found, events, unmatched = {}, {}, 0
    for record in records:
        flags = flagged(record.values, record.rate)
        edges = np.flatnonzero(np.r_[True, record.rhythms[1:] != record.rhythms[:-1], True]) / record.rate
        lasting = edges[1:-1][np.minimum(np.diff(edges)[:-1], np.diff(edges)[1:]) >= 12]
        found[record] = [any(abs(f.onset - time) <= 12 and f.published > time for f in flags) for time in lasting]
        events[record] = len(flags)
        unmatched += sum(all(abs(flag.onset - edges[1:-1]) > 12) for flag in flags)
    for title, halves in HALVES.items():
        hits = [hit for record in records if record.half in halves for hit in found[record]]
        steady = [record for record in records if record.half in halves and record.steady]
        hourly = [events[record] / record.hours for record in steady]
        whole = len(halves) > 1
        measured = f"{sum(hits)} of {len(hits)} ({np.mean(hits):.0%})"
        yield Figure(f"Rhythm changes flagged, {title}", measured, *(("70%", np.mean(hits) >= 0.7) if whole else ()))
        measured = f"{np.mean(hourly):.1f}; median {np.median(hourly):.0f}, worst {max(hourly):.0f}"
        verdict = ("at most 3", np.mean(hourly) <= 3) if whole else ()
        yield Figure(f"Events an hour on steady records, {title}", measured, *verdict)
    yield Figure("Events an hour that match no label", f"{unmatched / sum(record.hours for record in records):.1f}")


def delay(name: str, values: np.ndarray, rate: float, change: float, aspect: str) -> Figure:
    # Going by the onset keeps an event about what came just before, such as the bigeminy in 207, from counting.
    waits = [e.published - change for e in flagged(values, rate) if e.onset > change - 4 and aspect in e.aspects]
    measured = f"{waits[0]:.0f} s" if waits else "never"
    return Figure(f"{name}: {aspect} flagged after", measured, "at most 20 s", bool(waits) and waits[0] <= 20)


def figures(quick: bool) -> Iterator[Figure]:
    cases = [case for case in mixedbag() if case.true_split >= 10 * case.length]
    yield from mixedbag_figures(cases[:10] if quick else cases)
    yield delay("Flutter in mitdb/207", *read_channel("mitdb/207", "MLII", 507_600), FLUTTER_SECONDS, "shape")
    pressure, rate = read_channel("icu/03700181", "ABP")
    pressure[round(301 * rate) :] /= 2
    yield delay("Halved arterial pressure", pressure, rate, 301, "level")
    halvings = sum(abs(flag.onset - 301) < 30 for flag in flagged(pressure, rate))
    for lead in ("MLII", "V5"):
        count = sum("shape" in event.aspects for event in flagged(*read_channel("mitdb/100", lead)))
        yield Figure(f"Shape events in mitdb/100, {lead}", str(count), "at most 1", count <= 1)
    yield Figure("Events for that halving", str(halvings), "1", halvings == 1)
    if not quick:
        yield from rhythm_figures(rhythm_records())
        values, rate = read_channel("icu/s00001/3975656_0006", "V")
        hourly = len(flagged(values, rate)) / (len(values) / rate / 3600)
        yield Figure("Events an hour on an unlabelled ICU ECG", f"{hourly:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    report(figures(parser.parse_args().quick))
