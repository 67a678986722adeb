"""What the earlier chunks of a long network have settled about its columns, and the later ones must keep."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.nodes.owners import Owner
from tempoloom.models.attributes.rows import NOBODY
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import BlankEnd, EdgeLog


class Memory:
    """Values by name and owner. Of a network that is drawn in one chunk, nothing needs to be `kept`."""

    def __init__(self, *, kept: bool = False) -> None:
        self.kept = kept
        self.node = np.zeros(0, np.int64)
        """Per node of the present chunk, its number in the whole network."""
        self.past: dict[str, Any] | None = {} if kept else None
        """The latest rows of each `History`."""
        self._values: dict[str, pl.DataFrame] = {}
        self._issued = Counter[str]()

    def nodes(self, network: EdgeLog) -> Ints:
        return self.node if self.kept else np.arange(network.node_count)

    def owners(self, owner: Owner | None, network: EdgeLog) -> Ints:
        """Per event, a number that its owner has in every chunk."""
        if not self.kept or owner in (None, "time", "moment"):
            return np.full(len(network), NOBODY)
        if owner == "source" or owner == "target":
            return np.where(network.has(owner), self.node[getattr(network, owner)], NOBODY)
        ends = self.node[np.array([network.source, network.target])]
        first, second = ends if owner == "arc" and network.layout.directed else np.sort(ends, axis=0)
        blank = 0 if network.blank_end is None else network.blank_end
        return np.asarray((first << 30 | second) * len(BlankEnd) + blank)

    def issue(self, name: str, count: int) -> int:
        """The first of so many numbers that no earlier chunk has used under this name."""
        self._issued[name] += count
        return self._issued[name] - count

    def recall(self, name: str, owner: Ints, otherwise: pl.Series) -> pl.Series:
        """Per row, the value that its owner was left with, even if that is blank."""
        if name not in self._values:
            return otherwise
        rows = pl.DataFrame({"owner": owner, "otherwise": otherwise})
        rows = rows.join(self._values[name], "owner", "left", maintain_order="left", coalesce=False)
        value = pl.when(pl.col("owner_right").is_null()).then("otherwise").otherwise("value")
        return rows.select(value.alias(otherwise.name)).to_series()

    def remember(self, name: str, owner: Ints, values: pl.Series) -> None:
        """Leave each owner with the value of its last row."""
        if self.kept:
            rows = pl.DataFrame({"owner": owner, "value": values}).filter(owner != NOBODY)
            rows = pl.concat([self._values.get(name, rows.clear()), rows], how="vertical_relaxed")
            self._values[name] = rows.unique("owner", keep="last")

    def settle(self, name: str, owner: Ints, drawn: pl.Series) -> pl.Series:
        """The drawn values, but with its earlier one for an owner that has one."""
        self.remember(name, owner, values := self.recall(name, owner, drawn))
        return values

    def settle_coded(self, name: str, owner: Ints, drawn: Coded, codebook: Codebook) -> Coded:
        if (owner == NOBODY).all() or not self.kept:
            return drawn
        return codebook.encode(self.settle(name, owner, codebook.decode(drawn)))

    def at_least(self, name: str, rising: pl.Series) -> pl.Series:
        """Values that never fall, raised to the last one of the chunk before."""
        everyone = np.zeros(len(rising), np.int64)
        floor = self.recall(f"floor:{name}", everyone, rising)
        self.remember(f"floor:{name}", everyone, raised := rising.zip_with(rising >= floor, floor))
        return raised
