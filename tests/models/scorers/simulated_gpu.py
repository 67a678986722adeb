"""A stand-in for a GPU. It computes on the CPU, and refuses what torch refuses between two devices.

Meta and fake tensors hold no values, so they cannot run code that stops early or picks by a score.
"""

import sys
from contextlib import contextmanager

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from tempoloom.models.device import device

GPU = torch.device("cuda")
CROSSING = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "__setstate__"}
"""Functions that may take tensors of two devices."""


def on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def put_on_gpu(result):
    for leaf in tree_leaves(result):
        if isinstance(leaf, torch.Tensor):
            leaf.untyped_storage().on_gpu = True
    return result


class SimulatedGpu(TorchFunctionMode):
    uploads = 0

    def __torch_function__(self, function, _, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        there = any(map(on_gpu, tensors))
        if name in ("to", "cpu"):
            return self._move(args[0], *(["cpu"] if name == "cpu" else args[1:]), **kwargs)
        if kwargs.get("device") == GPU:
            self.uploads += name in ("tensor", "as_tensor")
            return put_on_gpu(function(*args, **kwargs | {"device": "cpu"}).clone())
        if there and function == torch.Tensor.device.__get__:
            return GPU
        if there and name in ("numpy", "__array__"):
            raise TypeError("a tensor on the GPU cannot become an array")
        if name in ("__getitem__", "__setitem__") and on_gpu(args[0]):  # indices may be on the CPU
            tensors = [leaf for leaf in (args[0], *args[2:]) if isinstance(leaf, torch.Tensor)]
        if there and name not in CROSSING and any(each.dim() and not on_gpu(each) for each in tensors):
            raise RuntimeError(f"{name} got tensors on two devices")
        result = function(*args, **kwargs)
        return put_on_gpu(result) if there and name not in CROSSING else result

    def _move(self, tensor, *args, **kwargs):
        where, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        wanted = on_gpu(tensor) if where is None else where == GPU
        wanted |= any(isinstance(like, torch.Tensor) and on_gpu(like) for like in args)
        self.uploads += wanted and not on_gpu(tensor)
        moved = tensor.to(dtype or tensor.dtype, copy=wanted != on_gpu(tensor))
        return put_on_gpu(moved) if wanted else moved


@contextmanager
def simulated_gpu():
    """Every module that has imported `device` gets the simulated one."""
    with pytest.MonkeyPatch.context() as patch, SimulatedGpu() as gpu:
        for name, module in list(sys.modules.items()):
            if (
                name != device.__module__
                and name.startswith("tempoloom")
                and vars(module).get("device") is device
            ):
                patch.setattr(module, "device", lambda: GPU)
        yield gpu
