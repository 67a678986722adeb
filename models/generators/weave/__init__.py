"""Weave: a generator that is close to a log without copying it. docs/weave.md describes the method."""

import numpy as np

from tempoloom.models.generators.method import Events, State
from tempoloom.models.generators.weave.draw import draw
from tempoloom.models.generators.weave.pattern import Pattern
from tempoloom.models.log import EdgeLog
from tempoloom.models.options import SampleOptions


def fit(log: EdgeLog, rng: np.random.Generator) -> State:
    from tempoloom.models.generators.weave.learn import learn  # sampling needs none of what it imports

    return learn(log, rng)._asdict()


def sample(state: State, options: SampleOptions, rng: np.random.Generator) -> Events:
    return draw(Pattern(**state), options.scale, rng)
