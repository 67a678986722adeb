import os
import subprocess
import sys

import pytest

CALLER = """
from tempoloom.models.compiled import hot
from toy.parts.callee import grow

@hot
def run(value):
    return grow(value)
"""
CALLEE = """
from tempoloom.models.compiled import step
from toy import constants

@step
def grow(value):
    return value * constants.FACTOR + {}
"""


@pytest.fixture
def run(tmp_path):
    """Write a package whose kernel calls into another folder, and return its result and its cache hits."""

    def run(term, factor, unrelated=""):
        files = {"kernels/caller": CALLER, "parts/callee": CALLEE.format(term), "kernels/other": unrelated}
        files |= {"constants": f"FACTOR = {factor}", "__init__": "", "kernels/__init__": ""}
        for name, text in files.items():
            (tmp_path / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "toy" / f"{name}.py").write_text(text)
        code = "from toy.kernels.caller import run; print(run(10), len(run.stats.cache_hits))"
        env = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "InTreeCacheLocator"}
        printed = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=env)
        return tuple(map(int, printed.split()))

    return run


def test_a_kernel_is_compiled_again_when_and_only_when_what_it_imports_changes(run):
    assert run(term=1, factor=2) == (21, 0)
    assert run(term=1, factor=2, unrelated="CHANGED = True") == (21, 1)
    assert run(term=5, factor=2) == (25, 0)
    assert run(term=5, factor=3) == (35, 0)
