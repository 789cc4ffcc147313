"""Recordings with experts' labels: rhythms (Moody and Mark 2001) and true ICU alarms (Clifford et al. 2015)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wfdb

from benchmarks.figures import DATA
from streamsnip_connectors.recordings import open_recording

ALARM_SECOND = 300
HALVES = {"all records": (0, 1), "the tuning half": (1,), "the other half": (0,)}
"""Every second record by name, from the second, is in the half on which rules were chosen."""


@dataclass(frozen=True, eq=False)
class Record:
    path: Path
    values: np.ndarray
    rate: float
    half: int
    rhythms: np.ndarray
    """The label of each sample; empty for an alarm."""

    @property
    def hours(self) -> float:
        return len(self.values) / self.rate / 3600

    @property
    def steady(self) -> bool:
        return bool(np.mean(self.rhythms == commonest(self.rhythms)) >= 0.99)


def commonest(labels: np.ndarray) -> bytes:
    names, counts = np.unique(labels[:: 1 + len(labels) // 10_000], return_counts=True)
    return names[counts.argmax()]


def rhythm_records() -> list[Record]:
    records = []
    for index, header in enumerate(sorted((DATA / "mitdb").glob("*.hea"))):
        values, rate = _lead(header, "MLII")
        notes = wfdb.read_annotations(header.with_suffix(""), annotator="atr")
        rhythms = np.full(len(values), b"N", "S5")
        for sample, note in zip(notes.sample, notes.aux_note, strict=True):
            if note.startswith("("):
                rhythms[sample:] = note[1:].encode()
        records.append(Record(header, values, rate, index % 2, rhythms))
    return records


def alarm_records() -> list[Record]:
    """Each ends at its alarm."""
    leads = {header: _lead(header, "II") for header in sorted((DATA / "alarms").glob("*.hea"))}
    return [
        Record(header, values[: round(ALARM_SECOND * rate)], rate, index % 2, np.empty(0, "S5"))
        for index, (header, (values, rate)) in enumerate(leads.items())
    ]


def _lead(header: Path, name: str) -> tuple[np.ndarray, float]:
    with open_recording(header) as recording:
        channel = next((each for each in recording.channels if each.name == name), recording.channels[0])
        return recording.read(channel), channel.rate
