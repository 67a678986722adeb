"""TagGen's steps in order. docs/taggen.md explains them, and where they depart from the paper."""

from typing import NamedTuple, Self

import numpy as np
import torch

from tempoloom.models import progress
from tempoloom.models.device import device, seeded
from tempoloom.models.errors import Unsuitable
from tempoloom.models.generators.method import Events, State
from tempoloom.models.generators.taggen import scaling
from tempoloom.models.generators.taggen.assembly import Proposals, assemble, proposals_of
from tempoloom.models.generators.taggen.discriminator import Discriminator, inputs_of
from tempoloom.models.generators.taggen.edits import Editor
from tempoloom.models.generators.taggen.embeddings import embed, node_vectors
from tempoloom.models.generators.taggen.occurrences import (
    Bursts,
    Graph,
    bursts_of,
    epochs_of,
    graph_of,
    roles_of,
)
from tempoloom.models.generators.taggen.training import train
from tempoloom.models.generators.taggen.walks import context_importance, cover
from tempoloom.models.log import Bools, EdgeLog, Ints
from tempoloom.models.options import SampleOptions

NOVELTY = 0.85
COVERS = 3
"""How many walks cross each burst."""
POOLS = 4
"""The most sets of walks that one network edits. The parts of a larger one are assembled from them in turn."""
WEIGHTS = "discriminator."


class Real(NamedTuple):
    """The log as TagGen sees it. Self-loops lead nowhere, so they are kept apart from the graph."""

    bursts: Bursts
    loops: Bursts
    graph: Graph
    roles: Ints

    @classmethod
    def of(cls, state: State) -> Self:
        source, target, time = state["source"], state["target"], state["time"]
        epoch, roles = epochs_of(time), roles_of(source, target, bool(state["directed"]))
        bursts, loops = (
            bursts_of(source[rows], target[rows], time[rows], epoch[rows])
            for rows in (source != target, source == target)
        )
        return cls(bursts, loops, graph_of(bursts, roles), roles)


def fit(log: EdgeLog, rng: np.random.Generator) -> State:
    ties = log.tie[log.source != log.target]
    if (ties == ties[:1]).all():
        raise Unsuitable(
            "TagGen needs at least two ties between different nodes: with fewer, it could only copy the log."
        )
    state: State = {
        "source": log.source,
        "target": log.target,
        "time": log.time,
        "directed": np.array(log.layout.directed),
    }
    bursts, _, graph, _ = Real.of(state)
    with progress.span(0, 0.5):
        state["embedding"] = embed(graph, rng)
    walks = cover(graph, context_importance(graph, bursts), rng)
    with seeded(int(rng.integers(2**63))), progress.span(0.5, 1):
        discriminator = Discriminator().to(device())
        train(discriminator, inputs_of(graph, bursts, state["embedding"], device()), graph, walks, rng)
    return state | weights_of(discriminator)


def weights_of(discriminator: Discriminator) -> State:
    return {WEIGHTS + name: weight.cpu().numpy() for name, weight in discriminator.state_dict().items()}


def discriminator_of(state: State) -> Discriminator:
    discriminator = Discriminator()
    discriminator.load_state_dict(
        {name: torch.tensor(state[WEIGHTS + name]) for name in discriminator.state_dict()}
    )
    return discriminator.to(device())


def sample(state: State, options: SampleOptions, rng: np.random.Generator) -> Events:
    real = Real.of(state)
    novelty = NOVELTY if options.novelty is None else options.novelty
    events = len(state["time"])
    whole, rest = divmod(round(events * options.scale), events)
    sizes = [events] * whole + [rest] * (rest > 0)
    if not sizes:
        raise Unsuitable(f"Scale {options.scale:g} leaves none of the log's {events} events.", field="scale")
    with progress.span(0, 0.8):
        pools = _propose(state, real, novelty, min(len(sizes), POOLS), rng)

    parts = []
    for number, size in enumerate(sizes):
        progress.report("assembling", 0.8 + 0.2 * number / len(sizes))
        ends = assemble(real.graph, real.bursts, pools[number % POOLS], rng)
        part = _merge([_events(real.bursts, ends), _events(real.loops, _trade(real.loops, novelty, rng))])
        if number > 0:
            part = part._replace(time=scaling.stagger(part.time, rng))
        if size < events:
            vectors = node_vectors(real.graph, state["embedding"], len(real.roles))
            part = scaling.shrink(part, size, real.roles, vectors, rng)
        parts.append(scaling.place(part, number, whole, len(real.roles), rng) if len(sizes) > 1 else part)
    return _merge(parts)


def _propose(
    state: State, real: Real, novelty: float, count: int, rng: np.random.Generator
) -> list[Proposals]:
    """Draw walks and edit them, `count` times over."""
    graph, importance = real.graph, context_importance(real.graph, real.bursts)
    pools = []
    with seeded(0):  # for repeatable kernels: torch draws nothing that is used
        discriminator = discriminator_of(state)
        inputs = inputs_of(graph, real.bursts, state["embedding"], device())
        for number in range(count):
            walks = np.concatenate([cover(graph, importance, rng) for _ in range(COVERS)])
            due = _due(real.bursts, novelty, rng)
            with progress.span(number / count, (number + 1) / count):
                Editor(graph, discriminator, inputs, walks, due, rng).run()
            pools.append(proposals_of(graph, walks, due))
    return pools


def _due(bursts: Bursts, novelty: float, rng: np.random.Generator) -> Bools:
    """The bursts to edit: those of a share `novelty` of the ties, spread evenly from light to heavy."""
    low, high = bursts.ends.T
    tie = np.unique(low * (high.max(initial=0) + 1) + high, return_inverse=True)[1]
    weight = np.bincount(tie, np.diff(bursts.offsets))
    due = np.empty(len(weight), np.bool_)
    steps = np.floor(rng.random() + novelty * np.arange(len(due) + 1))
    due[np.lexsort((rng.random(len(due)), weight))] = np.diff(steps) > 0
    return due[tie]


def _trade(loops: Bursts, novelty: float, rng: np.random.Generator) -> Ints:
    """Pass each due burst of self-loops to the owner of the next in size, within its epoch."""
    due = np.flatnonzero(_due(loops, novelty, rng))
    due = due[np.lexsort((rng.random(len(due)), np.diff(loops.offsets)[due], loops.epoch[due]))]
    ends = loops.ends.copy()
    for traders in np.split(due, np.flatnonzero(np.diff(loops.epoch[due])) + 1):
        ends[traders] = loops.ends[np.roll(traders, 1)]
    return ends


def _events(bursts: Bursts, ends: Ints) -> Events:
    first, second = np.repeat(ends, np.diff(bursts.offsets), axis=0).T
    return Events(
        np.where(bursts.outward, first, second), np.where(bursts.outward, second, first), bursts.time
    )


def _merge(parts: list[Events]) -> Events:
    order = np.argsort(np.concatenate([part.time for part in parts]), kind="stable")
    return Events._make(np.concatenate(column)[order] for column in zip(*parts, strict=True))
