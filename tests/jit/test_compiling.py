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


def test_two_processes_that_save_a_kernel_at_once_do_not_mix_up_its_versions(tmp_path):
    (tmp_path / "halving.py").write_text(
        "from streamsnip.jit.compiling import kernel\n@kernel\ndef half(value): return value / 2"
    )

    def half_and_cache_hits(value):
        script = f"from halving import half; print(half({value}), half.stats.cache_hits.total())"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    assert half_and_cache_hits(1.5) == ["0.75", "0"]
    [index] = tmp_path.rglob("*.nbi")
    # The second process does not see the first one's index, which lands after its own.
    late = index.rename(tmp_path / "late")
    assert half_and_cache_hits(3) == ["1.5", "0"]
    late.replace(index)
    assert half_and_cache_hits(1.5) == ["0.75", "1"]
