"""Where torch runs, and how a run is made repeatable there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tempoloom.models.errors import BadOption
from tempoloom.models.settings import Settings


def device() -> torch.device:
    """The device that TEMPOLOOM_DEVICE names: by default a GPU if there is one."""
    name = Settings().device
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and not torch.cuda.is_available():
        raise BadOption(f"TEMPOLOOM_DEVICE is {name}, but torch finds no GPU. Set it to cpu or auto.")
    return torch.device(name)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch repeatable inside the block, and leave the caller's random state as it was."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is repeatable only with it
    before = torch.get_deterministic_debug_mode()
    where = device()
    with torch.random.fork_rng(devices=[where] if where.type == "cuda" else []):
        torch.manual_seed(seed)
        # Unlike use_deterministic_algorithms, this does not spend a second importing the compiler.
        torch.set_deterministic_debug_mode("error")
        try:
            yield
        finally:
            torch.set_deterministic_debug_mode(before)
