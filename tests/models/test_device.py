"""The check of a GPU, against a torch that is told what to find."""

import os
import subprocess
import sys
import weakref

import pytest
import torch

from tempoloom.models import device
from tempoloom.models.errors import BadOption
from tempoloom.models.gpu import GpuOutOfMemory


@pytest.fixture
def driver(monkeypatch):
    """A build of torch with CUDA, whose driver shows one device or raises an error."""

    def install(error=None):
        def init():
            if error:
                raise RuntimeError(error)

        ones = torch.ones
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "init", init)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch, "ones", lambda *shape, device: ones(*shape))

    def forget():
        device._fault.cache_clear()
        device._has_gpu.cache_clear()

    forget()
    yield install
    forget()


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("cuda", "Found no NVIDIA driver on your system. Please check", "there is no NVIDIA driver"),
        (
            "cuda",
            "The NVIDIA driver on your system is too old (found version 11040).",
            "too old for this torch",
        ),
        ("cuda", "No CUDA GPUs are available", "no such device"),
        ("cuda", "CUDA error: no kernel image is available for execution", "no code for that model"),
        ("cuda", "CUDA unknown error.\nMore lines", "CUDA unknown error. Mend"),
        ("cuda:1", None, "no such device: the driver shows 1"),
    ],
)
def test_a_gpu_that_was_named_and_does_not_work_is_refused_with_the_cause(
    driver, monkeypatch, name, error, cause
):
    driver(error)
    monkeypatch.setenv("TEMPOLOOM_DEVICE", name)
    with pytest.raises(BadOption, match=cause):
        device.device()


@pytest.mark.parametrize(("error", "chosen"), [(None, "cuda"), ("CUDA error: no kernel image", "cpu")])
def test_by_default_a_gpu_is_used_only_if_it_computes(driver, monkeypatch, error, chosen):
    driver(error)
    monkeypatch.setenv("TEMPOLOOM_DEVICE", "auto")
    assert device.device().type == chosen


def test_running_out_of_gpu_memory_says_so_and_lets_go_of_the_tensors():
    held = []

    def train():
        weights = torch.zeros(3)
        held.append(weakref.ref(weights))
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    with pytest.raises(GpuOutOfMemory, match="GPU's memory") as caught, device.seeded(0):
        train()
    assert (caught.value.status, held[0]()) == (413, None)


def test_torch_keeps_to_the_cores_allowed_and_does_not_spin():
    script = (
        "from tempoloom.models.device import seeded; import torch; torch.set_num_threads(3)\n"
        "with seeded(0): print(torch.get_num_threads())\n"
        "print(torch.get_num_threads())"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    env |= {"POLARS_MAX_THREADS": "1", "OMP_DISPLAY_ENV": "true"}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1", "3"]
    assert "OMP_WAIT_POLICY = 'PASSIVE'" in done.stderr


@pytest.mark.parametrize(("events", "threads"), [(100, 1), (50_000, 2), (10**7, 3), (None, 3)])
def test_a_small_log_gets_fewer_threads(monkeypatch, events, threads):
    asked = []
    monkeypatch.setattr("tempoloom.models.device.cores", lambda: 3)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    monkeypatch.setattr(torch, "set_num_threads", asked.append)
    with device.seeded(0, events):
        assert asked == [threads]
