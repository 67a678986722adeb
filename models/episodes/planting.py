"""Planting new episodes among a network's events."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import Table
from tempoloom.models.episodes.hosts import TRIES, Background
from tempoloom.models.episodes.labels import Value, table_of
from tempoloom.models.episodes.model import EpisodeModel, Template
from tempoloom.models.episodes.steps import positions
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog

Log = TypeVar("Log", bound=EdgeLog)

EXCHANGES = 4000
"""Of one template for another, at most, to reach the exact number of events."""


class Order(NamedTuple):
    """What to plant."""

    scale: float
    oversample: float
    step: int
    """Of the log's clock, in ticks."""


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
    new_nodes: int
    earlier: int
    """The episodes of the network's chunks before this one."""

    def take(self, rows: Ints) -> "Planted":
        events = Events(*(each[rows] for each in self.events))
        amounts = self.amounts[rows] if self.amounts.width else self.amounts
        return replace(self, events=events, episode=self.episode[rows], amounts=amounts)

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
            episode = np.where(self.episode < 0, -1, self.earlier + self.episode)
            tables["events"] = tables["events"].with_columns(self.model.group_column(episode, layout))
        return replace(
            network,
            attributes=tables["events"] if tables["events"].width else None,
            nodes=tables["nodes"] if tables["nodes"].width else None,
            layout=layout if group and layout.label == group.name else network.layout,
        )


class Planter:
    """Plants episodes in the chunks of one network, in order."""

    def __init__(self, model: EpisodeModel, order: Order, rng: np.random.Generator) -> None:
        self.model, self.order, self.rng = model, order, rng
        self.hosting, self.count = _Hosting(model, order.oversample, rng), 0

    def plant(self, events: Events, cycles: int, nodes: int, shown: Ints, used: set[int] | None) -> Planted:
        """In events that last so many lengths of the log.

        New nodes are numbered from `nodes` on. Those that earlier chunks have `shown` keep their labels.
        `used` has the ties that episodes should avoid, in a log that repeats none.
        """
        model, order, rng = self.model, self.order, self.rng
        share = order.scale * cycles * (order.oversample - (not model.lifted))
        templates = _pick(model, share, rng)
        timed = [(_times(model, each, events.time, cycles, order.step, rng), each) for each in templates]
        timed.sort(key=lambda each: int(each[0][0]))
        self.hosting.begin(events, nodes, shown, used)
        self.count += len(timed)
        parts, episode = [events], [np.full(len(events.time), -1)]
        amounts: dict[str, list[Doubles]] = {
            name: [np.full(len(events.time), np.nan)] for name in model.amounts
        }
        for number, (time, template) in enumerate(timed):
            source, target = self.hosting.nodes_for(template, int(time[0]))[np.array(template.shape).T]
            parts.append(Events(source, target, time))
            episode.append(np.full(len(time), number))
            places = positions(template.shape, template.family)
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
            pl.DataFrame(
                {name: np.concatenate(each)[rows] for name, each in amounts.items()}, nan_to_null=True
            ),
            self.hosting.marked_nodes(),
            self.hosting.next_new - nodes,
            self.count - len(timed),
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
        after, is_alike = excess + sizes[other] - sizes[picks[index]], family[other] == family[picks[index]]
        if abs(after) <= abs(excess) if is_alike else abs(after) < abs(excess) and 2 * tried > EXCHANGES:
            picks[index], excess = other, after
    return [model.templates[index] for index in picks]


def _times(
    model: EpisodeModel, template: Template, time: Ints, cycles: int, step: int, rng: np.random.Generator
) -> Ints:
    """The times of an episode's events, within those of the others."""
    logs = model.waits.draw(positions(template.shape, template.family)[1:], rng)
    since = np.append(0, np.cumsum(np.round(np.expm1(np.clip(logs, 0, 44)))))
    steps = (int(time[-1]) - int(time[0])) // step
    since = np.floor(since * min(1, steps / max(since[-1], 1))).astype(np.int64).clip(max=steps)
    # Drawn shares are folded back at 0 and 1, and a longer period has episodes in each of its cycles.
    early = abs((model.start.draw(rng) + 1) % 2 - 1)
    row = int((rng.integers(cycles) + early) / cycles * (len(time) - 1))
    low, high = ((int(each) - int(time[0])) // step for each in time[row : row + 2][[0, -1]])
    start, latest = int(rng.integers(low, max(high, low + 1))), max(steps - int(since[-1]), 0)
    return np.asarray(time[0] + step * (since + (start if start <= latest else rng.integers(latest + 1))))


class _Hosting:
    """Gives episodes their nodes. Where the label is the nodes', it keeps the share that is labelled."""

    def __init__(self, model: EpisodeModel, oversample: float, rng: np.random.Generator) -> None:
        self.model, self.oversample, self.rng = model, oversample, rng
        self.usual = 0.0
        self.marked: dict[int, Value] = {}
        self.earlier: dict[bool, list[int]] = {False: [], True: []}
        """The marked nodes, by whether they sent."""

    def begin(self, events: Events, nodes: int, shown: Ints, used: set[int] | None) -> None:
        self.used = used
        self.background, self.next_new = Background(events, nodes), nodes
        active = self.background.activity > 0
        self.usual += self.model.labelled * (active.sum() - active[shown].sum())
        self.taken: set[int] = set(shown[active[shown]].tolist())

    def nodes_for(self, template: Template, began: int) -> Ints:
        of_nodes, senders = self.model.label.table == "nodes", {u for u, _ in template.shape}
        for _ in range(TRIES):
            if of_nodes and len(self.marked) >= self.usual * self.oversample:
                nodes = self._again([node in senders for node in range(max(map(max, template.shape)) + 1)])
            else:
                taken = self.taken if of_nodes else set()
                nodes = self.model.hosts.choose(template.shape, self.background, began, taken, self.rng)
            new = np.flatnonzero(nodes < 0)
            nodes[new] = self.next_new + np.arange(len(new))
            ties = tie_keys(*nodes[np.array(template.shape).T]).tolist()
            if self.used is None or self.used.isdisjoint(ties):
                break
        if self.used is not None:
            self.used.update(ties)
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
