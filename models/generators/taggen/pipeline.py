"""TagGen's steps in order. docs/taggen.md explains them, and where they depart from the paper."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models import progress
from tempoloom.models.device import device, seeded
from tempoloom.models.errors import Unsuitable
from tempoloom.models.generators.method import Period, State
from tempoloom.models.generators.taggen import scaling
from tempoloom.models.generators.taggen.assembly import Proposals, assemble, proposals_of
from tempoloom.models.generators.taggen.discriminator import Discriminator, inputs_of
from tempoloom.models.generators.taggen.edits import CANDIDATES, Editor, bursts_to_edit, permute_loops
from tempoloom.models.generators.taggen.embeddings import embed, node_vectors
from tempoloom.models.generators.taggen.occurrences import Real, events_of
from tempoloom.models.generators.taggen.state import discriminator_of, real_of, weights_of
from tempoloom.models.generators.taggen.training import train
from tempoloom.models.generators.taggen.walks import context_importance, cover
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions

NOVELTY = 0.85
"""Unless the options give another."""
COVERS = (3, 12)
HOPS_WANTED = 25_000
"""Each burst is crossed by 3 to 12 walks. A small log can afford more, and has fewer free ties to find."""
MANY_BURSTS = 100_000
"""Beyond this, a burst gets 2 walks and half the candidates: ties are then easy to find, and time is dear."""
POOLS = 4
"""The most sets of edited walks, which the parts of a network use in turn: more vary them, at more cost."""


def fit(log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State:
    ties = log.tie[log.source != log.target]
    if (ties == ties[:1]).all():
        raise Unsuitable(
            "TagGen needs at least two ties between different nodes: with fewer, it could only copy the log."
        )
    events = Events(log.source, log.target, log.time)
    state: State = events._asdict() | {"directed": np.array(log.layout.directed)}
    bursts, _, graph, _ = Real.of(events, log.layout.directed)
    with progress.span(0, 0.5):
        state["embedding"] = embed(graph, rng)
    walks = cover(graph, context_importance(bursts), rng)
    with seeded(int(rng.integers(2**63)), len(log)), progress.span(0.5, 1):
        discriminator = Discriminator().to(device())
        train(discriminator, inputs_of(graph, bursts, state["embedding"], device()), graph, walks, rng)
    return state | weights_of(discriminator)


def sample(
    state: State, options: SampleOptions, period: Period | None, rng: np.random.Generator
) -> Iterator[Events]:
    real = real_of(state)
    novelty = NOVELTY if options.novelty is None else options.novelty
    events, nodes = len(state["time"]), len(real.roles)
    total = round(events * options.scale)
    if total == 0:
        raise Unsuitable(f"Scale {options.scale:g} leaves none of the log's {events} events.", field="scale")
    starts = range(0, total, events)
    with progress.span(0, 0.8):
        pools = _propose(state, real, novelty, min(len(starts), POOLS), rng)

    network = np.empty((len(Events._fields), total), np.int64)
    for number, start in enumerate(starts):
        progress.report("assembling", 0.8 + 0.2 * start / total)
        ends = assemble(real.graph, real.bursts, pools[number % POOLS], rng)
        if number == 0 and novelty >= 0.5 and (ends == real.bursts.ends).all():
            raise Unsuitable("TagGen finds no edit that fits this log, so it could only copy it.")
        owners = permute_loops(real.loops, novelty, rng)
        part = _in_time_order(np.hstack([events_of(real.bursts, ends), events_of(real.loops, owners)]))
        if number > 0:
            part = part._replace(time=scaling.jitter(part.time, rng))
        if total - start < events:
            vectors = node_vectors(real.graph, state["embedding"], nodes)
            part = scaling.shrink(part, total - start, real.roles, vectors, rng)
        if total > events:
            part = scaling.place(part, number, total // events, nodes, rng)
        network[:, start : start + events] = part
    yield _in_time_order(network)


def _propose(
    state: State, real: Real, novelty: float, count: int, rng: np.random.Generator
) -> list[Proposals]:
    """`count` sets of proposed edges, each from its own edited walks."""
    graph, importance = real.graph, context_importance(real.bursts)
    covers, tries = np.clip(HOPS_WANTED // len(real.bursts.ends), *COVERS), CANDIDATES
    if len(real.bursts.ends) > MANY_BURSTS:
        covers, tries = 2, CANDIDATES // 2
    pools = []
    with seeded(0, len(state["time"])):  # for repeatable kernels: torch draws nothing that is used
        discriminator = discriminator_of(state)
        inputs = inputs_of(graph, real.bursts, state["embedding"], device())
        for number in range(count):
            walks = np.concatenate([cover(graph, importance, rng) for _ in range(covers)])
            due = bursts_to_edit(real.bursts, novelty, rng)
            with progress.span(number / count, (number + 1) / count):
                Editor(graph, discriminator, inputs, walks, due, rng, tries).run()
            pools.append(proposals_of(graph, real.bursts, walks, due))
    return pools


def _in_time_order(columns: Ints) -> Events:
    """Sort [3, events] in place, a column at a time, as a large network leaves no room for a copy."""
    events = Events(*columns)
    order = np.argsort(events.time, kind="stable")
    for column in events:
        column[:] = column[order]
    return events
