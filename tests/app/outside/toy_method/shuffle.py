"""The toy's `Implementation`: some events trade their targets."""

import math

import numpy as np

from tempoloom.models.generators.method import Period, require
from tempoloom.models.graph.events import Events
from toy_method import ToyOptions


def fit(log, options, rng):
    return {"source": log.source, "target": log.target, "time": log.time}


def sample(state, options, period, rng):
    own = ToyOptions.parse(**options.method_options)
    target = state["target"].copy()
    moved = rng.random(len(target)) < own.moved
    target[moved] = rng.permutation(target[moved])
    place = np.arange(round(len(target) * options.scale))
    rows, nodes = (place / options.scale).astype(np.int64), max(state["source"].max(), target.max()) + 1
    shift = place % math.ceil(options.scale) * nodes  # each repeat of an event goes to other nodes
    yield Events(state["source"][rows] + shift, target[rows] + shift, state["time"][rows])


def own_period(state):
    start, stop = int(state["time"][0]), int(state["time"][-1]) + 1
    return Period(start, stop, stop - start)


def event_count(state):
    return len(state["time"])


def check(state):
    require(set(state) == set(Events._fields))
    require(all(array.dtype == np.int64 and array.shape == (state["time"].size,) for array in state.values()))
