"""Weave: a generator that is close to a log without copying it. docs/weave.md describes the method."""

import hashlib

import numpy as np

from tempoloom.models.generators.method import Classify, Period, State
from tempoloom.models.generators.weave import calendar, storage
from tempoloom.models.generators.weave.sampling import draw, draw_in_classes
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions


def fit(log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State:
    from tempoloom.models.generators.weave.fitting import summarise  # sampling needs none of what it imports

    return summarise(log, rng, secret=options.epsilon is None)._asdict()


def sample(state: State, options: SampleOptions, period: Period | None, rng: np.random.Generator) -> Events:
    return draw(Summary(**state), options.scale, options.hub_growth, period, rng)


def sample_in_classes(
    state: State, options: SampleOptions, period: Period | None, classify: Classify, rng: np.random.Generator
) -> tuple[Events, Ints]:
    return draw_in_classes(Summary(**state), options.scale, options.hub_growth, period, classify, rng)


def own_period(state: State) -> Period:
    start, cycle = int(state["time"][0]), calendar.cycle_length(Summary(**state))
    return Period(start, start + cycle, cycle)


def check(state: State, format: int) -> None:
    storage.check(storage.from_format_1(state) if format == 1 else state)


def upgrade(state: State, format: int, layout: Layout) -> State:
    """Format 1 holds real plans, degrees and timestamps. A network of it is fitted as if it were the log."""
    old = Summary(**storage.from_format_1(state))
    digest = hashlib.sha256(old.time.tobytes() + old.arcs.tobytes() + old.members.tobytes()).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    return fit(EdgeLog.of(*draw(old, 1, 0, None, rng), layout), FitOptions(), rng)
