"""Made-up logs with planted columns, and the round trip that every test of the model takes."""

from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.files.infer.times import find_dates
from tempoloom.models.layout import Clock, Column, Layout
from tempoloom.models.log import EdgeLog

DAY = 86_400


def graph(events=4000, nodes=200, seed=0, ties=None, **form):
    """Events over 30 days, on ties that are used in both directions."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(nodes, size=(ties or events // 4 + 1, 2))
    ends[:, 1] = (ends[:, 0] + 1 + ends[:, 1] % max(nodes - 1, 1)) % nodes
    source, target = rng.permuted(ends[rng.integers(len(ends), size=events)], axis=1).T
    time = 19_000 * DAY + rng.integers(30 * DAY, size=events)
    return EdgeLog.of(source, target, time, Layout(clock=Clock(ticks_per_second=1), **form))


def with_columns(log, nodes=None, **columns):
    layout = log.layout.model_copy(
        update={
            "columns": (*log.layout.columns, *(Column(name=name) for name in columns)),
            "node_columns": (Column(name="id", role="source"), *(Column(name=n) for n in nodes))
            if nodes
            else (),
        }
    )
    attributes, nodes = (
        pl.DataFrame(table, nan_to_null=True) if table else None for table in (columns, nodes)
    )
    dates = find_dates(attributes, layout.clock)
    return replace(log, attributes=attributes, nodes=nodes, layout=layout, dates=dates)


def screen(log):
    return Screen(log, "events").notes() + Screen(log, "nodes").notes()


def stored(log):
    return AttributeModel.fit(log, np.random.default_rng(0)).model_dump_json(exclude={"ids"})


def redraw(log, network=None, seed=0):
    """Fit, store and load the model, and draw on another graph of the log's size."""
    network = graph(len(log), log.node_count, seed=99) if network is None else network
    bare = replace(network, attributes=None, nodes=None, layout=log.layout)
    return AttributeModel.model_validate_json(stored(log)).draw(bare, np.random.default_rng(seed))
