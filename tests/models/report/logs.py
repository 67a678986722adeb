"""Logs to measure, and short ways to measure them."""

from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
from hypothesis import strategies as st

from tempoloom.models.layout import Clock, Layout
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.generating import SampleOptions
from tempoloom.models.report.compare import compare
from tempoloom.models.report.views.alignment import align_times
from tempoloom.models.report.views.view import View

DATED = Layout(clock=Clock(ticks_per_second=1))
UNDIRECTED = Layout(directed=False)


def chatter(seed=0, nodes=150, ties=600, events=3000, layout=DATED):
    """Bursts of events on ties of uneven weight, between nodes of uneven degree."""
    rng = np.random.default_rng(seed)
    weight = np.arange(1, nodes + 1) ** -0.6
    ends = rng.choice(nodes, (ties, 2), p=weight / weight.sum())
    tie = (ties * rng.random(events) ** 2).astype(int)
    time = 1_600_000_000 + rng.integers(0, 30 * 86_400, ties)[tie] + rng.lognormal(8, 2, events).astype(int)
    if layout.bipartite:
        return EdgeLog.of(ends[tie, 0], nodes + ends[tie, 1], time, layout)
    flip = rng.integers(2, size=events)
    return EdgeLog.of(ends[tie, flip], ends[tie, 1 - flip], time, layout)


@st.composite
def small_logs(draw, layouts=(DATED, UNDIRECTED), least=1):
    """Crowded with self-loops, repeats and simultaneous events."""
    nodes, span = draw(st.integers(2, 12)), draw(st.sampled_from([1, 5, 60, 10**6]))
    count, rng = draw(st.integers(least, 70)), np.random.default_rng(draw(st.integers(0, 999)))
    source, target = rng.integers(nodes, size=(2, count))
    return EdgeLog.of(source, target, rng.integers(span, size=count), draw(st.sampled_from(layouts)))


def disguised(log, seed=1, shift=0):
    """The same log with other node numbers and ids, another row order and, if asked, a shift of time."""
    rng = np.random.default_rng(seed)
    name, rows = rng.permutation(log.node_count), rng.permutation(len(log))
    source, target = name[log.source[rows]], name[log.target[rows]]
    if not log.layout.directed:
        source, target = target, source
    copy = EdgeLog.of(source, target, log.time[rows] + shift, log.layout)
    return replace(copy, ids="other" + copy.ids)


def as_generated(network, real, origin=None, **options):
    """Give a network the provenance that a generator would."""
    origin = np.arange(network.node_count) if origin is None else origin
    made = Provenance("weave", SampleOptions(seed=7, **options), real.fingerprint, origin)
    return replace(network, provenance=made)


def with_columns(log, **columns):
    return replace(log, attributes=pl.DataFrame(columns))


def view_of(log):
    times = align_times(log, log)
    return View.of(log, times.real, times.setting)


def measured(module, view):
    """A property's values by name, with None where one does not apply."""
    return {item.metric.name: item.value for item in module.measure(view, view)}


def sample_of(tally):
    return np.repeat(tally.values, np.diff(tally.below)).tolist()


def rows_of(log):
    return list(zip(log.source.tolist(), log.target.tolist(), log.time.tolist(), strict=True))


def graph_of(log):
    """The simple graph over the active nodes."""
    graph = nx.Graph((u, v) for u, v, _ in rows_of(log))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


def report_on(real, synthetic, **options):
    return compare(real, synthetic, CompareOptions(**options))


def figures_of(report):
    return {name: figure for section in report.sections.values() for name, figure in section.figures.items()}


def laundering(seed):
    """Payments, among which 40 chains of five pass on most of an amount within hours."""
    rng = np.random.default_rng(seed)
    chains = np.array([rng.choice(400, 6, replace=False) for _ in range(40)])
    hops = rng.integers(90 * 86_400, size=(40, 1)) + rng.integers(600, 7200, (40, 5)).cumsum(1)
    source, target = (
        np.append(rng.integers(400, size=2500), ends) for ends in (chains[:, :-1], chains[:, 1:])
    )
    time = np.append(rng.integers(90 * 86_400, size=2500), hops)
    amount = np.append(
        rng.lognormal(5, 1, 2500), rng.lognormal(5, 1, (40, 1)) * rng.uniform(0.93, 1, (40, 5)).cumprod(1)
    )
    order = np.argsort(time, kind="stable")
    log = EdgeLog.of(source, target, 1_600_000_000 + time, DATED)
    return with_columns(log, amount=amount[order].round(2), is_fraud=order >= 2500)
