"""Fit again without a tenth of the ties, and see whether the network tells the rest from that tenth."""

import numpy as np

from tempoloom.models import progress
from tempoloom.models.errors import Unsuitable
from tempoloom.models.generators.generator import fit
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying import traces
from tempoloom.models.report.copying.matching import by_activity
from tempoloom.models.report.report import Share
from tempoloom.models.report.views.alignment import align_times, renumber
from tempoloom.models.report.views.arrays import share_found, spaced
from tempoloom.models.report.views.view import View

HELD_SHARE = 0.1
FEWEST_TIES = 20
FEWEST_TIMELINES = 30
MATCHED_TIES = 50_000

FIGURES = {
    "tie_advantage": (
        "Tie advantage",
        "The share of fitted ties that reappear, minus the share of held ties that do. Near 0, the network "
        "says little about whether a tie was real. A negative value leaks too.",
    ),
    "tie_noise": ("Its standard error", "An advantage within twice this of 0 may be chance."),
    "matched_advantage": ("Matched advantage", "The tie advantage with nodes matched by behaviour, not id."),
    "timeline_advantage": (
        "Timeline advantage",
        "The advantage for a tie's first four moments of activity, whoever it joins.",
    ),
}


def audit(real: EdgeLog, provenance: Provenance) -> dict[str, Share]:
    train, held = split(real)
    with progress.span(0, 0.5):
        generator = fit(train, FitOptions(method=provenance.method))
    with progress.span(0.5, 0.95):
        network = generator.sample(seed=provenance.options.seed, novelty=provenance.options.novelty)
    assert network.provenance is not None
    progress.report("auditing", 0.95)
    return advantages(train, held, network, network.provenance.origin)


def split(real: EdgeLog) -> tuple[EdgeLog, EdgeLog]:
    """Hold a random tenth of the ties out, with all their events. Self-loops stay."""
    ties = np.unique(real.tie[real.source != real.target])
    if len(ties) < FEWEST_TIES:
        raise Unsuitable(
            f"An audit needs at least {FEWEST_TIES} ties, and the log has {len(ties)}.", field="audit"
        )
    rng = np.random.default_rng(real.digest("audit"))
    held = np.isin(real.tie, rng.choice(ties, round(HELD_SHARE * len(ties)), replace=False))
    return real.take(~held), real.take(held)


def advantages(train: EdgeLog, held: EdgeLog, network: EdgeLog, origin: Ints) -> dict[str, Share]:
    """`train` and `held` number their nodes alike, and `origin` gives that number for the network's nodes."""
    times = align_times(train, network)
    seen, made = View.of(train, times.real, times.setting), View.of(network, times.synthetic, times.setting)
    unseen = View.of(held, held.time - train.time[0], times.setting)
    ours = _advantages(seen, unseen, made, origin[made.nodes])
    baseline = _advantages(seen, unseen, seen.shuffle(), seen.nodes)
    figures = {
        name: Share(title=title, reading=reading, value=ours.get(name), shuffle=baseline.get(name))
        for name, (title, reading) in FIGURES.items()
    }
    figures["matched_advantage"].estimate = len(seen.graph) > MATCHED_TIES
    if "timeline_advantage" not in ours:
        figures["timeline_advantage"].note = "Too few held ties are active at four moments."
    return figures


def _advantages(seen: View, unseen: View, made: View, origin: Ints) -> dict[str, float]:
    graph = made.graph
    by_id = np.sort(traces.ties(origin[graph.low], origin[graph.high]))
    back, chance = (
        share_found(traces.ties(part.nodes[part.graph.low], part.nodes[part.graph.high]), by_id)
        for part in (seen, unseen)
    )
    figures = {"tie_advantage": back - chance, "tie_noise": (back * (1 - back) / len(unseen.graph)) ** 0.5}

    ours, theirs = by_activity(seen), by_activity(made)
    by_number = np.sort(traces.ties(graph.low, graph.high))
    shares = []
    for part in (seen, unseen):
        rows = spaced(len(part.graph), MATCHED_TIES)
        ends = renumber(seen, part.nodes[np.stack([part.graph.low[rows], part.graph.high[rows]])])
        low, high = theirs.twins(ours, ends)[ends]
        shares.append(share_found(traces.ties(low, high), by_number))
    figures["matched_advantage"] = shares[0] - shares[1]

    tick = (seen.time_scales or (1, 1))[0]
    fitted, held, sampled = (np.sort(traces.timelines(part, tick)) for part in (seen, unseen, made))
    if len(held) >= FEWEST_TIMELINES:
        figures["timeline_advantage"] = share_found(fitted, sampled) - share_found(held, sampled)
    return figures
