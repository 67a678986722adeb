"""Putting a network in the terms of the real log: its node numbers, its clock and its training period."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Clock
from tempoloom.models.log import EdgeLog

ABSENT = -1
MIN_OVERLAP = 0.1
"""Of a file's events, and of the training period, that must lie in the other. Less admits other clocks."""


def on_clock(network: EdgeLog, real: EdgeLog) -> EdgeLog:
    return replace(network, time=_ticks(network.time, network.layout.clock, real.layout.clock))


def require_period(network: EdgeLog, first: int, start: int, end: int) -> None:
    """Refuse a file on another clock. The log begins at `first`, and training runs from `start` to `end`."""
    inside = network.time[(first <= network.time) & (network.time <= end)]
    covered = (int(inside[-1]) - int(inside[0]) + 1) / (end - start + 1) if len(inside) else 0
    if len(inside) < MIN_OVERLAP * len(network) or covered < MIN_OVERLAP:
        raise Unsuitable(
            f"The synthetic log's times do not fit the training period: {len(inside):,} of its "
            f"{len(network):,} events lie in it, and cover {min(covered, 1):.0%} of it. Give it times like "
            "those of the log's training events, in the same unit and from the same origin.",
            field="synthetic",
        )


def renumber(
    network: EdgeLog, real: EdgeLog, *, needs_ids: bool, own_nodes: bool
) -> tuple[EdgeLog, list[str]]:
    """The network with the log's node numbers, and a warning if events had to be left out.

    Unless weights, labels or features belong to particular nodes (`needs_ids`), a node that the log lacks
    borrows the number of one that the network lacks. The node table is the log's, unless `own_nodes`.
    """
    source, target = numbers(network, real, borrow=not needs_ids)
    known = (source != ABSENT) & (target != ABSENT)
    if known.mean() < 0.5:
        raise Unsuitable(
            "Most synthetic events involve ids that are not in the log. Generate it with the real ids kept.",
            field="synthetic",
        )
    warnings, nodes = [], real.nodes
    if unknown := np.count_nonzero(~known):
        warnings.append(f"Synthetic events with ids that the log lacks were left out ({unknown:,}).")
    if own_nodes and network.nodes is not None:
        row = np.full(real.node_count, ABSENT)
        row[source[known]], row[target[known]] = network.source[known], network.target[known]
        nodes = network.nodes.select(pl.all().gather(pl.Series(row).replace(ABSENT, None)))
    matched = EdgeLog(source, target, network.time, real.ids, real.layout, network.attributes, nodes)
    return _in_fixed_order(matched.take(known)), warnings


def _in_fixed_order(log: EdgeLog) -> EdgeLog:
    """Sort simultaneous events, so that a network trains the same whether or not it went through a file."""
    columns = [pl.Series(log.time), log.ids.gather(log.source), log.ids.gather(log.target)]
    columns += [] if log.attributes is None else log.attributes.get_columns()
    table = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
    return log.take(table.select(pl.arg_sort_by(table.columns)).to_series().to_numpy().astype(np.int64))


def _ticks(time: Ints, clock: Clock, wanted: Clock) -> Ints:
    if clock.ticks_per_second and wanted.ticks_per_second:
        ratio = Fraction(wanted.ticks_per_second, clock.ticks_per_second)
    else:
        ratio = Fraction(10**wanted.decimals, 10**clock.decimals)
    limit = np.iinfo(np.int64).max // ratio.numerator
    ticks: Ints = time.clip(-limit, limit) * ratio.numerator // ratio.denominator
    return ticks


def numbers(network: EdgeLog, real: EdgeLog, *, borrow: bool) -> tuple[Ints, Ints]:
    """The real number of each event's source and target, or ABSENT."""
    if real.layout.bipartite:  # the two sides may use the same ids
        source = _look_up(network.ids.gather(network.source), real, real.nodes_at("source"), borrow)
        return source, _look_up(network.ids.gather(network.target), real, real.nodes_at("target"), borrow)
    names = network.ids.gather(np.concatenate([network.source, network.target]))
    both = _look_up(names, real, np.ones(real.node_count, bool), borrow)
    return both[: len(network)], both[len(network) :]


def _look_up(names: pl.Series, real: EdgeLog, among: Bools, borrow: bool) -> Ints:
    ids, numbers = real.ids.filter(among), np.flatnonzero(among)
    if borrow:
        unknown = names.filter(~names.is_in(ids.implode())).unique(maintain_order=True)
        spare = np.flatnonzero(~ids.is_in(names.implode()).to_numpy())[: len(unknown)]
        ids = ids.clone().scatter(spare, unknown[: len(spare)])
    return names.replace_strict(ids, numbers, default=ABSENT, return_dtype=pl.Int64).to_numpy(writable=True)
