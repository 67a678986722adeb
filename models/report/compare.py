"""Compare a network with a log: measure both and a shuffle of the log, then judge each figure."""

import logging
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from tempoloom.models import progress
from tempoloom.models.attributes.public import declare
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.errors import BadOption, TempoloomError, Unsuitable
from tempoloom.models.files.synthetic import account_of
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.comparing import Check, CompareOptions
from tempoloom.models.options.methods import method_named
from tempoloom.models.parallel import in_parallel
from tempoloom.models.privacy.anonymity import activity
from tempoloom.models.report import sharing
from tempoloom.models.report.aims import is_aimed
from tempoloom.models.report.answers.judging import answer
from tempoloom.models.report.checks import judging
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.copying import values
from tempoloom.models.report.copying.overlap import Original
from tempoloom.models.report.copying.riders import Riders
from tempoloom.models.report.copying.verdict import Evidence, assess
from tempoloom.models.report.metrics.kinds import Measurement, judge
from tempoloom.models.report.parts import Audit, Drawing, Extent, Figure, Origin, Section, Size
from tempoloom.models.report.properties.drawing import draw
from tempoloom.models.report.properties.table import PROPERTIES, SECTIONS
from tempoloom.models.report.report import Report
from tempoloom.models.report.views.alignment import Pairing, align_times, pair_nodes, scale_of
from tempoloom.models.report.views.columns import Columns
from tempoloom.models.report.views.periods import first_part, lead_of, like_periods
from tempoloom.models.report.views.view import View
from tempoloom.models.report.wording import show
from tempoloom.models.schema import TABLES

AUDIT_WORK = 0.8
"""The audit's share of the progress, since it fits a generator."""


class Views(NamedTuple):
    real: View
    synthetic: View
    shuffle: View
    shifted: bool
    """Whether the network was moved to start with the real log."""


class Request(NamedTuple):
    """As `compare` was called."""

    options: CompareOptions
    share: float
    brief: bool
    checks: Sequence[Check]
    whole: Extent


class Survey(NamedTuple):
    """All that is kept of a log once it is measured."""

    size: Size
    drawing: Drawing
    measurements: dict[str, dict[str, Measurement]]
    """By section and name."""


def compare(
    real: EdgeLog,
    synthetic: EdgeLog,
    options: CompareOptions,
    *,
    share: float = 1,
    brief: bool = False,
    spent: Spent | None = None,
    checks: Sequence[Check] = (),
    whole: Extent | None = None,
) -> Report:
    """The report. `synthetic` may be whole replicas that hold this `share` of a larger network's nodes.

    `whole` is the size of that. If `brief`, large logs are measured on their first part alone. `spent` is
    the ε that is known to have been spent on the real log.
    """
    for log, name in ((real, "real log"), (synthetic, "network")):
        if len(log.with_both_ends()) == 0:
            raise Unsuitable(f"The {name} has no events to compare.")
    provenance = synthetic.provenance
    request = Request(options, share, brief, checks, whole or _extent(synthetic))
    if guarantee := synthetic.guarantee:  # it has no fingerprint, and an audit would add nothing to its proof
        request = request._replace(options=options.model_copy(update={"audit": False}))
        lost = _lost_columns(real, synthetic)
        report = _compare(real, synthetic, request, provenance, Audit({}, sharing.NO_AUDIT), lost)
        advice = sharing.advise_private(guarantee, values.unscreened(synthetic), spent)
        return report.model_copy(update={"sharing": advice, "guarantee": guarantee, "privacy_spent": spent})
    if provenance and provenance.fingerprint != real.fingerprint:
        provenance = None
    real = declare(real, provenance.fitting.public if provenance and provenance.fitting else ())
    split = AUDIT_WORK if options.audit else 0
    audit = Audit({}, sharing.unaudited(real, ours=provenance is not None))
    if options.audit:
        with progress.span(0, split):
            audit = _audit(real, synthetic, provenance)
    with progress.span(split, 1):
        return _compare(real, synthetic, request, provenance, audit, more_notes=[])


def _audit(real: EdgeLog, network: EdgeLog, provenance: Provenance | None) -> Audit:
    if provenance is None:
        raise BadOption(
            "An audit fits the generator again, so it needs a network that Tempoloom has just made from this "
            "log. Ask for it when generating.",
            field="audit",
        )
    sharing.check_audit(real)
    from tempoloom.models.report.copying.audit import audit  # loads scikit-learn

    try:
        return audit(real, network, provenance)
    except Exception as error:  # whatever it is, it must not cost the network and the rest of its report
        known = isinstance(error, TempoloomError)
        logging.getLogger("tempoloom").warning("The audit failed.", exc_info=not known)
        cause = str(error).rstrip(".") if known else type(error).__name__
        return Audit(
            {}, f"The audit failed ({cause}): check the network by other means before handing it over."
        )


def _compare(
    real: EdgeLog,
    network: EdgeLog,
    request: Request,
    provenance: Provenance | None,
    audit: Audit,
    more_notes: list[str],
) -> Report:
    options, share, brief, checks, extent = request
    progress.report("indexing both logs", 0)
    columns = Columns(real, provenance.fitting.keep_values if provenance and provenance.fitting else ())
    carried = values.Carried({}) if provenance else values.carried(columns, network)
    periods, lead = like_periods(real, network, provenance), lead_of(real, provenance)
    # A copy may come from any time, but past its first period our own network only goes on in the same way.
    searched = real, periods.synthetic if provenance else network
    if brief and (first := first_part(periods, lead)):
        periods, searched = first, first[:2]
    views = _views(periods.real, periods.synthetic, lead, columns)
    if (riders := Riders(searched[0])).applies:
        searched = riders.of_real(), riders.of_network(searched[1])
    whole = views if searched == periods[:2] else _views(*searched, lead, columns)
    traced = searched[1].provenance if riders.applies else provenance

    scale = scale_of(views.real, views.synthetic, provenance, share)
    tasks: list[Any] = [partial(answer, *views[:3], scale)]
    tasks += [partial(_survey, log, views.real) for log in (views.shuffle, *views[:2])]
    results: list[Any] = []
    for result in in_parallel([*tasks, partial(_evidence, whole, traced, options, carried)]):
        results.append(result)
        progress.report("measuring", 0.2 + 0.15 * len(results))
    answers, shuffle, ours, theirs, evidence = results
    if checks:
        progress.report("running the checks", 0.95)
    checked = judging.run(checks, periods.real, periods.synthetic, columns, scale)

    sections = {name: _section(name, ours, theirs, shuffle, scale) for name in SECTIONS}
    for name, figure in (item for section in sections.values() for item in section.figures.items()):
        figure.aimed = is_aimed(name, provenance)
    copying, account = assess(evidence, audit.figures or None), account_of(network)
    if account and account.doubts and copying.verdict == "new":
        copying.title = "Copying in doubt"
    notes = _notes(scale, share, views.shifted, evidence.pairing) + periods.notes + more_notes
    advice = sharing.advise(
        copying,
        copies=provenance is not None and method_named(provenance.method).holds_log,
        real_ids=evidence.pairing.shows_namesakes,
        ids_in=carried.ids,
        kept=columns.exposed(network) if provenance else carried.values,
        doubt=audit.doubt,
    ).naming(provenance.fitting.public if provenance and provenance.fitting else [], columns.published)
    lags = columns.screens["events"].lags
    return Report(
        options=options,
        generator=Origin(method=provenance.method, options=provenance.options) if provenance else None,
        real=ours.size,
        synthetic=theirs.size,
        files={"real": _extent(real), "synthetic": extent},
        synthetic_reading=account,
        scale=scale,
        error=fmean(s.error for s in sections.values() if s.error is not None),
        shuffle_error=fmean(s.shuffle_error for s in sections.values() if s.shuffle_error is not None),
        sharing=advice,
        answers=answers,
        checks=checked,
        copying=copying,
        sections=sections,
        drawings={"real": ours.drawing, "synthetic": theirs.drawing},
        notes=notes + [f"{name} is shown as the {lag.unit} since its event." for name, lag in lags.items()],
    )


def _extent(log: EdgeLog) -> Extent:
    return Extent(events=len(log), nodes=int(np.count_nonzero(activity(log))))


def _views(real: EdgeLog, network: EdgeLog, lead: int, columns: Columns) -> Views:
    times = align_times(real, network, lead)
    setting = times.setting._replace(columns=columns)
    pairs = (real, times.real), (network, times.synthetic)
    ours, theirs = in_parallel([partial(View.of, log, time, setting) for log, time in pairs])
    _ = ours.time_scales, ours.graph, ours.binnings  # every thread needs these, so they are made first
    return Views(ours, theirs, ours.shuffle(), times.shifted)


def _survey(log: View, real: View) -> Survey:
    measurements: dict[str, dict[str, Measurement]] = {name: {} for name in SECTIONS}
    for section, measure in PROPERTIES:
        measurements[section] |= {item.metric.name: item for item in measure(log, real)}
    size = Size(events=len(log.log), nodes=log.node_count, ties=len(log.graph))
    return Survey(size, draw(log.graph), measurements)


def _evidence(
    views: Views, provenance: Provenance | None, options: CompareOptions, carried: values.Carried
) -> Evidence:
    real, synthetic, shuffle, _ = views
    same_ids = options.same_ids or carried.same_ids
    original, pairing = Original(real), pair_nodes(real, synthetic, provenance, same_ids=same_ids)
    return Evidence(
        original.overlap(synthetic, pairing),
        original.overlap(shuffle, Pairing(np.arange(real.node_count), None, shows_ids=False)),
        original.forced_events(shuffle),
        original.forced_ties(),
        original.forced_matches(),
        original.forced_mirrors(synthetic),
        synthetic.signature == real.signature,
        pairing._replace(shows_ids=pairing.shows_ids or bool(carried.ids)),
    )


def _section(section: str, real: Survey, synthetic: Survey, shuffle: Survey, scale: float) -> Section:
    figures: dict[str, Figure] = {
        name: judge(ours, synthetic.measurements[section][name], shuffle.measurements[section][name], scale)
        for name, ours in real.measurements[section].items()
    }
    errors = [figure.error for figure in figures.values() if figure.error is not None]
    baseline = [figure.shuffle_error for figure in figures.values() if figure.shuffle_error is not None]
    error, shuffle_error = (fmean(values) if values else None for values in (errors, baseline))
    return Section(**SECTIONS[section]._asdict(), error=error, shuffle_error=shuffle_error, figures=figures)


def _lost_columns(real: EdgeLog, network: EdgeLog) -> list[str]:
    ours, theirs = (
        [each.name for table in TABLES for each in table_of(log, table) if each.null_count() < len(each)]
        for log in (real, network)
    )
    lost = ", ".join(name for name in ours if name not in theirs)
    return [f"The network has no values in {lost}, which could not be measured at this ε."] * bool(lost)


def _notes(scale: float, share: float, shifted: bool, pairing: Pairing) -> list[str]:
    notes = []
    if share != 1:
        notes.append(
            f"The figures are those of a part that holds {show(share, 'share')} of the network's nodes."
        )
    if scale != 1:
        notes.append(
            f"The synthetic log is {show(scale)} times the size of the real one. Its counts are divided by "
            "that, and figures that depend on size in other ways are left out."
        )
    if shifted:
        notes.append("The synthetic times were shifted to start with the real ones.")
    if pairing.doubtful:
        notes.append(
            "Nodes are paired by their ids, but those seem not to mean the same nodes in both logs. Figures "
            "on copying by id may be far too low: rely on the matched ones."
        )
    return notes
