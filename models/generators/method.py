"""What a method of generation must offer. `options/methods.py` has what it declares."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.errors import BadFile
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.methods import method_named

State = dict[str, NDArray[Any]]
"""All that a method learned, as named arrays, so that it can be stored without pickling."""
ABOUT_IDS = "ids."
"""Arrays whose names begin so describe real nodes, and are saved only with the ids."""

DAMAGED = "This generator is damaged. Copy it again, or fit a new one."


class Period(NamedTuple):
    """The time to fill, in ticks: from `start` to just before `stop`."""

    start: int
    stop: int
    cycle: int
    """The length of the log's own period."""

    @property
    def cycles(self) -> float:
        return (self.stop - self.start) / self.cycle


class Cycle(NamedTuple):
    """One length of the log."""

    events: Events
    classes: Ints | None = None
    """Of n nodes, if they were wired for a contact matrix. A sampled node k is in that of node k % n."""
    kinds: Ints | None = None
    """Per event, if the generator has `Kinds`."""


class Implementation(Protocol):
    """A module with five functions.

    The log that `fit` sees has no node without an event. If it has n nodes, a sampled node k below n is
    the namesake of its node k.
    """

    def fit(self, log: EdgeLog, options: FitOptions, rng: np.random.Generator) -> State: ...

    def sample(
        self, state: State, options: SampleOptions, period: Period | None, rng: np.random.Generator
    ) -> Iterator[Events]:
        """The events of each cycle of `period` in turn, or once, over the log's own, if that is None.

        A period has whole cycles, and none may depend on how many follow it. No more are asked for.
        """

    def own_period(self, state: State) -> Period:
        """The period that `sample` fills by default."""

    def event_count(self, state: State) -> int:
        """The events of one cycle at scale 1."""

    def check(self, state: State) -> None:
        """Raise BadFile unless a state from a file is safe to sample: compiled code trusts its arrays."""


Classify = Callable[[Events, int, float, np.random.Generator], NodeClasses]
"""Gives classes that suit some events to so many nodes, with a share of the full effort."""


@runtime_checkable
class WiresClasses(Protocol):
    """A method that can aim at a contact matrix. Any other's nodes get their classes afterwards."""

    def sample_in_classes(
        self,
        state: State,
        options: SampleOptions,
        period: Period | None,
        classify: Classify,
        rng: np.random.Generator,
    ) -> Iterator[Cycle]:
        """As `sample`, with classes."""


def implementation(method: str) -> Implementation:
    return cast(Implementation, import_module(method_named(method).module))


def require(sound: object) -> None:
    """Refuse a generator file of which something is not true."""
    if not sound:
        raise BadFile(DAMAGED)
