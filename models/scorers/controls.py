"""Training data that needs no generator. A network's worth is what it adds to these."""

from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Ints, shuffle_groups
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.targets import Target

MAX_WINDOWS = 50
MIN_WINDOW = 200
"""Events. Narrower windows keep more of who is active when, and leave more pairs as they were."""


def shuffled(log: EdgeLog, rng: np.random.Generator) -> EdgeLog:
    """The targets, and each other column by itself, dealt out again within windows of consecutive events.

    Nodes stay as active, at about the same times. Who meets whom, and what goes with what, is lost.
    """
    window = np.arange(len(log)) * np.clip(len(log) // MIN_WINDOW, 1, MAX_WINDOWS) // len(log)

    def dealt(table: pl.DataFrame | None, groups: Ints) -> pl.DataFrame | None:
        return table if table is None else pl.DataFrame([each[shuffle_groups(groups, rng)] for each in table])

    attributes, nodes = dealt(log.attributes, window), dealt(log.nodes, np.zeros(log.node_count, np.int64))
    return replace(log, target=log.target[shuffle_groups(window, rng)], attributes=attributes, nodes=nodes)


def resampled_rows(log: EdgeLog, network: EdgeLog, target: Target | None, rng: np.random.Generator) -> Ints:
    """As many of the log's rows as the network has, drawn with replacement, in the network's mix of classes.

    So a network that only holds a rare label more often gains nothing over them.
    """
    weight = np.ones(len(log))
    if target is not None:
        real, made = (target.classes(each) + 1 for each in (log, network))  # UNKNOWN is a class here
        weight = (np.bincount(made, minlength=real.max() + 1)[real] + 1e-9) / np.bincount(real)[real]
    return np.sort(rng.choice(len(log), len(network), p=weight / weight.sum()))
