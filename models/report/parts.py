"""The parts of a report, as data."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from tempoloom.models.options.generating import SampleOptions
from tempoloom.models.report.wording import MILLIONS, Unit, show

Verdict = Literal["copy", "partial", "new"]

SURE = 3.2
"""Standard errors past its limit that make a figure a leak. An audit tries up to 13 figures and strata, so
by Bonferroni's bound at most 1 in 100 accuses a generator that is within the limits."""
SUSPECT = 2
"""Standard errors past its limit that keep a figure from passing. More would let fainter leaks be shared."""


class Chart(BaseModel):
    """A value per log at each `x` (curves) or at each label (bars, and a grid row by row)."""

    kind: Literal["curves", "bars", "grid"]
    real: list[float | None]
    synthetic: list[float | None]
    shuffle: list[float | None]
    labels: list[str] = []
    x: list[float] = []
    x_title: str = ""
    x_unit: Unit = "number"
    y_unit: Unit = "number"
    log_x: bool = False
    log_y: bool = False


class Figure(BaseModel):
    """One thing measured on both logs. Errors run from 0 (the same) to 1."""

    title: str
    reading: str
    """How to read it."""
    error: float | None = None
    """None where the figure does not apply, and then `note` says why."""
    shuffle_error: float | None = None
    lost: bool = False
    """Whether it is something that people study, and far off."""
    aimed: bool = False
    """Whether the generator is built to keep it, so that a small error proves less."""
    note: str | None = None
    estimate: bool = False
    summary: str | None = None
    """The difference in words."""
    unit: Unit = "number"
    real: float | None = None
    synthetic: float | None = None
    shuffle: float | None = None
    mean_error: float | None = None
    """Over snapshots, of |real − synthetic| / real, as in the TagGen paper. It may exceed 1."""
    median_error: float | None = None
    chart: Chart | None = None


class Section(BaseModel):
    title: str
    about: str
    error: float | None
    """The mean over the figures that apply."""
    shuffle_error: float | None
    figures: dict[str, Figure]


class Answer(BaseModel):
    """One question, with the line of its result that is furthest off."""

    topic: str
    question: str
    subject: str
    """What that line gives, in the table's own words."""
    unit: Unit
    real: float
    synthetic: float | None
    """None if the network has no rows to work it out from."""
    allowed: tuple[float, float]
    """The least and the greatest answer that would be right."""
    rescaled: bool
    """Whether the network's answer was divided by its scale."""
    right: bool
    lost: bool
    """Whether it is so far off that the network cannot be called close without a caveat."""

    @property
    def sentence(self) -> str:
        brief = max(abs(self.real), abs(self.synthetic or 0)) >= MILLIONS  # so that both read alike
        theirs = "no such rows" if self.synthetic is None else show(self.synthetic, self.unit, brief=brief)
        theirs += " for the real log's size" * self.rescaled
        return f"{self.subject}: {theirs}, against {show(self.real, self.unit, brief=brief)} in the real log."


class Answers(BaseModel):
    """How a network answers an analyst's questions."""

    right: float
    """The share of the questions, from 0 to 1."""
    shuffle_right: float
    sums_error: float
    """Of the sums that are furthest off: the share of the total that is off beyond chance."""
    questions: list[Answer]
    """The wrong ones first, from what a user would miss most."""

    @property
    def wrong(self) -> list[Answer]:
        return [each for each in self.questions if not each.right]

    @property
    def score(self) -> str:
        return f"{len(self.questions) - len(self.wrong)} of {len(self.questions)}"


class Checked(BaseModel):
    """One of the user's own queries. A report that is saved or sent has only whether it passed."""

    name: str
    tolerance: float
    passed: bool
    error: float | None = Field(default=None, exclude=True)
    """The largest |synthetic − real| / |real|. None if the query failed, or a real answer is 0."""
    detail: str = Field(default="", exclude=True)
    """Both answers where they differ most, or why there are none. It may hold any real value."""


class Share(BaseModel):
    """One figure on copying. Without a value it is not measurable, and `note` says why."""

    title: str
    reading: str
    value: float | None = None
    shuffle: float | None = None
    """What chance gives."""
    note: str | None = None
    estimate: bool = False
    noise: float | None = None
    """In an audit: the standard error."""
    limit: float | None = None
    """In an audit: how far from chance the value may lie, noise apart."""
    replay: float | None = None
    """In an audit: the value for a generator that gives its input back."""
    by_degree: float | None = None
    """In an audit: how much of the value the nodes' degrees give, which a network keeps on purpose."""

    @property
    def leaks(self) -> bool:
        return self._is_past_limit(SURE, self.by_degree or 0)

    @property
    def is_suspect(self) -> bool:
        return self._is_past_limit(SUSPECT)

    def _is_past_limit(self, errors: float, explained: float = 0) -> bool:
        """Whether the value is beyond its limit by so many standard errors, and beyond chance by three."""
        if self.value is None or self.shuffle is None or self.limit is None or self.noise is None:
            return False
        # An advantage leaks in either direction, but an attack that does worse than chance has found nothing.
        excess = self.value - self.shuffle if self.shuffle else abs(self.value)
        excess -= explained if self.value > 0 else 0
        return excess > max(self.limit + errors * self.noise, 3 * self.noise)

    def claim(self) -> str:
        value = f"{self.value:.2f} ± {self.noise:.2f}"
        return f"{self.title.lower()} scores {value}, where chance gives {self.shuffle:.2g}"


class Audit(NamedTuple):
    figures: dict[str, Share]
    doubt: str | None
    """Why finding no leak proves nothing, and what to do."""


class Copying(BaseModel):
    verdict: Verdict
    title: str
    summary: str
    recognition: str
    """In words, how far real nodes can be picked out."""
    figures: dict[str, Share]
    audit: dict[str, Share] | None = None


class Group(BaseModel):
    """A community in a drawing."""

    nodes: float
    """Its share of all nodes."""
    inside: float
    """The share of its nodes' ties that stay inside it."""
    degrees: list[int]
    """Per dot, largest first: log2 of the mean degree of the nodes that the dot stands for."""


class Drawing(BaseModel):
    """A graph at the level of its communities, so that no single tie is shown."""

    groups: list[Group]
    has_rest: bool
    """Whether the last group gathers the communities too small to draw."""
    bands: list[tuple[int, int, float]]
    """Two groups, and the share of all ties that run between them."""


class Size(BaseModel):
    events: int
    nodes: int
    ties: int


class Extent(BaseModel):
    """Of a whole file, of which a report may compare a part."""

    events: int
    nodes: int


class Origin(BaseModel):
    """How Tempoloom made the network."""

    method: str
    options: SampleOptions
