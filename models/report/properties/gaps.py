"""Waits between events, replies, and how long nodes and ties stay active."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.metrics.distribution import Distribution
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import Runs
from tempoloom.models.report.views.view import View

FEWEST_GAPS = 5

NODE_GAP = Distribution(
    "node_gap",
    "Gap per node",
    "The share of waits between a node's events that are at most this long.",
    vacant="Too few nodes have a second event.",
)
TIE_GAP = Distribution(
    "tie_gap",
    "Gap per tie",
    "The share of waits between a tie's events that are at most this long.",
    vacant="Too few ties have a second event.",
)
REPLY = Distribution(
    "reply_delay",
    "Reply delay",
    "The share of replies that come within this time. A reply reverses the last event on its tie.",
    vacant="There are too few replies.",
)
NODE_LIFE = Distribution(
    "node_lifetime",
    "Node lifetime",
    "The share of nodes whose first and last events are at most this far apart.",
    vacant="There are too few nodes.",
)
TIE_LIFE = Distribution(
    "tie_lifetime",
    "Tie lifetime",
    "The share of ties whose first and last events are at most this far apart.",
    vacant="There are too few ties.",
)
BURSTINESS = Number(
    "burstiness",
    "Burstiness",
    "Of a node's gaps, averaged over nodes: −1 is clockwork, 0 is random and 1 is all bursts.",
    floor=0.2,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    if real.whole.time[-1] == 0:
        metrics = NODE_GAP, TIE_GAP, REPLY, NODE_LIFE, TIE_LIFE, BURSTINESS
        yield from (metric.skip("All real events have the same time.") for metric in metrics)
        return
    source, _, time = log.events
    tie_times, same_tie = time[log.by_tie.order], log.by_tie.continues()
    yield NODE_GAP.of_durations(log.node_gaps, log.setting)
    yield TIE_GAP.of_durations(np.diff(tie_times)[same_tie], log.setting)
    if log.setting.directed:
        turns = np.diff(source[log.by_tie.order]) != 0
        yield REPLY.of_durations(np.diff(tie_times)[same_tie & turns], log.setting)
    else:
        yield REPLY.skip("Events have no direction.")
    yield NODE_LIFE.of_durations(_lifetimes(log.by_node, time[log.by_node.order >> 1]), log.setting)
    yield TIE_LIFE.of_durations(_lifetimes(log.by_tie, tie_times), log.setting)
    yield _burstiness(log)


def _lifetimes(runs: Runs, times: Ints) -> Ints:
    filled = runs.sizes > 0
    return times[runs.offsets[1:][filled] - 1] - times[runs.offsets[:-1][filled]]


def _burstiness(log: View) -> Measurement:
    """(σ − μ) / (σ + μ), from Goh and Barabási (2008)."""
    count = np.maximum(log.by_node.sizes - 1, 0)
    node, gaps = np.repeat(np.arange(log.node_count), count), log.node_gaps.astype(np.float64)
    total, squares = (np.bincount(node, values, log.node_count) for values in (gaps, gaps**2))
    known = (count >= FEWEST_GAPS) & (total > 0)
    if not known.any():
        return BURSTINESS.skip(f"In one log, no node has more than {FEWEST_GAPS} events.")
    mean = total[known] / count[known]
    deviation = np.sqrt(np.maximum(squares[known] / count[known] - mean**2, 0))
    return BURSTINESS.of(((deviation - mean) / (deviation + mean)).mean())
