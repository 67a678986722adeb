"""Whether to hand a network over. The API process imports this, so it loads nothing heavy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from tempoloom.models.errors import Unsuitable
from tempoloom.models.guarantee import WEAK, Guarantee

if TYPE_CHECKING:
    from tempoloom.models.log import EdgeLog
    from tempoloom.models.report.report import Copying

Advice = Literal["share", "unchecked", "keep"]

TITLES: dict[Advice, str] = {"share": "Fit to share", "unchecked": "Not checked", "keep": "Keep it private"}
FEWEST_TIES = 20

NO_AUDIT = "No audit has looked for leaks: generate it again with the audit (--audit) before handing it over."
OUTSIDE = (
    "Only a network that Tempoloom has just made from this log can be audited for leaks: "
    "generate one with the audit (--audit), or test the tool that made this one."
)
OUTDATED = (
    "It was made by a version that kept real timelines and did not test for that: "
    "generate it again with the audit (--audit) before handing it over."
)
OWNER_ONLY = (
    "For the log's owner only. This comparison holds exact figures of the real log, and the guarantee does "
    "not cover it. Hand over the statement in its place."
)


class Sharing(BaseModel):
    advice: Advice
    title: str
    reason: str
    """One sentence. For "unchecked", it says what to do next."""


def advise(
    copying: "Copying",
    *,
    copies: bool,
    real_ids: bool,
    kept: Sequence[str] = (),
    doubt: str | None,
    guarantee: Guarantee | None = None,
) -> Sharing:
    """The first reason to keep a network private or, without one, the `doubt` that an audit has left.

    `copies` says whether the method copies by design, and `kept` names columns whose screened values pass.
    A `guarantee` decides alone: advice that followed the real log would tell of it whenever it was taken.
    """
    if guarantee and guarantee.is_weak:
        return _advice(
            "unchecked", f"Its ε of {guarantee.epsilon:g} promises little: fit it with at most {WEAK:g}."
        )
    if guarantee:
        return _advice("share", guarantee.headline())
    leaks = [figure for figure in (copying.audit or {}).values() if figure.leaks]
    if copying.verdict == "copy":
        return _advice("keep", "It is a copy of the real log.")
    if copies:
        return _advice("keep", "Its method copies real events by design: use Weave for a network to share.")
    if real_ids:
        return _advice("keep", "It carries real ids, and each node behaves like its namesake.")
    if kept:
        return _advice("keep", f"It holds real values of {', '.join(kept)} that would otherwise be screened.")
    if leaks:
        return _advice("keep", f"The audit found a leak: {leaks[0].claim()}.")
    if copying.verdict == "partial":
        return _advice("keep", "Part of the real log is copied into it.")
    if doubt:
        return _advice("unchecked", doubt)
    return _advice("share", "The audit found no leak, though it does find one in a replay of this log.")


def _advice(advice: Advice, reason: str) -> Sharing:
    return Sharing(advice=advice, title=TITLES[advice], reason=reason)


def check_audit(real: "EdgeLog") -> None:
    """Refuse, before any work is done, a log that cannot be audited."""
    import polars as pl

    check_audit_ties(pl.Series(real.tie[real.source != real.target]).n_unique())


def check_audit_ties(ties: int) -> None:
    if ties < FEWEST_TIES:
        raise Unsuitable(
            f"An audit needs at least {FEWEST_TIES} ties, and the log has {ties}. Generate without it.",
            field="audit",
        )
