"""Compare a network with a log."""

import numpy as np

from tempoloom.models.log import EdgeLog
from tempoloom.models.options import CompareOptions
from tempoloom.models.report.report import Copying, Origin, Report, Size


def compare(real: EdgeLog, synthetic: EdgeLog, options: CompareOptions) -> Report:
    ours, theirs = (
        Size(events=len(log), nodes=log.node_count, ties=len(np.unique(log.tie))) for log in (real, synthetic)
    )
    made = synthetic.provenance
    return Report(
        options=options,
        generator=Origin(method=made.method, options=made.options) if made else None,
        real=ours,
        synthetic=theirs,
        error=abs(ours.ties - theirs.ties) / max(ours.ties, theirs.ties),
        shuffle_error=1,
        copying=Copying(verdict="new", summary="Copying is not measured.", recognition="", figures={}),
        sections={},
        notes=["Only the number of ties is compared."],
    )
