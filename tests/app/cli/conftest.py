import signal
import sys

import pytest

from tempoloom.app.cli.main import main
from tests.service import small_log


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_bytes(small_log())
    return tmp_path


@pytest.fixture
def run(folder, monkeypatch, capsys):
    """Run a command line in this process. Gives its status, stdout and stderr."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["tempoloom", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
