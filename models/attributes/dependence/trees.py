"""A decision tree as it is stored: with the names of its features and outcomes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from tempoloom.models.attributes.rows import Share
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.layout import Frozen

if TYPE_CHECKING:
    from tempoloom.models.attributes.dependence.steering import Nodes

FAINTEST = 1e-3
"""An outcome with a smaller share of its leaf is not stored."""


class Fork(NamedTuple):
    feature: str
    cut: Annotated[int, Field(ge=0, lt=256)]
    nominal: bool = False
    """Rows go left if their code is the cut. Otherwise lower codes do too."""


class Tree(Frozen):
    forks: tuple[Fork | None, ...] = (None,)
    """Breadth first, with None for a leaf."""
    leaves: tuple[dict[str, Share], ...]
    """The share of each outcome."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """Compiled code relies on it."""
        open_nodes = 1 + np.cumsum([1 if fork else -1 for fork in self.forks])
        if not (self.forks and open_nodes[:-1].all() and open_nodes[-1] == 0):
            raise ValueError("the forks of a tree do not fit together")
        if len(self.leaves) != self.forks.count(None):
            raise ValueError("a tree needs the shares of each leaf")
        return self

    @classmethod
    def of(cls, forks: Sequence[Fork | None], shares: Doubles, outcomes: Sequence[str]) -> Self:
        """`shares` is [leaf, outcome]. They are stored too coarsely to count anyone's rows."""
        shares = shares / shares.sum(axis=1, keepdims=True).clip(1e-12)
        leaves = (
            {
                name: float(f"{share:.2g}")
                for name, share in zip(outcomes, leaf, strict=True)
                if share > FAINTEST
            }
            for leaf in shares.tolist()
        )
        return cls(forks=tuple(forks), leaves=tuple(leaves))

    @property
    def names(self) -> set[str]:
        """Of the features and the outcomes that it uses."""
        return {fork.feature for fork in self.forks if fork}.union(*self.leaves)

    def nodes(self, features: Sequence[str], outcomes: Sequence[str]) -> "Nodes":
        """Raises a KeyError for a fork on another feature."""
        from tempoloom.models.attributes.dependence.growing import LEAF
        from tempoloom.models.attributes.dependence.steering import Nodes

        place = {name: number for number, name in enumerate(features)}
        rows = [
            (place[fork.feature], fork.cut, fork.nominal) if fork else (LEAF, 0, 0) for fork in self.forks
        ]
        feature, cut, nominal = np.array(rows, np.int64).T.copy()
        inner = feature != LEAF
        child = np.where(inner, 2 * np.cumsum(inner) - 1, np.cumsum(~inner) - 1)
        shares = np.array([[leaf.get(name, 0.0) for name in outcomes] for leaf in self.leaves])
        return Nodes(feature, cut, nominal.astype(bool), child, shares)
