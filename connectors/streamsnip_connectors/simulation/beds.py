"""A small ward in which something different happens in each bed, over and over."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import count

import numpy as np

from streamsnip.messages import Chunk
from streamsnip_connectors.simulation.beats import Wave
from streamsnip_connectors.simulation.patient import ECG_RATE, PRESSURE_RATE, Patient, Rhythm

CYCLE_SECONDS = 1200


class Mishap(Enum):
    CALIBRATION = auto()
    DROPOUT = auto()
    LOW_PRESSURE = auto()


@dataclass(frozen=True)
class SimulatedBed:
    """From second `start` to `stop` of each cycle, `episode` takes the place of plain sinus rhythm."""

    story: str
    pulse: float
    episode: Rhythm | Mishap
    start: int
    stop: int


# What held longest counts as usual. So an episode shorter than the calm before it is no longer marked once it ends.
BEDS = (
    SimulatedBed("ventricular tachycardia", 74, Rhythm.VENTRICULAR_TACHYCARDIA, 160, 300),
    SimulatedBed("a calibration square wave", 66, Mishap.CALIBRATION, 140, 220),
    SimulatedBed("a dropout", 82, Mishap.DROPOUT, 160, 340),
    SimulatedBed("atrial fibrillation", 70, Rhythm.ATRIAL_FIBRILLATION, 220, 700),
    SimulatedBed("a falling pressure", 88, Mishap.LOW_PRESSURE, 300, 560),
    SimulatedBed("bigeminy", 62, Rhythm.BIGEMINY, 380, 640),
)


def bed_name(index: int) -> str:
    return f"bed-{index + 1}"


def simulated_seconds(start: datetime, beds: int = len(BEDS), seed: int = 0) -> Iterator[list[Chunk]]:
    """Without end, the chunks of each second: ECG and pressure from every bed that is sending."""
    stories = [BEDS[index % len(BEDS)] for index in range(beds)]
    patients = [Patient(bed.pulse, seed * 1000 + index) for index, bed in enumerate(stories)]
    for second in count():
        time = start + timedelta(seconds=second)
        chunks = []
        for index, (bed, patient) in enumerate(zip(stories, patients, strict=True)):
            if signals := _monitor(bed, patient, second % CYCLE_SECONDS):
                ecg, pressure = signals
                chunks.append(_chunk(index, "ECG", "mV", ECG_RATE, time, ecg.round(3)))
                chunks.append(_chunk(index, "ABP", "mmHg", PRESSURE_RATE, time, pressure.round(1)))
        yield chunks


def _monitor(bed: SimulatedBed, patient: Patient, second: int) -> tuple[Wave, Wave] | None:
    episode = bed.episode if bed.start <= second < bed.stop else Rhythm.SINUS
    ecg, pressure = patient.next_second(episode if isinstance(episode, Rhythm) else Rhythm.SINUS)
    if episode is Mishap.DROPOUT:
        return None
    if episode is Mishap.CALIBRATION:
        return ecg, np.where(np.arange(PRESSURE_RATE) < PRESSURE_RATE // 2, 100.0, 0.0)
    if episode is Mishap.LOW_PRESSURE:
        times = second + np.arange(PRESSURE_RATE) / PRESSURE_RATE
        return ecg, pressure * np.interp(
            times, [bed.start, bed.start + 15, bed.stop - 60, bed.stop], [1, 0.55, 0.55, 1]
        )
    return ecg, pressure


def _chunk(index: int, channel: str, unit: str, rate: int, start: datetime, values: Wave) -> Chunk:
    # The session says that it is the same patient after a dropout, so that the window carries on.
    names = {"source": bed_name(index), "channel": channel, "unit": unit, "session": "simulated"}
    return Chunk(**names, start=start, rate=rate, values=values.tolist())
