"""A stored summary: its arrays, with the targets by name, and the checks that make it safe to sample."""

import logging

import numpy as np

from tempoloom.models.generators.method import State, require
from tempoloom.models.generators.weave.ordering.candidates import LAGS
from tempoloom.models.generators.weave.ordering.choice_model import HIDDEN
from tempoloom.models.generators.weave.ordering.features import FEATURES
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS as TIMING
from tempoloom.models.generators.weave.state import Once, Side, Summary
from tempoloom.models.generators.weave.wiring.targets.table import TARGETS as STRUCTURE
from tempoloom.models.graph.arrays import sort_runs

_KINDS = {
    (np.bool_, 0): "directed",
    (np.int64, 0): "once lifetimes short step day period",
    (np.float64, 0): "mean_gap",
    (np.int64, 1): "time epochs blocks shards thresholds",
    (np.int32, 1): "arcs group members community rank",
    (np.int8, 1): "side",
    (np.int64, 2): "spans",
    (np.float32, 2): "lags choice_model",
}
_TABLES = {"structure": (STRUCTURE, "shards"), "timing": (TIMING, "blocks")}
"""The fields that hold targets, each with its table and with the cuts between its rows."""
_PLAIN = [name for name in Summary._fields if name not in _TABLES]
_MOST_SPAN = 2**62


def state_of(summary: Summary) -> State:
    state = {name: getattr(summary, name) for name in _PLAIN}
    for field, (table, _) in _TABLES.items():
        state |= table.split(getattr(summary, field), f"{field}.")
    return state


def summary_of(state: State) -> Summary:
    """A target that the state lacks is not aimed at, and nor is one that only another version knows."""
    targets: State = {
        field: table.joined(state, f"{field}.", len(state[cuts]) - 1)
        for field, (table, cuts) in _TABLES.items()
    }
    return Summary(**{name: state[name] for name in _PLAIN}, **targets)


def check(state: State) -> None:
    """Raise BadFile unless every index is in range, and the arrays agree with each other."""
    require(set(_PLAIN) <= set(state))
    for (kind, dimensions), names in _KINDS.items():
        require(all(state[n].dtype == kind and state[n].ndim == dimensions for n in names.split()))
    _check_targets(state)
    summary = summary_of(state)
    _check_events(summary)
    _check_ends(summary)
    _check_ordering(summary)


def _check_targets(state: State) -> None:
    require(len(state["shards"]) and len(state["blocks"]))
    unknown = 0
    for key in set(state) - set(_PLAIN):
        (field, _, name), values = key.partition("."), state[key]
        require(field in _TABLES and values.dtype == np.float64 and not (np.abs(values) > 1e30).any())
        table, cuts = _TABLES[field]
        cells = table.cells.get(name)
        require(not cells or values.shape == (len(state[cuts]) - 1, cells.stop - cells.start))
        unknown += not cells
    if unknown:
        logging.getLogger("tempoloom").warning(
            f"This version does not know {unknown} of the generator's targets. A later one may come closer."
        )


def _check_events(summary: Summary) -> None:
    time, epochs, arcs = summary.time, summary.epochs, summary.arcs
    require(len(time) == len(arcs) > 0 and (time[1:] >= time[:-1]).all())
    span = int(time[-1]) - int(time[0])
    require(span < _MOST_SPAN and 0 <= summary.once <= max(Once) and 1 <= summary.lifetimes <= len(time))
    require(
        1 <= summary.short < _MOST_SPAN and 1 <= summary.step < _MOST_SPAN and 0 <= summary.day < _MOST_SPAN
    )
    for cuts in (epochs, summary.blocks):
        require(len(cuts) >= 2 and cuts[0] == 0 and cuts[-1] == len(time) and (cuts[1:] > cuts[:-1]).all())
    require(np.isin(summary.blocks, epochs).all() and arcs.min() >= 0 and arcs.max() < len(summary.side))
    require(np.array_equal(arcs, sort_runs(arcs, epochs)) and (summary.directed or not (arcs & 1).any()))
    require(len(summary.side) == 2 * len(np.unique(arcs >> 1)))


def _check_ends(summary: Summary) -> None:
    side, group, shards, members = summary.side, summary.group, summary.shards, summary.members
    require(shards[0] == 0 and shards[-1] <= len(side) and (shards[1:] > shards[:-1]).all())
    ends = np.arange(len(side))
    loops = ends >= shards[-1]
    require(
        not (shards & 1).any() and len(group) == len(side) and -1 <= group.min() <= group.max() < len(side)
    )
    require(np.array_equal(side, np.where(loops, Side.LOOP, ends % 2 * (not summary.closed))))
    require(np.array_equal(group < 0, loops & (ends % 2 == 1)) and len(members) == np.sum(group >= 0))
    require(0 <= members.min() <= members.max() < len(summary.community) == len(summary.rank))
    # No group, and no node but by its loop, is in two shards or on two sides.
    place = (3 * np.searchsorted(shards, ends, side="right") + side)[group >= 0]
    order = np.argsort(group[group >= 0], kind="stable")
    place, tied = place[order], summary.member_sides != Side.LOOP
    for owner, places in ((group[group >= 0][order], place), (members[tied], place[tied])):
        require(len(np.unique(owner)) == len(np.unique(owner.astype(np.int64) << 32 | places)))
    shard = np.unique(place[tied] // 3 << 32 | members[tied]) >> 32
    require((np.unique(shard, return_counts=True)[1] >= 2).all())


def _check_ordering(summary: Summary) -> None:
    lags = summary.lags
    require(summary.spans.shape == (len(summary.blocks) - 1, 2))
    require(-1 <= summary.spans.min() <= summary.spans.max() < _MOST_SPAN and len(summary.thresholds) < 64)
    require(lags.shape == (2, LAGS) and (lags >= 0).all() and not lags[:, 0].any())
    require(np.allclose(lags.sum(axis=1), 1, atol=1e-4, rtol=0))
    require(0 <= summary.mean_gap < 64)
    weights = summary.choice_model
    require(weights.shape == (FEATURES + 2, HIDDEN) and (np.abs(weights) < 1e6).all())
