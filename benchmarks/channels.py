"""Several channels together: the true alarms with all channels beside one."""

import argparse
from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.labelled import Record, alarm_records
from benchmarks.patterns import score_alarms
from streamsnip import Pattern, find_snippets
from streamsnip_connectors.recordings import open_recording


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="A few records")
    report(scores(parser.parse_args().quick))
