"""Where torch runs, and how a run is made repeatable there."""

import logging
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import torch

from tempoloom.models.errors import BadOption
from tempoloom.models.gpu import gpu_error
from tempoloom.models.parallel import cores
from tempoloom.models.settings import Settings

THREAD_EVENTS = 40_000
"""The events for each further thread. With fewer, waking it for each operation costs more than it saves."""
CAUSES = {  # by what torch says
    "Found no NVIDIA driver": "there is no NVIDIA driver. In a container, pass the GPU in",
    "too old": "the NVIDIA driver is too old for this torch, which needs CUDA {cuda}",
    "driver version is insufficient": "the NVIDIA driver is too old for this torch, which needs CUDA {cuda}",
    "No CUDA GPUs": "there is no such device: the driver shows none. Check CUDA_VISIBLE_DEVICES",
    "no kernel image": "this torch, built for CUDA {cuda}, has no code for that model of GPU",
}


def device() -> torch.device:
    """The device that TEMPOLOOM_DEVICE names: by default a GPU, if there is one that works."""
    name = Settings().device
    if name == "auto":
        return torch.device("cuda" if _has_gpu() else "cpu")
    if name != "cpu" and (fault := _fault(name)):
        raise BadOption(f"The GPU {name} cannot be used: {fault}. Mend that, or set TEMPOLOOM_DEVICE to cpu.")
    return torch.device(name)


@cache
def _has_gpu() -> bool:
    if not torch.cuda.is_available():
        return False
    if fault := _fault("cuda"):
        logging.getLogger("tempoloom").warning(f"The GPU is not used: {fault}.")
    return not fault


@cache
def _fault(name: str) -> str | None:
    """Why a small computation fails on this GPU, if it does."""
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return f"torch {torch.__version__} is a build without CUDA"
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is repeatable only with it
    try:
        torch.cuda.init()  # type: ignore[no-untyped-call]
        if int(name.partition(":")[2] or 0) >= (count := torch.cuda.device_count()):
            return f"there is no such device: the driver shows {count}, numbered from 0"
        ones = torch.ones(8, 8, device=name)
        return None if (ones @ ones).sum().item() == 8**3 else "it computes wrong results"
    except Exception as error:  # torch raises several kinds
        known = (
            cause.format(cuda=torch.version.cuda) for mark, cause in CAUSES.items() if mark in str(error)
        )
        return next(known, str(error).partition("\n")[0].rstrip("."))


@contextmanager
def seeded(seed: int, events: int | None = None) -> Iterator[None]:
    """Make torch repeatable inside the block, and leave the caller's random state as it was.

    For work on a log of so few `events`, it gets fewer threads than there are cores.
    """
    before, threads = torch.get_deterministic_debug_mode(), torch.get_num_threads()
    where = device()
    with _explaining(), torch.random.fork_rng(devices=[where] if where.type == "cuda" else []):
        torch.manual_seed(seed)
        # Unlike use_deterministic_algorithms, this does not spend a second importing the compiler.
        torch.set_deterministic_debug_mode("error")
        torch.set_num_threads(
            min(threads, cores(), threads if events is None else 1 + events // THREAD_EVENTS)
        )
        try:
            yield
        finally:
            torch.set_deterministic_debug_mode(before)
            torch.set_num_threads(threads)


@contextmanager
def _explaining() -> Iterator[None]:
    """Turn a failure of the GPU into an error that says so, and free the memory that the work held."""
    try:
        yield
    except RuntimeError as error:
        if (cause := gpu_error(error)) is None:
            raise
        traceback.clear_frames(error.__traceback__)  # they hold the tensors
        with suppress(RuntimeError):  # after a CUDA error, this fails too
            torch.cuda.empty_cache()
        raise cause from None
