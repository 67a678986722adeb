"""Planting new episodes among a network's events."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import Table
from tempoloom.models.episodes.hosts import Background
from tempoloom.models.episodes.labels import Value, table_of
from tempoloom.models.episodes.model import EpisodeModel, Template
from tempoloom.models.episodes.steps import positions
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog

Log = TypeVar("Log", bound=EdgeLog)

EXCHANGES = 4000
"""Of one template for another, at most, to reach the exact number of events."""


class Order(NamedTuple):
    """What to plant."""

    scale: float
    cycles: float
    """The network's length, in lengths of the log."""
    oversample: float
    step: int
    """Of the log's clock, in ticks."""
    nodes: int
    """New nodes are numbered from here on, or after the network's last."""


@dataclass(frozen=True)
class Planted:
    """A network's events with the episodes among them, and the values that these decide."""

    model: EpisodeModel
    events: Events
    episode: Ints
    """Per event, its episode's number in order of time, or -1."""
    labels: list[Value]
    """Per episode."""
    amounts: pl.DataFrame
    """Per event. Blank outside episodes."""
    marked: dict[int, Value]
    """The labelled nodes, where the label is theirs."""

    def given(self, nodes: Ints) -> dict[Table, pl.DataFrame]:
        """The cells that are not to be drawn. `nodes` has the number in `events` of each network node."""
        label = self.model.label
        if label.table == "nodes":
            values = pl.Series(label.name, [self.marked.get(node, label.normal) for node in nodes.tolist()])
            return {"events": self.amounts, "nodes": values.to_frame()}
        values = pl.Series(label.name, [*self.labels, label.normal if self.model.lifted else None])
        return {"events": pl.DataFrame([*self.amounts, values.gather(self.episode)])}

    def finish(self, network: Log, nodes: Ints, layout: Layout) -> Log:
        """The drawn network with its group column filled, and blank labels left blank."""
        label, group = self.model.label, self.model.group
        tables: dict[Table, pl.DataFrame] = {table: table_of(network, table) for table in ("events", "nodes")}
        if self.model.lifted and label.normal is None and label.name in tables[label.table]:
            tables[label.table] = tables[label.table].with_columns(self.given(nodes)[label.table][label.name])
        if group:
            tables["events"] = tables["events"].with_columns(self.model.group_column(self.episode, layout))
        return replace(
            network,
            attributes=tables["events"] if tables["events"].width else None,
            nodes=tables["nodes"] if tables["nodes"].width else None,
            layout=layout if group and layout.label == group.name else network.layout,
        )


def plant(model: EpisodeModel, events: Events, order: Order, rng: np.random.Generator) -> Planted:
    share = order.scale * order.cycles * (order.oversample - (not model.lifted))
    templates = _pick(model, share, rng)
    timed = [(_times(model, each, events.time, order, rng), each) for each in templates]
    timed.sort(key=lambda each: int(each[0][0]))
    casting = _Casting(model, events, order, rng)
    parts, episode = [events], [np.full(len(events.time), -1)]
    amounts: dict[str, list[Doubles]] = {name: [np.full(len(events.time), np.nan)] for name in model.amounts}
    for number, (time, template) in enumerate(timed):
        source, target = casting.nodes_for(template, int(time[0]))[np.array(template.shape)[: len(time)].T]
        parts.append(Events(source, target, time))
        episode.append(np.full(len(time), number))
        places = positions(template.shape, template.family)[: len(time)]
        for name, amount in model.amounts.items():
            amounts[name].append(amount.sign * np.exp(amount.steps.draw(places, rng, amount.bounds)))
    source, target, time = map(np.concatenate, zip(*parts, strict=True))
    # Among simultaneous events, an episode's keep their order and stand anywhere.
    numbers, place = np.concatenate(episode), np.arange(len(time), dtype=np.float64)
    low, high = (np.searchsorted(events.time, time[numbers >= 0], side) for side in ("left", "right"))
    place[numbers >= 0] = low - 0.5 + (high - low) * rng.random(len(timed))[numbers[numbers >= 0]]
    rows = np.lexsort((place, time))
    return Planted(
        model,
        Events(source[rows], target[rows], time[rows]),
        numbers[rows],
        [template.label for _, template in timed],
        pl.DataFrame({name: np.concatenate(each)[rows] for name, each in amounts.items()}, nan_to_null=True),
        casting.marked_nodes(),
    )


def _pick(model: EpisodeModel, share: float, rng: np.random.Generator) -> list[Template]:
    """`share` times the log's episodes, with as nearly as possible that share of their events.

    Each family gets its share of them, so that a log with few episodes loses no kind by chance.
    """
    sizes, family = np.array([(len(each.shape), each.family) for each in model.templates]).T
    count = max(round(share * model.count), share > 0)
    steps = (np.arange(count) + rng.random()) * len(sizes) // max(count, 1)
    picks = np.lexsort((rng.random(len(sizes)), family))[steps.astype(np.int64)]
    excess = int(sizes[picks].sum()) - round(share * model.events)
    for tried in range(EXCHANGES if count else 0):
        if excess == 0:
            break
        index, other = rng.integers(count), rng.integers(len(sizes))
        after, is_kin = excess + sizes[other] - sizes[picks[index]], family[other] == family[picks[index]]
        if abs(after) <= abs(excess) if is_kin else abs(after) < abs(excess) and 2 * tried > EXCHANGES:
            picks[index], excess = other, after
    return [model.templates[index] for index in picks]


def _times(
    model: EpisodeModel, template: Template, time: Ints, order: Order, rng: np.random.Generator
) -> Ints:
    """The times of an episode's events. A period that is shorter than the log's may cut the last ones off."""
    logs = model.waits.draw(positions(template.shape, template.family)[1:], rng)
    since = np.append(0, np.cumsum(np.round(np.expm1(np.clip(logs, 0, 44)))))
    steps = (int(time[-1]) - int(time[0])) // order.step
    since = np.floor(since * min(1, steps / min(order.cycles, 1) / max(since[-1], 1)))
    since = since[since <= steps].astype(np.int64)
    # Drawn shares are folded back at 0 and 1, and a longer period has episodes in each of its cycles.
    early, cycles = abs((model.start.draw(rng) + 1) % 2 - 1), max(round(order.cycles), 1)
    row = int((rng.integers(cycles) + early) / cycles * (len(time) - 1))
    low, high = ((int(each) - int(time[0])) // order.step for each in time[row : row + 2][[0, -1]])
    start, latest = int(rng.integers(low, max(high, low + 1))), max(steps - int(since[-1]), 0)
    return np.asarray(
        time[0] + order.step * (since + (start if start <= latest else rng.integers(latest + 1)))
    )


class _Casting:
    """Gives episodes their nodes. Where the label is the nodes', it keeps the share that is labelled."""

    def __init__(self, model: EpisodeModel, events: Events, order: Order, rng: np.random.Generator) -> None:
        self.model, self.rng, self.background = model, rng, Background(events, order.nodes)
        self.next_new = len(self.background.activity)
        self.usual = model.labelled * np.count_nonzero(self.background.activity)
        self.most = self.usual * order.oversample
        self.marked: dict[int, Value] = {}
        self.taken: set[int] = set()
        self.earlier: dict[bool, list[int]] = {False: [], True: []}
        """The marked nodes, by whether they sent."""

    def nodes_for(self, template: Template, began: int) -> Ints:
        of_nodes, senders = self.model.label.table == "nodes", {u for u, _ in template.shape}
        if of_nodes and len(self.marked) >= self.most:
            nodes = self._again([node in senders for node in range(max(map(max, template.shape)) + 1)])
        else:
            taken = self.taken if of_nodes else set()
            nodes = self.model.hosts.choose(template.shape, self.background, began, taken, self.rng)
        new = np.flatnonzero(nodes < 0)
        nodes[new] = self.next_new + np.arange(len(new))
        self.next_new += len(new)
        for index, node in enumerate(nodes.tolist() if of_nodes else ()):
            if node not in self.marked:
                self.marked[node] = template.label
                self.earlier[index in senders].append(node)
        return nodes

    def _again(self, sends: list[bool]) -> Ints:
        nodes = np.full(len(sends), -1)
        for role, earlier in self.earlier.items():
            wanted = np.flatnonzero(np.equal(sends, role))[: len(earlier)]
            nodes[wanted] = [
                earlier[index] for index in self.rng.choice(len(earlier), len(wanted), replace=False)
            ]
        return nodes

    def marked_nodes(self) -> dict[int, Value]:
        """With as many that are in no episode as it takes to reach the log's share."""
        if self.model.label.table == "nodes":
            time, templates = self.background.events.time, self.model.templates
            for _ in range(len(time)):
                if len(self.marked) >= self.usual:
                    break
                template, began = templates[self.rng.integers(len(templates))], int(self.rng.choice(time))
                nodes = self.model.hosts.choose(template.shape, self.background, began, self.taken, self.rng)
                lacking = int(np.ceil(self.usual - len(self.marked)))
                self.marked |= dict.fromkeys(nodes[nodes >= 0][:lacking].tolist(), template.label)
        return self.marked
