"""How a wait or an amount follows from what came before it in an episode."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from tempoloom.models.episodes.mixture import SUPPORT, Mixture
from tempoloom.models.episodes.shapes import Arc, Shape
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.layout import Frozen

Reference = Literal["previous", "same arc", "received", "first"]
"""An earlier event: the last one, the last on this arc, the last that the source received, or the first."""
REFERENCES: tuple[Reference, ...] = ("previous", "same arc", "received", "first")

CLOSER = 0.7
"""A reference is used if it leaves at most this share of the spread that is left without it."""
EXACT = 0.005
"""Amounts within this share count as equal. Less lets a few exact repeats outweigh a looser relation."""
STEADY = 0.3
"""A step is drawn once per episode if at most this share of its spread lies within episodes."""


class Position(NamedTuple):
    """An event's place in its shape."""

    contexts: tuple[str, ...]
    """Kinds of event that it is one of, from the narrowest to the widest."""
    references: dict[Reference, int]


def positions(shape: Shape, family: int) -> list[Position]:
    found = [Position((f"first {family}", "first"), {})]
    last: dict[Arc, int] = {shape[0]: 0}
    received, uses = {shape[0][1]: 0}, Counter(shape[:1])
    for index in range(1, len(shape)):
        before, arc = shape[index - 1], shape[index]
        uses[arc] += 1
        kind = "again" if arc == before else "new" if uses[arc] == 1 else "repeat"
        if kind == "repeat" and uses[arc] > uses[before]:
            kind = "next round"
        shared = "".join(str(int(u == v)) for u in before for v in arc)
        references: dict[Reference, int] = {
            "previous": index - 1,
            "same arc": last.get(arc, index - 1),
            "received": received.get(arc[0], index - 1),
            "first": 0,
        }
        found.append(Position((f"{kind} {shared} {family}", f"{kind} {shared}", kind, "later"), references))
        last[arc] = received[arc[1]] = index
    return found


class Step(Frozen):
    """A value is that of its reference, if it has one, plus a draw."""

    reference: Reference | None
    change: Mixture
    steady: bool


class Steps(Frozen):
    """A step for each context that enough episodes have."""

    by_context: dict[str, Step] = Field(default_factory=dict)

    @classmethod
    def fit(cls, episodes: Sequence[tuple[list[Position], Doubles]], *, relative: bool) -> Self:
        """Each episode has a value per position, which is nan where there is none."""
        rows = defaultdict(list)
        for number, (places, values) in enumerate(episodes):
            for place, value in zip(places, values, strict=True):
                earlier = [values[index] for index in place.references.values()] if relative else []
                for context in place.contexts if np.isfinite([value, *earlier]).all() else ():
                    rows[context].append((number, value, *(value - each for each in earlier)))
        support = min(SUPPORT, len(episodes))
        known = {
            key: np.array(each) for key, each in rows.items() if len({row[0] for row in each}) >= support
        }
        return cls(by_context={context: _step(table) for context, table in known.items()})

    def draw(
        self, places: list[Position], rng: np.random.Generator, bounds: Mixture | None = None
    ) -> Doubles:
        """Where nothing is known, a value is the one before it, or 0."""
        values, changes = np.zeros(len(places)), dict[str, float]()
        for index, place in enumerate(places):
            context = next((each for each in place.contexts if each in self.by_context), None)
            if context is None:
                values[index] = values[index - 1]
                continue
            step = self.by_context[context]
            if not (step.steady and context in changes):
                changes[context] = step.change.draw(rng)
            value = changes[context]
            if step.reference in place.references:
                value += values[place.references[step.reference]]
            values[index] = bounds.clip(value) if bounds else value
        return values


def _step(table: Doubles) -> Step:
    """The columns are the episode, the value, and its difference from each reference."""
    episode = np.unique(table[:, 0], return_inverse=True)[1]
    # A geometric mean, so that a few large jumps do not hide that most amounts follow a reference exactly.
    spreads = np.exp(np.log(np.abs(table[:, 1:] - np.median(table[:, 1:], axis=0)) + EXACT).mean(0))
    spreads[0] *= CLOSER
    best = int(spreads.argmin())
    change, sizes = table[:, 1 + best], np.bincount(episode)
    within = ((change - (np.bincount(episode, change) / sizes)[episode]) ** 2).sum()
    freedom = len(change) - len(sizes)
    return Step(
        reference=REFERENCES[best - 1] if best else None,
        change=Mixture.fit(change, episode),
        steady=freedom >= SUPPORT and within / freedom <= STEADY**2 * change.var(),
    )
