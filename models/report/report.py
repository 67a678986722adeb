"""The report as data. It is stored and sent as JSON, and the page is rendered from it alone."""

from statistics import fmean
from typing import NamedTuple

from pydantic import Field, computed_field, model_validator

from tempoloom.models import VERSION
from tempoloom.models.files.account import Account
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.parts import (
    Answers,
    Checked,
    Copying,
    Drawing,
    Extent,
    Figure,
    Origin,
    Section,
    Size,
)
from tempoloom.models.report.render.page import TEMPLATES
from tempoloom.models.report.result import Result
from tempoloom.models.report.sharing import OWNER_ONLY, Sharing
from tempoloom.models.report.wording import show
from tempoloom.models.upgrades.reports import upgraded

VERY_CLOSE, CLOSE, ROUGH = 0.08, 0.16, 0.3
"""The largest error, of the figures or of the sums, for each word."""
NEARLY_ALL, MOST, HALF = 0.9, 0.7, 0.5
"""The least share of right answers for "close" without losses, for "close" and for "roughly alike"."""
FEWEST_QUESTIONS = 10
"""With fewer, a wrong answer is a loss, and its share says no more."""
NAMED = 4
"""Wrong answers on the first screen."""
WEAKER = 0.15
"""The share of a real detector's gain over guessing that one may lose and still be said to work."""
STAND_INS = (
    "“category-1” stands in for a column's commonest hidden value, “category-2” for the next, and so on."
)


class Missed(NamedTuple):
    anchor: str
    """Where the page has more on it."""
    text: str
    lost: bool


class Report(Result):
    """How close a network is to a log, and how much of the log it gives away."""

    version: str = VERSION
    options: CompareOptions
    generator: Origin | None = None
    real: Size
    synthetic: Size
    """Both as far as they were compared."""
    files: dict[str, Extent] = Field(default={})
    """The whole of each, as `real` and `synthetic`."""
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
    answers: Answers | None = None
    """None where no question rests on enough people, and in a report of an earlier version."""
    checks: list[Checked] = Field(default=[])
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def aimed_error(self) -> float | None:
        """The mean over the figures that the generator aims at. None for an outside file."""
        return self._mean_error(aimed=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def other_error(self) -> float | None:
        """The mean over the other figures, which it keeps or loses as a side effect."""
        return self._mean_error(aimed=False)

    def _mean_error(self, *, aimed: bool) -> float | None:
        """Over the sections, as `error` is."""
        sections = (
            [
                each.error
                for each in section.figures.values()
                if each.aimed == aimed and each.error is not None
            ]
            for section in self.sections.values()
        )
        means = [fmean(errors) for errors in sections if errors]
        return fmean(means) if means and any(figure.aimed for _, figure in self._by_error()) else None

    @property
    def closeness(self) -> str:
        """The error, the sums and the answers as a word or two."""
        right, sums = (self.answers.right, self.answers.sums_error) if self.answers else (1, 0)
        if self.doubts:
            return "Reading in doubt"
        if self.copying.verdict == "copy" and self.error <= CLOSE:
            return "Close, but copied"
        # A shuffle keeps each real node, so other real people can have a larger error and yet better answers.
        better = self.answers is not None and right > self.answers.shuffle_right and right >= NEARLY_ALL
        if self.error >= self.shuffle_error and self.error > 0 and not better:
            return "No closer than a shuffle"
        many = self.answers is not None and len(self.answers.questions) >= FEWEST_QUESTIONS
        if max(self.error, sums) > ROUGH or (many and right < HALF):
            return "Far off"
        if max(self.error, sums) > CLOSE or (many and right < MOST):
            return "Roughly alike"
        lost = self.losses() or self.failed_checks() or (self.answers and self.answers.questions[0].lost)
        if lost or right < NEARLY_ALL:
            return "Close, with losses"
        return "Very close" if max(self.error, sums) <= VERY_CLOSE else "Close"

    def losses(self) -> list[tuple[str, Figure]]:
        """The figures that people study and that are far off, by name, worst first."""
        return [(name, figure) for name, figure in self._by_error() if figure.lost]

    def failed_checks(self) -> list[Checked]:
        return [check for check in self.checks if not check.passed]

    def missed(self) -> list[Missed]:
        """What a user would miss: the worst answer on each of a few topics, and every habit that was lost."""
        worst: dict[str, Missed] = {}
        for place, each in enumerate(self.answers.wrong if self.answers else []):
            worst.setdefault(each.topic, Missed(f"answer-{place}", each.sentence, each.lost))
        found = list(worst.values())[:NAMED]
        for name, figure in sorted(self.losses(), key=lambda item: item[0] == "detection"):
            found += [Missed(name, f"{figure.title}: {figure.summary}", name != "detection")] * (
                name != "transfer"
            )
        return sorted(found, key=lambda each: not each.lost)

    @property
    def stand_ins(self) -> str | None:
        """How to read them, if a wrong answer has one."""
        wrong = self.answers.wrong if self.answers else []
        return STAND_INS if any("“category-" in each.subject for each in wrong) else None

    @property
    def detector(self) -> str | None:
        """Whether a detector of the rare label can be trained on the network, if that could be tested."""
        figure = dict(self._by_error()).get("transfer")
        if figure is None or figure.real is None or figure.synthetic is None:
            return None
        works = "fails" if figure.lost else "works less well" if (figure.error or 0) > WEAKER else "works"
        return (
            f"{figure.title} {works}: trained on the network, a detector scores {figure.synthetic:.2f} "
            f"on real events, against {figure.real:.2f} if trained on real ones (PR-AUC, where 1 is perfect)."
        )

    @property
    def answered(self) -> str | None:
        """How many questions came out right, beside the control."""
        if not (answers := self.answers):
            return None
        return (
            f"Of an analyst's questions, {answers.score} come out right ({show(answers.right, 'share')}). "
            f"A plain shuffle of the log gets {show(answers.shuffle_right, 'share')}."
        )

    @property
    def checked(self) -> str | None:
        if not (failed := self.failed_checks()):
            return "Your checks all passed." if self.checks else None
        names = "; ".join(each.name for each in failed)
        return f"Of your checks, {len(failed)} of {len(self.checks)} failed: {names}."

    def _by_error(self) -> list[tuple[str, Figure]]:
        figures = [item for section in self.sections.values() for item in section.figures.items()]
        return sorted(figures, key=lambda item: -(item[1].error or 0))

    def headlines(self) -> list[str]:
        """The first screen, as plain sentences: the advice, closeness, and what a user would miss."""
        doubts = [*self.doubts, "No figure is sure until then."] if self.doubts else []
        others = (
            ""
            if self.other_error is None
            else f" On those that the generator does not aim at, it is {self.other_error:.3f}."
        )
        lines = [
            self.sharing.headline,
            self.warning,
            " ".join([f"{self.closeness}.", *doubts, *filter(None, [self.answered])]),
            None if self.copying.verdict == "new" else f"{self.copying.title}. {self.copying.summary}",
            self.checked,
            self.detector,
            *(each.text for each in self.missed()),
            self.stand_ins,
            f"The error of the network's figures is {self.error:.3f}, where 0 is the same as the real log "
            f"and a plain shuffle gets {self.shuffle_error:.3f}.{others}",
            *self.notes,
            *(self.synthetic_reading.lines() if self.synthetic_reading else []),
        ]
        return list(filter(None, lines))

    def html(self) -> str:
        return TEMPLATES.get_template("report.html").render(report=self)
