"""The one way to compile a loop: cached on disk, free of the GIL, and announced on first use."""

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from numba.core import event

from tempoloom.models import progress

Function = TypeVar("Function", bound=Callable[..., object])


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
    """Name a kernel after all the code in its folder.

    Numba finds cached code by name, and notices changes only in a kernel's own file. After an upgrade, it
    would go on running the old form of whatever the kernel calls in other files.
    """
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    return function


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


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
