"""Weave: a generator that is close to a log without copying it. docs/weave.md describes the method."""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from tempoloom.models.generators.method import Classify, Cycle, Period, State
from tempoloom.models.generators.weave import calendar, storage
from tempoloom.models.generators.weave.effort import EFFORTS
from tempoloom.models.generators.weave.sampling import Cycles
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions


def fit(log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State:
    from tempoloom.models.generators.weave.fitting import summarise  # sampling needs none of what it imports

    return storage.state_of(summarise(log, rng, secret=options.epsilon is None))


def sample(
    state: State, options: SampleOptions, period: Period | None, rng: np.random.Generator
) -> Iterator[Events]:
    return map(attrgetter("events"), sample_in_classes(state, options, period, None, rng))


def sample_in_classes(
    state: State,
    options: SampleOptions,
    period: Period | None,
    classify: Classify | None,
    rng: np.random.Generator,
) -> Iterator[Cycle]:
    summary, effort = storage.summary_of(state), EFFORTS[options.effort]
    return Cycles(summary, options.scale, options.hub_growth, period, effort, rng, classify)


def own_period(state: State) -> Period:
    time = state["time"]
    return Period(int(time[0]), int(time[-1]) + 1, calendar.cycle_length(storage.summary_of(state)))


def event_count(state: State) -> int:
    return len(state["time"])


def check(state: State) -> None:
    storage.check(state)
