"""What reading and replaying cost: long files in each format, replay's share of a run, its memory, and the demo.

The replay is of 15 minutes, or of two hours with --full.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.figures import DATA, Figure, chosen_size, cpu_seconds, report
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
    """Polars writes text many times as fast as pandas."""
    seconds = pl.DataFrame({"time_s": np.arange(len(values)) / RATE, "V": values}, nan_to_null=True)
    times = np.datetime64("2027-01-02T10:00", "ms") + np.arange(len(values)) * (1000 // RATE)
    stamped = pl.DataFrame({"time": times, "V": seconds["V"]})
    return {
        "one-column.txt": partial(seconds.select("V").write_csv, include_header=False, null_value="NaN"),
        "seconds.csv": seconds.write_csv,
        "decimal-commas.csv": partial(seconds.write_csv, separator=";", decimal_comma=True),
        "timestamps.csv": stamped.write_csv,
        "timestamps.parquet": stamped.write_parquet,
        "array.npy": partial(np.save, arr=values),
    }


def reading(values: np.ndarray, folder: Path) -> Iterator[Figure]:
    tenth = values[: len(values) // 10]
    find_snippets(tenth[:100_000], 500)
    finding = cpu_seconds(lambda: find_snippets(tenth, 500))
    yield Figure(f"Finding snippets in {len(tenth):,} samples", f"{finding:.2f} CPU-s")
    for name, write in writers(values).items():
        write(folder / name)
        taken = cpu_seconds(lambda path=folder / name: read_signal(path))
        title = f"Reading {len(values):,} samples from {name}"
        yield Figure(title, f"{taken:.2f} CPU-s", "less a sample than finding", taken < 10 * finding)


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


def figures(samples: int, replayed: str, cold: bool) -> Iterator[Figure]:
    values = np.resize(read_signal(RECORD, "V", start="2m").values.round(3), samples)
    with tempfile.TemporaryDirectory() as name:
        yield from reading(values, Path(name))
        yield replay_memory(values, Path(name))
        yield replay_share(replayed)
        yield demo(Path(name), cold)


if __name__ == "__main__":
    sizes = {"quick": (50_000, "5m", False), "usual": (10_000_000, "15m", True), "full": (10_000_000, "2h", True)}
    report(figures(*chosen_size(__doc__, **sizes)))
