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


def match(network: EdgeLog, real: EdgeLog, end: int, *, needs_ids: bool) -> tuple[EdgeLog, list[str]]:
    """The network's events up to the tick `end`, and a warning for each kind that had to be left out.

    Unless weights, labels or features belong to particular nodes (`needs_ids`), a node that the log lacks
    borrows the number of one that the network lacks.
    """
    time = _ticks(network.time, network.layout.clock, real.layout.clock)
    early = time <= end
    if not early.any():
        raise Unsuitable(
            "The synthetic log has no event in the training period. Give it times like those of the log.",
            field="synthetic",
        )
    network = replace(network, time=time).take(early)
    source, target = _numbers(network, real, borrow=not needs_ids)
    known = (source != ABSENT) & (target != ABSENT)
    if known.mean() < 0.5:
        raise Unsuitable(
            "Most synthetic events involve ids that are not in the log. Generate it with the real ids kept.",
            field="synthetic",
        )
    warnings = []
    if late := np.count_nonzero(~early):
        warnings.append(
            f"Synthetic events after the training period were left out ({late:,}). If their generator saw "
            "the later real events, the synthetic and augmented scores may be too high."
        )
    if unknown := np.count_nonzero(~known):
        warnings.append(f"Synthetic events with ids that the log lacks were left out ({unknown:,}).")
    matched = EdgeLog(source, target, network.time, real.ids, real.layout, network.attributes, real.nodes)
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


def _numbers(network: EdgeLog, real: EdgeLog, *, borrow: bool) -> tuple[Ints, Ints]:
    """The real number of each event's source and target, or ABSENT."""
    if real.layout.bipartite:  # the two sides may use the same ids
        is_target = np.bincount(real.target, minlength=real.node_count) > 0
        source = _look_up(network.ids.gather(network.source), real, ~is_target, borrow)
        return source, _look_up(network.ids.gather(network.target), real, is_target, borrow)
    names = network.ids.gather(np.concatenate([network.source, network.target]))
    both = _look_up(names, real, np.ones(real.node_count, bool), borrow)
    return both[: len(network)], both[len(network) :]


def _look_up(names: pl.Series, real: EdgeLog, among: Bools, borrow: bool) -> Ints:
    ids, numbers = real.ids.filter(among), np.flatnonzero(among)
    if borrow:
        strangers = names.filter(~names.is_in(ids.implode())).unique(maintain_order=True)
        spare = np.flatnonzero(~ids.is_in(names.implode()).to_numpy())[: len(strangers)]
        ids = ids.clone().scatter(spare, strangers[: len(spare)])
    return names.replace_strict(ids, numbers, default=ABSENT, return_dtype=pl.Int64).to_numpy(writable=True)
