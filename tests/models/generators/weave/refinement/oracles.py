"""Each statistic of an order of events, from its definition, with plain loops."""

from collections import defaultdict
from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from tests.models.generators.weave.wiring.oracles import straight_log2

SHORT, LONG, DAY, PERIOD, MEAN_GAP = 4, 15, 24, 7, 1.5


class Seen(NamedTuple):
    """An event, as one of its nodes sees it."""

    time: int
    partner: int
    receives: bool


class Ordered:
    """Events (source, target, time) in order, and those of each node, tie and sender."""

    def __init__(self, events, directed, usual_hour):
        self.events, self.directed, self.usual_hour = events, directed, usual_hour
        self.nodes, self.ties, self.senders = defaultdict(list), defaultdict(list), defaultdict(list)
        for a, b, time in events:
            self.nodes[a].append(Seen(time, b, False))
            self.nodes[b].append(Seen(time, a, directed))
            self.ties[frozenset((a, b))].append(Seen(time, b, False))
            self.senders[a].append(Seen(time, b, False))


def bin_of(duration):
    """Half octaves, from a 2048th of the short span."""
    return min(int(2 * straight_log2(1 + duration * 2048 / SHORT) + 0.99), 55)


def histogram(durations):
    return np.bincount([bin_of(duration) for duration in durations], minlength=56)


def gaps(lanes, count=1):
    return [own[k + count].time - own[k].time for own in lanes.values() for k in range(len(own) - count)]


def lifetimes(lanes):
    return histogram(own[-1].time - own[0].time for own in lanes.values())


def reply_gaps(log):
    return histogram(
        b.time - a.time for own in log.ties.values() for a, b in pairwise(own) if a.partner != b.partner
    )


def turns(log):
    """[gap, turn] for a node's consecutive events."""
    pairs = [pair for own in log.nodes.values() for pair in pairwise(own)]
    return [(b.time - a.time, 4 * (a.partner != b.partner) + 2 * a.receives + b.receives) for a, b in pairs]


def turns_within(span, log):
    return np.bincount([turn for gap, turn in turns(log) if gap <= span], minlength=8)


def train_pairs(log):
    waits = [np.diff([each.time for each in own]) for own in log.ties.values()]
    return sum(all(own[i:j] <= SHORT) for own in waits for i, j in combinations(range(len(own) + 1), 2))


def run_sizes(lanes, longest_gap):
    """Per half octave up to 64, the runs of that size times the least such size."""
    least, totals = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]), np.zeros(12)
    for own in lanes.values():
        breaks = 1 + np.flatnonzero(np.diff([each.time for each in own]) > longest_gap)
        for run in np.split(np.arange(len(own)), breaks):
            totals[np.sum(least <= len(run)) - 1] += 1
    return np.insert(totals * least, 1, 0)


def gap_memory(log):
    logs = [straight_log2(1 + np.diff([each.time for each in own]) / SHORT) for own in log.nodes.values()]
    return sum(1 + (x - MEAN_GAP) * (y - MEAN_GAP) for own in logs for x, y in pairwise(own))


def hours(log):
    """Per node: its weight, its mean time of day less everyone's, and its usual one, as complex numbers."""

    def mean(times):
        return np.mean(np.exp(2j * np.pi * np.array(times) / DAY))

    everyone = mean([time for *_, time in log.events])
    for node, own in log.nodes.items():
        lead = mean([each.time for each in own]) - everyone
        yield 100 * min(len(own) / 25, 1) ** 2, lead, np.exp(1j * log.usual_hour[node])


def triples(events, span, time):
    for k, first in enumerate(events):
        for others in combinations([each for each in events[k + 1 :] if time(each) - time(first) <= span], 2):
            yield first, *others


def star_motifs(span, log):
    counts = np.zeros((3, 2, 2, 2))
    for three in (each for own in log.nodes.values() for each in triples(own, span, lambda e: e.time)):
        partners = [each.partner for each in three]
        if len(set(partners)) == 2:
            odd = [partners.count(partner) for partner in partners].index(1)
            counts[odd, *(int(each.receives) for each in three)] += 1
    return counts.ravel()


def pair_motifs(span, log):
    counts = np.zeros(4)
    for a, b, c in (each for own in log.nodes.values() for each in triples(own, span, lambda e: e.time)):
        counts[2 * (a.receives != b.receives) + (a.receives != c.receives)] += (
            a.partner == b.partner == c.partner
        )
    return counts


def triangle_motifs(span, log):
    counts = np.zeros(8)
    for three in triples(log.events, span, lambda event: event[2]):
        a, b, c = (event[:2] for event in three)
        if len({*a, *b, *c}) == len({frozenset(a), frozenset(b), frozenset(c)}) == 3:
            counts[(4 * (a[0] in b) + 2 * (b[0] in a) + (c[0] in a)) * log.directed] += 1
    return counts


ORACLES = {
    "node_gap_sums": lambda log: histogram(gaps(log.nodes, 8)),
    "tie_gap_sums": lambda log: histogram(gaps(log.ties, 8)),
    "node_gaps": lambda log: histogram(gaps(log.nodes)),
    "tie_gaps": lambda log: histogram(gaps(log.ties)),
    "sender_gaps": lambda log: histogram(gaps(log.senders)),
    "reply_gaps": reply_gaps,
    "node_lifetimes": lambda log: lifetimes(log.nodes),
    "tie_lifetimes": lambda log: lifetimes(log.ties),
    "short_turns": partial(turns_within, SHORT),
    "long_turns": partial(turns_within, LONG),
    "turn_gaps": lambda log: np.bincount(
        [8 * (bin_of(gap) // 4) + turn for gap, turn in turns(log)], minlength=112
    ),
    "train_sizes": lambda log: run_sizes(log.ties, SHORT),
    "batch_sizes": lambda log: run_sizes(log.senders, 0),
    "train_pairs": train_pairs,
    "batch_pairs": lambda log: sum(e[::2] == f[::2] for e, f in combinations(log.events, 2)),
    "gap_memory": gap_memory,
    "periodic_gaps": lambda log: gaps(log.ties).count(PERIOD),
    "own_hours": lambda log: sum(weight * abs(lead) ** 2 for weight, lead, _ in hours(log)),
    "usual_hours": lambda log: sum(weight * (lead / usual).real for weight, lead, usual in hours(log)),
    "short_stars": partial(star_motifs, SHORT),
    "short_pairs": partial(pair_motifs, SHORT),
    "short_triangles": partial(triangle_motifs, SHORT),
    "instant_triangles": lambda log: triangle_motifs(0, log).sum(),
    "long_stars": partial(star_motifs, LONG),
    "long_pairs": partial(pair_motifs, LONG),
    "long_triangles": partial(triangle_motifs, LONG),
}
