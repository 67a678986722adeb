"""Numbers for nodes, in order of first appearance, so that they give nothing else away."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models.graph.arrays import Ints


class Numbering:
    """Numbers from 0 for keys that come in batches. It holds 4 bytes for each key up to the largest."""

    def __init__(self) -> None:
        self.number: NDArray[Any] = np.zeros(0, np.int32)
        """Per key, or -1."""
        self.count = 0

    def unseen(self, keys: Ints) -> Ints:
        """Those of the keys that have no number yet, once each and in order."""
        if (needed := int(keys.max(initial=-1)) + 1) > len(self.number):
            more = max(needed - len(self.number), len(self.number) // 4)
            self.number = np.append(self.number, np.full(more, -1, np.int32 if needed < 2**31 else np.int64))
        return pl.Series(keys[self.number[keys] < 0]).unique(maintain_order=True).to_numpy()

    def add(self, keys: Ints) -> Ints:
        """Number the keys that are new, and return them."""
        new = self.unseen(keys)
        self.number[new] = np.arange(self.count, self.count + len(new))
        self.count += len(new)
        return new

    @property
    def seen(self) -> Ints:
        """The keys that have a number."""
        return np.flatnonzero(self.number >= 0)

    def __getitem__(self, keys: Ints) -> Ints:
        return self.number[keys].astype(np.int64)


def interleaved(source: Ints, target: Ints) -> Ints:
    """The ends of events, in the order in which they appear."""
    return np.column_stack([source, target]).ravel()


def by_first_appearance(source: Ints, target: Ints) -> tuple[Ints, Ints, Ints]:
    """The renumbered ends, and each node's old number."""
    numbering = Numbering()
    old = numbering.add(interleaved(source, target))
    return numbering[source], numbering[target], old
