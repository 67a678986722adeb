"""Progress of long computations: the work calls `report`, and an interface listens with `watch`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
"""Takes the name of the current step and the share of the whole that is done."""

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda step, done: None)


def report(step: str, done: float) -> None:
    """Say what is being done, and how much of the enclosing `span` is finished (0 to 1)."""
    _listener.get()(step, done)


@contextmanager
def watch(listener: Listener) -> Iterator[None]:
    """Send all progress made inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def span(start: float, stop: float) -> Iterator[None]:
    """Let the block's own 0 to 1 stand for `start` to `stop` of the enclosing work."""
    outer = _listener.get()
    with watch(lambda step, done: outer(step, start + (stop - start) * done)):
        yield
