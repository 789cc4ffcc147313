"""What reading and replaying cost: long files in each format, replay's share of a run, its memory, and the demo."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import DATA, Figure, cpu_seconds, report
from streamsnip import find_snippets
from streamsnip.daemon.local import run_local
from streamsnip.stream.records import Inbound
from streamsnip.stream.settings import StreamSettings
from streamsnip_connectors.recordings import read_signal
from streamsnip_connectors.replay.plan import Replay, ReplayPlan

RECORD = DATA / "icu/s00001/s00001_first5h"
RATE = 125

# A child's peak memory starts at its parent's, so the child reports the peak of its own address space.
_PEAK_OF_A_REPLAY = """
import re, sys
from contextlib import ExitStack
from pathlib import Path
from streamsnip_connectors.replay.plan import ReplayPlan, Replay
with ExitStack() as cleanup:
    for sending in Replay(sys.argv[1], cleanup).sendings(ReplayPlan()):
        sending.value
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def writers(values: np.ndarray) -> dict[str, Callable[[Path], object]]:
    seconds = pd.DataFrame({"time_s": np.arange(len(values)) / RATE, "V": values})
    times = np.datetime64("2027-01-02T10:00", "ms") + np.arange(len(values)) * (1000 // RATE)
    return {
        "one-column.txt": lambda path: seconds["V"].to_csv(path, index=False, header=False),
        "seconds.csv": lambda path: seconds.to_csv(path, index=False),
        "decimal-commas.csv": lambda path: seconds.to_csv(path, index=False, sep=";", decimal=","),
        "timestamps.csv": lambda path: pd.DataFrame({"time": times.astype(str), "V": values}).to_csv(path, index=False),
        "timestamps.parquet": lambda path: pd.DataFrame({"time": times, "V": values}).to_parquet(path),
        "array.npy": lambda path: np.save(path, values),
    }


def reading(values: np.ndarray, folder: Path) -> Iterator[Figure]:
    find_snippets(values[:20_000], 500)
    finding = cpu_seconds(lambda: find_snippets(values, 500))
    yield Figure(f"Finding snippets in {len(values):,} samples", f"{finding:.2f} CPU-s")
    for name, write in writers(values).items():
        write(folder / name)
        taken = cpu_seconds(lambda path=folder / name: read_signal(path))
        yield Figure(f"Reading them from {name}", f"{taken:.2f} CPU-s", "less than finding", taken < finding)


def replay_memory(values: np.ndarray, folder: Path) -> Figure:
    writers(values[: len(values) // 4])["seconds.csv"](folder / "quarter.csv")
    quarter, whole = (
        int(subprocess.check_output([sys.executable, "-c", _PEAK_OF_A_REPLAY, folder / name])) / 1024
        for name in ("quarter.csv", "seconds.csv")
    )
    name = "Peak memory of a replay's reading: a quarter of seconds.csv, and all of it"
    return Figure(name, f"{quarter:.0f} and {whole:.0f} MB", "within 25%", whole < 1.25 * quarter)


def replay_share(duration: str) -> Figure:
    records: list[Inbound] = []

    def cut() -> None:
        with ExitStack() as cleanup:
            sendings = Replay(str(RECORD), cleanup).sendings(ReplayPlan(channels=["V"], stop=duration))
            records[:] = [Inbound(sending.key, sending.value) for sending in sendings]

    cutting = cpu_seconds(cut, repeats=2)
    share = cutting / (cutting + cpu_seconds(lambda: run_local(records, lambda _: None, StreamSettings())))
    return Figure(
        f"Reading and encoding, in a replay of {duration} of ICU ECG", f"{share:.1%}", "under 50%", share < 0.5
    )


def demo(folder: Path, cold: bool) -> Figure:
    """The wall time until the demo reports a change, which comes after the first snippets."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(folder / "cache")} if cold else {})
    command = [sys.executable, "-m", "streamsnip", "demo", "--port", "0", "--duration", "10m"]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
        seen = any("changed" in line for line in process.stdout or ())
        taken = time.monotonic() - started
        process.terminate()
        process.communicate()
    name = "The demo shows a change of rhythm" + (", first compilation included" if cold else "")
    return Figure(name, f"{taken:.0f} s" if seen else "never", "under 60 s", seen and taken < 60)


def figures(quick: bool) -> Iterator[Figure]:
    values = np.resize(read_signal(RECORD, "V", start="2m").values.round(3), 50_000 if quick else 10_000_000)
    with tempfile.TemporaryDirectory() as name:
        yield from reading(values, Path(name))
        yield replay_memory(values, Path(name))
        yield replay_share("5m" if quick else "2h")
        yield demo(Path(name), cold=not quick)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that it runs")
    report(figures(parser.parse_args().quick))
