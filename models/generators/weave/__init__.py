"""Weave: a generator that is close to a log without copying it. docs/weave.md describes the method."""

import numpy as np

from tempoloom.models.errors import BadFile
from tempoloom.models.generators.method import Period, State
from tempoloom.models.generators.weave.sampling import draw
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions

_STORED = {"group": "crowd", "shards": "provinces", "lifetimes": "years", "structure": "shape"}
_STORED |= {"timing": "rhythm", "choice_model": "critic"}
"""The names that format 1 has for some fields."""


def fit(log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State:
    from tempoloom.models.generators.weave.fitting import summarise  # sampling needs none of what it imports

    return summarise(log, rng)._asdict()


def sample(state: State, options: SampleOptions, period: Period | None, rng: np.random.Generator) -> Events:
    return draw(Summary(**upgrade(state, 1)), options.scale, rng)


def check(state: State, format: int) -> None:
    if set(upgrade(state, format)) != set(Summary._fields):
        raise BadFile("This generator is damaged. Copy it again, or fit a new one.")


def upgrade(state: State, format: int) -> State:
    renamed = {old: new for new, old in _STORED.items()}
    return {renamed.get(name, name): array for name, array in state.items()}
