"""How alike the values of related events are, and random fields with the same correlations.

Only five correlations and the autocorrelation are learned. Each node's and tie's own effect is drawn afresh.
"""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.attributes.dependence.autocorrelation import (
    Autocorrelation,
    ConsecutivePairs,
    Measure,
    Pairs,
)
from tempoloom.models.attributes.rows import MOST_ROWS, Ties, at_most
from tempoloom.models.graph.arrays import Floats, Ints, grouped
from tempoloom.models.layout import Frozen

FAINTEST = 0.005
"""Less agreement than this is noise, which a square root would magnify."""


class Correlations(NamedTuple):
    """A correlation for each way in which two events can be related."""

    source: float
    """One node sends both, to different nodes."""
    target: float
    relay: float
    """One node sends the first and receives the second, on different ties."""
    repeat: float
    """The same tie, in the same direction."""
    reply: float

    @property
    def of_ties(self) -> Floats:
        return np.array([self.repeat, self.reply])

    def within_ties(self, values: Floats) -> Self:
        """With other values for `of_ties`."""
        return self._replace(repeat=float(values[0]), reply=float(values[1]))


class RelatedPairs:
    """Random pairs of events, for each field of `Correlations`. Every column is measured on the same ones."""

    def __init__(self, ties: Ties, columns: int, rng: np.random.Generator) -> None:
        log = ties.log
        # Rare labels in small logs need several rounds, which a wide table cannot afford.
        rounds = int(np.clip(MOST_ROWS // (len(log) * (1 + columns // 16)), 1, 16))
        source, target = log.source, log.target
        self.directed = log.layout.directed or log.layout.bipartite

        def across_ties(pairs: Pairs) -> Pairs:
            apart = ties.tie[pairs[0]] != ties.tie[pairs[1]]
            return pairs[0][apart], pairs[1][apart]

        sent, received = _Groups(source, log.node_count), _Groups(target, log.node_count)
        arcs = _Groups(ties.arc, 2 * ties.count)
        self.pairs = {
            "source": across_ties(sent.partners(source, rounds, rng)),
            "target": across_ties(received.partners(target, rounds, rng)),
            "relay": across_ties(received.partners(source, rounds, rng)),
            "repeat": arcs.partners(ties.arc, rounds, rng),
            "reply": arcs.partners(ties.arc ^ 1, rounds, rng),
        }
        self.consecutive = ConsecutivePairs(ties, self.pairs["repeat"], self.pairs["reply"])

    def for_numbers(self, measure: Measure, room: float) -> "Effects":
        """From correlations of latents, of whose variance trends leave `room`."""
        found = self._correlations(measure)

        def gain(lasting: Floats) -> Floats:
            return np.full(2, Effects.to_blend(found.within_ties(lasting), room).event)

        runs, lasting = self.consecutive.separate(measure, found.of_ties, gain, whole=False)
        return Effects.to_blend(found.within_ties(lasting), room).model_copy(update={"runs": runs})

    def for_categories(self, measure: Measure) -> "Effects":
        """From agreement beyond chance."""
        found = self._correlations(measure)
        runs, lasting = self.consecutive.separate(measure, found.of_ties, lambda part: 1 - part, whole=True)
        return Effects.to_pick(found.within_ties(lasting)).model_copy(update={"runs": runs})

    def _correlations(self, measure: Measure) -> Correlations:
        found = Correlations(**{name: measure(*pairs) for name, pairs in self.pairs.items()})
        if self.directed:
            return found
        either = (found.source + found.target + 2 * found.relay) / 4
        return found._replace(source=either, target=either, relay=either)


class Effects(Frozen):
    """The parts of an event's latent value that come from its source, target and tie, and from chance."""

    source: float = 0
    target: float = 0
    tie: float = 0
    event: float = 1
    both_roles: float = 0
    """The correlation between a node's effect as a source and as a target."""
    both_ways: float = 0
    """The correlation between the two directions of a tie."""
    runs: Autocorrelation | None = None

    @classmethod
    def to_blend(cls, found: Correlations, room: float) -> Self:
        """Variances that add up to `room`. If not all fit, ties keep their likeness before nodes do."""
        for shrink in np.linspace(1, 0, 21):
            source, target = shrink * max(found.source, 0), shrink * max(found.target, 0)
            bound = np.sqrt(source * target)
            relay = np.clip(shrink * found.relay, -bound, bound)
            reply = found.reply - 2 * relay if found.reply else 0
            if source + target + abs(reply) <= room:
                break
        tie = min(max(found.repeat - source - target, abs(reply)), room - source - target)
        return cls(
            source=source,
            target=target,
            tie=tie,
            event=max(room - source - target - tie, 0),
            both_roles=_ratio(relay, bound),
            both_ways=_ratio(reply, tie),
        )

    @classmethod
    def to_pick(cls, found: Correlations) -> Self:
        """Chances that add up to 1. Two events agree when both pick the same part, hence the roots."""
        found = Correlations(*(value * (value > FAINTEST) for value in found))
        source, target, _, repeat, reply = np.sqrt(np.clip(found, 0, 1))
        source, target = np.array([source, target]) / max(source + target, 1)
        loyal = max(source + target, repeat, reply)
        tie = loyal - source - target
        both_roles = max(_ratio(found.relay, source * target), 0)
        both_ways = max(_ratio(found.reply, loyal**2), 0)
        return cls(
            source=source, target=target, tie=tie, event=1 - loyal, both_roles=both_roles, both_ways=both_ways
        )

    def blend(self, ties: Ties, rng: np.random.Generator) -> Floats:
        """For ordered values: per event, a sum of normal effects."""
        log = ties.log
        as_source, as_target = _correlated(log.node_count, self.both_roles, rng).T
        of_arc = _correlated(ties.count, self.both_ways, rng).ravel()
        chance = rng.standard_normal(len(log))
        if self.runs:
            of_run = rng.standard_normal(len(log))[self.runs.leaders(ties, rng)]
            chance = np.sqrt(1 - self.runs.strength) * chance + np.sqrt(self.runs.strength) * of_run
        latent: Floats = np.sqrt(self.event) * chance
        latent += (np.sqrt(self.source) * as_source)[log.source]
        latent += (np.sqrt(self.target) * as_target)[log.target]
        latent += (np.sqrt(self.tie) * of_arc)[ties.arc]
        return latent

    def pick(self, ties: Ties, rng: np.random.Generator) -> Floats:
        """For categories: an arc takes its source's favourite, its target's or its own. Events may stray."""
        log = ties.log
        as_source, as_target = _sometimes_equal(log.node_count, self.both_roles, rng).T
        own = _sometimes_equal(ties.count, self.both_ways, rng).ravel()[ties.arc]
        choice = (1 - self.event) * rng.random(2 * ties.count)[ties.arc]
        favourite = np.select(
            [choice < self.source, choice < self.source + self.target],
            [as_source[log.source], as_target[log.target]],
            own,
        )
        latent = np.where(rng.random(len(log)) < self.event, rng.random(len(log)), favourite)
        return latent[self.runs.leaders(ties, rng)] if self.runs else latent


class _Groups:
    """Events by a key."""

    def __init__(self, key: Ints, keys: int) -> None:
        self.members = grouped(key)
        self.sizes = np.bincount(key, minlength=keys)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def partners(self, wanted: Ints, rounds: int, rng: np.random.Generator) -> Pairs:
        """Pair each event, `rounds` times, with another that has the key it wants."""
        first = at_most(np.arange(len(wanted)))
        first = np.tile(first[self.sizes[wanted[first]] > 0], rounds)
        key = wanted[first]
        second = self.members[self.starts[key] + (rng.random(len(key)) * self.sizes[key]).astype(np.int64)]
        return first[first != second], second[first != second]


def _ratio(part: float, whole: float) -> float:
    return float(np.clip(part / whole, -1, 1)) if whole > 0 else 0.0


def _correlated(count: int, correlation: float, rng: np.random.Generator) -> Floats:
    pair = rng.standard_normal((count, 2))
    pair[:, 1] = correlation * pair[:, 0] + np.sqrt(1 - correlation**2) * pair[:, 1]
    return pair


def _sometimes_equal(count: int, chance: float, rng: np.random.Generator) -> Floats:
    pair = rng.random((count, 2))
    pair[:, 1] = np.where(rng.random(count) < chance, pair[:, 0], pair[:, 1])
    return pair
