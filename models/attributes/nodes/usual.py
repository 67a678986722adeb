"""A node's usual kind of event, which tells a landlord from a savings account."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.rows import Classes, Feature, Share
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import ENDS, EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES

USUAL_KIND = "usual kind"
MOST_KINDS = 30
"""More would leave mixing less freedom, as rows are only exchanged between nodes of one kind."""


class UsualKinds(Frozen):
    shares: dict[str, Share] = Field(default_factory=dict, max_length=MOST_KINDS)
    """Of the nodes, for each kind and end that is the commonest of enough of them. The rarest comes first."""

    @classmethod
    def fit(cls, kinds: Sequence[pl.Series], log: EdgeLog) -> tuple[Self, Ints]:
        """Also returns each node's class."""
        if not kinds:
            return cls(), np.zeros(log.node_count, np.int64)
        usual = _tally(kinds, log).unique("node", keep="first")
        counts = usual.group_by("kind").len().filter(pl.col("len") >= MIN_NODES).sort("len", "kind")
        shares = {kind: round(nodes / len(usual), 3) for kind, nodes in counts.tail(MOST_KINDS).rows()}
        return (fitted := cls(shares=shares)), fitted._commonest(usual, log)

    def classes(self, kinds: Sequence[pl.Series], network: EdgeLog) -> Ints:
        """Per node, its kind counted from 1, or 0.

        A network may blur two kinds, such as shops that sell online and those that do not. So each kind first
        gets its share of the nodes: those that have most of it.
        """
        if not (kinds and self.shares):
            return np.zeros(network.node_count, np.int64)
        tally = _tally(kinds, network)
        usual, taken = tally.unique("node", keep="first"), np.zeros(network.node_count, np.bool_)
        classes = self._commonest(usual, network)
        for number, (kind, share) in enumerate(self.shares.items(), 1):
            nodes = tally.filter(pl.col("kind") == kind)["node"].to_numpy()
            nodes = nodes[~taken[nodes]][: round(share * len(usual))]
            classes[nodes], taken[nodes] = number, True
        return classes

    def feature(self, classes: Ints) -> Feature:
        return Feature(lambda: Classes(classes, len(self.shares) + 1), is_category=True)

    def _commonest(self, usual: pl.DataFrame, log: EdgeLog) -> Ints:
        classes, numbers = np.zeros(log.node_count, np.int64), range(1, len(self.shares) + 1)
        known = usual["kind"].replace_strict(list(self.shares), numbers, default=0, return_dtype=pl.Int64)
        classes[usual["node"].to_numpy()] = known.to_numpy()
        return classes


def _tally(kinds: Sequence[pl.Series], log: EdgeLog) -> pl.DataFrame:
    """Each node and kind, with the end at which the node is in it, by falling share of the node's events."""
    frame = pl.DataFrame({str(at): each for at, each in enumerate(kinds)})
    ends = pl.concat(
        frame.with_columns(end=pl.lit(end), node=getattr(log, end)).filter(log.has(end)) for end in ENDS
    )
    kind = pl.concat_str(pl.exclude("node", "len").cast(pl.String).fill_null(""), separator=", ")
    share = pl.col("len") / pl.col("len").sum().over("node")
    counts = ends.group_by(pl.all()).len().select("node", kind=kind, share=share)
    return counts.sort("share", "kind", "node", descending=[True, False, False])
