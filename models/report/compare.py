"""Compare a network with a log: measure both and a shuffle of the log, then judge each figure."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from tempoloom.models import progress
from tempoloom.models.attributes.columns.lags import find_lags, with_lags
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.report.copying.overlap import Original
from tempoloom.models.report.copying.verdict import Evidence, assess
from tempoloom.models.report.metrics.kinds import Measurement, judge
from tempoloom.models.report.properties.drawing import draw
from tempoloom.models.report.properties.table import PROPERTIES, SECTIONS
from tempoloom.models.report.report import Drawing, Figure, Origin, Report, Section, Share, Size
from tempoloom.models.report.views.alignment import Pairing, Times, align_times, pair_nodes, scale_of
from tempoloom.models.report.views.view import View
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
    from tempoloom.models.report.copying.audit import audit

    return audit(real, provenance)


def _compare(
    real: EdgeLog,
    synthetic: EdgeLog,
    options: CompareOptions,
    provenance: Provenance | None,
    audit: dict[str, Share] | None,
) -> Report:
    progress.report("measuring the real log", 0)
    lags = find_lags(real)
    real, synthetic = with_lags(real, lags), with_lags(synthetic, lags)
    times = align_times(real, synthetic)
    ours = View.of(real, times.real, times.setting)
    with progress.span(0.05, 0.3):
        real_survey = _survey(ours, ours, "measuring the real log")
        original = Original(ours)

    with progress.span(0.3, 0.65):
        other = View.of(synthetic, times.synthetic, times.setting)
        pairing = pair_nodes(ours, other, provenance, same_ids=options.same_ids)
        scale, identical = scale_of(ours, other, provenance), other.signature == ours.signature
        survey = _survey(other, ours, "measuring the network")
        found = original.overlap(other, pairing.origin, pairing.namesake)

    with progress.span(0.65, 1):
        other = ours.shuffle()  # in the network's place, so that its indexes are freed
        shuffle_survey = _survey(other, ours, "measuring a shuffle")
        by_chance = original.overlap(other, np.arange(ours.node_count), None)

    sections = {name: _section(name, real_survey, survey, shuffle_survey, scale) for name in SECTIONS}
    evidence = Evidence(
        found, by_chance, original.forced_events(other), original.forced_ties(), identical, pairing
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
        notes=_notes(scale, times, pairing)
        + [f"{name} is shown as the {lag.unit} since its event." for name, lag in lags.items()],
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
    error, shuffle_error = (fmean(values) if values else None for values in (errors, baseline))
    return Section(**SECTIONS[section]._asdict(), error=error, shuffle_error=shuffle_error, figures=figures)


def _notes(scale: float, times: Times, pairing: Pairing) -> list[str]:
    notes = []
    if scale != 1:
        notes.append(
            f"The synthetic log is {show(scale)} times the size of the real one. Its counts are divided by "
            "that, and figures that depend on size in other ways are left out."
        )
    if times.shifted:
        notes.append("The synthetic times were shifted to start with the real ones.")
    if pairing.doubtful:
        notes.append(
            "same_ids is set, but the ids seem not to mean the same nodes in both logs. Figures on copying "
            "by id may be far too low: rely on the matched ones."
        )
    return notes
