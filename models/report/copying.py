"""From the overlap of two logs to figures, a verdict and plain words."""

from typing import NamedTuple

from tempoloom.models.report.overlap import Found
from tempoloom.models.report.report import Copying, Share, Verdict
from tempoloom.models.report.wording import show

NEEDS_IDS = "It needs the same ids in both logs (same_ids)."
NO_TIES = "A log has no ties."
TITLES: dict[Verdict, str] = {"copy": "A copy", "partial": "Partly copied", "new": "Not a copy"}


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
        "The network's events that are real: the same two nodes at the same time.",
        needs_ids=True,
        partial=0.15,
        copy=0.5,
        evidence="{} of its events are real",
    ),
    "ties_copied": Sign(
        "Ties copied",
        "The network's ties that are real.",
        needs_ids=True,
        partial=0.35,
        copy=0.75,
        evidence="{} of its ties are real",
    ),
    "events_matched": Sign(
        "Events matched",
        "The network's events that are real, once each node is taken for the real one that most often "
        "acts at the same moments. It sees through renaming.",
        partial=0.35,
        copy=0.6,
        evidence="{} of its events are real once nodes are matched by their times",
    ),
    "ties_matched": Sign(
        "Ties matched",
        "The network's ties that are real, once each node is taken for the real one that behaves most like "
        "it. It sees through renaming and a change of clock.",
        partial=0.35,
        copy=0.7,
        evidence="{} of its ties are real once nodes are matched by behaviour",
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
        "and times of activity.",
        needs_ids=True,
    ),
    "nodes_mirrored": Sign(
        "Nodes mirrored",
        "The real nodes that some node of the network resembles twice as closely as any other real node does.",
    ),
}


class Evidence(NamedTuple):
    found: dict[str, Found]
    shuffle: dict[str, Found]
    forced_ties: float
    identical: bool
    """Whether the logs differ only in node names, row order and a shift of time."""
    has_ids: bool
    """Whether each node's real node is known."""
    shows_ids: bool
    """Whether the network itself carries real ids."""

    def chance(self, name: str) -> float:
        shuffle = self.shuffle[name].share if name in self.shuffle else 0.0
        return max(shuffle, self.forced_ties) if name.startswith("ties") else shuffle

    def excess(self, name: str) -> float:
        """How far a share has gone from chance towards 1, less its noise.

        Where chance is already high, the rest of the way proves little, so it counts as at least 0.4.
        """
        found, chance = self.found[name], self.chance(name)
        noise = min(found.among**-0.5 / 2, 0.25)
        return float((found.share - chance - noise) / max(1 - chance, 0.4))


def assess(evidence: Evidence, audit: dict[str, Share] | None) -> Copying:
    figures = {}
    for name, sign in SIGNS.items():
        figure = figures[name] = Share(title=sign.title, reading=sign.reading)
        if name in evidence.found:
            figure.value, _, figure.estimate = evidence.found[name]
            figure.shuffle = evidence.shuffle[name].share if name in evidence.shuffle else None
        else:
            figure.note = NEEDS_IDS if sign.needs_ids and not evidence.has_ids else sign.missing
    verdict, summary = _verdict(evidence)
    if audit and (advantage := audit["tie_advantage"].value) is not None:
        noise = audit["tie_noise"].value or 0
        summary += f" In the audit, the tie advantage is {advantage:.3f} ± {noise:.3f}, where 0 is no leak."
    return Copying(
        verdict=verdict,
        title="No copy found" if verdict == "new" and not evidence.has_ids else TITLES[verdict],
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
        return f"{SIGNS[name].evidence.format(share)}, where chance gives {chance}."

    excess = {name: evidence.excess(name) for name in SIGNS if name in evidence.found}
    if proof := [name for name in excess if excess[name] >= SIGNS[name].copy]:
        return "copy", claim(proof[0])
    if proof := [name for name in excess if excess[name] >= SIGNS[name].partial]:
        return "partial", claim(proof[0])
    if "ties_copied" in excess:
        return "new", f"{claim('events_copied')} {claim('ties_copied')}"
    if "ties_matched" in excess:
        return "new", f"{claim('ties_matched')} Copying by id is not measurable."
    return "new", "A log has no ties, so there is little to measure."


def _recognition(evidence: Evidence) -> str:
    if evidence.shows_ids:
        return "The network carries real ids, so its nodes can be recognised by name."
    if found := evidence.found.get("nodes_singled_out"):
        share = show(found.share, "share")
        return (
            f"{share} of the real nodes could be picked out by someone who knows when and how much they act."
        )
    if found := evidence.found.get("nodes_mirrored"):
        return f"The activity of {show(found.share, 'share')} of the real nodes is mirrored closely enough to stand out."
    return "Whether nodes can be recognised is not measurable."
