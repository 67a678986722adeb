"""What the answers so far say of the log, and the later questions that follow from them.

The survey reads this to ask, and the surrogate reads it again to learn what each answer meant.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil, sqrt

import numpy as np

from tempoloom.models.differential import estimates, statistics, structure
from tempoloom.models.differential.estimates import Activity
from tempoloom.models.differential.questions import Question
from tempoloom.models.differential.release import Noisy
from tempoloom.models.differential.statistics import DAY
from tempoloom.models.differential.structure import Closure, LogScale, NodeSum, Role, Shape, Windows
from tempoloom.models.differential.ties import NO_BLANK, Frame, Ties
from tempoloom.models.graph.arrays import Bools, Doubles, Ints

Questions = dict[str, tuple[Question, float]]
"""By name, each with its part of its round's budget."""

_WINDOWS = 5, 20, 80
"""Into how many windows the period is cut, for the overlaps that wiring decides."""
_FEWEST_TIES = 20
_FINE_WIDTHS = 5
"""Of the short windows, whose overlaps alignment decides."""
_BIRTH_CELLS = 10
_MOST_NODE_CELLS = 2e7
"""Nodes times windows: the size of a table that wiring keeps."""


@dataclass(frozen=True)
class Design:
    frame: Frame
    directed: bool
    tables: dict[str, Noisy]
    """It grows as the survey goes on. A property reads only tables of earlier rounds."""

    @property
    def turns(self) -> bool:
        """Whether both ends of a tie can send."""
        return self.directed and not self.frame.two_sided

    @property
    def roles(self) -> list[Role]:
        if self.frame.two_sided:
            return [Role.SENDER, Role.RECEIVER]
        return list(Role) if self.directed else [Role.EITHER]

    @property
    def sides(self) -> list[int | None]:
        return [0, 1] if self.frame.two_sided else [None]

    @property
    def day(self) -> int:
        """In steps, or 0 if the period or the grid has no room for days."""
        day = round(DAY / self.frame.step)
        return day if 2 * day < self.frame.steps else 0

    # The first round: how heavy ties are.

    def first_round(self) -> Questions:
        return {"weights": (statistics.weights(), 3), "kinds": (statistics.kinds(), 1)}

    @cached_property
    def weights(self) -> Ints:
        """Of all ties, in rising order."""
        return estimates.weights(self.tables["weights"])

    @cached_property
    def kinds(self) -> Doubles:
        """[class, kind]: shares."""
        return estimates.kinds(self.tables["kinds"], self.turns, bool(self.loops.any()))

    def about_loops(self) -> tuple[Question, float] | None:
        """The question of what they are, and about how many there are, if any show through the noise."""
        kinds = estimates.kinds(self.tables["kinds"], self.turns, loops=True)
        chance = kinds[statistics.cell_of(self.weights, statistics.CLASSES), statistics.LOOP]
        count = float(chance.sum())
        return (statistics.loops(float(chance @ self.weights) / count), count) if count else None

    @cached_property
    def loops(self) -> Doubles:
        """The shares of true loops and of the two blank ends, or zeros. Two sides have no true loops."""
        noisy = self.tables.get("loops")
        counts = (
            np.eye(3)[NO_BLANK] if noisy is None else np.where(noisy.table > 3 * noisy.sigma, noisy.table, 0)
        )
        counts[NO_BLANK] *= not self.frame.two_sided
        return np.asarray(counts / (counts.sum() or 1))

    @cached_property
    def kind(self) -> Ints:
        """Per tie."""
        return estimates.spread(self.kinds[statistics.cell_of(self.weights, statistics.CLASSES)])

    @cached_property
    def proper_ties(self) -> int:
        return int(np.sum(self.kind != statistics.LOOP))

    @property
    def clarity(self) -> float:
        """The number of ties over the noise in a cell. Tables get finer as it grows."""
        return len(self.weights) / self.tables["weights"].sigma

    @property
    def is_faint(self) -> bool:
        """Whether the frame holds too few ties to go on."""
        return self.clarity < 6 or len(self.weights) < _FEWEST_TIES

    @cached_property
    def cap(self) -> int:
        """Ties up to this weight count in proportion to their events."""
        return ceil(sqrt(self.weights.mean()) - 0.2)

    @cached_property
    def event_cap(self) -> int:
        """Likewise for overlaps in short windows, which heavy ties have the most of."""
        return round(float(self.weights.mean()))

    # The second round: degrees, activity, and time within ties.

    def second_round(self) -> Questions:
        columns, width, day = self.degree_columns, self.trend_width, self.day
        questions: Questions = {
            f"degrees {side}": (structure.degrees(columns, 8 * columns, side), 16 / len(self.sides))
            for side in self.sides
        }
        cells = -(-self.frame.steps // width)
        questions["trend"] = statistics.activity(cells, lambda time: time // width, self.cap), 7
        if day and width > day:
            questions["weekdays"] = statistics.activity(7, lambda time: time // day % 7, self.cap), 0.5
        repeats = float(np.mean(self.weights > 1)), float(np.mean(self.weights > 2))
        questions["gaps"] = statistics.gaps(self.gap_edges, self.turns), 1 + 16 * sqrt(repeats[0])
        questions["lifetimes"] = statistics.lifetimes(self.lifetime_edges), 0.2 + 6 * sqrt(repeats[1])
        return questions

    @property
    def degree_columns(self) -> int:
        return ceil(sqrt(len(self.weights)) / 2)

    @property
    def trend_width(self) -> int:
        width = ceil(self.frame.steps / np.clip(self.clarity / 4, 12, 300))
        return self.day * max(round(width / self.day), 1) if 0 < self.day < 4 * width else width

    @cached_property
    def gap_edges(self) -> Ints:
        cells = int(np.clip(sqrt(self.clarity), 10, 24))
        return np.unique([0, *np.geomspace(1, self.frame.steps + 1, cells).round().astype(np.int64)])

    @cached_property
    def lifetime_edges(self) -> Ints:
        steps = self.frame.steps + 1
        edges = [*np.geomspace(1, max(steps / 8, 1), 9), *(steps * np.array([0.25, 0.4, 0.55, 0.7, 0.85, 1]))]
        return np.unique([0, *np.round(edges).astype(np.int64)])

    @cached_property
    def degrees(self) -> list[Ints]:
        """Per side."""
        ends = 2 * self.proper_ties // len(self.sides)
        return [
            estimates.degrees(self.tables[f"degrees {side}"], self.degree_columns, ends)
            for side in self.sides
        ]

    @cached_property
    def gaps(self) -> Doubles:
        return estimates.by_class(self.tables["gaps"], self.gap_edges)

    @property
    def least_gap(self) -> int:
        return int(not self.gaps[:, 0].any())

    @cached_property
    def activity(self) -> Activity:
        return estimates.activity(self.tables, self.frame, self.trend_width, self.day)

    # The third round: when ties begin, and how they meet at nodes.

    def third_round(self) -> Questions:
        moments = {
            f"moment {width} {role.name}": self.moment(width, role)
            for width in self.widths[1:]
            for role in self.roles
        }
        groups: list[tuple[Mapping[str, Question], float]] = [
            ({"births": statistics.births(self.birth_edges)}, 4),
            ({"assortativity": structure.assortativity(self.degree_scale)}, 2.5),
            ({"component_starts": structure.component_starts()}, 2.5),
            (self.traits, 4),
            (self.snapshots, 9),
            (self.turnover, 3),
            (self.closures, 12),
            (moments, 7),
            ({"gatherings": self.gatherings} if self.closures and moments else {}, 3),
            ({"crowding": statistics.crowding(self.short_gap)} if self.weights[-1] > 5 else {}, 5),
        ]
        return {name: (each, part / len(group)) for group, part in groups for name, each in group.items()}

    @cached_property
    def birth_edges(self) -> Doubles:
        return np.unique([0, *self._cuts(_BIRTH_CELLS), self.frame.steps]).astype(np.float64)

    @cached_property
    def degree_scale(self) -> LogScale:
        degree = np.concatenate(self.degrees)
        return _scale(degree.repeat(degree))

    @cached_property
    def traits(self) -> dict[str, NodeSum]:
        """How the weight, age and direction of ties go with their nodes' degrees, and gather at nodes."""
        scale, weight = self.degree_scale, _scale(self.weights)

        def heavy(side: int | None, ties: Ties) -> Doubles:
            return np.outer(weight.of(ties.weight), [side != 1, side != 0]).ravel()

        def late(ties: Ties) -> Doubles:
            return (2 * self.activity.share_by(ties.first + 0.5) - 1).repeat(2)

        def outward(ties: Ties) -> Doubles:
            return np.asarray(2 * ties.sent / ties.weight.repeat(2) - 1)

        traits = {"age by degree": structure.trait(late, Shape.BY_DEGREE, scale)}
        for side in self.sides if self.weights.mean() > 1.1 else ():
            of_side, ends = partial(heavy, side), 2 if side is None else 1
            traits[f"weight by degree {side}"] = structure.trait(of_side, Shape.BY_DEGREE, scale, ends)
            traits[f"weight {side}"] = structure.trait(of_side, Shape.SIZE, scale, ends)
        if self.turns:
            traits["direction by degree"] = structure.trait(outward, Shape.BY_DEGREE, scale)
            traits["direction"] = structure.trait(outward, Shape.SIZE, scale)
            traits["senders"] = structure.trait(lambda ties: outward(ties) > -1, Shape.ANY, scale)
            traits["receivers"] = structure.trait(lambda ties: outward(ties) < 1, Shape.ANY, scale)
        return traits

    def windows(self, count: int) -> Windows:
        """Of about equal numbers of events."""
        return Windows.between(self._cuts(count))

    def _cuts(self, count: int) -> Doubles:
        return np.unique(self.activity.time_at(np.arange(1, count) / count).round())

    @cached_property
    def window_counts(self) -> list[int]:
        most = max(_MOST_NODE_CELLS / max(sum(map(len, self.degrees)), 1), _WINDOWS[0])
        distinct = {self.windows(count).cells: count for count in _WINDOWS[::-1] if count <= most}
        return sorted(distinct.values())

    @cached_property
    def snapshots(self) -> dict[str, NodeSum]:
        """How a node's ties share long windows."""
        found, cap = {}, 1 + (self.weights.mean() > 2.5)
        for count in self.window_counts:
            windows, knee = self.windows(count), max(self.large_degree * 3 / count**0.75, 3)
            for role in self.roles:
                if role != Role.EITHER or not self.turns:
                    found[f"overlap {count} {role.name}"] = structure.overlap(windows, role, self.cap)
                if role == Role.EITHER or not self.turns:
                    found[f"nodes {count} {role.name}"] = structure.presence(windows, role, cap, Shape.ANY)
                    found[f"hubs {count} {role.name}"] = structure.presence(
                        windows, role, cap, Shape.CROWD, knee
                    )
        return {name: each._replace(eras=min(self.eras, each.cells)) for name, each in found.items()}

    @property
    def eras(self) -> int:
        """Into how many parts of the period the answers on snapshots are split."""
        return 5 if self.clarity > 1500 else 3 if self.clarity > 500 else 1

    @cached_property
    def turnover(self) -> dict[str, NodeSum]:
        """The nodes that have come by some times, and those that are still there."""

        def nodes_with(marked: Callable[[int, Ties], Bools], cut: int) -> NodeSum:
            return structure.trait(lambda ties: marked(cut, ties).repeat(2), Shape.ANY, self.degree_scale)

        found = {}
        for cut in map(int, self._cuts(4)):
            found[f"nodes before {cut}"] = nodes_with(lambda cut, ties: ties.first < cut, cut)
            found[f"nodes after {cut}"] = nodes_with(lambda cut, ties: ties.last >= cut, cut)
        return found

    @cached_property
    def large_degree(self) -> int:
        """Three in four ends are at a node with at most this degree."""
        degree = np.concatenate(self.degrees)
        return int(np.quantile(np.append(degree.repeat(degree), 1), 0.75))

    @cached_property
    def widths(self) -> list[int]:
        """Of short windows, in steps: from those of the shortest snapshots to a single step."""
        longest = np.median(np.diff([0, *self._cuts(self.window_counts[-1]), self.frame.steps]))
        widths = np.geomspace(1, max(longest, 1), _FINE_WIDTHS + 1)
        return sorted({round(float(width)) for width in widths}, reverse=True)

    def moment(self, width: int, role: Role) -> NodeSum:
        return structure.overlap(Windows.even(width, self.frame.steps), role, self.event_cap)

    @cached_property
    def gatherings(self) -> Closure:
        """Triangles whose ties are all at their middle event in one short window."""
        return Closure(lambda ties: ties.middle // self.gathering_widths[1])

    @property
    def gathering_widths(self) -> list[int]:
        """The width before that window's, and its own. Chance hides them in longer ones."""
        return self.widths[:3][-2:]

    @cached_property
    def closures(self) -> dict[str, Closure]:
        """Triangles among all ties, among those of one window, and among the heavy ones."""
        if self.frame.two_sided:
            return {}
        heavy, large = max(int(np.quantile(self.weights, 0.75)), 2), self.large_degree
        young, half = self.windows(20), self.birth_edges[len(self.birth_edges) // 2]
        found = {
            "clustering": Closure(lambda ties: np.zeros(len(ties), np.int64)),
            "triangles": Closure(lambda ties: np.zeros(len(ties), np.int64), large),
            "young triangles": Closure(
                lambda ties: young.of(ties.middle),
                max(large // 8, 1),
                young.cells,
                min(self.eras, young.cells),
            ),
            "early triangles": Closure(lambda ties: (ties.first < half) - 1, max(large // 2, 1)),
        }
        if np.mean(self.weights > heavy) > 0.05:
            found["heavy triangles"] = Closure(lambda ties: (ties.weight > heavy) - 1, max(large // 6, 1))
        return found

    @cached_property
    def short_gap(self) -> int:
        """A third of the gaps within ties that are not 0 are shorter."""
        events = np.bincount(statistics.cell_of(self.weights, statistics.CLASSES), self.weights - 1, 6)[1:]
        counts = self.gaps.sum(axis=2)
        counts = events @ (counts / counts.sum(axis=1, keepdims=True).clip(1e-300)) + 1e-9
        return int(estimates.quantiles(counts[1:], self.gap_edges[1:], np.array([1 / 3]))[0])


def _scale(counts: Ints) -> LogScale:
    logs = np.log(np.append(counts, 1))
    return LogScale(float(logs.mean()), max(1.5 * float(logs.std()), 0.7))
