"""What gets installed: a wheel, which pip also builds when it is given a git URL."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.service import Service, small_log

ROOT = Path(__file__).parents[1]
FOLDERS = ("app", "migrations", "models", "workers")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the wheel unpacked in it, built from a copy of the sources."""
    scratch = tmp_path_factory.mktemp("wheel")
    for folder in (*FOLDERS, "tempoloom"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, scratch / "source" / folder, symlinks=True, ignore=ignore)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, scratch / "source")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--no-compile", "--target", scratch / "site", scratch / "source"], check=True)
    return scratch / "site"


def listing(folder):
    return {p.relative_to(folder) for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts}


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_wheel_has_every_module_template_and_migration(installed, folder):
    assert listing(installed / "tempoloom" / folder) == listing(ROOT / folder)


def test_the_installed_service_migrates_reads_and_shows_pages(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.fspath(installed))
    with Service(tmp_path, workers=0) as service:
        assert service.python("import tempoloom.models as m; print(m.__file__)").startswith(str(installed))
        dataset = service.create("/v1/datasets", file=small_log())
        assert "400" in service.http.get(f"/datasets/{dataset['id']}").text


def test_the_lock_files_satisfy_every_requirement():
    lines = [line for lock in ROOT.glob("requirements*.lock") for line in lock.read_text().splitlines()]
    pins = dict(line.partition(" ;")[0].split("==") for line in lines if "==" in line and line[0] != "#")
    locked = {canonicalize_name(name): version for name, version in pins.items()}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        assert locked[canonicalize_name(wanted.name)] in wanted.specifier
