"""What the private fits of one log guarantee together. The API process imports this."""

from collections.abc import Collection, Sequence
from math import exp, fsum
from typing import Literal, NamedTuple, Self

from pydantic import Field, computed_field

from tempoloom.models.guarantee import WEAK
from tempoloom.models.layout import Frozen
from tempoloom.models.options.generating import Unit

Scope = Literal["service", "process"]

MOST_DELTA = 1e-3
"""Of a total that still advises sharing. It takes a thousand fits, or a few that count twice, to pass it."""
UNSEEN: dict[Scope, str] = {
    "service": "The service cannot know of fits made elsewhere or with another key: add their ε.",
    "process": "A command, or a Python process, knows only its own fits: add the ε of any other.",
}


class Fit(NamedTuple):
    """One measurement of a log."""

    marks: frozenset[str]
    """Digests of its file and of its ties. Fits that share one are of the same log."""
    epsilon: float
    delta: float
    protect: Unit
    ends: str | None
    """What made the pairs. None, like `two_sided`, where an earlier version did not record it."""
    two_sided: bool | None


class Spent(Frozen):
    """The guarantee of all the private fits of one log together."""

    epsilon: float = Field(description="The sum. Beside fits without two sides, one with them counts twice.")
    delta: float
    protect: Unit = Field(description="node only if each of them protects nodes.")
    measurements: int = Field(description="One for each fit, deleted and failed ones included.")
    two_sided: bool = Field(default=False, description="Whether each of them had two sides.")
    same_ends: bool | None = Field(
        default=None,
        description="If false, the total bounds nothing. Null if an earlier version made one of the fits.",
    )
    scope: Scope = "service"

    @classmethod
    def of(cls, fits: Collection[Fit], scope: Scope) -> Self:
        """By basic composition, for the unit that all of the fits can vouch for.

        An id, or a pair of ids, is up to two units of a fit with two sides, which costs group privacy there.
        A fit for nodes also protects ties: one changes at most 3 rows of its table, and its noise covers 3.
        """
        two_sided = {fit.two_sided for fit in fits} - {None} == {True}
        twice = [fit for fit in fits if fit.two_sided and not two_sided]
        ends = {fit.ends for fit in fits}
        return cls(
            epsilon=fsum(fit.epsilon for fit in [*fits, *twice]),
            delta=min(fsum([*(fit.delta for fit in fits), *(exp(f.epsilon) * f.delta for f in twice)]), 1),
            protect="node" if all(fit.protect == "node" for fit in fits) else "tie",
            measurements=len(fits),
            two_sided=two_sided,
            same_ends=False if len(ends - {None}) > 1 else None if None in ends and len(fits) > 1 else True,
            scope=scope,
        )

    @property
    def is_weak(self) -> bool:
        """Whether the total promises too little to advise sharing."""
        return self.epsilon > WEAK or self.delta > MOST_DELTA or self.same_ends is False

    @computed_field(description="What the total bounds, in a sentence.")  # type: ignore[prop-decorator]
    @property
    def bounds(self) -> str:
        fits = f"{self.measurements} private fit{'s' * (self.measurements > 1)} of this log"
        if self.same_ends is False:
            return (
                f"The {fits} took different ends, so each protects other pairs, and their total of "
                f"ε = {self.epsilon:g} protects none from someone who has the networks of all."
            )
        units = {"tie": "pair of ids", "node": "id"}
        sided = {"tie": "source with one target", "node": "id on one side"}
        return (
            f"Over the {fits}, ε = {self.epsilon:g} and δ = {self.delta:.3g} for any one "
            f"{(sided if self.two_sided else units)[self.protect]}"
            f"{'.' if self.same_ends else ', if all took the same ends and sides.'}"
        )


def of_one_log(fits: Sequence[Fit], marks: Collection[str]) -> list[Fit]:
    """The fits that share one of the marks, or one with such a fit, and so on."""
    known = set(marks)
    while True:
        found = [fit for fit in fits if fit.marks & known]
        if (more := known.union(*(fit.marks for fit in found))) == known:
            return found
        known = more
