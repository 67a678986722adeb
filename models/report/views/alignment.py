"""Bring two logs to one clock, one size and, where it can be done, one set of nodes."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.methods import method_named
from tempoloom.models.report.views.columns import Columns
from tempoloom.models.report.views.view import Setting, View

LONGEST_SPAN = 2**61


class Times(NamedTuple):
    """Both logs' times, in shared ticks since the real log's first event."""

    real: Ints
    synthetic: Ints
    setting: Setting
    shifted: bool
    """Whether the network was moved to start with the real log."""


def align_times(real: EdgeLog, synthetic: EdgeLog, lead: int = 0) -> Times:
    """`lead` is how many of its own ticks the network is known to be ahead."""
    logs = real, synthetic
    clocks = [log.layout.clock for log in logs]
    dated = all(clock.ticks_per_second for clock in clocks)
    rates = [(dated and clock.ticks_per_second) or 10**clock.decimals for clock in clocks]
    factors = [Fraction(math.lcm(*rates), rate) for rate in rates]
    spans = [int(log.time[-1]) - int(log.time[0]) for log in logs]
    while max(max(span, 1) * factor for span, factor in zip(spans, factors, strict=True)) > LONGEST_SPAN:
        factors = [factor / 10 for factor in factors]
    ours, theirs = (
        (log.time - log.time[0]) * factor.numerator // factor.denominator
        for log, factor in zip(logs, factors, strict=True)
    )

    offset = math.floor((int(synthetic.time[0]) - lead) * factors[1] - int(real.time[0]) * factors[0])
    our_span, their_span = int(ours[-1]), int(theirs[-1])
    overlap = min(our_span, offset + their_span) - max(0, offset)
    shifted = offset != 0 and (our_span == their_span or 2 * overlap < min(our_span, their_span))
    setting = Setting(
        directed=real.layout.directed and synthetic.layout.directed,
        bipartite=real.layout.bipartite,
        time_unit="seconds" if clocks[0].ticks_per_second else "number",
        ticks_per_unit=float((clocks[0].ticks_per_second or 10 ** clocks[0].decimals) * factors[0]),
        columns=Columns(real),
    )
    return Times(ours, theirs if shifted else theirs + offset, setting, shifted)


class Pairing(NamedTuple):
    """How the network's nodes stand to the real ones. Arrays give each node's real node, or -1."""

    origin: Ints | None
    """None where it is not known."""
    namesake: Ints | None
    """By id alone, where that is a guess."""
    shows_ids: bool
    """Whether the network itself carries real ids."""
    one_to_one: bool = True
    """Whether a node stands for its real node. Otherwise it is only matched to it by coarse behaviour."""
    doubtful: bool = False
    """Whether ids that were said to be the same seem not to be."""

    @property
    def shows_namesakes(self) -> bool:
        """Whether nodes have real ids, and behave like the real nodes that have them."""
        return self.shows_ids and self.origin is not None and not self.doubtful


def pair_nodes(real: View, synthetic: View, provenance: Provenance | None, *, same_ids: bool) -> Pairing:
    if provenance and provenance.origin.max() < 0:  # no node stands for a real one
        return Pairing(None, None, shows_ids=False)
    if provenance:
        origin, kept = renumber(real, provenance.origin[synthetic.nodes]), provenance.options.keep_ids
        return Pairing(origin, None, kept, kept or method_named(provenance.method).holds_log)
    namesake = renumber(real, _namesakes(real.log, synthetic.log)[synthetic.nodes])
    if not same_ids or namesake.max() < 0:
        return Pairing(None, namesake, shows_ids=False, doubtful=same_ids)
    return Pairing(namesake, None, shows_ids=True, doubtful=not _alike(real, synthetic, namesake))


def scale_of(real: View, synthetic: View, provenance: Provenance | None, share: float) -> float:
    """How many times larger the network, or this `share` of it, was meant to be.

    An outside network counts as rescaled if its events differ by over a tenth and its nodes follow them.
    """
    if provenance:
        return provenance.options.scale * share
    events, nodes = len(synthetic.log) / len(real.log), synthetic.node_count / real.node_count
    rescaled = abs(events - 1) > 0.1 and math.log(nodes) / math.log(events) >= 0.5
    return events if rescaled else 1.0


def renumber(view: View, nodes: Ints) -> Ints:
    """The view's number for each of its log's nodes, or -1 for an idle one. A -1 stays -1."""
    number = np.full(view.log.node_count + 1, -1)
    number[view.nodes] = np.arange(view.node_count)
    return number[nodes]


def _namesakes(real: EdgeLog, synthetic: EdgeLog) -> Ints:
    """For each node of the network, the real node with its id, or -1."""

    def names(log: EdgeLog) -> pl.DataFrame:
        side = log.nodes_at("target") & real.layout.bipartite  # there, a source and a target may share an id
        return pl.DataFrame({"id": log.ids, "side": side})

    known = names(real).with_row_index("origin").unique(["id", "side"], keep="first")
    joined = names(synthetic).join(known, on=["id", "side"], how="left", maintain_order="left")
    return joined["origin"].cast(pl.Int64).fill_null(-1).to_numpy()


def _alike(real: View, synthetic: View, origin: Ints) -> bool:
    """Whether most nodes have a real node, and are about as busy as it is."""
    known = origin >= 0
    if known.mean() < 0.5:
        return False
    ours, theirs = np.log1p(real.by_node.sizes[origin[known]]), np.log1p(synthetic.by_node.sizes[known])
    return bool(np.ptp(ours) == 0 or np.ptp(theirs) == 0 or np.corrcoef(ours, theirs)[0, 1] >= 0.7)
