"""Times that unrelated events share because they are recorded together, as the events of a block are."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from tempoloom.models.attributes.screen import Screen
from tempoloom.models.graph.arrays import Ints, run_starts
from tempoloom.models.layout import Frozen
from tempoloom.models.privacy.anonymity import MIN_NODES

QUANTILES = 100


class Batches(Frozen):
    sizes: tuple[Annotated[int, Field(gt=0, lt=2**31)], ...] = Field(min_length=1, max_length=QUANTILES)
    """Quantiles of the events at one time."""

    @classmethod
    def of(cls, screen: Screen) -> Self | None:
        """None unless the time alone owns a key. The largest few count as their mean, so that none shows."""
        time = screen.log.layout.name_of("time")
        sizes = np.sort(np.diff(run_starts(screen.log.time)))
        if len(sizes) < QUANTILES or not any(screen.entries[name].owner == (time,) for name in screen.keys):
            return None
        sizes[-MIN_NODES:] = sizes[-MIN_NODES:].mean()
        return cls(sizes=tuple(round(part.mean()) for part in np.array_split(sizes, QUANTILES)))

    def gathered(self, time: Ints, step: int, rng: np.random.Generator) -> Ints:
        """Sorted times in runs of drawn sizes. Each has its last one, or a `step` before the next run's."""
        stops = np.cumsum(rng.choice(self.sizes, len(time)))
        stops = np.append(stops[stops < len(time)], len(time))
        room = step * np.arange(len(stops))
        shared = np.minimum.accumulate((time[stops - 1] - room)[::-1])[::-1] + room
        return np.repeat(shared.clip(time[0]), np.diff(stops, prepend=0))
