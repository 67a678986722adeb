"""Reports of version 0.1.0, which gave no advice on sharing."""

from typing import Any

from tempoloom.models.options.methods import method_named
from tempoloom.models.report.parts import Copying, Origin
from tempoloom.models.report.sharing import OUTSIDE, advise

OUTDATED = (
    "It was made by a version that kept real timelines and did not test for that: "
    "generate it again with the audit before handing it over."
)


def upgraded(report: Any) -> Any:
    """A stored report's fields, with advice from what they hold if they have none."""
    if not isinstance(report, dict) or "sharing" in report or "copying" not in report:
        return report
    made = Origin.model_validate(report["generator"]) if report.get("generator") else None
    sharing = advise(
        Copying.model_validate(report["copying"]),
        copies=made is not None and method_named(made.method).holds_log,
        real_ids=made.options.keep_ids if made else bool(report.get("options", {}).get("same_ids")),
        doubt=OUTDATED if made else OUTSIDE,
    )
    return report | {"sharing": sharing}
