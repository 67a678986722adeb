"""Whether to hand a network over. The API process imports this, so it loads nothing heavy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from tempoloom.models.errors import Unsuitable
from tempoloom.models.guarantee import WEAK, Guarantee
from tempoloom.models.options.methods import DEFAULT
from tempoloom.models.report.composition import UNSEEN, Spent
from tempoloom.models.report.parts import Copying

if TYPE_CHECKING:
    from tempoloom.models.log import EdgeLog

Advice = Literal["share", "unchecked", "keep"]

TITLES: dict[Advice, str] = {"share": "Fit to share", "unchecked": "Not checked", "keep": "Keep it private"}
FEWEST_TIES = 20

NO_AUDIT = "No audit has looked for leaks: generate it again with the audit before handing it over."
OUTSIDE = (
    "Only a network that Tempoloom has just made from this log can be audited for leaks: "
    "generate one with the audit, or test the tool that made this one."
)
TOO_SMALL = (
    "With only {} pairs of nodes, this log is too small to test for leaks, and a network of it may give much "
    "of it away. Use a larger log, or check the network by other means."
)
NO_LEAK = "The audit attacked the generator to learn who was in the real log, and found no leak."
SUSPECT = (
    "The audit cannot tell a leak from chance: {}. Audit it with a few other seeds, "
    "and take it for a leak if that comes back."
)
OWNER_ONLY = (
    "For the log's owner only. This comparison holds exact figures of the real log, and the guarantee does "
    "not cover it. Hand over the statement in its place."
)


class Sharing(BaseModel):
    advice: Advice
    title: str
    reason: str
    """A sentence or a few. For "unchecked", it says what to do next."""
    public: list[str] = []
    """What was declared to be no secret."""

    def naming(self, declared: list[str], own: Sequence[str]) -> "Sharing":
        """With what was `declared` public, and the columns that those things keep as their `own`."""
        if not declared:
            return self
        theirs = [name for name in own if name not in declared]
        also = f", with their {', '.join(theirs)}" * bool(theirs)
        reason = f"{self.reason} It has real values of what was declared public: {', '.join(declared)}{also}."
        return self.model_copy(update={"reason": reason, "public": declared})

    @property
    def headline(self) -> str:
        return f"{self.title}. {self.reason}"


def advise(
    copying: Copying,
    *,
    copies: bool,
    real_ids: bool,
    ids_in: Sequence[str] = (),
    kept: Sequence[str] = (),
    doubt: str | None,
) -> Sharing:
    """The first reason to keep a network private or, without one, the `doubt` that an audit has left.

    `copies` says whether the method copies by design. `ids_in` names the columns of an outside network that
    have real ids, and `kept` the real columns whose screened values pass.
    """
    figures = (copying.audit or {}).values()
    if copying.verdict == "copy":
        return _advice("keep", "It is a copy of the real log.")
    if copies:
        return _advice(
            "keep", f"Its method copies real events by design: use {DEFAULT.title} for a network to share."
        )
    if real_ids:
        return _advice("keep", "It carries real ids, and each node behaves like its namesake.")
    if ids_in:
        return _advice("keep", f"It carries real ids, in {', '.join(ids_in)}.")
    if kept:
        return _holding(kept)
    if leak := next((figure for figure in figures if figure.leaks), None):
        return _advice("keep", f"The audit found a leak: {leak.claim()}.")
    if copying.verdict == "partial":
        return _advice("keep", "Part of the real log is copied into it.")
    if suspect := next((figure for figure in figures if figure.is_suspect), None):
        return _advice("unchecked", SUSPECT.format(suspect.claim()))
    if doubt:
        return _advice("unchecked", doubt)
    return _advice("share", NO_LEAK)


def advise_private(guarantee: Guarantee, kept: Sequence[str], spent: Spent | None) -> Sharing:
    """Nothing here may follow the real log, or the advice would tell of it whenever it was taken.

    `spent` is the total of the fits of that log, as far as they are known.
    """
    if kept:
        return _holding(kept)
    if guarantee.is_weak:
        return _advice(
            "unchecked", f"Its ε of {guarantee.epsilon:g} promises little: fit it with at most {WEAK:g}."
        )
    if overspent := advise_overspent(spent):
        return overspent
    total = [spent.bounds] if spent and spent.measurements > 1 else []
    return _advice(
        "share", " ".join([guarantee.headline(), *total, UNSEEN[spent.scope if spent else "process"]])
    )


def advise_overspent(spent: Spent | None) -> Sharing | None:
    """What takes the place of `share` for every network of a log, once its fits together promise little."""
    if spent is None or not spent.is_weak:
        return None
    return _advice(
        "unchecked",
        f"{spent.bounds} That promises little. This network's own ε holds only if its fit was not picked "
        "from among them, and nothing of the others is handed over.",
    )


def _holding(kept: Sequence[str]) -> Sharing:
    return _advice("keep", f"It holds real values of {', '.join(kept)} that would otherwise be screened.")


def _advice(advice: Advice, reason: str) -> Sharing:
    return Sharing(advice=advice, title=TITLES[advice], reason=reason)


def unaudited(real: "EdgeLog", *, ours: bool) -> str:
    """What to do about a network that has had no audit. It never asks for one that would be refused."""
    ties = _ties(real)
    return TOO_SMALL.format(ties) if ties < FEWEST_TIES else NO_AUDIT if ours else OUTSIDE


def check_audit(real: "EdgeLog") -> None:
    """Refuse, before any work is done, a log that cannot be audited."""
    check_audit_ties(_ties(real))


def _ties(real: "EdgeLog") -> int:
    import polars as pl

    return pl.Series(real.tie[real.source != real.target]).n_unique()


def check_audit_ties(ties: int) -> None:
    if ties < FEWEST_TIES:
        raise Unsuitable(
            f"An audit needs at least {FEWEST_TIES} ties, and the log has {ties}. Generate without it.",
            field="audit",
        )
