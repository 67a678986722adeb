"""Named targets, after the terms of statnet's ergm. A table of them lays their values end to end."""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.search.residuals import Residuals
from tempoloom.models.graph.arrays import Doubles, Record, offsets


class Cost(IntEnum):
    """Of finding how a proposal changes a statistic. It may be given up before the dear ones are found."""

    CHEAP = 0
    DEAR = 1


class Growth(NamedTuple):
    """A network has this `share` of a log's events. The rest says how its counts compare with that share."""

    share: float
    ties: float = 1
    wedges: float = 1
    claws: float = 1
    triangles: float = 1


class Target(NamedTuple):
    name: str
    """Files store it under this. So a statistic that is redefined needs a new name."""
    width: int = 1
    weight: float = 1
    """More brings it closer, and leaves the others further off."""
    cost: Cost = Cost.CHEAP
    rescale: Callable[[Growth], float] = lambda _: 1
    """What it is multiplied by, besides the share, for a network of another size."""
    is_ceiling: bool = False
    """Whether any lower value is as good."""
    jumps: bool = False
    """Whether a few proposals change it by hundreds, beside which steps of 1 must still count."""


class Targets:
    """The layout of a vector of statistics, with the cheap ones first. A target of NaN is not aimed at."""

    def __init__(self, targets: Iterable[Target]) -> None:
        self.rows = sorted(targets, key=lambda target: target.cost)
        starts = offsets(np.array([target.width for target in self.rows])).tolist()
        self.cells = {target.name: slice(*starts[k : k + 2]) for k, target in enumerate(self.rows)}
        self.width: int = starts[-1]
        self.cheap = sum(target.width for target in self.rows if target.cost == Cost.CHEAP)
        self._record = np.dtype([(t.name, "f8", t.width if t.width > 1 else ()) for t in self.rows])

    def named(self, values: Doubles) -> Record:
        """A vector's memory as a record with a field per target, which a kernel reads at a fixed offset."""
        return values.view(self._record)[0]

    def per_cell(self, of: Callable[[Target], float]) -> Doubles:
        return np.repeat([float(of(target)) for target in self.rows], [target.width for target in self.rows])

    def rescaled(self, values: Doubles, growth: Growth) -> Doubles:
        return values * growth.share * self.per_cell(lambda target: target.rescale(growth))

    def residuals(self, values: Doubles, target: Doubles) -> Residuals:
        change = np.zeros(self.width)
        return Residuals(np.nan_to_num(values - target), 0 * change, change, self.named(change), self.cheap)

    def split(self, vectors: Doubles, prefix: str) -> dict[str, Doubles]:
        """Each target's columns of [vector, cell], under its name."""
        return {prefix + name: vectors[:, cells] for name, cells in self.cells.items()}

    def joined(self, arrays: Mapping[str, Doubles], prefix: str, count: int) -> Doubles:
        """So many vectors, from what `split` gave in any version. An unknown name is passed over."""
        vectors = np.empty((count, self.width))
        for name, cells in self.cells.items():
            vectors[:, cells] = arrays.get(prefix + name, np.nan)
        return vectors
