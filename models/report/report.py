"""The report as data. It is stored and sent as JSON, and the page is rendered from it alone."""

from pydantic import Field, computed_field, model_validator

from tempoloom.models import VERSION
from tempoloom.models.files.account import Account
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.parts import Copying, Drawing, Figure, Origin, Section, Size
from tempoloom.models.report.render.page import TEMPLATES
from tempoloom.models.report.result import Result
from tempoloom.models.report.sharing import OWNER_ONLY, Sharing
from tempoloom.models.upgrades.reports import upgraded


class Report(Result):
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
    drawings: dict[str, Drawing] = Field(default={})
    notes: list[str] = Field(default=[])

    _upgraded = model_validator(mode="before")(upgraded)  # a saved report has no other way in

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
        return TEMPLATES.get_template("report.html").render(report=self)
