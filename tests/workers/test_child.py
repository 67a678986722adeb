import logging
import tempfile
from pathlib import Path

import psutil
import pytest

from tempoloom.models.errors import TempoloomError
from tempoloom.workers import logs
from tempoloom.workers.child import Child, Died, Limits
from tempoloom.workers.errors import OutOfMemory, OutOfTime

AMPLE = Limits(1 << 40, "MEMORY", 3600, "SECONDS")


@pytest.fixture
def child(configure, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    started = Child("tests.workers.toy", keep_below=1 << 30)
    yield started
    started.stop()


def call(child, do, files=(), watcher=lambda step, done: None, limits=AMPLE, **request):
    return child.call({"do": do, **request}, files, watcher, limits, job_id="job_1")


def test_a_child_is_reused_until_it_crashes_or_grows(child):
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(b"nameless"), file.seek(0)
        first = call(child, "echo", [file])
    assert first["read"] == ["nameless"]
    with pytest.raises(TempoloomError, match="Line 7") as caught:
        call(child, "refuse")
    assert (caught.value.status, caught.value.field, caught.value.line) == (422, "target", 7)
    assert call(child, "echo")["process"] == first["process"]
    with pytest.raises(Died, match="3"):
        call(child, "crash")
    child.keep_below = 1
    assert not psutil.pid_exists(call(child, "echo")["process"])


def test_an_unexpected_error_shows_its_place_and_never_its_text(capfd, child, caplog):
    with caplog.at_level(logging.INFO), pytest.raises(TempoloomError, match="ValueError") as caught:
        call(child, "blurt", secret="Alice-owes-Bob")
    logged = logs.JsonFormatter().format(caplog.records[0])
    assert "toy.py" in logged
    assert "job_1" in logged
    assert "Alice" not in logged + str(caught.value) + "".join(capfd.readouterr())


def test_a_watcher_sees_progress_and_can_stop_the_work(child):
    def watcher(step, done):
        if step == "spinning":
            raise InterruptedError(done)

    with pytest.raises(InterruptedError, match=r"0\.5"):
        call(child, "spin", watcher=watcher)
    assert not psutil.pid_exists(child.process.pid)


@pytest.mark.parametrize(
    ("limit", "error"), [({"memory": 200 << 20}, OutOfMemory), ({"seconds": 0.3}, OutOfTime)]
)
def test_limits_end_the_work_and_name_their_setting(child, limit, error):
    with pytest.raises(error, match=next(iter(limit)).upper()):
        call(child, "spin", limits=AMPLE._replace(**limit), bytes=200 << 20)
    assert not psutil.pid_exists(child.process.pid)


def test_a_child_is_not_used_again_after_its_gpu_failed_or_filled(child):
    for says, status, title in (
        ("CUDA out of memory. Tried to allocate 2.00 GiB.", 413, "Out of GPU memory"),
        (
            "CUDA error: an illegal memory access was encountered\nCUDA kernel errors might",
            503,
            "The GPU failed",
        ),
    ):
        with pytest.raises(TempoloomError) as caught:
            call(child, "cuda", says=says)
        assert (caught.value.status, caught.value.title) == (status, title)
        assert not psutil.pid_exists(child.process.pid)
