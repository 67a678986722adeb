"""Fit again without some nodes and ties, and see whether the network tells the rest from them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.fitting import fit
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying import episodes, membership, people
from tempoloom.models.report.copying.advantages import advantages
from tempoloom.models.report.copying.clues import Records, Scales, clues
from tempoloom.models.report.copying.riders import Riders
from tempoloom.models.report.parts import Audit, Share
from tempoloom.models.report.views.columns import Columns

HELD_SHARE = 0.25
"""Of nodes, and of ties. More lowers the noise, and leaves a log less like the real one to fit."""
PILLAR = 0.3
"""A node on more than this share of the ties is never held out, since little would be left without it.
Nor is a public one."""
LIMIT = 0.05
"""How far an attack's AUC may lie above 0.5."""
MOST_NOISE = 0.085
"""With a larger standard error, an AUC of 0.75 would pass for chance."""
KEPT_OPTIONS = {"seed", "novelty", "effort", "method_options"}
"""Those of the delivered network that the attacked one is sampled with, at the log's own size and period."""

SMALL = "The audit found no leak, but {}: check it by other means, or use a larger log."


class Split(NamedTuple):
    """A log, and the nodes and ties that a generator is not shown."""

    log: EdgeLog
    held_node: Bools
    pillar: Bools
    """Per node."""
    held_tie: Bools
    """Per event."""

    @classmethod
    def of(cls, log: EdgeLog, seed: int = 0) -> Self:
        """Each seed holds out others, so that a second audit does not repeat the luck of the first."""
        rng = np.random.default_rng([log.digest("audit"), seed])
        ties, tie = np.unique(log.tie, return_inverse=True)
        degree = np.bincount(np.concatenate(tie_nodes(ties)), minlength=log.node_count)
        pillar = (degree > PILLAR * len(ties)) | (log.public.nodes if log.public else False)
        held_node = np.zeros(log.node_count, np.bool_)
        free = np.flatnonzero((degree > 0) & ~pillar)
        held_node[free] = rng.permutation(len(free)) < HELD_SHARE * len(free)
        return cls(log, held_node, pillar, (rng.permutation(len(ties)) < HELD_SHARE * len(ties))[tie])

    @property
    def among_members(self) -> Bools:
        """Per event, whether the generator may see both of its nodes."""
        return ~self.held_node[self.log.source] & ~self.held_node[self.log.target]

    @property
    def seen(self) -> Bools:
        """Per event, whether the generator is shown it."""
        return self.among_members & ~self.held_tie

    @property
    def train(self) -> EdgeLog:
        return self.log.take(self.seen)

    @property
    def held(self) -> EdgeLog:
        """The events of the held ties between nodes that are not held."""
        return self.log.take(self.among_members & self.held_tie)

    def ties(self, scales: Scales) -> tuple[Records, Bools]:
        """The ties to attack, and which of them the generator saw."""
        rows = self.among_members & (self.log.source != self.log.target)
        targets = Records.of_ties(_events(self.log.take(rows)), scales).most_active(membership.TARGETS)
        return targets, np.isin(targets.owners, self.log.tie[~self.held_tie])

    def nodes(self, scales: Scales, *, senders: bool = False) -> tuple[Records, Bools]:
        """Likewise. A record has the events that the generator sees if it sees the node, held or not."""
        every = Records.of_nodes(_events(self.log), scales)
        node = every.owners[every.record]
        rows = ~self.pillar[node] & (~self.held_node[every.partner] | (every.partner == node))
        targets = every.where(rows & ~self.held_tie[every.event])
        targets = (people.senders(targets, self.log) if senders else targets).most_active(membership.TARGETS)
        return targets, ~self.held_node[targets.owners]


def audit(real: EdgeLog, delivered: EdgeLog, provenance: Provenance) -> Audit:
    """Episodes are looked for in the `delivered` network, since holding nodes out would tear them apart."""
    options, riders = provenance.options, Riders(real)
    split = Split.of(riders.of_real(), options.seed or 0)
    fitting = provenance.fitting or FitOptions(method=provenance.method)

    def made_from(rows: Bools) -> tuple[EdgeLog, Ints]:
        with progress.span(0, 0.5):
            generator = fit(real.take(rows), fitting)
        with progress.span(0.5, 1):
            network = riders.of_network(generator.sample(**options.model_dump(include=KEPT_OPTIONS)))
        assert network.provenance is not None
        return network, network.provenance.origin

    with progress.span(0, 0.8):
        attacked = made_from(split.seen)
    progress.report("auditing", 0.8)
    found = attack(split, *attacked, fitting.keep_values)
    if (matched := found.figures.get("matched_advantage")) and matched.is_suspect:
        # Nodes are matched by what their fitted ties make of them, which favours those in any network.
        with progress.span(0.9, 0.9):
            control = advantages(split.train, split.held, *made_from(split.among_members))
        matched.shuffle = max(control["matched_advantage"].value or 0, 0)
    if figure := episodes.recognised(real, delivered):
        found.figures["episodes_recognised"] = figure
    return found


def attack(split: Split, network: EdgeLog, origin: Ints, keep_values: Collection[str] = ()) -> Audit:
    """Attack a network made from `split.train`, and that log itself as a positive control."""
    train, scales = split.train, Scales.of(_events(split.log))
    logs = [(events, Scales.of(events)) for events in (_events(network), _events(train))]
    figures, too_few = {}, []
    for kind, (targets, member), records in (
        ("tie", split.ties(scales), Records.of_ties),
        ("node", split.nodes(scales), Records.of_nodes),
    ):
        found = (clues(targets, records(*log)) for log in logs)
        known = f"when a {kind} was active, has no ids"
        figures[f"{kind}_auc"] = _figure(f"{kind}s", known, targets, member, found)
        if membership.noise(member) > MOST_NOISE:
            too_few.append(f"{kind}s")
    figures["person_auc"] = attack_on_people(split, network, origin, keep_values)
    caught = any(each.model_copy(update={"value": each.replay}).is_suspect for each in figures.values())
    figures |= advantages(train, split.held, network, origin)
    if too_few:
        return Audit(figures, SMALL.format(f"the log has too few {' and '.join(too_few)} to be sure of one"))
    return Audit(figures, None if caught else SMALL.format("it finds none in a replay of this log either"))


def attack_on_people(
    split: Split, network: EdgeLog, origin: Ints, keep_values: Collection[str] = ()
) -> Share:
    """People are the senders or, where those are too few to show a leak, all nodes."""
    train, scales = split.train, Scales.of(_events(split.log))
    targets, member = split.nodes(scales, senders=True)
    if not (senders := membership.noise(member) <= MOST_NOISE):
        targets, member = split.nodes(scales)
    outsider = people.Outsider(split.log, targets, Columns(train, keep_values))

    def search(log: EdgeLog, stands_for: Ints) -> Floats:
        records = Records.of_nodes(_events(log), scales)
        found = outsider.clues(log, people.senders(records, log) if senders else records, stands_for)
        return np.column_stack([clue for each in found.values() for clue in each])

    found = map(search, (network, train), (origin, np.arange(train.node_count)))
    return _figure("people", "the values, items and times in a sender's rows", targets, member, found)


def _figure(things: str, known: str, targets: Records, member: Bools, found: Iterator[Floats]) -> Share:
    """`found` yields the clues from the network, and then from a replay of the generator's input."""
    figure = Share(
        title=f"Membership of {things}",
        reading=f"The AUC of an outsider who knows {known}, and asks whether it was in the input. "
        "0.5 is guessing, and 1 is certainty.",
        shuffle=0.5,
        limit=LIMIT,
    )
    if not membership.is_possible(member):
        return figure.model_copy(update={"note": f"The log has too few {things}."})
    auc, control = (membership.infer(each, member, targets.rank, targets.twin) for each in found)
    return figure.model_copy(update={**auc._asdict(), "replay": control.value})


def _events(log: EdgeLog) -> Events:
    return Events(log.source, log.target, log.time)
