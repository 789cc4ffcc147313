import platform
import subprocess
import sys

import psutil
import pytest

from streamsnip.daemon.memory import fitted
from streamsnip.stream.settings import Limits


def machine(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000000\n"},
        {
            "proc/self/cgroup": "0::/a/b\n",
            "sys/fs/cgroup/a/b/memory.max": "max\n",
            "sys/fs/cgroup/a/memory.max": "1000000",
        },
        {"proc/self/cgroup": "5:cpu:/a\n4:memory:/a\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000000\n"},
    ],
)
def test_the_default_limit_fits_the_container_and_a_set_one_stays(tmp_path, files):
    root = machine(tmp_path, files)

    assert fitted(Limits(), root).memory == 600_000
    assert fitted(Limits(memory="3GB"), root).memory == 3_000_000_000


def test_with_no_container_the_machine_counts(tmp_path):
    assert fitted(Limits(), tmp_path).memory == min(Limits().memory, int(0.6 * psutil.virtual_memory().total))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked to give memory back")
def test_what_a_worker_allocated_goes_back_to_the_system_once_freed():
    """In a process of its own, where no other test has left holes in the heap."""
    script = """
from concurrent.futures import ThreadPoolExecutor
import psutil
from streamsnip.daemon.heap import Heap
heap = Heap()
heap.keep_freed()
with ThreadPoolExecutor(1) as pool:
    blocks = pool.submit(lambda: [b"x" * size for size in [100_000, 1000] * 1000]).result()
del blocks[::2]  # The small ones stay, and keep the heap from shrinking by itself.
before = psutil.Process().memory_info().rss
heap.release_if_due()
print(before - psutil.Process().memory_info().rss)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) > 50_000_000
