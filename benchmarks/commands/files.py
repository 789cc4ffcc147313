"""Reading each kind of file that benchmark `reading` leaves out."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy.io import savemat

from benchmarks.commands.jobs import RATE, Job, cohort, ecg
from benchmarks.streaming import as_record
from streamsnip_connectors.archives import Layout, read_archive
from streamsnip_connectors.recordings import read_signal
from testbed.hl7_messages import message, waveform


def recordings(folder: Path, scale: int) -> Iterator[Job]:
    values = ecg(scale)
    table, seconds = pd.DataFrame({"time_s": np.arange(len(values)) / RATE, "V": values}), values.reshape(-1, RATE)
    places = np.arange(len(values))
    stacked = pd.DataFrame({"time_s": places // 2 / RATE, "signal": np.where(places % 2, "II", "V"), "value": values})
    counts = np.nan_to_num(1000 * seconds).astype(int)

    def hdf5(path: Path) -> None:
        with h5py.File(path, "w") as file:
            file["V"] = values

    writers = {
        "details.csv": lambda path: path.write_text("Sample Rate,125 Hz\n\n" + table[["V"]].to_csv(index=False)),
        "stacked.csv": lambda path: stacked.to_csv(path, index=False),
        "packed.csv.gz": lambda path: table.to_csv(
            path, index=False, compression={"method": "gzip", "compresslevel": 1}
        ),
        "a-tenth.xlsx": lambda path: table[: len(table) // 10].to_excel(path, index=False),
        "arrays.mat": lambda path: savemat(path, {"V": values, "fs": RATE}),
        "arrays.h5": hdf5,
        "chunks.jsonl": lambda path: path.write_bytes(
            b"\n".join(as_record(each, RATE, at).value for at, each in enumerate(seconds))
        ),
        "ward.hl7": lambda path: path.write_bytes(
            b"".join(message(*waveform("V", each, RATE), second=at) for at, each in enumerate(counts))
        ),
    }
    for name, write in writers.items():
        write(folder / name)
        yield Job(f"`read_signal` of {name}", partial(read_signal, folder / name, "V" if "stacked" in name else None))


def archives(folder: Path, scale: int) -> Iterator[Job]:
    series, labels = cohort(scale)
    stays, hours = np.indices(series.shape).reshape(2, -1)
    readings = pd.DataFrame({"stay_id": stays, "hours": hours, "value": series.ravel(), "label": labels[stays]})
    pd.concat(readings.assign(signal=name) for name in ("HR", "RR")).to_csv(folder / "long.csv", index=False)
    layout = Layout(channels=("all",), step="2h")
    yield Job("`read_archive` of two stacked channels, resampled", lambda: read_archive(folder / "long.csv", layout))
    names = [f"stay-{row}.csv" for row in range(len(series) // 2)]
    for name, values in zip(names, series, strict=False):
        pd.DataFrame({"time_s": range(len(values)), "HR": values}).to_csv(folder / name, index=False)
    pd.DataFrame({"file": names, "label": np.arange(len(names)) % 2}).to_csv(folder / "labels.csv", index=False)
    yield Job("`read_archive` of a folder of 50 recordings", lambda: read_archive(folder))
