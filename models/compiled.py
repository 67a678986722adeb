"""The one way to compile a loop: cached on disk, free of the GIL, and announced on first use."""

import ast
import logging
import sys
import zlib
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from tempoloom.models import progress

Function = TypeVar("Function", bound=Callable[..., object])

signed = cast(Callable[[Any], int], np.int64)
"""Gives an argument one width, so that a step is compiled once."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""Spares an index the check for being negative."""


def kernel(function: Function) -> Function:
    """Compile a function. Division by zero gives inf or nan, as in numpy."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(_stamped(function)))


def inline(function: Function) -> Function:
    """Compile a small function into its callers, which spares the cost of passing tuples of arrays."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


# Without reference counts a tuple of arrays is free to pass, and reordered sums let loops vectorise.
_BARE = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


def hot(function: Function) -> Function:
    """Compile, like `kernel`, a loop that neither allocates nor returns an array."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_BARE)(_stamped(function)))


def step(function: Function) -> Function:
    """Compile a part of a `hot` loop, for LLVM to inline. Only compiled code can call it."""
    compile_part = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_BARE)
    return cast(Function, compile_part(function))


def _stamped(function: Function) -> Function:
    """Name a kernel after the source of its module and of all that the module imports from its package.

    Numba finds cached code by name, and notices changes only in a kernel's own file. After an upgrade, it
    would go on running the old form of whatever the kernel calls, or the constants it reads, in other files.
    """
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    return function


@cache
def _checksum(module: str) -> int:
    reached, pending = {module}, [module]
    while pending:
        found = _imports(pending.pop()) - reached
        reached |= found
        pending += found
    return zlib.crc32("".join(map(_source, sorted(reached))).encode())


@cache
def _source(module: str) -> str:
    return Path(str(sys.modules[module].__file__)).read_text("utf-8")


@cache
def _imports(module: str) -> set[str]:
    """The modules of its own top-level package that a module imports at its top."""
    names = set()
    for node in ast.parse(_source(module)).body:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), sys.modules[module].__package__)
            names |= {
                full if (full := f"{base}.{alias.name}") in sys.modules else base for alias in node.names
            }
    return {name for name in names if name.partition(".")[0] == module.partition(".")[0]}


@cache
def _announce() -> None:
    logging.getLogger("tempoloom").warning("Compiling for this machine. This happens once per install.")
    progress.report("compiling, once per install", 0)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
