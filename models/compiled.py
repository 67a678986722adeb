"""The one way to compile a loop: cached on disk, free of the GIL, and announced on first use.

Numba does not document the options of `hot` and `step`, or how it names cached code. So its version has an
upper bound, and tests/models/test_compiled.py checks each assumption.
"""

import ast
import logging
import os
import re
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
YES, NO = cast(bool, np.True_), cast(bool, np.False_)
"""For the flags of a step, which would be compiled once for True and once for False."""

if not os.environ.get("XDG_CACHE_HOME") and os.path.expanduser("~") == "~":  # noqa: PTH111 (as numba asks)
    # With no home, numba's last resort would be a folder named ~ in the working directory.
    numba.config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator,InTreeCacheLocator"


def kernel(function: Function) -> Function:
    """Compile a function. Division by zero gives inf or nan, as in numpy."""
    return _cached(function, error_model="numpy")


def inline(function: Function) -> Function:
    """Compile a small function into its callers, which spares the cost of passing tuples of arrays."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


# Without reference counts a tuple of arrays is free to pass, and reordered sums let loops vectorise.
_BARE = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


def hot(function: Function) -> Function:
    """Compile, like `kernel`, a loop that neither allocates nor returns an array."""
    return _cached(function, **_BARE)


def step(function: Function) -> Function:
    """Compile a part of a `hot` loop, for LLVM to inline. Only compiled code can call it."""
    compile_part = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_BARE)
    return cast(Function, compile_part(function))


def _cached(function: Function, **options: object) -> Function:
    """Compile a function under a name that tells apart all that decides its code.

    Numba finds cached code by name, and notices changes only in a kernel's own file. It would go on running
    the old form of what a kernel uses from other files, and code without bounds checks where they are wanted.
    """
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    if numba.config.BOUNDSCHECK:
        function.__qualname__ += "_checked"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:  # it found no folder that it may write to
        _Announcer.is_cached = False
        return cast(Function, numba.njit(nogil=True, **options)(function))


@cache
def _checksum(module: str) -> int:
    """Of the source of a module, and of all that it imports from its package."""
    reached, pending = {module}, [module]
    while pending:
        found = _imports(pending.pop()) - reached
        reached |= found
        pending += found
    return zlib.crc32("".join(map(_source, sorted(reached))).encode())


@cache
def _source(module: str) -> str:
    return Path(str(sys.modules[module].__file__)).read_text("utf-8")


_IMPORT = re.compile(r"^(?:from \S+ )?import (?:\([^)]*\)|.*)", re.MULTILINE)
"""Parsing the rest of each module too would slow every start."""


@cache
def _imports(module: str) -> set[str]:
    """The modules of its own top-level package that a module imports at its top."""
    names = set()
    for node in ast.parse("\n".join(_IMPORT.findall(_source(module)))).body:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), sys.modules[module].__package__)
            names |= {
                full if (full := f"{base}.{alias.name}") in sys.modules else base for alias in node.names
            }
    return {name for name in names if name.partition(".")[0] == module.partition(".")[0]}


@cache
def _announce(is_cached: bool) -> None:
    warn = logging.getLogger("tempoloom").warning
    if is_cached:
        warn("Compiling for this machine. This happens once per install.")
        progress.report("compiling, once per install", 0)
    else:
        warn("Compiling for this run only. To keep the code, set NUMBA_CACHE_DIR to a writable folder.")
        progress.report("compiling, for want of a writable NUMBA_CACHE_DIR", 0)


class _Announcer(event.Listener):  # type: ignore[misc]
    is_cached = True

    def on_start(self, _: object) -> None:
        _announce(self.is_cached)

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
