"""What models/compiled.py assumes of numba, on a toy package. Run these before raising numba's bound."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from tempoloom.models.compiled import step
from tempoloom.workers.supervisor import BOUNDS_CHECKED

CALLER = """
from tempoloom.models.compiled import hot
from toy.parts.callee import grow

@hot
def run(values, index):
    return grow(values, index)
"""
CALLEE = """
from tempoloom.models.compiled import step
from toy import constants

@step
def grow(values, index):
    return values[index] * constants.FACTOR + {}
"""
USE = """
import numpy
from toy.kernels.caller import run
try:
    print(run(numpy.array([10, 20])[:1], {}), len(run.stats.cache_hits))
except IndexError:
    print("refused")
"""
NO_HOME = "import os, pwd; os.environ.pop('HOME', None); pwd.getpwuid = {}.__getitem__"


@pytest.fixture
def run(tmp_path):
    """Write a package whose kernel calls into another folder, and return its result and its cache hits."""

    def run(term=1, factor=2, unrelated="", index=0, first="", **environment):
        files = {"kernels/caller": CALLER, "parts/callee": CALLEE.format(term), "kernels/other": unrelated}
        files |= {"constants": f"FACTOR = {factor}", "__init__": "", "kernels/__init__": ""}
        for name, text in files.items():
            (tmp_path / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "toy" / f"{name}.py").write_text(text)
        env = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        command = [sys.executable, "-B", "-c", first + USE.format(index)]
        done = subprocess.run(command, cwd=tmp_path, env=env | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        run.warnings = done.stderr
        return done.stdout.strip()

    return run


def test_a_kernel_is_compiled_again_when_and_only_when_what_decides_its_code_changes(run, tmp_path):
    assert run() == "21 0"
    assert "once per install" in run.warnings
    unwritable = str(tmp_path / "toy" / "constants.py" / "cache")  # so numba falls back on the package's own
    assert run(index=1, NUMBA_CACHE_DIR=unwritable, **BOUNDS_CHECKED) == "refused"
    assert (run(index=1, unrelated="CHANGED = True"), run.warnings) == ("41 1", "")
    assert run(term=5) == "25 0"
    assert run(term=5, factor=3) == "35 0"


def test_kernels_run_in_a_read_only_install_with_no_home(run, tmp_path):
    (tmp_path / "toy" / "kernels").mkdir(parents=True)
    (tmp_path / "toy" / "kernels" / "__pycache__").touch()  # which stops root too
    assert run(first=NO_HOME) == "21 0"
    assert "set NUMBA_CACHE_DIR" in run.warnings
    assert [path.name for path in tmp_path.iterdir()] == ["toy"]


def test_a_step_is_compiled_without_reference_counts():
    @step
    def allocate():
        return np.zeros(1)[0]

    with pytest.raises(Exception, match="NRT required but not enabled"):
        numba.njit(lambda: allocate())()
