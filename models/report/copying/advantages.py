"""Whether the ties that a generator saw come back more often than those held out."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.copying import traces
from tempoloom.models.report.copying.matching import by_activity
from tempoloom.models.report.parts import Share
from tempoloom.models.report.views.alignment import align_times, renumber
from tempoloom.models.report.views.arrays import Hashes, share_found, spaced
from tempoloom.models.report.views.view import View

FEWEST_TIMELINES = 30
MATCHED_TIES = 50_000
"""More lower the noise, and each costs two searches for a nearest node."""

TIE = Share(
    title="Tie advantage",
    reading="The share of fitted ties that reappear, minus the share of held ties that do. Near 0, the "
    "network says little about whether a tie was real. A negative value leaks too.",
    shuffle=0,
    limit=0.03,
)
NOISE = Share(title="Its standard error", reading="An advantage within twice this of 0 may be chance.")
MATCHED = Share(
    title="Matched advantage",
    reading="The tie advantage with nodes matched by behaviour, not id.",
    shuffle=0,
    limit=0.03,
)
TIMELINE = Share(
    title="Timeline advantage",
    reading="The advantage for a tie's first four moments of activity, whoever it joins.",
    shuffle=0,
    limit=0.05,
)


def advantages(train: EdgeLog, held: EdgeLog, network: EdgeLog, origin: Ints) -> dict[str, Share]:
    """`train` and `held` number their nodes alike, and `origin` gives that number for the network's nodes."""
    if not all((log.source != log.target).any() for log in (train, held, network)):
        return {}
    times = align_times(train, network)
    seen, made = View.of(train, times.real, times.setting), View.of(network, times.synthetic, times.setting)
    unseen = View.of(held, held.time - train.time[0], times.setting)
    graph, origin, parts = made.graph, origin[made.nodes], (seen, unseen)

    real_ties = [traces.ties(part.nodes[part.graph.low], part.nodes[part.graph.high]) for part in parts]
    tie = _advantage(TIE, real_ties, traces.ties(origin[graph.low], origin[graph.high]))
    swapped = (nodes[origin] for nodes in _like_nodes(seen))
    by_degree = [
        _advantage(TIE, real_ties, traces.ties(each[graph.low], each[graph.high])) for each in swapped
    ]
    tie.by_degree = max(fmean(each.value or 0 for each in by_degree), 0)

    ours, theirs, guesses = by_activity(seen), by_activity(made), []
    for part in parts:
        rows = spaced(len(part.graph), MATCHED_TIES)
        ends = renumber(seen, part.nodes[np.stack([part.graph.low[rows], part.graph.high[rows]])])
        guesses.append(traces.ties(*theirs.twins(ours, ends)[ends]))
    matched = _advantage(MATCHED, guesses, traces.ties(graph.low, graph.high))
    matched.estimate = len(seen.graph) > MATCHED_TIES

    tick = (seen.time_scales or (1, 1))[0]
    timelines = [traces.timelines(part, tick) for part in parts]
    if min(map(len, timelines)) >= FEWEST_TIMELINES:
        timeline = _advantage(TIMELINE, timelines, traces.timelines(made, tick))
    else:
        timeline = TIMELINE.model_copy(update={"note": "Too few held ties are active at four moments."})
    return {
        "tie_advantage": tie,
        "tie_noise": NOISE.model_copy(update={"value": tie.noise}),
        "matched_advantage": matched,
        "timeline_advantage": timeline,
    }


def _like_nodes(log: View) -> Iterator[Ints]:
    """Two ways for each node to trade places with the next by degree and events. That keeps no tie.

    A fitted tie adds to the degrees of its nodes, so it comes back more often than a held one even then.
    """
    order = log.nodes[np.lexsort((log.by_node.sizes, log.graph.degree))]
    for first in (0, 1):
        pairs = order[first : len(order) - (len(order) - first) % 2].reshape(-1, 2)
        nodes = np.append(np.arange(log.log.node_count), -1)  # the last entry answers for node -1
        nodes[pairs] = pairs[:, ::-1]
        yield nodes


def _advantage(figure: Share, parts: list[Hashes], network: Hashes) -> Share:
    """The difference of two shares, with its pooled standard error."""
    network, sizes = np.sort(network), np.array([len(part) for part in parts])
    shares = [share_found(part, network) for part in parts]
    pooled = np.average(shares, weights=sizes)
    noise = float(np.sqrt(pooled * (1 - pooled) * (1 / sizes).sum()))
    return figure.model_copy(update={"value": shares[0] - shares[1], "noise": noise})
