"""The report as data. It is stored and sent as JSON, and the page is rendered from it alone."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tempoloom.models import VERSION
from tempoloom.models.errors import BadOption
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.generating import Method, SampleOptions
from tempoloom.models.outputs import atomic
from tempoloom.models.report.wording import Unit

Verdict = Literal["copy", "partial", "new"]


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
    note: str | None = None
    estimate: bool = False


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

    method: Method
    options: SampleOptions


class Report(BaseModel):
    """How close a network is to a log, and how much of the log it gives away."""

    version: str = VERSION
    options: CompareOptions
    generator: Origin | None = None
    real: Size
    synthetic: Size
    scale: float = 1.0
    """What the network's counts were divided by."""
    error: float
    """The mean over the sections that apply."""
    shuffle_error: float
    copying: Copying
    sections: dict[str, Section]
    drawings: dict[str, Drawing] = {}
    notes: list[str] = []

    def __repr__(self) -> str:
        return "\n".join(self.headlines())

    __str__ = __repr__

    @property
    def closeness(self) -> str:
        """The overall error as a word or two."""
        if self.copying.verdict == "copy" and self.error <= 0.16:
            return "Close, but copied"
        if self.error <= 0.08 and self.error <= self.shuffle_error:
            return "Very close"
        if self.error >= self.shuffle_error:
            return "No closer than a shuffle"
        return "Close" if self.error <= 0.16 else "Roughly alike" if self.error <= 0.3 else "Far off"

    def differences(self) -> list[tuple[str, Figure]]:
        """The three figures with the largest error, by name."""
        figures = [item for section in self.sections.values() for item in section.figures.items()]
        differing = [(name, figure) for name, figure in figures if (figure.error or 0) >= 0.005]
        return sorted(differing, key=lambda item: -(item[1].error or 0))[:3]

    def headlines(self) -> list[str]:
        """The first screen, as plain sentences."""
        closeness = (
            f"{self.closeness}. The error is {self.error:.3f}, where 0 is the same as the real log "
            f"and a plain shuffle of it gets {self.shuffle_error:.3f}."
        )
        lead = [closeness, f"{self.copying.title}. {self.copying.summary}"]
        if self.copying.verdict == "copy":
            lead.reverse()
        differences = [f"{figure.title}: {figure.summary}" for _, figure in self.differences()]
        return [*lead, self.copying.recognition, *differences, *self.notes]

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
