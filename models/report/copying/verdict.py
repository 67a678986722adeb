"""From the overlap of two logs to figures, a verdict and plain words."""

from typing import NamedTuple

from tempoloom.models.report.copying.overlap import Found
from tempoloom.models.report.parts import Copying, Share, Verdict
from tempoloom.models.report.views.alignment import Pairing
from tempoloom.models.report.wording import show

FEWEST = 10
"""A share of fewer things than this proves nothing."""
NEEDS_IDS = "It needs an id to mean the same node in both logs."
NO_TIES = "A log has no ties."
TITLES: dict[Verdict, str] = {"copy": "A copy", "partial": "Partly copied", "new": "Not a copy"}
ATTACKED = {"tie_auc": "ties", "node_auc": "nodes", "person_auc": "people"}


class Sign(NamedTuple):
    """A figure on copying, and what it adds to the verdict."""

    title: str
    reading: str
    missing: str = NO_TIES
    needs_ids: bool = False
    partial: float = float("inf")
    copy: float = float("inf")
    """The `excess` from which the network is called a copy."""
    evidence: str = ""


SIGNS = {
    "events_copied": Sign(
        "Events copied",
        "Synthetic events that are real: the same two nodes at the same time.",
        needs_ids=True,
        partial=0.1,
        copy=0.5,
        evidence="{} of the synthetic events are real",
    ),
    "ties_copied": Sign(
        "Ties copied",
        "Synthetic ties that are real. A node that stands for none is taken for one that is about as active.",
        needs_ids=True,
        partial=0.35,
        copy=0.75,
        evidence="{} of the synthetic ties are real",
    ),
    "events_matched": Sign(
        "Events matched",
        "Synthetic events that are real, once each node is taken for the real one that most often "
        "acts at the same moments. It sees through renaming.",
        partial=0.35,
        copy=0.6,
        evidence="{} of the synthetic events are real once nodes are matched by their times",
    ),
    "ties_matched": Sign(
        "Ties matched",
        "Synthetic ties that are real, once each node is taken for the real one that behaves most like "
        "it. It sees through renaming and a change of clock.",
        partial=0.35,
        copy=0.7,
        evidence="{} of the synthetic ties are real once nodes are matched by behaviour",
    ),
    "shapes_copied": Sign(
        "Neighbourhood shapes copied",
        "The real graph's unique two-hop shapes that reappear.",
        missing="No real node has a shape of its own.",
        partial=0.25,
        copy=0.6,
        evidence="{} of the real graph's unique neighbourhood shapes reappear",
    ),
    "timelines_copied": Sign(
        "Timelines copied",
        "The real ties whose first four moments of activity reappear on some tie. Dense logs and coarse "
        "clocks raise it by chance.",
        missing="No real tie is active at four moments.",
    ),
    "nodes_singled_out": Sign(
        "Nodes singled out",
        "The real nodes whose own stand-in is the node that behaves most like them, in events, partners "
        "and when it acts or meets them. Renumbering does not hide them.",
        missing="No synthetic node stands for one real node.",
        needs_ids=True,
    ),
    "nodes_mirrored": Sign(
        "Nodes mirrored",
        "The real nodes that a synthetic node resembles twice as closely as any other real node does. "
        "Chance is what as many other real nodes would give, so it rises with the scale.",
    ),
}

PROOFS = SIGNS | {
    "verbatim": Sign("", "", copy=0.5, evidence="{} of the synthetic rows stand in the real log as they are")
}
"""Without same_ids, ids give no figure. But rows that agree in ids and time still prove a copy."""


class Evidence(NamedTuple):
    found: dict[str, Found]
    shuffle: dict[str, Found]
    forced_events: float
    forced_ties: float
    forced_matches: float
    forced_mirrors: float
    identical: bool
    """Whether the logs differ only in node names, row order and a shift of time."""
    pairing: Pairing

    def chance(self, name: str) -> float:
        if name in ("events_copied", "verbatim"):
            return self.forced_events
        if name == "nodes_mirrored":
            return self.forced_mirrors
        shuffle = self.shuffle[name].share if name in self.shuffle else 0.0
        if name == "events_matched":
            return max(shuffle, self.forced_matches)
        return max(shuffle, self.forced_ties) if name.startswith("ties") else shuffle

    def excess(self, name: str) -> float:
        """How far a share has gone from chance towards 1, less its noise.

        Where chance is already high, the rest of the way proves little, so it counts as at least 0.4.
        """
        found, chance = self.found[name], self.chance(name)
        noise = 0.5 / found.among**0.5 if found.among >= FEWEST else 1
        return float((found.share - chance - noise) / max(1 - chance, 0.4))


def assess(evidence: Evidence, audit: dict[str, Share] | None) -> Copying:
    has_ids = evidence.pairing.origin is not None
    figures = {}
    for name, sign in SIGNS.items():
        figure = figures[name] = Share(title=sign.title, reading=sign.reading)
        if name in evidence.found:
            figure.value, _, figure.estimate = evidence.found[name]
            figure.shuffle = evidence.chance(name)
        else:
            figure.note = NEEDS_IDS if sign.needs_ids and not has_ids else sign.missing
    verdict, summary = _verdict(evidence)
    attacks = {things: (audit or {}).get(name) for name, things in ATTACKED.items()}
    scores = [f"{a.value:.2f} ± {a.noise:.2f} on {things}" for things, a in attacks.items() if a and a.noise]
    if scores:
        summary += f" Membership attacks score {', '.join(scores)}, where 0.5 is guessing."
    return Copying(
        verdict=verdict,
        title="No copy found" if verdict == "new" and not has_ids else TITLES[verdict],
        summary=summary,
        recognition=_recognition(evidence),
        figures=figures,
        audit=audit,
    )


def _verdict(evidence: Evidence) -> tuple[Verdict, str]:
    if evidence.identical:
        return "copy", "This is the real log, but for node names, row order or a shift of time."

    def claim(name: str) -> str:
        share, chance = show(evidence.found[name].share, "share"), show(evidence.chance(name), "share")
        return f"{PROOFS[name].evidence.format(share)}, where chance gives {chance}."

    excess = {name: evidence.excess(name) for name in PROOFS if name in evidence.found}
    if proof := [name for name in excess if excess[name] >= PROOFS[name].copy]:
        return "copy", claim(proof[0])
    if proof := [name for name in excess if excess[name] >= PROOFS[name].partial]:
        return "partial", claim(proof[0])
    if "ties_copied" in excess and not evidence.pairing.one_to_one:
        share, chance = evidence.found["ties_copied"].share, evidence.chance("ties_copied")
        return "new", (
            "No synthetic node stands for a real one. If each is taken for a real node that is about as "
            f"active, {show(share, 'share')} of the ties coincide with real ones, where chance gives "
            f"{show(chance, 'share')}."
        )
    if "ties_copied" in excess:
        return "new", claim("ties_copied")
    if "ties_matched" in excess:
        return "new", f"{claim('ties_matched')} Copying by id is not measurable."
    return "new", "A log has no ties, so there is little to measure."


def _recognition(evidence: Evidence) -> str:
    if evidence.pairing.shows_ids:
        return "The synthetic log carries real ids, so its nodes can be recognised by name."
    if found := evidence.found.get("nodes_singled_out"):
        share = show(found.share, "share")
        return (
            f"{share} of the real nodes could be picked out by someone who knows when and how much they act."
        )
    if found := evidence.found.get("nodes_mirrored"):
        share, chance = show(found.share, "share"), show(evidence.forced_mirrors, "share")
        return (
            f"{share} of the real nodes have a lookalike in when and how much they act, where as many other "
            f"real nodes would give about {chance}."
        )
    return "Whether nodes can be recognised is not measurable."
