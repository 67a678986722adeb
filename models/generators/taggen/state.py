"""TagGen's state as named arrays: the log, its embedding and the discriminator's weights."""

import numpy as np
import torch

from tempoloom.models.device import device
from tempoloom.models.generators.method import Period, State, require
from tempoloom.models.generators.taggen.discriminator import Discriminator
from tempoloom.models.generators.taggen.embeddings import DIMENSIONS
from tempoloom.models.generators.taggen.occurrences import Real
from tempoloom.models.graph.events import Events

WEIGHTS = "discriminator."
LARGEST = 1e4
"""No trained weight comes near this, and larger ones could make a score overflow."""


def real_of(state: State) -> Real:
    return Real.of(Events(state["source"], state["target"], state["time"]), bool(state["directed"]))


def weights_of(discriminator: Discriminator) -> State:
    return {WEIGHTS + name: weight.cpu().numpy() for name, weight in discriminator.state_dict().items()}


def discriminator_of(state: State) -> Discriminator:
    discriminator = Discriminator()
    weights = {name: torch.tensor(state[WEIGHTS + name]) for name in discriminator.state_dict()}
    discriminator.load_state_dict(weights)
    return discriminator.to(device())


def own_period(state: State) -> Period:
    start, stop = int(state["time"][0]), int(state["time"][-1]) + 1
    return Period(start, stop, stop - start)


def event_count(state: State) -> int:
    return len(state["time"])


def check(state: State) -> None:
    with torch.random.fork_rng([]):
        shapes = {name: weight.shape for name, weight in weights_of(Discriminator()).items()}
    require(set(state) == {*Events._fields, "directed", "embedding", *shapes})
    require(state["directed"].shape == () and state["directed"].dtype == np.bool_)
    source, target, time = columns = [state[name] for name in Events._fields]
    require(all(column.dtype == np.int64 and column.shape == (time.size,) for column in columns))
    nodes = np.unique([source, target])
    require(np.array_equal(nodes, np.arange(len(nodes))) and (source != target).sum() > 1)
    require((time[:-1] <= time[1:]).all() and int(time[-1]) - int(time[0]) < 2**63)
    shapes["embedding"] = (len(real_of(state).graph.offsets) - 1, DIMENSIONS)
    for name, shape in shapes.items():
        require(state[name].dtype == np.float32 and state[name].shape == shape)
        require((np.abs(state[name]) < LARGEST).all())
