"""Weave: a generator that is close to a log without copying it. docs/weave.md describes the method."""

import numpy as np

from tempoloom.models.generators.method import State
from tempoloom.models.generators.weave.sampling import draw
from tempoloom.models.generators.weave.state import Pattern
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions


def fit(log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State:
    from tempoloom.models.generators.weave.fitting import learn

    return learn(log, rng)._asdict()


def sample(state: State, options: SampleOptions, rng: np.random.Generator) -> Events:
    return draw(Pattern(**state), options.scale, rng)
