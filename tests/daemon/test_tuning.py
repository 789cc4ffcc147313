import platform
import subprocess
import sys

import pytest

FAULTS_OF_A_SECOND_USE = """
import resource
from concurrent.futures import ThreadPoolExecutor
from streamsnip.daemon.tuning import tune_process

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    scratch = [b"x" * (8 << 20) for _ in range(10)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

tune_process()
with ThreadPoolExecutor(1) as pool:
    print([pool.submit(faults).result() for _ in range(2)][1])
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_a_workers_scratch_space_is_not_faulted_in_again():
    assert int(subprocess.check_output([sys.executable, "-c", FAULTS_OF_A_SECOND_USE])) < 500
