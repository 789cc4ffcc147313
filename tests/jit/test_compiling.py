import gc
import subprocess
import sys

import pytest
from numba import TypingError, njit

from streamsnip.jit.compiling import step

KERNEL = """
from streamsnip.jit.compiling import kernel
from project.middle.passing import passed_on

@kernel
def answer():
    return passed_on()
"""
MIDDLE = """
from streamsnip.jit.compiling import step
from project.far.steps import number

@step
def passed_on():
    return number()
"""
FAR = """
from streamsnip.jit.compiling import step

@step
def number():
    return {}
"""


def test_editing_an_inlined_step_in_another_folder_expires_the_cache(tmp_path):
    def write(name, source):
        path = tmp_path / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)

    def answer_and_cache_hits():
        script = "from project.near.kernels import answer; print(answer(), answer.stats.cache_hits.total())"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    write("near/kernels.py", KERNEL)
    write("middle/passing.py", MIDDLE)
    write("far/steps.py", FAR.format(1))
    assert answer_and_cache_hits() == ["1", "0"]
    write("far/unrelated.py", "import numba")
    assert answer_and_cache_hits() == ["1", "1"]
    write("far/steps.py", FAR.format(2))
    assert answer_and_cache_hits() == ["2", "0"]


def test_a_step_is_compiled_once_whatever_its_constants():
    double = step(lambda value: 2 * value)
    assert njit(lambda value: double(1) + double(2) + double(value))(3) == 12
    assert len(double.signatures) == 1


def test_the_garbage_collector_runs_again_after_a_compilation_fails():
    def faulty():
        return "one" + 1

    faulty.__module__ = "streamsnip.jit"
    with pytest.raises(TypingError):
        njit(faulty)()
    assert gc.isenabled()
