"""Several channels together: the true alarms with all channels beside one, and the time against their number."""

import argparse
from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure, cpu_seconds, report
from benchmarks.labelled import Record, alarm_records
from benchmarks.patterns import score_alarms
from benchmarks.signals import read_channel
from streamsnip import Pattern, find_snippets
from streamsnip_connectors.recordings import open_recording

COUNTS = (1, 2, 4, 8, 16)
_SLACK = 1.25  # over linear


def channels_of(record: Record) -> list[np.ndarray]:
    with open_recording(record.path) as recording:
        return [recording.read(channel, 0, len(record.values)) for channel in recording.channels]


def patterns_in(record: Record, channels: list[np.ndarray]) -> list[Pattern]:
    return find_snippets(np.column_stack(channels), "4s", rate=record.rate, decimation="auto").patterns


def scores(quick: bool) -> Iterator[Figure]:
    records = alarm_records()[:: 15 if quick else 1]
    one = score_alarms(records)
    leads = score_alarms(records, lambda record: patterns_in(record, channels_of(record)[:2]))
    every = score_alarms(records, lambda record: patterns_in(record, channels_of(record)))
    for name in one:
        measured = (
            f"{every[name]:.3f} with all channels, {leads[name]:.3f} with the ECG leads, {one[name]:.3f} with one"
        )
        yield Figure(f"{name}, of {len(records)} records", measured)


def times(quick: bool) -> Iterator[Figure]:
    """Each channel is another stretch of one long ECG, so that all cost about the same."""
    minutes = 3 if quick else 60
    size = minutes * 60 * 125
    ecg, _ = read_channel("icu/s00001/3975656_0006", "V")
    ecg = ecg[~np.isnan(ecg)]
    table = np.column_stack([ecg[at:][:size] for at in np.linspace(0, len(ecg) - size, COUNTS[-1]).astype(int)])
    find_snippets(table[:75_000, :2], 500, threads=1)
    seconds = [cpu_seconds(lambda count=count: find_snippets(table[:, :count], 500, threads=1), 2) for count in COUNTS]
    measured = ", ".join(f"{each:.2f} s for {count}" for each, count in zip(seconds, COUNTS, strict=True))
    yield Figure(f"CPU time by channels, for {minutes} min at 125 Hz", measured)
    growth = seconds[-1] / seconds[0] / COUNTS[-1]
    yield Figure(
        f"Time a channel among {COUNTS[-1]}, against one alone",
        f"{growth:.2f}×",
        f"at most {_SLACK}×",
        growth <= _SLACK,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="A few records, and a few minutes")
    quick = parser.parse_args().quick
    report(figure for part in (scores, times) for figure in part(quick))
