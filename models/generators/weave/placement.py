"""Placement: from a wired summary to an event in each slot, block by block."""

from functools import partial

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.search.targets import Growth
from tempoloom.models.generators.weave import clock, constraints
from tempoloom.models.generators.weave.block import cut_block, with_hours, without_loops
from tempoloom.models.generators.weave.effort import Effort
from tempoloom.models.generators.weave.ordering.sequence import order
from tempoloom.models.generators.weave.recombination.noise import resample
from tempoloom.models.generators.weave.refinement.descent import refine
from tempoloom.models.generators.weave.refinement.setting import SHORT, setting_of
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Doubles, Index, Ints, offsets, run_numbers, run_starts
from tempoloom.models.parallel import in_parallel

_PREFERENCE = 0.05
"""What a node's preferred hour counts for against its plans'. More keeps it over cycles, at a worse fit."""


def place(
    summary: Summary, node: Index, hours: Doubles, time: Ints, effort: Effort, rng: np.random.Generator
) -> tuple[Index, Ints]:
    """The arcs and the times of the events, in order. An arc of -1 in the summary is left out.

    `hours` has each node's preferred time of day. `time` has the slots, which may differ from the summary's.
    """
    if not len(time):
        return summary.arcs[:0], time
    if not np.array_equal(time, summary.time):
        summary = _on_slots(summary, time, rng)
    kept = summary.arcs >= 0
    placed = offsets(kept)
    summary = summary._replace(
        arcs=summary.arcs[kept],
        time=clock.blur(time, rng)[kept],
        epochs=np.unique(placed[summary.epochs]),
        blocks=placed[summary.blocks],
    )
    hours = _settled_hours(summary, node, hours)
    tasks = [
        partial(_place_block, summary, node, hours, k, effort, own)
        for k, own in enumerate(rng.spawn(len(summary.spans)))
    ]
    parts = []
    progress.report("ordering events", 0)
    for part in in_parallel(tasks):
        parts.append(part)
        progress.report("ordering events", len(parts) / len(tasks))
    arcs, times = zip(*parts, strict=True)
    return np.concatenate(arcs), np.concatenate(times)


def _settled_hours(summary: Summary, node: Index, preferred: Doubles) -> Doubles:
    """Each node's usual time of day. Where epochs are shorter than a day, its plans decide it."""
    if not summary.day:
        return preferred
    point = np.add.reduceat(clock.times_of_day(summary.time, int(summary.day)), summary.epochs[:-1])
    point /= np.diff(summary.epochs)
    planned = clock.mean_resultants(
        node[summary.arcs], node[summary.arcs ^ 1], point[run_numbers(summary.epochs)], len(preferred)
    )
    return np.asarray(np.angle(planned + _PREFERENCE * np.exp(1j * preferred)))


def _on_slots(summary: Summary, time: Ints, rng: np.random.Generator) -> Summary:
    """The summary with each epoch's events thinned or repeated to fill its share of other slots."""
    share, stamps = len(time) / len(summary.time), run_starts(time)
    epochs = stamps[np.rint(np.interp(summary.epochs * share, stamps, np.arange(len(stamps)))).astype(int)]
    copies = resample(run_numbers(summary.epochs), np.ones(len(summary.arcs)), np.diff(epochs), rng)
    arcs = summary.arcs.repeat(copies)
    if np.bincount(summary.arcs + 1)[1:].max(initial=0) <= 1:  # a log that never repeats an arc
        arcs[1:][np.diff(arcs) == 0] = -1
    blocks = epochs[np.searchsorted(summary.epochs, summary.blocks)]
    timing = TARGETS.rescaled(summary.timing, Growth(share))
    return summary._replace(arcs=arcs, epochs=epochs, blocks=blocks, timing=timing)


def _place_block(
    summary: Summary, node: Index, hours: Doubles, k: int, effort: Effort, rng: np.random.Generator
) -> tuple[Index, Ints]:
    """Order and refine one block. Return its arcs and their times."""
    start, stop = summary.blocks[k : k + 2]
    if start == stop:
        return summary.arcs[:0], summary.time[:0]
    block, ends = cut_block(summary.arcs, summary.time, node, summary.epochs, start, stop)
    block = with_hours(block, hours[node[ends]], summary.time[start], int(summary.day))
    once, events = int(summary.once), len(summary.arcs)
    gaps = TARGETS.named(summary.timing[k] * (summary.spans[k, SHORT] == summary.short))  # else other bins
    block = block._replace(
        arcs=order(block, int(summary.short), summary.lags, once, summary.choice_model, gaps, rng)
    )
    window = (start + block.epochs[:-1]) * clock.WINDOWS // events
    fences = block.time[block.epochs[run_starts(window)[:-1]]]
    block = constraints.separate(block, once)
    tied, slots = without_loops(block)
    if len(slots) and tied.time[0] < tied.time[-1]:
        window, share = (
            np.searchsorted(fences, tied.time, side="right"),
            effort.shared((stop - start) / events),
        )
        setting = setting_of(summary, summary.spans[k])
        block.arcs[slots] = refine(tied, window, setting, summary.timing[k], share, rng)
    return ends[block.arcs].astype(np.int32), block.time + summary.time[start]
