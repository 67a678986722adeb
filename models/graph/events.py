"""Bare events, without ids or attributes, and the time scales on which their nodes act."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Ints, grouped


class Events(NamedTuple):
    """In time order."""

    source: Ints
    target: Ints
    time: Ints


def node_gaps(events: Events) -> Ints:
    """The waits between a node's consecutive events, node by node. Self-loops are left out."""
    tied = events.source != events.target
    ends = np.column_stack([events.source, events.target])[tied].ravel()
    order = grouped(ends)
    return np.asarray(np.diff(events.time[tied][order >> 1])[np.diff(ends[order]) == 0])


def time_scales(gaps: Ints) -> tuple[int, int] | None:
    """A short and a long scale: the median and the 90th percentile of the gaps that are not 0."""
    if not gaps.any():
        return None
    short, long = np.quantile(gaps[gaps > 0], [0.5, 0.9], method="lower")
    return int(short), int(long)
