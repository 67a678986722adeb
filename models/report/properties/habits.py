"""How nodes spread their events: over partners, over the day, and in runs and rhythms."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints, offsets
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.properties.activity import HOUR
from tempoloom.models.report.views.arrays import Runs, effective_number, spaced
from tempoloom.models.report.views.view import View

FEWEST = 30
"""Of nodes, gaps or events. A habit of fewer is noise."""
SAMPLE = 200_000
FEWEST_PARTNERS, FEWEST_HOURS = 5, 20
"""What a node needs for its own disparity and hours to show."""
SAME_GAP = 0.05
"""Gaps that differ by less are one period. It lets months pass, and a few gaps by chance."""

SENDERS = Number(
    "senders", "Nodes that send", "The share of nodes that send an event.", unit="share", tolerance=0.1
)
RUNS = Number(
    "run_length",
    "Runs on a tie",
    "The events in the run that a typical event is part of. A run ends when its tie pauses for longer than a "
    "node's median wait.",
    phrase="A typical event is one of {synthetic} in quick succession between its two nodes, against "
    "{real} in the real log.",
    zero=1,
    floor=0.3,
    tolerance=0.35,
)
MEMORY = Number(
    "gap_memory",
    "Memory between gaps",
    "The correlation of a node's consecutive waits, as logarithms. Above 0, short waits follow short ones.",
    phrase="A node's short waits follow short ones with a correlation of {synthetic}, against {real} "
    "in the real log.",
    floor=0.25,
    tolerance=0.4,
)
PERIODIC = Number(
    "periodic_gaps",
    "Periodic gaps",
    "The share of a tie's waits that repeat the wait before, within 5%, as recurring payments do.",
    unit="share",
    phrase="{synthetic} of a pair's waits repeat the one before, against {real} in the real log.",
    floor=0.15,
    tolerance=0.25,
)
HOURS = Number(
    "own_hours",
    "Own hours",
    "How far a node's usual time of day is from everyone's: 0 if all keep the same hours, and up to 1.",
    phrase="Nodes differ in their usual time of day by {synthetic}, against {real} in the real log "
    "(0 is not at all).",
    floor=0.08,
    tolerance=0.4,
)
DISPARITY = Number(
    "tie_disparity",
    "Tie disparity",
    "How unequal a typical node's ties are: 1 if all have equally many events, and up to its degree.",
    phrase="A typical node favours some partners by {synthetic}, against {real} in the real log "
    "(1 is not at all).",
    zero=1,
    floor=0.3,
    tolerance=0.25,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    if min(len(log.events.time), len(real.events.time)) < FEWEST:
        metrics = SENDERS, RUNS, MEMORY, PERIODIC, HOURS, DISPARITY
        yield from (metric.skip(f"A log has fewer than {FEWEST} events.") for metric in metrics)
        return
    if log.setting.directed:
        senders = int(np.count_nonzero(np.bincount(log.events.source)))
        yield SENDERS.of(senders / log.node_count, among=senders)
    else:
        yield SENDERS.skip("Events have no direction.")
    short = (real.time_scales or (1, 1))[0]
    tie_gaps, same_tie = np.diff(log.events.time[log.by_tie.order]), log.by_tie.continues()
    ends = np.flatnonzero(~same_tie | (tie_gaps > short)) + 1
    sizes = np.diff(ends, prepend=0, append=len(log.events.time))
    yield RUNS.of(typical_size(sizes), among=effective_number(sizes))
    yield _memory(log, short)
    yield _periodic(tie_gaps, same_tie, real)
    yield _own_hours(log, real)
    yield _disparity(log)


def typical_size(sizes: Ints) -> float:
    """The geometric mean, over items, of the size of each one's group. One huge group does not rule it."""
    return float(np.exp(np.average(np.log(sizes), weights=sizes)))


def _memory(log: View, short: int) -> Measurement:
    """After Goh and Barabási (2008)."""
    gaps = Runs(log.node_gaps, offsets((log.by_node.sizes - 1).clip(0)))
    pairs = np.flatnonzero(gaps.continues())
    sampled = pairs[spaced(len(pairs), SAMPLE)]
    before, after = (np.log1p(log.node_gaps[at] / short) for at in (sampled, sampled + 1))
    if len(pairs) < FEWEST or np.ptp(before) == 0 or np.ptp(after) == 0:
        return MEMORY.skip("In one log, too few nodes have waits that differ.")
    return MEMORY.of(np.corrcoef(before, after)[0, 1], estimate=len(pairs) > SAMPLE, among=len(pairs) // 10)


def _periodic(gaps: Ints, same_tie: Bools, real: View) -> Measurement:
    """A contact that lasts from one step of the clock to the next is a run, and no period."""
    waits = same_tie & (gaps > real.once(_usual_step))
    pairs = np.flatnonzero(waits[:-1] & waits[1:])
    if len(pairs) < FEWEST:
        return PERIODIC.skip("In one log, too few ties have three events.")
    before, after = gaps[pairs], gaps[pairs + 1]
    ties = effective_number(np.bincount(np.cumsum(~same_tie)[pairs]))  # the waits of one go together
    return PERIODIC.of(np.mean(np.abs(after - before) <= SAME_GAP * before), among=ties)


def _usual_step(real: View) -> int:
    steps = np.diff(real.whole.time)
    return int(np.median(steps[steps > 0])) if steps.any() else 0


def _own_hours(log: View, real: View) -> Measurement:
    """The variance of nodes' mean positions on a 24-hour dial, less what chance gives."""
    hour_ticks = HOUR * log.setting.ticks_per_unit
    if (
        log.setting.time_unit != "seconds"
        or real.step > 6 * hour_ticks
        or real.whole.time[-1] < 48 * hour_ticks
    ):
        return HOURS.skip("It needs times of day, over at least two days.")

    busy = np.flatnonzero(log.by_node.sizes >= FEWEST_HOURS)
    stride = int(log.by_node.sizes[busy].sum()) // (5 * SAMPLE) + 1
    busy = busy[::stride]
    node, place = log.by_node.places(busy)
    hour = (log.events.time[log.by_node.order[place] >> 1] // hour_ticks).astype(np.int64)
    fresh = np.append(True, (np.diff(node) != 0) | (np.diff(hour) != 0))[: len(node)]
    node, phasor = node[fresh], np.exp(2j * np.pi * np.arange(24) / 24)[hour[fresh] % 24]
    count = np.bincount(node)
    known = count >= FEWEST_HOURS
    if known.sum() < 10:
        return HOURS.skip(f"In one log, too few nodes are active in {FEWEST_HOURS} different hours.")
    mean = (np.bincount(node, phasor.real) + 1j * np.bincount(node, phasor.imag))[known] / count[known]
    spread = mean.var() - np.mean((1 - np.abs(mean) ** 2) / (count[known] - 1))
    return HOURS.of(max(spread, 0), estimate=stride > 1, among=int(known.sum()))


def _disparity(log: View) -> Measurement:
    """A node's degree times the sum of its ties' squared shares of its events (Barthélemy et al., 2005)."""
    graph, squares = log.graph, log.by_tie.sizes.astype(np.float64) ** 2
    known = graph.degree >= FEWEST_PARTNERS
    if known.sum() < 10:
        return DISPARITY.skip(f"In one log, too few nodes have {FEWEST_PARTNERS} partners.")
    total = np.bincount(graph.low, squares, log.node_count) + np.bincount(graph.high, squares, log.node_count)
    disparity = graph.degree[known] * total[known] / log.by_node.sizes[known] ** 2
    return DISPARITY.of(np.exp(np.log(disparity).mean()), among=int(known.sum()))
