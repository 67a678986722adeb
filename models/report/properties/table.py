"""The report's sections and their properties, in the order of the page."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tempoloom.models.report.metrics.kinds import Measurement
from tempoloom.models.report.properties import (
    activity,
    columns,
    contacts,
    cores,
    degrees,
    detection,
    distances,
    gaps,
    groups,
    habits,
    mixing,
    motifs,
    reach,
    rules,
    size,
    snapshots,
    taste,
    transfer,
    triangles,
)
from tempoloom.models.report.views.view import View

Property = Callable[[View, View], Iterator[Measurement]]
"""Measures one log. The second is the real one, which fixes bins, snapshots and time scales for all."""


class Topic(NamedTuple):
    title: str
    about: str


SECTIONS = {
    "structure": Topic(
        "Structure", "Who is tied to whom, over the whole log. A tie is two nodes with at least one event."
    ),
    "evolution": Topic(
        "Evolution",
        "The six statistics of the TagGen paper, snapshot by snapshot. A growing snapshot has all nodes and "
        "all ties so far; a window has only those active since the last snapshot. Mean and median errors "
        "are relative to the real value, as in the paper.",
    ),
    "timing": Topic("Timing", "When things happen, and how soon after one another."),
    "motifs": Topic(
        "Motifs",
        "Patterns of three events among two or three nodes, close in time. They show conversations, "
        "broadcasts and relays, and are the hardest part for a generator to get right.",
    ),
    "habits": Topic(
        "Habits",
        "What people do that the figures above miss, and whether a classifier can tell the two logs apart.",
    ),
    "patterns": Topic(
        "Classes, labels and rules",
        "What a study or a pipeline relies on: who meets whom, whether a detector or a recommender can be "
        "trained on the synthetic log, and the rules between columns.",
    ),
    "attributes": Topic(
        "Attributes",
        "The other columns. Rare categories and extreme amounts are not shown. Here the shuffle permutes "
        "each column, which keeps its distribution and loses every dependence.",
    ),
}

PROPERTIES: list[tuple[str, Property]] = [
    ("structure", size.measure),
    ("structure", degrees.measure),
    ("structure", triangles.measure),
    ("structure", cores.measure),
    ("structure", mixing.measure),
    ("structure", distances.measure),
    ("evolution", snapshots.measure),
    ("timing", activity.measure),
    ("timing", gaps.measure),
    ("timing", reach.measure),
    ("motifs", motifs.measure),
    ("habits", habits.measure),
    ("habits", groups.measure),
    ("habits", detection.measure),
    ("patterns", contacts.measure),
    ("patterns", transfer.measure),
    ("patterns", taste.measure),
    ("patterns", rules.measure),
    ("attributes", columns.measure),
]
