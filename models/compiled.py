"""The one way to compile a loop: cached on disk, free of the GIL, and announced on first use."""

import logging
from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a function. Division by zero gives inf or nan, as in numpy."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """Compile a small function into its callers, which spares the cost of passing tuples of arrays."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@cache
def _announce() -> None:
    logging.getLogger("tempoloom").warning("Compiling for this machine. This happens once per install.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
