"""Replaying events at the speed at which they happened, or a multiple of it."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from tempoloom.models.log import EdgeLog

Log = TypeVar("Log", bound=EdgeLog)

SHORTEST_SLEEP, LONGEST_SLEEP = 0.005, 3600.0
"""Seconds. Events that fall due within the shortest are written together, which keeps a fast pace."""


def paced(pieces: Iterable[Log], speed: float) -> Iterator[Log]:
    """The same events in smaller pieces, each given when it is due. Plain numbers count as seconds."""
    began: tuple[float, int] | None = None
    for piece in pieces:
        began, clock = began or (time.monotonic(), int(piece.time[0])), piece.layout.clock
        due = began[0] + (piece.time - began[1]) / (clock.ticks_per_second or 10**clock.decimals) / speed
        done = 0
        while done < len(piece):
            now = time.monotonic()
            ready = int(np.searchsorted(due, now, side="right"))
            if ready > done:
                yield piece.take(slice(done, ready))
                done = ready
            else:
                time.sleep(np.clip(due[done] - now, SHORTEST_SLEEP, LONGEST_SLEEP))
