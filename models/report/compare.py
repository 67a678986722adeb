"""Compare a network with a log: measure both and a shuffle of the log, then judge each figure."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from tempoloom.models import progress
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.log import EdgeLog, Ints, Provenance
from tempoloom.models.options import CompareOptions
from tempoloom.models.report.alignment import align_times, origin_by_id, renumber, scale_of
from tempoloom.models.report.copying import Evidence, assess
from tempoloom.models.report.drawing import draw
from tempoloom.models.report.metrics import Measurement, judge
from tempoloom.models.report.overlap import Original
from tempoloom.models.report.properties.table import PROPERTIES, SECTIONS
from tempoloom.models.report.report import Drawing, Figure, Origin, Report, Section, Share, Size
from tempoloom.models.report.view import View
from tempoloom.models.report.wording import show

AUDIT_WORK = 0.8
"""The audit's share of the progress, since it fits a generator."""


class Survey(NamedTuple):
    """All that is kept of a log once it is measured."""

    size: Size
    drawing: Drawing
    measurements: dict[str, dict[str, Measurement]]
    """By section and name."""


def compare(real: EdgeLog, synthetic: EdgeLog, options: CompareOptions) -> Report:
    for log, name in ((real, "real log"), (synthetic, "network")):
        if len(log) == 0:
            raise Unsuitable(f"The {name} has no events to compare.")
    provenance = synthetic.provenance
    if provenance and provenance.fingerprint != real.fingerprint:
        provenance = None
    split = AUDIT_WORK if options.audit else 0
    with progress.span(0, split):
        audit = _audit(real, provenance) if options.audit else None
    with progress.span(split, 1):
        return _compare(real, synthetic, options, provenance, audit)


def _audit(real: EdgeLog, provenance: Provenance | None) -> dict[str, Share]:
    if provenance is None:
        raise BadOption(
            "An audit fits the generator again, so it needs a network that Tempoloom has just made from this "
            "log. Ask for it when generating.",
            field="audit",
        )
    from tempoloom.models.report.audit import audit  # it loads the generators

    return audit(real, provenance)


def _compare(
    real: EdgeLog,
    synthetic: EdgeLog,
    options: CompareOptions,
    provenance: Provenance | None,
    audit: dict[str, Share] | None,
) -> Report:
    progress.report("measuring the real log", 0)
    times = align_times(real, synthetic)
    ours = View.of(real, times.real, times.setting)
    with progress.span(0.05, 0.3):
        real_survey = _survey(ours, ours, "measuring the real log")
        original = Original(ours)

    with progress.span(0.3, 0.65):
        other = View.of(synthetic, times.synthetic, times.setting)
        origin = (
            provenance.origin if provenance else origin_by_id(real, synthetic) if options.same_ids else None
        )
        origin = None if origin is None else renumber(ours, origin[other.nodes])
        scale, identical = scale_of(ours, other, provenance), other.signature == ours.signature
        notes = _notes(scale, times.shifted)
        if origin is not None and not provenance and not _ids_agree(ours, other, origin):
            notes.append(
                "The ids seem not to mean the same nodes in both logs, so the figures on copying by id may be "
                "far too low. Rely on the matched figures."
            )
        survey = _survey(other, ours, "measuring the network")
        found = original.overlap(other, origin)

    with progress.span(0.65, 1):
        other = ours.shuffle()  # in the network's place, so that its indexes are freed
        shuffle_survey = _survey(other, ours, "measuring a shuffle")
        by_chance = original.overlap(other, np.arange(ours.node_count))

    sections = {name: _section(name, real_survey, survey, shuffle_survey, scale) for name in SECTIONS}
    evidence = Evidence(
        found,
        by_chance,
        original.forced_ties(),
        identical,
        has_ids=origin is not None,
        shows_ids=provenance.options.keep_ids
        if provenance
        else origin is not None and bool(origin.max() >= 0),
    )
    return Report(
        options=options,
        generator=Origin(method=provenance.method, options=provenance.options) if provenance else None,
        real=real_survey.size,
        synthetic=survey.size,
        scale=scale,
        error=fmean(s.error for s in sections.values() if s.error is not None),
        shuffle_error=fmean(s.shuffle_error for s in sections.values() if s.shuffle_error is not None),
        copying=assess(evidence, audit),
        sections=sections,
        drawings={"real": real_survey.drawing, "synthetic": survey.drawing},
        notes=notes,
    )


def _survey(log: View, real: View, step: str) -> Survey:
    measurements: dict[str, dict[str, Measurement]] = {name: {} for name in SECTIONS}
    for done, (section, measure) in enumerate(PROPERTIES):
        progress.report(step, done / (len(PROPERTIES) + 2))
        measurements[section] |= {item.metric.name: item for item in measure(log, real)}
    size = Size(events=len(log.log), nodes=log.node_count, ties=len(log.graph))
    return Survey(size, draw(log.graph), measurements)


def _section(section: str, real: Survey, synthetic: Survey, shuffle: Survey, scale: float) -> Section:
    figures: dict[str, Figure] = {
        name: judge(ours, synthetic.measurements[section][name], shuffle.measurements[section][name], scale)
        for name, ours in real.measurements[section].items()
    }
    errors = [figure.error for figure in figures.values() if figure.error is not None]
    baseline = [figure.shuffle_error for figure in figures.values() if figure.shuffle_error is not None]
    return Section(
        title=SECTIONS[section].title,
        about=SECTIONS[section].about,
        error=fmean(errors) if errors else None,
        shuffle_error=fmean(baseline) if baseline else None,
        figures=figures,
    )


def _notes(scale: float, shifted: bool) -> list[str]:
    notes = []
    if scale != 1:
        notes.append(
            f"The network is {show(scale)} times the size of the log. Its counts are divided by that, and "
            "figures that depend on size in other ways are left out."
        )
    if shifted:
        notes.append("The network's times were shifted to start with the real log's.")
    return notes


def _ids_agree(real: View, synthetic: View, origin: Ints) -> bool:
    """Whether most nodes have a real id, and are about as busy as the real node with that id."""
    known = origin >= 0
    if known.mean() < 0.5:
        return False
    ours, theirs = np.log1p(real.by_node.sizes[origin[known]]), np.log1p(synthetic.by_node.sizes[known])
    return bool(np.ptp(ours) == 0 or np.ptp(theirs) == 0 or np.corrcoef(ours, theirs)[0, 1] >= 0.7)
