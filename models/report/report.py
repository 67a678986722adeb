"""The report as data. It is stored and sent as JSON, and the page is rendered from it alone."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, computed_field, model_validator

from tempoloom.models import VERSION
from tempoloom.models.errors import BadOption
from tempoloom.models.files.account import Account
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.generating import SampleOptions
from tempoloom.models.options.methods import method_named
from tempoloom.models.outputs import atomic
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.sharing import OUTDATED, OUTSIDE, OWNER_ONLY, Sharing, advise
from tempoloom.models.report.wording import Unit

Verdict = Literal["copy", "partial", "new"]

SURE = 3.1
"""Standard errors past its limit that make a figure a leak. An audit tries up to 10 figures and strata, so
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


class Origin(BaseModel):
    """How Tempoloom made the network."""

    method: str
    options: SampleOptions


class Report(BaseModel):
    """How close a network is to a log, and how much of the log it gives away."""

    version: str = VERSION
    options: CompareOptions
    generator: Origin | None = None
    real: Size
    synthetic: Size
    synthetic_reading: Account | None = None
    """How the synthetic log was read, if it came as a file."""
    scale: float = 1.0
    """What the network's counts were divided by."""
    error: float
    """The mean over the sections that apply."""
    shuffle_error: float
    sharing: Sharing
    guarantee: Guarantee | None = None
    """Of a differentially private network. It does not cover this report."""
    privacy_spent: Spent | None = None
    """Beside a guarantee: that of all the known fits of the log together."""
    copying: Copying
    sections: dict[str, Section]
    drawings: dict[str, Drawing] = {}
    notes: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _advise_older(cls, data: Any) -> Any:
        """A report that was stored without advice gets it from what it holds."""
        if not isinstance(data, dict) or "sharing" in data or "copying" not in data:
            return data
        made = Origin.model_validate(data["generator"]) if data.get("generator") else None
        sharing = advise(
            Copying.model_validate(data["copying"]),
            copies=made is not None and method_named(made.method).holds_log,
            real_ids=made.options.keep_ids if made else bool(data.get("options", {}).get("same_ids")),
            doubt=OUTDATED if made else OUTSIDE,
        )
        return data | {"sharing": sharing}

    def __repr__(self) -> str:
        return "\n".join(self.headlines())

    __str__ = __repr__

    @computed_field  # type: ignore[prop-decorator]
    @property
    def owner_only(self) -> bool:
        """Whether the report would give away what the network's guarantee hides."""
        return self.guarantee is not None

    @property
    def warning(self) -> str | None:
        return OWNER_ONLY if self.owner_only else None

    @property
    def doubts(self) -> list[str]:
        """Why the figures may not be those of the network that its maker meant."""
        return self.synthetic_reading.doubts if self.synthetic_reading else []

    @property
    def closeness(self) -> str:
        """The overall error as a word or two."""
        if self.doubts:
            return "Reading in doubt"
        if self.copying.verdict == "copy" and self.error <= 0.16:
            return "Close, but copied"
        if self.error >= self.shuffle_error and self.error > 0:
            return "No closer than a shuffle"
        if self.error > 0.16:
            return "Roughly alike" if self.error <= 0.3 else "Far off"
        if self.losses():
            return "Close, with losses"
        return "Very close" if self.error <= 0.08 else "Close"

    def losses(self) -> list[tuple[str, Figure]]:
        """The figures that people study and that are far off, by name, worst first."""
        return [(name, figure) for name, figure in self._by_error() if figure.lost]

    def differences(self) -> list[tuple[str, Figure]]:
        """The three figures to look at first: what was lost, and then the largest errors."""
        differing = [
            (name, figure) for name, figure in self._by_error() if figure.lost or (figure.error or 0) >= 0.005
        ]
        return sorted(differing, key=lambda item: not item[1].lost)[:3]

    def _by_error(self) -> list[tuple[str, Figure]]:
        figures = [item for section in self.sections.values() for item in section.figures.items()]
        return sorted(figures, key=lambda item: -(item[1].error or 0))

    def headlines(self) -> list[str]:
        """The first screen, as plain sentences: the advice, closeness, copying, and then details."""
        lost = [figure.title[0].lower() + figure.title[1:] for _, figure in self.losses()]
        caveats = f"Lost: {'; '.join(lost)}. The error" if lost else "The error"
        if self.doubts:
            caveats = f"{' '.join(self.doubts)} No figure is sure until then. As it was read, the error"
        return [
            self.sharing.headline,
            *filter(None, [self.warning]),
            f"{self.closeness}. {caveats} is {self.error:.3f}, "
            f"where 0 is the same as the real log and a plain shuffle of it gets {self.shuffle_error:.3f}.",
            f"{self.copying.title}. {self.copying.summary}",
            self.copying.recognition,
            *(f"{figure.title}: {figure.summary}" for _, figure in self.differences()),
            *self.notes,
            *(self.synthetic_reading.lines() if self.synthetic_reading else []),
        ]

    def html(self) -> str:
        """One page that needs no other file."""
        from tempoloom.models.report.render.page import render

        return render(self)

    def save(self, path: str | Path) -> None:
        """Write the page or the data, as the file's ending says."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".htm", ".json"):
            raise BadOption(f"A report is saved as .html or .json, and {Path(path).name} is neither.")
        text = self.model_dump_json(indent=2) + "\n" if ending == ".json" else self.html()
        with atomic(path) as stream:
            stream.write(text.encode())

    def _repr_html_(self) -> str:
        from tempoloom.models.report.render.page import framed

        return framed(self.html())
