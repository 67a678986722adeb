"""What a method of generation must offer, and the table of methods. Nothing here imports torch."""

from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, Method, SampleOptions

State = dict[str, NDArray[Any]]
"""All that a method learned, as named arrays, so that it can be stored without pickling."""


class Implementation(Protocol):
    """A module with two functions.

    The log that `fit` sees has no node without an event. If it has n nodes, a sampled node k stands for
    its node k % n.
    """

    def fit(self, log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State: ...

    def sample(self, state: State, options: SampleOptions, rng: np.random.Generator) -> Events: ...


class Entry(NamedTuple):
    module: str
    holds_log: bool
    """Whether the fitted state contains the real events."""
    uses_gpu: bool


METHODS: dict[Method, Entry] = {
    "weave": Entry("tempoloom.models.generators.weave", holds_log=False, uses_gpu=False),
    "taggen": Entry("tempoloom.models.generators.taggen", holds_log=True, uses_gpu=True),
}


def implementation(method: Method) -> Implementation:
    return cast(Implementation, import_module(METHODS[method].module))
