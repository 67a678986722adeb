"""What a method of generation must offer, and the table of methods. Nothing here imports torch."""

from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.log import EdgeLog, Ints
from tempoloom.models.options import Method, SampleOptions

State = dict[str, NDArray[Any]]
"""All that a method learned, as named arrays, so that it can be stored without pickling."""


class Events(NamedTuple):
    """A sampled network, in time order. With n real nodes, node k stands for real node k % n."""

    source: Ints
    target: Ints
    time: Ints


class Implementation(Protocol):
    """A module with two functions. The log that `fit` sees has no node without an event."""

    def fit(self, log: EdgeLog, rng: np.random.Generator) -> State: ...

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
